import pyarrow.parquet as pq
import pytest

from tests.platforms.fake_langfuse import Langfuse, SelfHostedLangfuse
from tests.platforms.fake_langsmith import LangSmith, NewerLangSmith
from tests.platforms.fake_phoenix import Phoenix

KINDS = [Langfuse, SelfHostedLangfuse, Phoenix, LangSmith, NewerLangSmith]
on_every_api = pytest.mark.parametrize("kind", KINDS)


def stored_anywhere(folder):
    """Every file below, with Parquet unpacked."""
    return b"".join(
        str(pq.read_table(path).to_pylist()).encode()
        if path.suffix == ".parquet"
        else path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file()
    ).decode(errors="replace")
