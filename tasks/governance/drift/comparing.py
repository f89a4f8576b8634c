"""A fresh annotator's scores against everyone else's."""

from collections.abc import Sequence
from dataclasses import dataclass

from switchgate.progress import remark
from switchgate.schemas.errors import InputError, suggest
from switchgate.schemas.governance.drift import Drift
from switchgate.schemas.governance.rubric import Meaning, Score
from switchgate.schemas.policy import Policy
from switchgate.schemas.wording import counted
from switchgate.stats.scores import Rescored, drift_of, rescored


@dataclass(frozen=True)
class Compared:
    found: Drift
    scores: list[Rescored]

    @property
    def disagreements(self) -> list[Rescored]:
        """Those in drifted dimensions first, and among them the widest."""
        apart = [one for one in self.scores if one.agreement < 1]
        drifted = self.found.drifted
        return sorted(
            apart, key=lambda one: (one.dimension not in drifted, -abs(one.offset), one[:2])
        )


def compare(scores: Sequence[Score], fresh: str, meaning: Meaning, policy: Policy) -> Compared:
    """The fresh annotator against everyone else in these scores."""
    own = [one for one in scores if one.annotator == fresh]
    if not own:
        advice = suggest(fresh, {one.annotator for one in scores})
        raise InputError(f'The sheet has no score by "{fresh}". {advice}')
    if not (both := rescored(own, (one for one in scores if one.annotator != fresh), meaning)):
        raise InputError(
            f"Nobody else has scored the items that {fresh} did. Add the primary team's rows, or "
            "name the benchmark that has them with --monitor and --benchmark."
        )
    if unmatched := len(own) - len(both):
        remark(
            f"Left out, as nobody else scored the same: {counted(unmatched, 'score')} by {fresh}."
        )
    return Compared(drift_of(both, fresh, meaning, policy), both)
