"""Forms each candidate's pairs, and settles those that need no judge."""

from collections.abc import Iterator
from dataclasses import dataclass

from switchgate.providers.variant import as_variant
from switchgate.schemas.base import Json
from switchgate.schemas.model import Model
from switchgate.schemas.prompt import Prompt, read_message, read_prompt
from switchgate.schemas.rows import AnswerText, Basis, Draw, DrawText, Outcome, Pair, Replay
from switchgate.schemas.snapshot import Snapshot
from switchgate.store.runs import Run
from switchgate.tasks.judge.answer_checks import checks_of
from switchgate.tasks.judge.panel import Match
from switchgate.tasks.judge.sameness import same_json, same_text


@dataclass(frozen=True)
class Side:
    ending: str
    message: Json


class Pairing:
    def __init__(self, run: Run, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._checks = checks_of(snapshot)
        self._draws = run.rows(Draw)
        self._prompts = {text.draw: read_prompt(text.prompt) for text in run.rows(DrawText)}
        messages = {(text.draw, text.candidate): text.message for text in run.rows(AnswerText)}
        self._sides = {
            (one.draw, one.candidate): Side(
                one.ending, read_message(messages[one.draw, one.candidate] or "{}")
            )
            for one in run.rows(Replay)
        }

    def control_answers(self) -> dict[int, tuple[Prompt, Json]]:
        """Each draw that the control answered, with its prompt and that answer."""
        return {
            draw: (as_variant(self._snapshot.control, self._prompts[draw]), side.message)
            for (draw, candidate), side in self._sides.items()
            if candidate is None and side.message
        }

    def pairs_of(self, candidate: Model) -> Iterator[Pair | Match]:
        """A pair where its outcome is plain, and a match where judges must say."""
        for draw in self._draws_in_use():
            if ruling := self._ruling(draw, candidate):
                yield Pair(draw=draw, candidate=candidate.name, outcome=ruling[0], basis=ruling[1])
                continue
            against_own = self._snapshot.contract.judge_against == "candidate"
            shown = as_variant(
                candidate if against_own else self._snapshot.control, self._prompts[draw]
            )
            control, challenger = self._sides[draw, None], self._sides[draw, candidate.name]
            yield Match("judge", draw, candidate.name, shown, control.message, challenger.message)

    def _draws_in_use(self) -> Iterator[int]:
        """Where spares ran out, draws without a control answer keep each stratum at its size."""
        for stratum in self._snapshot.sample.strata:
            asked = [
                (self._sides[draw.draw, None].ending == "failed", draw.draw)
                for draw in self._draws
                if draw.stratum == stratum.id and (draw.draw, None) in self._sides
            ]
            yield from sorted(draw for _, draw in sorted(asked)[: stratum.size])

    def _ruling(self, draw: int, candidate: Model) -> tuple[Outcome, Basis] | None:
        control = self._sides[draw, None]
        if control.ending == "failed":
            return "unresolved", "no_control"
        challenger = self._sides[draw, candidate.name]
        if "capped" in (control.ending, challenger.ending):
            return "unresolved", "output_cap"
        if challenger.ending == "failed":
            return "loss", "failed_call"
        compare = self._snapshot.contract.compare
        if (same_json if compare == "json" else same_text)(control.message, challenger.message):
            return "level", "identical"
        ours = as_variant(candidate, self._prompts[draw]), challenger.message
        theirs = as_variant(self._snapshot.control, self._prompts[draw]), control.message
        for basis, fails in self._checks:
            if fails(*ours) and not fails(*theirs):
                return "loss", basis
        return None if compare == "judges" else ("loss", "differs")
