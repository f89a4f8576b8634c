"""Label drift: a fresh annotator's scores against the primary team's, and what follows a signal."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from statistics import fmean
from typing import Any, NamedTuple

from switchgate.progress import remark
from switchgate.schemas.errors import InputError, suggest
from switchgate.schemas.governance.benchmark import (
    OVERALL,
    AgreementRule,
    BenchmarkAct,
    Drift,
    DriftCheck,
    FreshScoring,
    HumanScore,
    Qualification,
    Reanchoring,
    Scoring,
    Version,
    dimension_id,
)
from switchgate.schemas.governance.state import BenchmarkState, Governance
from switchgate.schemas.monitor import Monitor
from switchgate.schemas.notice import Finding, warning
from switchgate.schemas.policy import Policy, reaches
from switchgate.schemas.review import Rate
from switchgate.schemas.wording import counted, day, percent
from switchgate.stats.agreement import rate_of
from switchgate.stats.allocation import apportion
from switchgate.tasks.governance.benchmark.scores import (
    Items,
    annotators_of,
    by_place,
    keep_scores,
    scores_file,
    scores_in,
)
from switchgate.tasks.governance.journal import Journal, file_name


class Rescored(NamedTuple):
    """One item on one dimension: the fresh score, and each primary annotator's."""

    item: str
    dimension: str
    fresh: float
    primary: dict[str, float]
    # The share of the primary annotators that the fresh one agrees with.
    agreement: float

    @property
    def offset(self) -> float:
        return fmean(self.primary.values()) - self.fresh


def rescored(
    fresh: Iterable[HumanScore], primary: Iterable[HumanScore], meaning: AgreementRule
) -> list[Rescored]:
    """The fresh scores that some primary annotator has one to compare with."""
    earlier = by_place(primary)
    return [
        Rescored(
            one.item,
            one.dimension,
            one.score,
            given,
            fmean(meaning.holds(one.score, score) for score in given.values()),
        )
        for one in fresh
        if (given := earlier.get((one.item, one.dimension)))
    ]


def drift_of(
    compared: Sequence[Rescored], fresh: str, meaning: AgreementRule, policy: Policy
) -> Drift:
    groups = defaultdict(list)
    for one in compared:
        groups[one.dimension].append(one)
    overall, rates = _rate(compared), {name: _rate(groups[name]) for name in sorted(groups)}
    least = policy.dimension_agreement
    drifted = [name for name, one in rates.items() if not reaches(one.rate, least)]
    return Drift(
        overall=overall.rate,
        dimensions={name: one.rate for name, one in rates.items()},
        drifted=drifted,
        signal=bool(drifted) or not reaches(overall.rate, policy.drift_agreement),
        fresh=fresh,
        primary=sorted({name for one in compared for name in one.primary}),
        agreement=str(meaning),
        overall_interval=overall,
        intervals=rates,
        offsets={name: fmean(one.offset for one in groups[name]) for name in rates},
    )


def _rate(compared: Sequence[Rescored]) -> Rate:
    return rate_of([one.agreement for one in compared], len({one.item for one in compared}))


@dataclass(frozen=True)
class Compared:
    found: Drift
    scores: list[Rescored]

    @property
    def disagreements(self) -> list[Rescored]:
        """Those in drifted dimensions first, and among them the widest."""
        apart = [one for one in self.scores if one.agreement < 1]
        drifted = self.found.drifted
        return sorted(
            apart, key=lambda one: (one.dimension not in drifted, -abs(one.offset), one[:2])
        )


def compare(
    scores: Sequence[HumanScore], fresh: str, meaning: AgreementRule, policy: Policy
) -> Compared:
    """The fresh annotator against everyone else in these scores."""
    own = [one for one in scores if one.annotator == fresh]
    if not own:
        advice = suggest(fresh, {one.annotator for one in scores})
        raise InputError(f'The sheet has no score by "{fresh}". {advice}')
    if not (both := rescored(own, (one for one in scores if one.annotator != fresh), meaning)):
        raise InputError(
            f"Nobody else has scored the items that {fresh} did. Add the primary team's rows, or "
            "name the benchmark that has them with --monitor and --benchmark."
        )
    if unmatched := len(own) - len(both):
        remark(
            f"Left out, as nobody else scored the same: {counted(unmatched, 'score')} by {fresh}."
        )
    return Compared(drift_of(both, fresh, meaning, policy), both)


@dataclass(frozen=True)
class DriftChecker:
    """The next fresh scoring of a version: against its latest cycle, or to qualify its rubric."""

    journal: Journal
    version: Version
    policy: Policy
    qualifies: bool

    @cached_property
    def items(self) -> Items:
        return Items(self.journal, self.version)

    @cached_property
    def cycle(self) -> str | None:
        """A rubric qualifies against the founding scores, which nobody had got used to yet."""
        cycles = list(dict.fromkeys(act.cycle for act in self._scorings))
        return cycles[0 if self.qualifies else -1] if cycles else None

    @cached_property
    def primary(self) -> list[HumanScore]:
        acts = [act for act in self._scorings if act.cycle == self.cycle]
        return [one for one in scores_in(self.journal, acts) if self.items.holds(one.item)]

    def drawn(self) -> list[str]:
        """Scored items by category, shuffled. They change only when a check is recorded."""
        name, dimensions = self.version.benchmark, self.version.rubric.dimensions
        checks = self.journal.on(name, Qualification if self.qualifies else DriftCheck)
        dice = random.Random(f"{self.version.index_file} {self.qualifies} {len(checks)}")
        by_category = defaultdict(list)
        for item in _fully_scored(self.primary, dimensions):
            if not self.items.is_erased(item):
                by_category[self.items.category_of(item)].append(item)
        room = {id_: len(items) for id_, items in by_category.items()}
        sizes = apportion(self.size, self.version.categories, {}, room)
        chosen = [one for id_ in sorted(sizes) for one in dice.sample(by_category[id_], sizes[id_])]
        return dice.sample(chosen, len(chosen))

    @property
    def size(self) -> int:
        return min(self.policy.drift_examples, self.version.size - len(self.items.erased))

    def require_fresh(self, name: str) -> None:
        if name in annotators_of(self.journal, self.version.benchmark):
            raise InputError(
                f"{name} has scored {self.version.benchmark} before, and so is not fresh. Give "
                "the sheet to someone who has never scored any version of it."
            )

    def record(
        self, scores: Sequence[HumanScore], fresh: str, by: str
    ) -> tuple[Compared, FreshScoring]:
        """Stored scores are the primary team's word. Without any, the sheet's other rows are."""
        own = [one for one in scores if one.annotator == fresh]
        if fresh in {one.annotator for one in self.primary}:
            self.require_fresh(fresh)
        others = self.primary or [one for one in scores if one.annotator != fresh]
        compared = compare([*own, *others], fresh, self.version.rubric.agreement, self.policy)
        if self.primary and len(own) < len(scores):
            remark("The sheet's rows by others are left out, as the stored scores count.")
        kept = own if self.primary else scores
        if same := self._recorded(kept, compared):
            return compared, same
        self.require_fresh(fresh)
        act = self._act(compared, self._covered(compared), keep_scores(self.journal, kept), by)
        self.journal.add(act)
        return compared, act

    def _recorded(self, scores: Sequence[HumanScore], compared: Compared) -> FreshScoring | None:
        """Giving the same sheet again shows its result again."""
        file = file_name("scores", scores_file(scores))
        acts = self.journal.on(self.version.benchmark, FreshScoring)
        kind = Qualification if self.qualifies else DriftCheck
        same = (one for one in acts if (one.scores_file, one.found) == (file, compared.found))
        return next((one for one in same if isinstance(one, kind)), None)

    def _covered(self, compared: Compared) -> list[str]:
        if len(items := _fully_scored(compared.scores, self.version.rubric.dimensions)) < self.size:
            raise InputError(
                f"{compared.found.fresh} and the primary team have both scored "
                f"{counted(len(items), 'item')} on every dimension, and a recorded check needs "
                f"{self.size}. Fill in the whole sheet. Nothing was recorded."
            )
        return items

    def _act(self, compared: Compared, items: list[str], file: str, by: str) -> FreshScoring:
        drawn = self.drawn()
        facts: dict[str, Any] = {
            "by": by,
            "benchmark": self.version.benchmark,
            "version": self.version.version,
            "cycle": self.cycle,
            "scores_file": file,
            "found": compared.found,
            "as_drawn": bool(drawn) and set(drawn) <= set(items),
        }
        if not self.qualifies:
            return DriftCheck(**facts)
        passed = reaches(compared.found.overall, self.policy.rubric_agreement)
        return Qualification(**facts, rubric_file=self.version.rubric.wording_file, passed=passed)

    @property
    def _scorings(self) -> list[Scoring]:
        """Those of this edition, whose versions share their examples and their rubric."""
        versions = self.journal.on(self.version.benchmark, Version)
        edition = {one.version for one in versions if one.edition == self.version.edition}
        scorings = self.journal.on(self.version.benchmark, Scoring)
        return [act for act in scorings if act.version in edition]


def _fully_scored(scores: Sequence[HumanScore | Rescored], dimensions: Sequence[str]) -> list[str]:
    counts = Counter(item for item, _ in {(one.item, one.dimension) for one in scores})
    return sorted(item for item, count in counts.items() if count == len(dimensions))


def drift_due(journal: Journal, name: str, policy: Policy) -> datetime | None:
    """As soon as a cycle has scores and no check; else a quarter after the last check."""
    checks, began = journal.on(name, DriftCheck), dict[str, datetime]()
    for scoring in journal.on(name, Scoring):
        began.setdefault(scoring.cycle, scoring.at)
    dates = [checks[-1].at + timedelta(policy.drift_days)] if checks else []
    if began and (newest := list(began)[-1]) not in [check.cycle for check in checks]:
        dates.append(began[newest])
    return min(dates, default=None)


def suspended_dimensions(journal: Journal, name: str) -> list[str]:
    """A later check that agrees lifts nothing: asking until one does would find no drift ever."""
    suspended: set[str] = set()
    for act in journal.on(name, BenchmarkAct):
        if isinstance(act, DriftCheck) and act.found.signal:
            suspended |= {*(act.found.drifted or [OVERALL])}
        elif isinstance(act, Reanchoring):
            suspended -= {*act.dimensions}
    return sorted(suspended)


def record_reanchoring(
    journal: Journal, name: str, dimensions: Sequence[str], note: str, by: str
) -> Journal:
    """Of these dimensions, or of all that have drifted."""
    if not (suspended := suspended_dimensions(journal, name)):
        raise InputError(f"No dimension of {name} has drifted, so there is none to re-anchor.")
    named = [one if one in suspended else dimension_id(one) for one in dimensions] or suspended
    for dimension in sorted(set(named) - set(suspended)):
        raise InputError(f'"{dimension}" has not drifted. {suggest(dimension, suspended)}')
    kept = journal.keep_note(note)
    return journal.add(Reanchoring(by=by, benchmark=name, dimensions=named, note_file=kept))


def drift_findings(one: BenchmarkState, state: Governance, monitor: Monitor) -> Iterator[Finding]:
    reanchor = monitor.command("drift reanchor", one.name, "--note", "TEXT")
    for dimension in one.suspended:
        what = "over all its dimensions" if dimension == OVERALL else f'in "{dimension}"'
        yield warning(
            "label_drift",
            f"{one.name}: {dimension}",
            f"The labels of the benchmark {one.name} have drifted {what}. Those scores may not "
            f"back a decision until the team has re-anchored and you run {reanchor}.",
        )
    if one.drift_due and state.at >= one.drift_due:
        yield warning(
            "drift_check_due",
            one.name,
            f"A drift check of the benchmark {one.name} has been due since {day(one.drift_due)}. "
            f"Draw its sheet with {monitor.command('drift sheet', _scored(one), 'FILE.csv')}.",
        )


def rubric_findings(one: BenchmarkState, state: Governance, monitor: Monitor) -> Iterator[Finding]:
    tried = one.qualification
    is_used = any(one.versions[act.version - 1].rubric == one.current.rubric for act in one.scores)
    if not is_used or (tried and tried.passed):
        return
    said = "no newcomer has tried it"
    if tried:
        said = f"a newcomer agreed with the founding scores on {percent(tried.found.overall)}"
    yield warning(
        "rubric_unqualified",
        one.name,
        f"The rubric of the benchmark {one.name} has not qualified: {said}, and "
        f"{percent(state.policy.rubric_agreement)} agreement is needed. Draw a sheet with "
        f"{monitor.command('drift sheet', _scored(one), 'FILE.csv', '--qualify')}.",
    )


def _scored(one: BenchmarkState) -> str:
    """The version whose scores a sheet is drawn from. After a refresh, it may be the old one."""
    is_older = one.scores and one.scores[-1].version < one.current.edition
    return one.scores[-1].label if is_older else one.name
