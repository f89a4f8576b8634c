"""What it takes to clear a judge that has failed."""

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from switchgate.schemas.governance.rate import Rate
from switchgate.schemas.model import Model
from switchgate.schemas.policy import Policy, reaches
from switchgate.schemas.wording import counted, percent
from switchgate.store.governance.journal import Journal
from switchgate.store.governance.sittings import open_failures, sittings_in
from switchgate.tasks.governance.calibration.thresholds import weak_categories


class Owed(NamedTuple):
    """What it takes to clear a judge that failed. A judge that has not failed owes nothing."""

    # The pairs that the set must hold: their ids, by key.
    pairs: dict[str, str]
    # Those in which it must reach the adversarial threshold, so that no padding hides them.
    categories: list[str]


def owed_by(journal: Journal, judge: Model, policy: Policy) -> Owed:
    pairs, categories = dict[str, str](), set[str]()
    for act, result, _ in open_failures(sittings_in(journal), judge):
        pairs |= act.owed.get(result.name, {})
        categories |= weak_categories(result, policy).keys()
    return Owed(pairs, sorted(categories))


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


def still_weak(owed: Owed, rates: Mapping[str, Rate], policy: Policy) -> Iterator[str]:
    least = policy.adversarial_agreement
    for category in owed.categories:
        if category in rates and not reaches(rates[category].rate, least):
            yield (
                f'It failed in "{category}" before, and agrees on '
                f"{percent(rates[category].rate)} there, under {percent(least)}."
            )
