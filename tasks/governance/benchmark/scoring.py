"""People's scores of a benchmark, by cycle. A change of mind is a new sheet."""

from collections.abc import Iterable, Sequence

import msgspec

from switchgate.schemas.errors import InputError
from switchgate.schemas.governance.benchmark import Scoring, Version
from switchgate.schemas.governance.drift import FreshScoring
from switchgate.schemas.governance.rubric import Score
from switchgate.schemas.policy import Policy
from switchgate.stats.scores import means_of
from switchgate.store.governance.journal import Journal
from switchgate.tasks.governance.benchmark.cycles import cycle_scores
from switchgate.tasks.governance.staleness.transition import jumps_of, transition_of


def record_scores(
    journal: Journal, version: Version, cycle: str, scores: Sequence[Score], policy: Policy, by: str
) -> tuple[Journal, int]:
    """Add those that say something new, and return how many did."""
    _require_newcomers(journal, version, {one.annotator for one in scores}, policy)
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
        scores=keep_scores(journal, new),
        annotators=sorted({one.annotator for one in every}),
        items=len({one.item for one in every}),
        means=means_of(every),
    )
    return journal.add(act), len(new)


def keep_scores(journal: Journal, scores: Iterable[Score]) -> str:
    return journal.keep("scores", scores_file(scores))


def scores_file(scores: Iterable[Score]) -> bytes:
    return msgspec.json.encode(sorted(scores))


def scores_in(journal: Journal, acts: Iterable[Scoring | FreshScoring]) -> list[Score]:
    """Each annotator's last word on each item and dimension."""
    files = (msgspec.json.decode(journal.read(act.scores), type=list[Score]) for act in acts)
    return list({one[:3]: one for scores in files for one in scores}.values())


def annotators_of(journal: Journal, name: str) -> set[str]:
    """Everyone who has scored any version of the benchmark, as a newcomer too."""
    primary = {one for act in journal.on(name, Scoring) for one in act.annotators}
    checks = [act.found for act in journal.on(name, FreshScoring)]
    return primary | {one for found in checks for one in (found.fresh, *found.primary)}


def _require_newcomers(journal: Journal, version: Version, names: set[str], policy: Policy) -> None:
    """The old team would carry its habits into the new edition, and no jump would show them."""
    name = version.benchmark
    versions = journal.on(name, Version)
    jumps = jumps_of(versions, cycle_scores(journal, name))
    move = transition_of(versions, jumps, policy)
    if not move or not move.is_open or version.edition != versions[-1].edition:
        return
    refresh = versions[version.edition - 1]
    until_then = journal.before(refresh)
    if veterans := sorted(names & annotators_of(until_then, name)):
        raise InputError(
            f"{', '.join(veterans)} scored {name} before it was refreshed. Until both editions "
            f"have been scored in {policy.transition_cycles} cycles, only fresh annotators may "
            f"score {version.label}. For the old edition, name {name}@{move.old}."
        )
