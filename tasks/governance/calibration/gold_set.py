"""What a calibration set must be made of."""

from collections import Counter
from collections.abc import Iterator, Sequence
from math import ceil
from pathlib import Path

import msgspec

from switchgate.schemas.base import digest
from switchgate.schemas.governance.calibration import SetMakeup
from switchgate.schemas.governance.example import GoldPair
from switchgate.schemas.governance.regression import SuiteEntry
from switchgate.schemas.monitor import Monitor
from switchgate.schemas.policy import reaches
from switchgate.schemas.refusal import Refusal
from switchgate.schemas.wording import percent
from switchgate.store.governance.journal import Journal
from switchgate.tasks.governance.regression.incidents import documented_categories, suite_state


def makeup_of(file: Path, pairs: Sequence[GoldPair]) -> SetMakeup:
    counts = Counter(filter(None, (pair.example.category for pair in pairs)))
    return SetMakeup(
        file=file.name,
        hash=digest(msgspec.to_builtins(pairs)),
        items=len(pairs),
        failure_categories=dict(sorted(counts.items())),
    )


def makeup_faults(
    makeup: SetMakeup, entries: Sequence[SuiteEntry], journal: Journal, monitor: Monitor
) -> Iterator[Refusal]:
    policy = monitor.policy
    suite = suite_state(journal, policy, entries)
    for category in documented_categories(suite, policy):
        if category not in makeup.failure_categories:
            yield Refusal(
                code="calibration_set",
                message=f"{makeup.file} has no example of the documented failure category "
                f'"{category}". A judge that shares that blind spot would pass. Add pairs with it '
                "as their failure_category.",
                figures={"failure_category": category},
            )
    hard, least = makeup.adversarial, policy.adversarial_share
    if not hard or not reaches(hard / makeup.items, least):
        yield Refusal(
            code="calibration_set",
            message=f"{hard:,} of the {makeup.items:,} pairs in {makeup.file} have a "
            f"failure_category, and {percent(least)} must. Add {_lacking(makeup, least):,}.",
            figures={"adversarial": hard, "items": makeup.items, "required_share": least},
        )


def _lacking(makeup: SetMakeup, least: float) -> int:
    return max(1, ceil(round((least * makeup.items - makeup.adversarial) / (1 - least), 9)))
