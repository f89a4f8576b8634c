"""After a refresh both editions are scored, and the new one by fresh annotators."""

from collections.abc import Sequence

from switchgate.schemas.errors import InputError
from switchgate.schemas.governance.benchmark import Scoring, Version
from switchgate.schemas.governance.staleness import Jump, Transition
from switchgate.schemas.policy import Policy
from switchgate.store.governance.journal import Journal
from switchgate.store.governance.scores import annotators_of
from switchgate.tasks.governance.benchmark.cycles import cycle_scores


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


def require_newcomers(journal: Journal, version: Version, names: set[str], policy: Policy) -> None:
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


def _jump(old: Scoring, new: Scoring, versions: Sequence[Version]) -> Jump:
    """Means on different scales have no difference that could be read."""
    old_scale, new_scale = (versions[one.version - 1].rubric.scale for one in (old, new))
    shared = [name for name in new.means if name in old.means and old_scale == new_scale]
    moved = {name: new.means[name].mean - old.means[name].mean for name in shared}
    return Jump(cycle=new.cycle, old=old.version, new=new.version, by_dimension=moved)
