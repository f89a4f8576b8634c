"""One judge's replies against the gold answers."""

from collections import defaultdict
from collections.abc import Sequence

from switchgate.schemas.governance.calibration import JudgeResult
from switchgate.schemas.governance.rate import Rate
from switchgate.schemas.model import Model
from switchgate.schemas.policy import Policy
from switchgate.schemas.rows import GoldItem, Judgment
from switchgate.stats.agreement import rate_of
from switchgate.tasks.governance.calibration.clearing import Owed, left_out, still_weak
from switchgate.tasks.governance.calibration.standing import judge_identity
from switchgate.tasks.governance.calibration.thresholds import shortfalls


class Marks:
    def __init__(
        self, judge: Model, items: Sequence[GoldItem], judgments: Sequence[Judgment]
    ) -> None:
        self.judge, self._items = judge, items
        own = [one for one in judgments if one.judge == judge.name]
        self._unreadable = sum(one.score is None for one in own)
        # For each item, whether each of its two calls named the gold answer.
        self._right: dict[int, list[bool]] = defaultdict(list)
        for one in own:
            self._right[one.draw].append(_named(one.score) == items[one.draw].better)

    def missed(self) -> dict[str, str]:
        """The items that it got wrong in either order: their ids, by key."""
        return {item.key: item.id for item in self._items if not all(self._right[item.draw])}

    def result(self, policy: Policy, owed: Owed) -> JudgeResult:
        hard = [item for item in self._items if item.failure_category]
        ordinary = [item for item in self._items if not item.failure_category]
        subsets = {"overall": self._items, "natural": ordinary, "adversarial": hard}
        rates = {name: self._rate(items) for name, items in subsets.items() if items}
        overall, adversarial = rates["overall"].rate, rates["adversarial"].rate
        held = {item.key for item in self._items}
        by_category = {
            category: self._rate([one for one in hard if one.failure_category == category])
            for category in sorted({item.failure_category or "" for item in hard})
        }
        reasons = [
            *shortfalls(overall, adversarial, policy),
            *left_out(owed, held, by_category),
            *still_weak(owed, by_category, policy),
        ]
        return JudgeResult(
            name=self.judge.name,
            overall=overall,
            natural=rates["natural"].rate if ordinary else None,
            adversarial=adversarial,
            passed=not reasons,
            reasons=reasons,
            intervals=rates,
            failure_categories=by_category,
            unreadable=self._unreadable,
            model=self.judge.entry.model,
            identity=judge_identity(self.judge),
            simulated=self.judge.entry.simulated,
        )

    def _rate(self, items: Sequence[GoldItem]) -> Rate:
        return rate_of([right for item in items for right in self._right[item.draw]], len(items))


def _named(score: int | None) -> str | None:
    """A slight preference names an answer as well as a material one does."""
    if score is None:
        return None
    return "tie" if score == 0 else "b" if score > 0 else "a"
