"""Conversations and answers as the text of a sheet's cells."""

from collections.abc import Iterable

from switchgate.tasks.report.transcript import Turn


def conversation_cell(turns: Iterable[Turn]) -> str:
    return "\n\n".join(f"[{turn.speaker}]\n{turn_cell(turn)}" for turn in turns)


def turn_cell(turn: Turn) -> str:
    return "\n".join(filter(None, [turn.text, *(f"Tool call: {call}" for call in turn.calls)]))
