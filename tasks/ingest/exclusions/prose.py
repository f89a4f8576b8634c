"""Tells a conversation that was flattened into text from a prompt that only quotes one."""

import re

from switchgate.tasks.ingest.exclusions.markers import marked_loss
from switchgate.tasks.ingest.values import is_cut

_SPEAKER = r"(system|developer|user|human|assistant|ai|tool)(?::|\|?>|\n)"
_TURN = re.compile(rf"^(?:<\|im_start\|>|<\||#+ )?{_SPEAKER}", re.IGNORECASE | re.MULTILINE)
# How Python prints a message object, or a list or a dict of them.
_REPR = re.compile(r"""[(\[]*(\w+\()?(role|content)=['"<]|\[*\{'(role|content|messages)':""")


def fault_of_text(text: str) -> str | None:
    """Why text that stands in place of a list of messages is not simply one prompt."""
    if is_cut(text):
        return "truncated"
    if _TURN.match(text.lstrip()) or _REPR.match(text):
        return "flattened"
    return min(marked_loss(text), default=None)


def is_transcript(text: str) -> bool:
    """Whether a lone message is nothing but turns, which wait for the assistant's next.

    A prompt that quotes a dialogue has words of its own, before the turns or after them.
    """
    if not _TURN.match(text := text.strip()):
        return False
    *_, speaker, said = pieces = _TURN.split(text)
    speakers = {name.lower() for name in pieces[1::2]}
    awaits_answer = (
        not said.strip() if speaker.lower() in ("assistant", "ai") else "\n\n" not in said
    )
    return len(speakers) > 1 and awaits_answer
