"""One judge's replies against the gold answers, and what it takes to clear an earlier failure.

No choice of pairs may clear a judge that has failed.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from switchgate.schemas.base import digest
from switchgate.schemas.governance.calibration import JudgeResult, Marking
from switchgate.schemas.model import Model
from switchgate.schemas.policy import Policy, reaches
from switchgate.schemas.review import Rate
from switchgate.schemas.rows import GoldItem, Judgment
from switchgate.schemas.wording import counted, percent
from switchgate.stats.agreement import rate_of
from switchgate.tasks.governance.calibration.history import judge_records, open_failures
from switchgate.tasks.governance.journal import Journal


def shortfalls(overall: float, adversarial: float, policy: Policy) -> Iterator[str]:
    if not reaches(overall, policy.judge_agreement):
        yield f"It agrees on {percent(overall)} overall, under {percent(policy.judge_agreement)}."
    if not reaches(adversarial, policy.adversarial_agreement):
        yield (
            f"It agrees on {percent(adversarial)} of the adversarial subset, under "
            f"{percent(policy.adversarial_agreement)}."
        )


def weak_categories(result: JudgeResult, policy: Policy) -> dict[str, float]:
    """The failure categories in which its agreement is under the adversarial threshold."""
    rates = {category: one.rate for category, one in result.failure_categories.items()}
    return {
        name: rate
        for name, rate in rates.items()
        if not reaches(rate, policy.adversarial_agreement)
    }


def weakness_in_words(name: str, result: JudgeResult | None, policy: Policy) -> str | None:
    """Of a judge that passed, as the figures over all categories can hide a blind spot in one."""
    if not result or not result.passed or not (weak := weak_categories(result, policy)):
        return None
    listed = ", ".join(f'{percent(rate)} in "{category}"' for category, rate in weak.items())
    return (
        f"The judge {name} passed, but agrees on only {listed}, under "
        f"{percent(policy.adversarial_agreement)}. It may miss such failures in a Run. Read the "
        "pairs that it missed, and consider another judge."
    )


def judge_identity(judge: Model) -> str:
    return digest(judge.plain_identity(), judge.entry.extra_body)


class FailedSet(NamedTuple):
    run_id: str
    # Each pair's failure category, by its key.
    pairs: Mapping[str, str | None]
    # The failure categories in which the judge was under the adversarial threshold.
    weak: list[str]


class Owed(NamedTuple):
    """A judge that has not failed owes nothing."""

    # The pairs that the set must hold: their ids, by key.
    pairs: dict[str, str]
    sets: list[FailedSet]

    @property
    def categories(self) -> list[str]:
        return sorted({category for failed in self.sets for category in failed.weak})


def owed_by(journal: Journal, judge: Model, policy: Policy) -> Owed:
    pairs, sets = dict[str, str](), []
    for act, result, marking in open_failures(judge_records(journal), judge):
        pairs |= marking.owed
        sets.append(FailedSet(act.run_id, act.pairs, list(weak_categories(result, policy))))
    return Owed(pairs, sets)


def left_out(owed: Owed, held: Collection[str], categories: Collection[str]) -> Iterator[str]:
    """Why a set with these pairs and failure categories cannot clear a judge."""
    if dropped := [id_ for key, id_ in owed.pairs.items() if key not in held]:
        yield (
            f"The set drops or changes {counted(len(dropped), 'pair')} that it got wrong when it "
            f'failed, such as "{dropped[0]}", and so cannot clear it.'
        )
    for category in owed.categories:
        if category not in categories:
            yield f'The set has no pair of "{category}", where it failed, and so cannot clear it.'


def still_weak(
    categories: Collection[str], rates: Mapping[str, Rate], policy: Policy
) -> Iterator[str]:
    least = policy.adversarial_agreement
    for category in categories:
        if category in rates and not reaches(rates[category].rate, least):
            yield (
                f'It failed in "{category}" before, and agrees on '
                f"{percent(rates[category].rate)} there, under {percent(least)}."
            )


class SubsetRates(NamedTuple):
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

    def _rates(self, pairs: Mapping[str, str | None]) -> SubsetRates:
        hard = [key for key, category in pairs.items() if category]
        ordinary = [key for key, category in pairs.items() if not category]
        subsets = {"overall": list(pairs), "natural": ordinary, "adversarial": hard}
        return SubsetRates(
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
