"""One judge's replies against the gold answers."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from switchgate.schemas.governance.calibration import JudgeResult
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

    def missed(self) -> dict[str, str]:
        """The items that it got wrong in either order: their ids, by key."""
        return {item.key: item.id for item in self._items if not all(self._right[item.key])}

    def result(self, policy: Policy, owed: Owed) -> JudgeResult:
        rates = self._rates(self._items)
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

    def _on_failed_sets(self, owed: Owed, policy: Policy) -> list[str]:
        """Each is marked again by today's replies, so that easy pairs added since clear nothing."""
        for failed in owed.sets:
            if faults := self._rates(failed.items).faults(failed.weak, policy):
                said = f"On the pairs of calibration {failed.run_id} alone, it still fails."
                return [said, *faults]
        return []

    def _rates(self, items: Sequence[GoldItem]) -> Rates:
        hard = [item for item in items if item.failure_category]
        ordinary = [item for item in items if not item.failure_category]
        subsets = {"overall": items, "natural": ordinary, "adversarial": hard}
        return Rates(
            {name: self._rate(some) for name, some in subsets.items() if some},
            {
                category: self._rate([one for one in hard if one.failure_category == category])
                for category in sorted({item.failure_category or "" for item in hard})
            },
        )

    def _rate(self, items: Sequence[GoldItem]) -> Rate:
        # A set may drop only those pairs of a failed one that the judge got right.
        calls = (self._right.get(item.key, [True, True]) for item in items)
        return rate_of([right for both in calls for right in both], len(items))


def _named(score: int | None) -> str | None:
    """A slight preference names an answer as well as a material one does."""
    if score is None:
        return None
    return "tie" if score == 0 else "b" if score > 0 else "a"
