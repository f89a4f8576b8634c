"""The optional packages, and the words for one that is missing."""

from importlib.util import find_spec

from switchgate.schemas.errors import InputError

MODULES = {
    "postgres": ["psycopg"],
    "s3": ["s3fs", "boto3"],
    "dask": ["prefect_dask"],
    "embeddings": ["onnxruntime", "tokenizers", "huggingface_hub"],
}


def require_extra(extra: str, wanted_by: str) -> None:
    if not all(map(find_spec, MODULES[extra])):
        # For a package that is already installed, from wherever, pip adds only the extra.
        raise InputError(
            f'{wanted_by} needs the extra "{extra}", which is not installed. Run '
            f"`pip install 'switchgate[{extra}]'` in the same environment."
        )
