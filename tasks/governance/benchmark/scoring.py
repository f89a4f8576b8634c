"""People's scores of a benchmark, by cycle. A change of mind is a new sheet."""

from collections.abc import Sequence

from switchgate.schemas.governance.benchmark import Scoring, Version
from switchgate.schemas.governance.rubric import Score
from switchgate.schemas.policy import Policy
from switchgate.stats.scores import means_of
from switchgate.store.governance.journal import Journal
from switchgate.store.governance.scores import keep_scores, scores_in
from switchgate.tasks.governance.staleness.transition import (
    require_newcomers,
)


def record_scores(
    journal: Journal, version: Version, cycle: str, scores: Sequence[Score], policy: Policy, by: str
) -> tuple[Journal, int]:
    """Add those that say something new, and return how many did."""
    require_newcomers(journal, version, {one.annotator for one in scores}, policy)
    acts = [one for one in journal.on(version.benchmark, Scoring) if one.cycle == cycle]
    before = scores_in(journal, [one for one in acts if one.version == version.version])
    standing = set(before)
    if not (new := [one for one in scores if one not in standing]):
        return journal, 0
    every = [*before, *new]
    act = Scoring(
        by=by,
        benchmark=version.benchmark,
        version=version.version,
        cycle=cycle,
        scores_file=keep_scores(journal, new),
        annotators=sorted({one.annotator for one in every}),
        items=len({one.item for one in every}),
        means=means_of(every),
    )
    return journal.add(act), len(new)
