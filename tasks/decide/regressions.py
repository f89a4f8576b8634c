"""What the regression suite found of one candidate. None of it enters a rate."""

from collections import defaultdict
from collections.abc import Sequence

from switchgate.schemas.decision import Regressions
from switchgate.schemas.rows import Outcome, Pair
from switchgate.schemas.snapshot import Suite
from switchgate.stats.regressions import REPLAYS, has_passed, has_regressed


def regressions_of(suite: Suite, pairs: Sequence[Pair]) -> Regressions:
    outcomes: dict[int, list[Outcome]] = defaultdict(list)
    for pair in pairs:
        outcomes[pair.draw // REPLAYS].append(pair.outcome)
    tried = [(entry.id, outcomes[number]) for number, entry in enumerate(suite.entries)]
    return Regressions(
        examples=len(tried),
        regressed=[id_ for id_, seen in tried if has_regressed(seen)],
        unresolved=[id_ for id_, seen in tried if not has_regressed(seen) and not has_passed(seen)],
    )
