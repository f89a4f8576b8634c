"""Forms each candidate's pairs from the stored answers."""

from collections.abc import Iterator

from switchgate.providers.variant import as_variant
from switchgate.schemas.base import Json
from switchgate.schemas.model import Model
from switchgate.schemas.prompt import Prompt, read_message, read_prompt
from switchgate.schemas.rows import AnswerText, Draw, DrawText, Pair, Replay
from switchgate.schemas.snapshot import Snapshot
from switchgate.store.runs import Run
from switchgate.tasks.judge.panel import Match
from switchgate.tasks.judge.referee import Referee, Side


class Pairing:
    def __init__(self, run: Run, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._referee = Referee(snapshot)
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
            sides = self._sides[draw, None], self._sides.get((draw, candidate.name))
            yield self._referee.pair("judge", draw, self._prompts[draw], candidate, *sides)

    def _draws_in_use(self) -> Iterator[int]:
        """Where spares ran out, draws without a control answer keep each stratum at its size."""
        for stratum in self._snapshot.sample.strata:
            asked = [
                (self._sides[draw.draw, None].ending == "failed", draw.draw)
                for draw in self._draws
                if draw.stratum == stratum.id and (draw.draw, None) in self._sides
            ]
            yield from sorted(draw for _, draw in sorted(asked)[: stratum.size])
