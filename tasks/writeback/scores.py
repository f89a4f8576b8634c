"""Leaves one score for each pair of a completed Run on the trace that the pair came from.

Which scores have been sent is kept beside the Run, not in it.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from datetime import datetime
from typing import Literal, cast
from uuid import UUID

from sqlalchemy.exc import IntegrityError
from sqlmodel import select

from switchgate.platforms.api import PlatformFailure
from switchgate.platforms.clients import Client, connected
from switchgate.progress import progress
from switchgate.schemas.base import digest
from switchgate.schemas.errors import InputError
from switchgate.schemas.monitor import Monitor
from switchgate.schemas.notice import Notice
from switchgate.schemas.platform import Platform
from switchgate.schemas.rows import Draw, Outcome, Pair
from switchgate.schemas.snapshot import Snapshot
from switchgate.schemas.tables import ScoreRow
from switchgate.schemas.wording import counted
from switchgate.schemas.writeback import Address, Obstacle, PlatformScore, Unwritable, WriteBack
from switchgate.stats.units import by_unit
from switchgate.store.runs import Run

Fate = Literal["written", "already_written", "pending"] | Obstacle
# Scores that no platform has taken yet, by their ids.
Waiting = dict[str, tuple[Pair, PlatformScore]]

# So many ids fit in the address of one query, and in one page of Langfuse's scores.
BATCH = 50
MAX_NAMED = 5
OBSTACLES: dict[Obstacle, tuple[str, str]] = {
    "no_trace_identity": ("without trace identity", "Log each call's trace_id and span_id."),
    "unknown_to_platform": (
        "that the platform does not know",
        "Check the url and the project, and how long the platform keeps traces.",
    ),
    "write_back_off": ("from a platform without write_back = true", "The command writes them."),
}


def write_back_on_request(run: Run, monitor: Monitor | None = None) -> WriteBack:
    """To every platform that the Run froze, or else that this Monitor names today."""
    snapshot = run.snapshot()
    if run.row().status != "completed":
        raise InputError(
            f"Run {run.id} is not completed, so it has no outcomes. See `switchgate show {run.id}`."
        )
    if snapshot.pilot:
        raise InputError(
            f"Run {run.id} is a pilot, whose outcomes are noise. Write back a Run of a candidate."
        )
    if monitor and monitor.name != snapshot.monitor:
        raise InputError(
            f'Run {run.id} belongs to "{snapshot.monitor}", and {monitor.typed_path()} describes '
            f'"{monitor.name}". Name the file of its own Monitor.'
        )
    named = (monitor.traffic if monitor else snapshot.platforms).named()
    if not named:
        raise InputError(
            f"Run {run.id} has no platform to write to. Add [traffic.langfuse], [traffic.phoenix] "
            "or [traffic.langsmith] to its Monitor file, and name that file with --monitor."
        )
    return _ScoreWriter(run, named, named).result()


def write_back_if_opted_in(run: Run) -> WriteBack | None:
    """To the platforms with write_back = true. None when there are none, and for a pilot."""
    snapshot = run.snapshot()
    named = snapshot.platforms.named()
    allowed = [platform for platform in named if platform.write_back]
    return _ScoreWriter(run, named, allowed).result() if allowed and not snapshot.pilot else None


class _ScoreWriter:
    def __init__(self, run: Run, named: list[Platform], allowed: list[Platform]) -> None:
        self._run, self._snapshot = run, run.snapshot()
        self._draws = {draw.draw: draw for draw in run.rows(Draw)}
        self._sent = _sent_scores(run)
        self._tasks = _task_outcomes(run) if self._snapshot.sample.unit == "task" else {}
        self._destinations = _Destinations(named, allowed)

    def result(self) -> WriteBack:
        pairs = self._run.rows(Pair)
        fates: Counter[tuple[int, Fate]] = Counter()
        with self._destinations, progress("Writing back", len(pairs)) as advance:
            for start in range(0, len(pairs), BATCH):
                batch = pairs[start : start + BATCH]
                fates.update((pair.draw, fate) for pair, fate in self._write(batch))
                advance(len(batch))
        return self._counted(fates)

    def _write(self, pairs: list[Pair]) -> Iterator[tuple[Pair, Fate]]:
        waiting: Waiting = {}
        for pair in pairs:
            draw = self._draws[pair.draw]
            if self._sent.get(_key(pair)):
                yield pair, "already_written"
            elif not (
                score := _score_of(
                    self._run.id,
                    self._snapshot,
                    draw,
                    pair,
                    self._tasks.get((draw.first, pair.candidate)),
                )
            ):
                yield pair, "no_trace_identity"
            elif not self._destinations.of(draw):
                yield pair, "write_back_off"
            else:
                waiting[score.id] = pair, score
                _note_sending(self._run, pair)
        for platform in self._destinations.named:
            yield from self._offer(platform, waiting)
        yield from ((pair, "unknown_to_platform") for pair, _ in waiting.values())

    def _offer(self, platform: Platform, waiting: Waiting) -> Iterator[tuple[Pair, Fate]]:
        """Only the scores that the platform does not know are left waiting."""
        own = {
            id_: score
            for id_, (pair, score) in waiting.items()
            if platform in self._destinations.of(self._draws[pair.draw])
        }
        in_doubt = {id_ for id_ in own if _key(waiting[id_][0]) in self._sent}
        for id_ in self._destinations.taken(platform, list(own.values()), in_doubt):
            pair, _ = waiting.pop(id_)
            _note_taken(self._run, pair, platform.NAME)
            yield pair, "written"
        if platform.NAME in self._destinations.failures:
            # It may have the rest after all, so no other platform is tried.
            yield from ((waiting.pop(id_)[0], "pending") for id_ in own if id_ in waiting)

    def _counted(self, fates: Counter[tuple[int, Fate]]) -> WriteBack:
        totals = {"written": 0, "already_written": 0, "pending": 0}
        unwritable = []
        for (number, fate), pairs in sorted(fates.items()):
            if fate in totals:
                totals[fate] += pairs
            else:
                unwritable.append(_unwritable(self._draws[number], cast(Obstacle, fate), pairs))
        return WriteBack(
            run_id=self._run.id,
            pairs=fates.total(),
            not_writable=sum(record.pairs for record in unwritable),
            not_writable_records=unwritable,
            failures=[
                Notice(code="writeback_failed", message=f"Writing to {name} failed. {cause}")
                for name, cause in self._destinations.failures.items()
            ],
            **totals,
        )


def _unwritable(draw: Draw, reason: Obstacle, pairs: int) -> Unwritable:
    source = f"{draw.source}:{draw.line}" if draw.line else draw.source
    return Unwritable(source=source, trace_id=draw.trace_id, reason=reason, pairs=pairs)


class _Destinations(ExitStack):
    def __init__(self, named: list[Platform], allowed: list[Platform]) -> None:
        super().__init__()
        self.named, self._allowed = named, allowed
        self._clients: dict[str, Client] = {}
        self.failures: dict[str, str] = {}

    def of(self, draw: Draw) -> list[Platform]:
        """The platform that a record came from. A plain log does not say, so there any may do."""
        own = [platform for platform in self.named if draw.platform == platform.NAME]
        return [platform for platform in own or self.named if platform in self._allowed]

    def taken(
        self, platform: Platform, scores: list[PlatformScore], in_doubt: set[str]
    ) -> Iterator[str]:
        """The ids of those that it has now, until it fails."""
        if not scores or platform.NAME in self.failures:
            return
        try:
            if platform.NAME not in self._clients:
                self._clients[platform.NAME] = self.enter_context(connected(platform))
            yield from self._clients[platform.NAME].write(scores, in_doubt)
        except PlatformFailure as failure:
            self.failures[platform.NAME] = str(failure)


def _key(pair: Pair) -> tuple[int, str]:
    return pair.draw, pair.candidate


def _task_outcomes(run: Run) -> dict[tuple[int, str], Outcome]:
    """By the draw of the first step, and the candidate."""
    tasks = by_unit(run.snapshot().contract, run.rows(Pair), run.rows(Draw), ())
    return {(first, name): one.outcome for first in tasks for name, one in tasks[first].items()}


def _score_of(
    run_id: str, snapshot: Snapshot, draw: Draw, pair: Pair, of_task: Outcome | None
) -> PlatformScore | None:
    """None for a record without trace identity. A step's score also tells its task's outcome."""
    if not draw.trace_id:
        return None
    logged_at = datetime.fromisoformat(draw.logged_at) if draw.logged_at else None
    # A name of their own keeps made-up outcomes out of the platform's charts of real ones.
    prefix = "switchgate.simulated" if snapshot.simulated else "switchgate"
    control = snapshot.control.name
    step = f"{draw.step + 1} of {draw.steps}"
    in_task = f". Step {step}; the whole task: {of_task}" if of_task else ""
    return PlatformScore(
        id=str(UUID(digest(run_id, draw.record, pair.candidate)[:32], version=4)),
        address=Address(draw.trace_id, draw.span_id, draw.project_id, logged_at),
        name=f"{prefix}.{pair.candidate}",
        outcome=pair.outcome,
        by_judges=pair.basis == "judges",
        comment=f"{pair.candidate} against {control}, Run {run_id}: {pair.outcome} ({pair.basis})"
        + in_task,
        metadata={
            "run_id": run_id,
            "monitor": snapshot.monitor,
            "control": control,
            "control_mode": snapshot.control_mode,
            "candidate": pair.candidate,
            "basis": pair.basis,
            "votes": ",".join(pair.votes),
            **({"step": step, "task_outcome": of_task} if of_task else {}),
        },
    )


def _sent_scores(run: Run) -> dict[tuple[int, str], str | None]:
    """By draw and candidate, the platform that took each, or None where that is in doubt."""
    with run.home.session() as session:
        rows = session.exec(select(ScoreRow).where(ScoreRow.run_id == run.id))
        return {(row.draw, row.candidate): row.platform for row in rows}


def _note_sending(run: Run, pair: Pair) -> None:
    # Another write-back of this Run may have noted it since.
    with suppress(IntegrityError), run.home.session() as session:
        session.add(ScoreRow(run_id=run.id, draw=pair.draw, candidate=pair.candidate))


def _note_taken(run: Run, pair: Pair, platform: str) -> None:
    with run.home.session() as session:
        session.get_one(ScoreRow, (run.id, pair.draw, pair.candidate)).platform = platform


def sentences(result: WriteBack) -> Iterator[str]:
    yield (
        f"Run {result.run_id} has {counted(result.pairs, 'pair')}: {result.written:,} written "
        f"back, {result.already_written:,} already written, {result.not_writable:,} not writable."
    )
    for reason, (kind, fix) in OBSTACLES.items():
        if sources := [one.source for one in result.not_writable_records if one.reason == reason]:
            named = ", ".join(sources[:MAX_NAMED]) + (", ..." if len(sources) > MAX_NAMED else "")
            yield f"Not writable: {counted(len(sources), 'record')} {kind} ({named}). {fix}"
    for failure in result.failures:
        yield failure.message
    if result.pending:
        yield f"{counted(result.pending, 'pair')} left. {how_to_finish(result.run_id)}"


def how_to_finish(run_id: str) -> str:
    return f"The Run is unchanged, and `switchgate writeback {run_id}` finishes the job."
