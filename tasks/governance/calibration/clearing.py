"""What it takes to clear a judge that has failed. No choice of pairs may do it for the judge."""

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from switchgate.schemas.governance.rate import Rate
from switchgate.schemas.model import Model
from switchgate.schemas.policy import Policy, reaches
from switchgate.schemas.wording import counted, percent
from switchgate.store.governance.journal import Journal
from switchgate.store.governance.sittings import open_failures, sittings_in
from switchgate.tasks.governance.calibration.thresholds import weak_categories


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
    for act, result, marking in open_failures(sittings_in(journal), judge):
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
