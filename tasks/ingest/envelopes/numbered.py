"""Lists that a span holds as numbered attributes, such as gen_ai.prompt.0.role."""

import re
from itertools import pairwise
from typing import Any

from switchgate.schemas.base import Json
from switchgate.tasks.ingest.dialects.base import TRUNCATED, Turn
from switchgate.tasks.ingest.values import at, decoded, dicts

# Stands for a message whose number is missing.
LOST_TURN = Turn("assistant", [TRUNCATED])


def numbered(attributes: Json, prefix: str) -> dict[int, Json]:
    """The items under this prefix, in order, each with the rest of its attributes' names."""
    items = dict(enumerate(dicts(decoded(at(attributes, prefix)))))
    pattern = re.compile(rf"{re.escape(prefix)}\.(\d{{1,9}})\.(.+)")
    for name, value in attributes.items():
        if found := pattern.fullmatch(name):
            items.setdefault(int(found[1]), {})[found[2]] = value
    return dict(sorted(items.items()))


def with_gaps(messages: dict[int, Any], start: int) -> list[Any]:
    """The messages, and a lost turn if their numbers begin after `start` or skip one."""
    skips = any(after - before > 1 for before, after in pairwise(messages))
    lost = skips or min(messages, default=start) > start
    return [*messages.values(), LOST_TURN] if lost else list(messages.values())
