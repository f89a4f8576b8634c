"""Which pairs reviewers get, in what order, and with which answer on which side."""

from dataclasses import dataclass
from itertools import chain, zip_longest

from switchgate.schemas.base import digest
from switchgate.schemas.errors import InputError
from switchgate.schemas.review import Choice, Review
from switchgate.schemas.rows import Judgment, Pair
from switchgate.store.runs import Run
from switchgate.tasks.report.result import completed_result
from switchgate.tasks.report.reviews import OUTCOMES, reviewable_pairs
from switchgate.tasks.report.transcript import Transcript, Turn, in_one_layout


@dataclass(frozen=True)
class QueueItem:
    """A pair under a name that tells nothing."""

    id: str
    pair: Pair
    control_first: bool

    def review(self, reviewer: str, verdict: Choice, note: str) -> Review:
        return Review(
            reviewer=reviewer,
            draw=self.pair.draw,
            candidate=self.pair.candidate,
            control_first=self.control_first,
            verdict=verdict,
            note=note.strip(),
        )


@dataclass(frozen=True)
class BlindPair:
    """All that a reviewer is shown."""

    id: str
    setup: tuple[Turn, ...]
    turns: tuple[Turn, ...]
    answer_a: Turn
    answer_b: Turn


class Queue:
    """The same for every reviewer, on the page and in a sheet, and on every day."""

    def __init__(self, run: Run) -> None:
        _require_answers(run)
        self.run = run
        # No report shows this hash, so nobody can work out the sides from what they were given.
        self._secret = run.files()[Judgment.FILE]
        self.items = {item.id: item for item in map(self._item, reviewable_pairs(run))}
        if not self.items:
            raise InputError(
                f"No pair of Run {run.id} was decided by judges, so there is no panel to check."
            )
        self._transcript = Transcript(run)

    def draw(self, size: int) -> list[QueueItem]:
        """At random from each of the panel's outcomes in turn, so that rare losses are seen."""
        if size < 1:
            raise InputError(f"--pairs must be at least 1, not {size}.")
        shuffled = sorted(self.items.values(), key=lambda item: self._lot("draw", item.pair))
        piles = [[one for one in shuffled if one.pair.outcome == outcome] for outcome in OUTCOMES]
        # A prompt comes once: shown with two candidates, the answer that recurs is the control's.
        by_prompt: dict[int, QueueItem] = {}
        for item in filter(None, chain.from_iterable(zip_longest(*piles))):
            by_prompt.setdefault(item.pair.draw, item)
        return sorted(list(by_prompt.values())[:size], key=lambda item: item.id)

    def blind(self, item: QueueItem) -> BlindPair:
        setup, turns, control, candidate = self._transcript.of(item.pair)
        assert control and candidate, "judges saw both answers"
        sides = (control, candidate) if item.control_first else (candidate, control)
        alike = (one._replace(text=in_one_layout(one.text)) for one in sides)
        return BlindPair(item.id, setup, turns, *alike)

    def _item(self, pair: Pair) -> QueueItem:
        # The prefix keeps a spreadsheet from reading an id as a number.
        return QueueItem(f"p-{self._lot('id', pair)[:12]}", pair, self._lot("side", pair) < "8")

    def _lot(self, purpose: str, pair: Pair) -> str:
        return digest(self._secret, self.run.id, purpose, pair.draw, pair.candidate)


def require_unpurged(run: Run) -> None:
    if run.row().purged_at:
        raise InputError(f"Run {run.id} cannot be reviewed: it was purged, so its text is gone.")


def _require_answers(run: Run) -> None:
    require_unpurged(run)
    if completed_result(run).zero_retention:
        raise InputError(
            f"Run {run.id} cannot be reviewed: under zero retention no answer was kept. "
            "Set zero_retention = false for a Run that people should check."
        )
