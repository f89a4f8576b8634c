"""A benchmark's scores by cycle, and both of its editions through a transition."""

from collections.abc import Iterator, Sequence

from switchgate.schemas.acts import BenchmarkRun, Scoring, Version
from switchgate.schemas.governance import Jump, RunScore, Transition
from switchgate.schemas.policy import Policy
from switchgate.store.journal import Journal
from switchgate.store.runs import DECISION, Run


def cycle_scores(journal: Journal, name: str) -> list[Scoring]:
    """The latest of each version in each cycle, with the cycles in the order that they began."""
    scorings = journal.on(name, Scoring)
    cycles = list(dict.fromkeys(one.cycle for one in scorings))
    latest = {(one.cycle, one.version): one for one in scorings}
    return sorted(latest.values(), key=lambda one: (cycles.index(one.cycle), one.version))


def run_scores(journal: Journal, name: str) -> Iterator[RunScore]:
    for act in journal.on(name, BenchmarkRun):
        run = Run(journal.home, act.run_id)
        for candidate in run.decision().candidates if DECISION in run.files() else []:
            yield RunScore(
                run_id=run.id,
                cycle=act.cycle,
                version=act.version,
                candidate=candidate.name,
                loss=candidate.gross_loss,
                held=candidate.verdict == "hold",
                simulated=run.snapshot().simulated,
            )


def jumps_of(versions: Sequence[Version], scores: Sequence[Scoring]) -> list[Jump]:
    """Between each edition and the one before it."""
    edition_of = {one.version: one.edition for one in versions}
    scored = {(one.cycle, edition_of[one.version]): one for one in scores}
    # An edition begins with the version after the last one of the edition before.
    pairs = (
        (scored.get((cycle, edition_of.get(edition - 1, 0))), new)
        for (cycle, edition), new in scored.items()
    )
    return [_jump(old, new, versions) for old, new in pairs if old]


def transition_of(
    versions: Sequence[Version], jumps: Sequence[Jump], policy: Policy
) -> Transition | None:
    """That from the edition before the current one, if there has been a refresh."""
    current = versions[-1]
    if current.edition == 1:
        return None
    cycles = [jump.cycle for jump in jumps if jump.new >= current.edition]
    is_open = len(cycles) < policy.transition_cycles
    return Transition(old=current.edition - 1, new=current.version, cycles=cycles, is_open=is_open)


def _jump(old: Scoring, new: Scoring, versions: Sequence[Version]) -> Jump:
    """Means on different scales have no difference that could be read."""
    old_scale, new_scale = (versions[one.version - 1].rubric.scale for one in (old, new))
    shared = [name for name in new.means if name in old.means and old_scale == new_scale]
    moved = {name: new.means[name].mean - old.means[name].mean for name in shared}
    return Jump(cycle=new.cycle, old=old.version, new=new.version, by_dimension=moved)
