"""People's scores of a benchmark: the items that they score, and the means of each cycle.

An item is an example with one particular answer. It is named by the example's id where that is the
benchmark's own answer, and ID@RUN where it is the control's in a Run. So two scores of one item are
always of the same words.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from math import sqrt
from statistics import fmean, stdev

import msgspec
from msgspec.structs import replace
from scipy.special import stdtrit

from switchgate.schemas.errors import InputError
from switchgate.schemas.governance.benchmark import (
    BenchmarkRun,
    FreshScoring,
    HumanScore,
    Mean,
    RunScore,
    Scoring,
    Version,
)
from switchgate.schemas.governance.example import Example
from switchgate.schemas.prompt import read_message
from switchgate.schemas.rows import AnswerText, Draw, Replay
from switchgate.stats.agreement import ERROR
from switchgate.store.runs import DECISION, Run
from switchgate.tasks.governance.benchmark.versions import erasures_of, examples_of, index_of
from switchgate.tasks.governance.journal import Journal


class Items:
    def __init__(self, journal: Journal, version: Version) -> None:
        self.journal, self.version = journal, version
        self._categories = index_of(journal, version)
        self._ids = {id_.casefold(): id_ for id_ in self._categories}
        self.erased = {id_ for act in erasures_of(journal, version) for id_ in act.ids}
        self._runs = {act.run_id for act in journal.on(version.benchmark, BenchmarkRun)}

    def find(self, typed: str) -> str:
        id_, at, run_id = typed.casefold().partition("@")
        if id_ not in self._ids or (at and run_id not in self._runs):
            raise InputError(
                f'{self.version.label} has no item "{typed[:60]}". Name the benchmark and the '
                "version that the sheet was written for."
            )
        return self._ids[id_] + at + run_id

    def holds(self, item: str) -> bool:
        return item.partition("@")[0] in self._categories

    def is_erased(self, item: str) -> bool:
        return item.partition("@")[0] in self.erased

    def category_of(self, item: str) -> str:
        return self._categories[item.partition("@")[0]]

    def every(self, run: Run | None) -> list[str]:
        if run and run.id not in self._runs:
            raise InputError(f"Run {run.id} did not take {self.version.benchmark} as its sample.")
        return [f"{id_}@{run.id}" if run else id_ for id_ in self._categories]

    def texts(self, items: Iterable[str]) -> list[Example]:
        """Each as an example whose id is the item. Unanswered and erased ones are left out."""
        examples = {one.id: one for one in examples_of(self.journal, self.version)}
        places = [item.partition("@") for item in items if item.partition("@")[0] in examples]
        by_run = {id_: self._answered_in(id_, examples) for id_ in {run for _, _, run in places}}
        found = (replace(by_run[run][id_], id=id_ + at + run) for id_, at, run in places)
        return [example for example in found if example.answer]

    def _answered_in(self, run_id: str, examples: dict[str, Example]) -> dict[str, Example]:
        if not run_id:
            return examples
        run = Run(self.journal.home, run_id)
        if AnswerText.FILE not in run.files():
            raise InputError(
                f"Run {run.id} holds no answers: it is unfinished, or they were deleted."
            )
        ids = {draw.draw: draw.record for draw in run.rows(Draw)}
        if {one.draw for one in run.rows(Replay)} != ids.keys():
            raise InputError(
                f"Run {run.id} stopped at its panel check, before it had asked for every answer. "
                "Score a Run whose judges passed it."
            )
        texts = (one for one in run.rows(AnswerText) if one.candidate is None)
        answers = {ids[one.draw]: read_message(one.message) for one in texts if one.message}
        return {id_: replace(one, answer=answers.get(id_)) for id_, one in examples.items()}


def cycle_scores(journal: Journal, name: str) -> list[Scoring]:
    """The latest of each version in each cycle, with the cycles in the order that they began."""
    scorings = journal.on(name, Scoring)
    cycles = list(dict.fromkeys(one.cycle for one in scorings))
    latest = {(one.cycle, one.version): one for one in scorings}
    return sorted(latest.values(), key=lambda one: (cycles.index(one.cycle), one.version))


def run_scores(journal: Journal, name: str) -> Iterator[RunScore]:
    for act in journal.on(name, BenchmarkRun):
        run = Run(journal.home, act.run_id)
        decided = run.decision().candidates if DECISION in run.files() else []
        # Where the panel failed its check, no loss was measured.
        for candidate in (one for one in decided if not one.evidence.failed_check):
            yield RunScore(
                run_id=run.id,
                cycle=act.cycle,
                version=act.version,
                candidate=candidate.name,
                loss=candidate.gross_loss,
                held=candidate.verdict == "hold",
                simulated=run.snapshot().simulated,
            )


def means_of(scores: Iterable[HumanScore]) -> dict[str, Mean]:
    """By dimension. An item counts once, however many people scored it."""
    by_dimension = defaultdict(list)
    for (_, dimension), given in by_place(scores).items():
        by_dimension[dimension].append(fmean(given.values()))
    return {dimension: _mean(items) for dimension, items in by_dimension.items()}


def by_place(scores: Iterable[HumanScore]) -> dict[tuple[str, str], dict[str, float]]:
    """A person's later score of an item takes the place of their earlier one."""
    places: dict[tuple[str, str], dict[str, float]] = defaultdict(dict)
    for one in scores:
        places[one.item, one.dimension][one.annotator] = one.score
    return places


def _mean(values: Sequence[float]) -> Mean:
    if (count := len(values)) < 2:
        return Mean(mean=values[0], margin=None)
    reach = float(stdtrit(count - 1, 1 - ERROR))
    return Mean(mean=fmean(values), margin=reach * stdev(values) / sqrt(count))


def keep_scores(journal: Journal, scores: Iterable[HumanScore]) -> str:
    return journal.keep("scores", scores_file(scores))


def scores_file(scores: Iterable[HumanScore]) -> bytes:
    return msgspec.json.encode(sorted(scores))


def scores_in(journal: Journal, acts: Iterable[Scoring | FreshScoring]) -> list[HumanScore]:
    """Each annotator's last word on each item and dimension."""
    files = (
        msgspec.json.decode(journal.read(act.scores_file), type=list[HumanScore]) for act in acts
    )
    return list({one[:3]: one for scores in files for one in scores}.values())


def annotators_of(journal: Journal, name: str) -> set[str]:
    """Everyone who has scored any version of the benchmark, as a newcomer too."""
    primary = {one for act in journal.on(name, Scoring) for one in act.annotators}
    checks = [act.found for act in journal.on(name, FreshScoring)]
    return primary | {one for found in checks for one in (found.fresh, *found.primary)}
