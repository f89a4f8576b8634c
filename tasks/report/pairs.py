"""A Run's pairs as the report lists them: worst first, each with what the judges said."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import PurePath

from markupsafe import escape

from switchgate.schemas.base import digest
from switchgate.schemas.contract import Contract
from switchgate.schemas.review import Review
from switchgate.schemas.rows import FAILURES, Draw, Judgment, JudgmentText, Outcome, Pair
from switchgate.stats.units import task_outcome
from switchgate.store.reviews import latest_reviews
from switchgate.store.runs import Run
from switchgate.tasks.report.transcript import Exchange, Transcript, Turn

WORST_FIRST = ("loss", "unresolved", "level", "win")
ERRORS = (*FAILURES, "output_cap", "no_control", "too_long")
# What the listed pairs may take of a page, and the markup around each piece of one.
PAGE_BYTES, PAIR_BYTES, TURN_BYTES, BALLOT_BYTES = 23_000_000, 1_200, 200, 400


@dataclass(frozen=True)
class ListedPair:
    pair: Pair
    draw: Draw
    critical: bool
    transcript: Transcript
    # Each with its reason, which is empty under zero retention.
    judgments: list[tuple[Judgment, str]]
    reviews: list[Review]

    @property
    def exchange(self) -> Exchange:
        return self.transcript.of(self.pair)

    @property
    def truth(self) -> str | None:
        return self.transcript.truth_of(self.pair)

    @property
    def marks(self) -> list[str]:
        """What the filters look for, beside the outcome."""
        pair, faults = self.pair, (judgment.fault for judgment, _ in self.judgments)
        marks = {
            "split": len(set(pair.votes)) > 1,
            "imitation": pair.imitation,
            "error": pair.basis in ERRORS or any(faults),
            "disputed": pair.basis == "disputed",
            "reviewed_otherwise": any(
                one.outcome not in (pair.outcome, "unresolved") for one in self.reviews
            ),
        }
        return [mark for mark, applies in marks.items() if applies]

    @property
    def outcome(self) -> Outcome:
        return self.pair.outcome

    def turns_since(self, earlier: "ListedPair") -> tuple[Turn, ...]:
        """Those that an earlier step of its task did not have."""
        turns, known = self.exchange.turns, earlier.exchange.turns
        return turns[len(known) :] if turns[: len(known)] == known else turns

    def page_bytes(self, earlier: "ListedPair | None" = None) -> int:
        """About what it adds to the page, without its setup."""
        exchange = self.exchange
        turns = self.turns_since(earlier) if earlier else exchange.turns
        reasons = sum(BALLOT_BYTES + _escaped_bytes(reason) for _, reason in self.judgments)
        return PAIR_BYTES + reasons + _bytes_of([*turns, exchange.control, exchange.candidate])

    @property
    def log_file(self) -> str:
        return PurePath(self.draw.source).name


@dataclass(frozen=True)
class ListedTask:
    """It is filtered and ranked as its first step would be, with the outcome and marks of all."""

    steps: list[ListedPair]
    outcome: Outcome

    @property
    def pair(self) -> Pair:
        return self.steps[0].pair

    @property
    def draw(self) -> Draw:
        return self.steps[0].draw

    @property
    def critical(self) -> bool:
        return self.steps[0].critical

    @property
    def marks(self) -> list[str]:
        return [*dict.fromkeys(mark for step in self.steps for mark in step.marks)]

    @property
    def lost(self) -> int:
        return sum(step.outcome == "loss" for step in self.steps)

    @property
    def first_lost(self) -> ListedPair | None:
        return next((step for step in self.steps if step.outcome == "loss"), None)


Listed = ListedPair | ListedTask


class Setups:
    """Most pairs share their system prompt and tools, which the page then holds once."""

    def __init__(self) -> None:
        # By its hash, each setup's number and a pair that has it.
        self._seen: dict[str, tuple[int, ListedPair]] = {}

    def number(self, setup: tuple[Turn, ...], pair: ListedPair) -> int:
        return self._seen.setdefault(digest(setup), (len(self._seen), pair))[0]

    def __iter__(self) -> Iterator[tuple[int, tuple[Turn, ...]]]:
        return ((number, pair.exchange.setup) for number, pair in self._seen.values())


def listed_pairs(run: Run, candidates: list[str]) -> list[Listed]:
    """Among pairs of one outcome, those of the earlier candidates come first."""
    transcript, judgments = Transcript(run), _judgments(run)
    draws, snapshot = run.rows(Draw), run.snapshot()
    reviews = defaultdict(list)
    for review in latest_reviews(run):
        reviews[review.pair].append(review)
    listed = [
        ListedPair(
            pair=pair,
            draw=draws[pair.draw],
            critical=draws[pair.draw].category in snapshot.contract.critical,
            transcript=transcript,
            judgments=judgments[pair.draw, pair.candidate],
            reviews=reviews[pair.draw, pair.candidate],
        )
        for pair in run.rows(Pair)
    ]
    by_task = snapshot.sample.unit == "task"
    units = [*(_as_tasks(listed, snapshot.contract) if by_task else listed)]
    return sorted(units, key=lambda one: _rank(one, candidates))


def within_page(listed: Sequence[Listed]) -> Sequence[Listed]:
    """As many of the first as fit. Each is whole, and the worst one is always among them."""
    room, setups = PAGE_BYTES, set[str]()
    for count, one in enumerate(listed):
        steps = one.steps if isinstance(one, ListedTask) else [one]
        for earlier, step in zip([None, *steps], steps, strict=False):
            room -= step.page_bytes(earlier)
            if (key := digest(setup := step.exchange.setup)) not in setups:
                room -= _bytes_of(setup)
                setups.add(key)
        if room < 0 and count:
            return listed[:count]
    return listed


def _bytes_of(turns: Iterable[Turn | None]) -> int:
    texts = (text for turn in turns if turn for text in (turn.text, *turn.calls))
    return sum(TURN_BYTES + _escaped_bytes(text) for text in texts)


def _escaped_bytes(text: str) -> int:
    return len(escape(text).encode(errors="replace"))


def _as_tasks(listed: list[ListedPair], contract: Contract) -> Iterator[ListedTask]:
    for _, grouped in groupby(listed, lambda one: (one.pair.candidate, one.draw.first)):
        steps = list(grouped)
        measure = contract.critical_measure if steps[0].critical else contract.measure
        yield ListedTask(steps, task_outcome([one.pair for one in steps], measure))


def _rank(one: Listed, candidates: list[str]) -> tuple[int, ...]:
    outcome, candidate = WORST_FIRST.index(one.outcome), candidates.index(one.pair.candidate)
    return outcome, candidate, not one.critical, not one.marks, one.pair.lean


def _judgments(run: Run) -> dict[tuple[int, str | None], list[tuple[Judgment, str]]]:
    texts = run.rows(JudgmentText) if JudgmentText.FILE in run.files() else []
    reasons = {text.call: text.reason for text in texts}
    by_pair = defaultdict(list)
    for one in sorted(run.rows(Judgment), key=lambda one: not one.control_first):
        by_pair[one.draw, one.candidate].append((one, reasons.get(one.call, "")))
    return by_pair
