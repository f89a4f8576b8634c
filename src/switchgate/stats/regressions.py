"""From an example's replays to a regression, and from those to the suite's gate."""

from collections.abc import Sequence

from switchgate.schemas.decision import Gate
from switchgate.schemas.rows import Outcome

REPLAYS = 3


def has_passed(outcomes: Sequence[Outcome]) -> bool:
    return "level" in outcomes or "win" in outcomes


def has_regressed(outcomes: Sequence[Outcome]) -> bool:
    """A model loses to itself now and then, so one lost replay would hold good candidates."""
    return outcomes.count("loss") == REPLAYS


def regressions_gate(regressed: int, unresolved: int, allowed: int) -> Gate:
    """Its figures count examples. The suite is no sample, so only unresolved ones leave doubt."""
    most = regressed + unresolved
    return Gate(
        estimate=regressed,
        lower=regressed,
        upper=most,
        limit=allowed,
        status="fail" if regressed > allowed else "pass" if most <= allowed else "uncertain",
    )
