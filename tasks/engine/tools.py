"""Which tools each side of a pair called. Only their names are kept, and no argument."""

from collections import defaultdict
from contextlib import suppress

import msgspec

from switchgate.schemas.base import Json
from switchgate.schemas.prompt import Prompt, pieces_of, tools_of

# A made-up name is a model's text, which a Run's figures must not hold.
NOT_OFFERED = "(not offered)"


def tools_called(prompt: Prompt, control: Json, candidate: Json) -> Json:
    """As fields of a Pair. Where the log lost the definitions, the control's calls stand in."""
    offered = {str(tool.get("name")) for tool in tools_of(prompt)}
    known = offered or {name for name, _ in pieces_of(control)[1]}
    theirs, ours = _calls(control, known), _calls(candidate, known)
    return {
        "control_tools": sorted(theirs),
        "candidate_tools": sorted(ours),
        "other_arguments": sorted(
            name for name in theirs & ours.keys() if theirs[name] != ours[name]
        ),
    }


def _calls(answer: Json, known: set[str]) -> dict[str, list[bytes]]:
    by_tool = defaultdict(list)
    for name, arguments in pieces_of(answer)[1]:
        by_tool[name if name in known else NOT_OFFERED].append(_in_one_layout(arguments))
    return {name: sorted(given) for name, given in by_tool.items()}


def _in_one_layout(arguments: str) -> bytes:
    with suppress(msgspec.DecodeError, RecursionError):
        return msgspec.json.encode(msgspec.json.decode(arguments), order="sorted")
    return arguments.encode(errors="replace")
