"""A recorded drift check: who is fresh, which items they get, and when the next is due."""

import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

from switchgate.progress import remark
from switchgate.schemas.errors import InputError
from switchgate.schemas.governance.benchmark import Scoring, Version
from switchgate.schemas.governance.drift import (
    DriftCheck,
    FreshScoring,
    Qualification,
)
from switchgate.schemas.governance.rubric import Score
from switchgate.schemas.policy import Policy, reaches
from switchgate.schemas.wording import counted
from switchgate.stats.allocation import apportion
from switchgate.stats.scores import Rescored
from switchgate.store.governance.journal import Journal, file_name
from switchgate.store.governance.scores import annotators_of, keep_scores, scores_file, scores_in
from switchgate.tasks.governance.benchmark.items import Items
from switchgate.tasks.governance.drift.comparing import Compared, compare


@dataclass(frozen=True)
class Check:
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
    def primary(self) -> list[Score]:
        acts = [act for act in self._scorings if act.cycle == self.cycle]
        return [one for one in scores_in(self.journal, acts) if self.items.holds(one.item)]

    def drawn(self) -> list[str]:
        """Scored items by category, shuffled. They change only when a check is recorded."""
        name, dimensions = self.version.benchmark, self.version.rubric.dimensions
        checks = self.journal.on(name, Qualification if self.qualifies else DriftCheck)
        dice = random.Random(f"{self.version.index_file} {self.qualifies} {len(checks)}")
        by_category = defaultdict(list)
        for item in _fully_scored(self.primary, dimensions):
            by_category[self.items.category_of(item)].append(item)
        room = {id_: len(items) for id_, items in by_category.items()}
        sizes = apportion(self.size, self.version.categories, {}, room)
        chosen = [one for id_ in sorted(sizes) for one in dice.sample(by_category[id_], sizes[id_])]
        return dice.sample(chosen, len(chosen))

    @property
    def size(self) -> int:
        return min(self.policy.drift_examples, self.version.size)

    def require_fresh(self, name: str) -> None:
        if name in annotators_of(self.journal, self.version.benchmark):
            raise InputError(
                f"{name} has scored {self.version.benchmark} before, and so is not fresh. Give "
                "the sheet to someone who has never scored any version of it."
            )

    def record(self, scores: Sequence[Score], fresh: str, by: str) -> tuple[Compared, FreshScoring]:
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

    def _recorded(self, scores: Sequence[Score], compared: Compared) -> FreshScoring | None:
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


def _fully_scored(scores: Sequence[Score | Rescored], dimensions: Sequence[str]) -> list[str]:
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
