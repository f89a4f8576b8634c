"""The optional packages that take Switchgate past one machine."""

from importlib.util import find_spec

from switchgate.schemas.errors import InputError

MODULES = {"postgres": ["psycopg"], "s3": ["s3fs", "boto3"], "dask": ["prefect_dask"]}


def require_extra(extra: str, setting: str) -> None:
    if not all(map(find_spec, MODULES[extra])):
        raise InputError(
            f'{setting} needs the extra "{extra}", which is not installed. In Switchgate\'s '
            f"folder, run `pip install '.[{extra}]'`."
        )
