"""The format version of stored data. What a newer release wrote is refused, never guessed at."""

from collections.abc import Mapping

from pydantic import model_validator

from switchgate.schemas.base import Shape
from switchgate.schemas.errors import InputError

# Of every stored Parquet and JSON file. Raise it with any change that an older release could
# misread, and add a migration, so that such a release refuses the whole home at once.
FORMAT_VERSION = 1
PARQUET_KEY = b"switchgate.format"


def require_known(version: int, known: int = FORMAT_VERSION) -> None:
    if version > known:
        raise InputError(
            f"Stored data has version {version}, from a newer Switchgate; this one reads up to "
            f"{known}, and left it as it is. Upgrade Switchgate, or use another SWITCHGATE_HOME."
        )


def require_known_parquet(metadata: Mapping[bytes, bytes] | None) -> None:
    require_known(int((metadata or {}).get(PARQUET_KEY, FORMAT_VERSION)))


class Versioned(Shape):
    """A stored document."""

    format_version: int = FORMAT_VERSION

    @model_validator(mode="before")
    @classmethod
    def _is_known(cls, document: object) -> object:
        if isinstance(document, dict):
            require_known(document.get("format_version", FORMAT_VERSION))
        return document
