"""One judge's replies against the gold answers."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from switchgate.schemas.governance.calibration import JudgeResult, Marking
from switchgate.schemas.governance.rate import Rate
from switchgate.schemas.model import Model
from switchgate.schemas.policy import Policy
from switchgate.schemas.rows import GoldItem, Judgment
from switchgate.stats.agreement import rate_of
from switchgate.tasks.governance.calibration.clearing import Owed, left_out, still_weak
from switchgate.tasks.governance.calibration.standing import judge_identity
from switchgate.tasks.governance.calibration.thresholds import shortfalls


class Rates(NamedTuple):
    # Overall, adversarial and, where the set has ordinary pairs, natural.
    subsets: dict[str, Rate]
    by_category: dict[str, Rate]

    def faults(self, failed_in: Collection[str], policy: Policy) -> list[str]:
        overall, adversarial = self.subsets["overall"].rate, self.subsets["adversarial"].rate
        weak = still_weak(failed_in, self.by_category, policy)
        return [*shortfalls(overall, adversarial, policy), *weak]


class Marks:
    def __init__(
        self, judge: Model, items: Sequence[GoldItem], judgments: Sequence[Judgment]
    ) -> None:
        self.judge, self._items = judge, items
        own = [one for one in judgments if one.judge == judge.name]
        self._unreadable = sum(one.score is None for one in own)
        # By each item's key, whether each of its two calls named the gold answer.
        self._right: dict[str, list[bool]] = {item.key: [] for item in items}
        for one in own:
            item = items[one.draw]
            self._right[item.key].append(_named(one.score) == item.better)

    def pairs(self) -> dict[str, str | None]:
        """Each item's failure category, by its key."""
        return {item.key: item.failure_category for item in self._items}

    def missed(self) -> dict[str, str]:
        """The items that it got wrong in either order: their ids, by key."""
        return {item.key: item.id for item in self._items if not all(self._right[item.key])}

    def result(self, policy: Policy, owed: Owed) -> JudgeResult:
        rates = self._rates(self.pairs())
        reasons = [
            *rates.faults(owed.categories, policy),
            *left_out(owed, self._right, rates.by_category),
        ] or self._on_failed_sets(owed, policy)
        shares = {name: one.rate for name, one in rates.subsets.items()}
        return JudgeResult(
            name=self.judge.name,
            overall=shares["overall"],
            natural=shares.get("natural"),
            adversarial=shares["adversarial"],
            passed=not reasons,
            reasons=reasons,
            intervals=rates.subsets,
            failure_categories=rates.by_category,
            unreadable=self._unreadable,
            model=self.judge.entry.model,
            identity=judge_identity(self.judge),
            simulated=self.judge.entry.simulated,
        )

    def marking(self, result: JudgeResult, policy: Policy, owed: Owed) -> Marking:
        is_short = any(shortfalls(result.overall, result.adversarial, policy))
        return Marking(
            ids=sorted(self.judge.ids),
            owed={} if result.passed else self.missed(),
            against=[failed.run_id for failed in owed.sets],
            held_back=not result.passed and not is_short,
        )

    def _on_failed_sets(self, owed: Owed, policy: Policy) -> list[str]:
        """Each is marked again by today's replies, so that easy pairs added since clear nothing."""
        for failed in owed.sets:
            if faults := self._rates(failed.pairs).faults(failed.weak, policy):
                said = f"On the pairs of calibration {failed.run_id} alone, it still fails."
                return [said, *faults]
        return []

    def _rates(self, pairs: Mapping[str, str | None]) -> Rates:
        hard = [key for key, category in pairs.items() if category]
        ordinary = [key for key, category in pairs.items() if not category]
        subsets = {"overall": list(pairs), "natural": ordinary, "adversarial": hard}
        return Rates(
            {name: self._rate(some) for name, some in subsets.items() if some},
            {
                category: self._rate([key for key in hard if pairs[key] == category])
                for category in sorted({category for category in pairs.values() if category})
            },
        )

    def _rate(self, keys: Sequence[str]) -> Rate:
        # A set may drop only those pairs of a failed one that the judge got right.
        calls = (self._right.get(key, [True, True]) for key in keys)
        return rate_of([right for both in calls for right in both], len(keys))


def _named(score: int | None) -> str | None:
    """A slight preference names an answer as well as a material one does."""
    if score is None:
        return None
    return "tie" if score == 0 else "b" if score > 0 else "a"
