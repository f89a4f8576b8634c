"""Staleness: when a benchmark is due for review, and the transition that follows a refresh.

A review is due once a year, and at once on any of four triggers. After a refresh both editions are
scored, and the new one by fresh annotators.
"""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import Literal

from switchgate.schemas.errors import InputError
from switchgate.schemas.governance.act import Act
from switchgate.schemas.governance.benchmark import (
    Alignment,
    AlignmentCheck,
    BenchmarkReview,
    Change,
    DriftCheck,
    Jump,
    Scoring,
    Transition,
    Trigger,
    Version,
)
from switchgate.schemas.governance.state import BenchmarkState, Governance
from switchgate.schemas.monitor import Monitor
from switchgate.schemas.notice import Finding, Notice, warning
from switchgate.schemas.policy import Policy
from switchgate.schemas.snapshot import Snapshot
from switchgate.schemas.wording import day
from switchgate.tasks.governance.benchmark.scores import annotators_of, cycle_scores
from switchgate.tasks.governance.benchmark.versions import find_version
from switchgate.tasks.governance.journal import Journal

CHANGES = {"model": "A change in the model's capabilities", "product": "A change of the product"}


def last_review(journal: Journal, name: str) -> BenchmarkReview | Version:
    """A new edition is a review's outcome. A top-up is not: it leaves the old examples unread."""
    editions = [one for one in journal.on(name, Version) if one.version == one.edition]
    reviews: list[BenchmarkReview | Version] = [*editions, *journal.on(name, BenchmarkReview)]
    return max(reviews, key=lambda act: act.number)


def review_due(review: Act, policy: Policy) -> datetime:
    return review.at + timedelta(days=policy.review_days)


def triggers_of(
    journal: Journal, name: str, gaps: Sequence[Alignment], policy: Policy, at: datetime
) -> Iterator[Trigger]:
    review = last_review(journal, name)
    since = journal.after(review)
    if at >= review_due(review, policy):
        yield Trigger(kind="age", reason=f"It was last reviewed on {day(review.at)}.")
    drifted = {one for check in since.on(name, DriftCheck) for one in check.found.drifted}
    if len(drifted) >= policy.review_dimensions:
        yield Trigger(kind="drift", reason=f"Labels drifted in {', '.join(sorted(drifted))}.")
    recorded = [gap for check in since.on(name, AlignmentCheck) for gap in check.gaps]
    if categories := sorted({gap.category for gap in (*gaps, *recorded)}):
        state = "has" if gaps else "had"
        yield Trigger(kind="alignment", reason=f"It {state} a gap in {', '.join(categories)}.")
    for kind, change in {one.of: one for one in since.of(Change)}.items():
        reason = f"{CHANGES[kind]} was recorded by {change.by} on {day(change.at)}."
        yield Trigger(kind=kind, reason=reason)


def record_review(journal: Journal, label: str, note: str, by: str) -> Journal:
    """It answers every trigger but a gap that is still open."""
    name = find_version(journal, label).benchmark
    return journal.add(BenchmarkReview(by=by, benchmark=name, note_file=journal.keep_note(note)))


def record_change(journal: Journal, of: Literal["model", "product"], note: str, by: str) -> Journal:
    return journal.add(Change(by=by, of=of, note_file=journal.keep_note(note)))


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


def review_findings(one: BenchmarkState, _: Governance, monitor: Monitor) -> Iterator[Finding]:
    keep = monitor.command("benchmark review", one.name, "--note", "TEXT")
    keep = f"top it up and then keep it with {keep}" if one.gaps else f"keep it with {keep}"
    for trigger in one.triggers:
        yield Finding(
            code="benchmark_review_due",
            severity="warning",
            subject=f"{one.name}: {trigger.kind}",
            message=f"The benchmark {one.name} is due for review. {trigger.reason} Run "
            f"{monitor.command('benchmark refresh', one.name)}, or {keep}.",
            figures={"trigger": trigger.kind},
        )


def transition_findings(one: BenchmarkState, state: Governance, _: Monitor) -> Iterator[Finding]:
    if (move := one.transition) and move.is_open:
        yield warning(
            "benchmark_transition",
            one.name,
            f"{one.name}@{move.old} and {one.name}@{move.new} have both been scored in "
            f"{len(move.cycles)} of the {state.policy.transition_cycles} cycles that follow a "
            "refresh. Score both, so that a jump is not taken for a change in the model.",
        )


def old_edition(snapshot: Snapshot) -> Iterator[Notice]:
    state, used = snapshot.governance, snapshot.sample.benchmark
    if state and used and state.is_outgoing(used.name, used.version):
        yield Notice(
            code="old_edition",
            message=f"{used} is the old edition, and may not resemble today's traffic. Its score "
            "is only for comparing the two editions while the transition is open.",
        )
