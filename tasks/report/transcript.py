"""A Run's conversations and answers, set out for a person to read."""

import json
from contextlib import suppress
from typing import NamedTuple, cast

import msgspec

from switchgate.personal.masking import Masking, for_reports
from switchgate.providers.variant import as_variant
from switchgate.schemas.base import Json
from switchgate.schemas.prompt import (
    Prompt,
    calls_of,
    read_message,
    read_prompt,
    split_system,
    text_of,
)
from switchgate.schemas.rows import AnswerText, DrawText, Pair
from switchgate.schemas.wording import unescaped
from switchgate.store.runs import Run

# The settings of a request that say what a good answer must look like.
REQUIREMENTS = ("functions", "tool_choice", "response_format")
# A turn is folded where it fills more lines than this, even on a wide screen.
LONG_TURN, WIDE_LINE = 18, 140


class Turn(NamedTuple):
    speaker: str
    text: str
    # Call ids stay out, since their form gives away the maker.
    calls: tuple[str, ...] = ()

    @property
    def length(self) -> int:
        return len(self.text) + sum(map(len, self.calls))

    @property
    def is_long(self) -> bool:
        lines = "\n".join([self.text, *self.calls]).split("\n")
        return sum(1 + len(line) // WIDE_LINE for line in lines) > LONG_TURN


class Exchange(NamedTuple):
    """A pair's text. The setup is the system prompt, the tools and the required format."""

    setup: tuple[Turn, ...]
    turns: tuple[Turn, ...]
    control: Turn | None
    candidate: Turn | None

    @property
    def question(self) -> str:
        return next((turn.text for turn in reversed(self.turns) if turn.speaker == "user"), "")


class Transcript:
    """It reads a pair's text only when asked. Answers are absent under zero retention."""

    def __init__(self, run: Run) -> None:
        snapshot = run.snapshot()
        against_own = snapshot.contract.judge_against == "candidate"
        self._judged_as = {
            one.name: one if against_own else snapshot.control for one in snapshot.candidates
        }
        self._prompts = run.reader(DrawText)
        self._answers = run.reader(AnswerText) if AnswerText.FILE in run.files() else None
        answers = enumerate(self._answers or ())
        self._places = {(answer.draw, answer.candidate): place for place, answer in answers}
        self._mask = snapshot.mask
        self._last: tuple[Pair, _Read] | None = None

    def of(self, pair: Pair) -> Exchange:
        """With the conversation as the judges saw it."""
        prompt, answers, masked = self._read(pair)
        control, candidate = (_answer(one, masked) if one else None for one in answers)
        return exchange_of(masked(prompt))._replace(control=control, candidate=candidate)

    def truth_of(self, pair: Pair) -> str | None:
        truth = self._prompts[pair.draw].truth if self._answers else None
        return truth and self.shown(pair, truth)

    def shown(self, pair: Pair, remark: str) -> str:
        """What was said of a pair, such as a judge's reason, with that pair's placeholders."""
        return cast(str, self._read(pair)[2](remark)) if "reports" in self._mask else remark

    def _read(self, pair: Pair) -> "_Read":
        if not (last := self._last) or last[0] != pair:
            logged = read_prompt(self._prompts[pair.draw].prompt)
            prompt = as_variant(self._judged_as[pair.candidate], logged)
            places = (self._places.get((pair.draw, side)) for side in (None, pair.candidate))
            answers = [
                self._answers[at] if self._answers and at is not None else None for at in places
            ]
            sides = (read_message(one.message) for one in answers if one and one.message)
            last = self._last = pair, (prompt, answers, for_reports(self._mask, prompt, *sides))
        return last[1]


_Read = tuple[Prompt, list[AnswerText | None], Masking]


def _answer(answer: AnswerText, masked: Masking) -> Turn:
    if answer.message:
        return _turn(masked(read_message(answer.message)))
    return Turn("error", masked(answer.detail or "No answer."))


def exchange_of(
    prompt: Prompt, control: Json | None = None, candidate: Json | None = None
) -> Exchange:
    system, turns = split_system(prompt.messages)
    return Exchange(
        setup=(*map(_turn, system), *_requirements(prompt)),
        turns=_turns(turns),
        control=_turn(control) if control else None,
        candidate=_turn(candidate) if candidate else None,
    )


def _turns(messages: list[Json]) -> tuple[Turn, ...]:
    """A tool's result is headed by the tool's name."""
    names = {
        call.get("id"): called.get("name")
        for message in messages
        for call, called in zip(message.get("tool_calls") or [], calls_of(message), strict=False)
    }
    return tuple(_turn(one, names.get(one.get("tool_call_id", ""))) for one in messages)


def _turn(message: Json, tool: str | None = None) -> Turn:
    text = text_of(message.get("content")) or text_of(message.get("refusal"))
    return Turn(
        speaker=f"result of {tool}" if tool else message.get("role", "assistant"),
        text=unescaped(text) if message.get("role") in ("tool", "function") else text,
        calls=tuple(
            f"{call.get('name')}({in_one_layout(call.get('arguments', call.get('input')) or '')})"
            for call in calls_of(message)
        ),
    )


def _requirements(prompt: Prompt) -> list[Turn]:
    given = {"tools": prompt.tools} | {name: prompt.settings.get(name) for name in REQUIREMENTS}
    return [Turn(name, in_one_layout(value)) for name, value in given.items() if value]


def in_one_layout(value: object) -> str:
    """JSON's spacing and escapes could give away the maker. Other text is kept."""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    with suppress(msgspec.DecodeError, RecursionError):
        text = msgspec.json.format(text)
    return unescaped(text)
