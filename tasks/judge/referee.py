"""Settles a pair that needs no judge, and makes a match of any other."""

from dataclasses import dataclass

from switchgate.providers.variant import as_variant
from switchgate.schemas.base import Json
from switchgate.schemas.model import Model
from switchgate.schemas.prompt import Prompt
from switchgate.schemas.rows import Basis, Outcome, Pair
from switchgate.schemas.snapshot import Snapshot
from switchgate.tasks.judge.answer_checks import checks_of
from switchgate.tasks.judge.panel import Match
from switchgate.tasks.judge.sameness import same_json, same_text


@dataclass(frozen=True)
class Side:
    ending: str
    message: Json


class Referee:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._checks = checks_of(snapshot)

    def pair(
        self,
        purpose: str,
        draw: int,
        prompt: Prompt,
        candidate: Model,
        control: Side,
        challenger: Side | None,
    ) -> Pair | Match:
        """There is no challenger where the control failed, as no candidate is then asked."""
        name = candidate.name
        if control.ending == "failed" or challenger is None:
            return Pair(draw=draw, candidate=name, outcome="unresolved", basis="no_control")
        if ruling := self._ruling(prompt, candidate, control, challenger):
            return Pair(draw=draw, candidate=name, outcome=ruling[0], basis=ruling[1])
        against_own = self._snapshot.contract.judge_against == "candidate"
        shown = as_variant(candidate if against_own else self._snapshot.control, prompt)
        return Match(purpose, draw, name, shown, control.message, challenger.message)

    def _ruling(
        self, prompt: Prompt, candidate: Model, control: Side, challenger: Side
    ) -> tuple[Outcome, Basis] | None:
        if "capped" in (control.ending, challenger.ending):
            return "unresolved", "output_cap"
        if challenger.ending == "failed":
            return "loss", "failed_call"
        compare = self._snapshot.contract.compare
        if (same_json if compare == "json" else same_text)(control.message, challenger.message):
            return "level", "identical"
        ours = as_variant(candidate, prompt), challenger.message
        theirs = as_variant(self._snapshot.control, prompt), control.message
        for basis, fails in self._checks:
            if fails(*ours) and not fails(*theirs):
                return "loss", basis
        return None if compare == "judges" else ("loss", "differs")
