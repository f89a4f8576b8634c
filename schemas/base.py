"""What all shapes share: they are immutable, and equal content has an equal hash."""

import hashlib
import json
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict
from pydantic_core import to_jsonable_python

Json = dict[str, Any]


class Shape(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    # The keys that count in a hash even at their default. Stored hashes rest on this set, so a new
    # key never joins it, and the default of a key outside it never changes.
    ALWAYS_HASHED: ClassVar[set[str]] = set()

    def hashed(self, *without: str) -> Json:
        """Its keys as they are hashed. One that a later release adds counts only once it is set."""
        always = self.model_dump(mode="json", include=self.ALWAYS_HASHED)
        keys = always | self.model_dump(mode="json", exclude_defaults=True)
        return {key: value for key, value in keys.items() if key not in without}


def digest(*values: object) -> str:
    """The SHA-256 of the values as canonical JSON."""
    text = json.dumps(values, sort_keys=True, separators=(",", ":"), default=_as_json)
    return hashlib.sha256(text.encode()).hexdigest()


def _as_json(value: object) -> Any:
    return value.hashed() if isinstance(value, Shape) else to_jsonable_python(value)


def is_unset(value: object) -> bool:
    """For `exclude_if`: a key that says nothing is left out of the JSON."""
    return not value
