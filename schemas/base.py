"""What all shapes share: they are immutable, and equal content has an equal hash."""

import hashlib
import json
from typing import Any

from pydantic import BaseModel, ConfigDict
from pydantic_core import to_jsonable_python

Json = dict[str, Any]


class Shape(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


def digest(*values: object) -> str:
    """The SHA-256 of the values as canonical JSON."""
    text = json.dumps(values, sort_keys=True, separators=(",", ":"), default=to_jsonable_python)
    return hashlib.sha256(text.encode()).hexdigest()
