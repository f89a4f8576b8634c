"""Leaves one score for each pair of a completed Run on the trace that the pair came from."""

from collections import Counter
from typing import Literal, cast

from switchgate.progress import progress
from switchgate.schemas.errors import InputError
from switchgate.schemas.monitor import Monitor
from switchgate.schemas.notice import Notice
from switchgate.schemas.platform import Platform
from switchgate.schemas.rows import Draw, Pair
from switchgate.schemas.writeback import Obstacle, Unwritable, WriteBack
from switchgate.store.runs import Run
from switchgate.store.sent_scores import note_sending, note_taken, sent_scores
from switchgate.tasks.writeback.destinations import Destinations
from switchgate.tasks.writeback.scores import score_of

Fate = Literal["written", "already_written", "pending"] | Obstacle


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
    return _Writing(run, named, named).result()


def write_back_if_opted_in(run: Run) -> WriteBack | None:
    """To the platforms with write_back = true. None when there are none, and for a pilot."""
    snapshot = run.snapshot()
    named = snapshot.platforms.named()
    allowed = [platform for platform in named if platform.write_back]
    return _Writing(run, named, allowed).result() if allowed and not snapshot.pilot else None


class _Writing:
    def __init__(self, run: Run, named: list[Platform], allowed: list[Platform]) -> None:
        self._run, self._snapshot = run, run.snapshot()
        self._draws = {draw.draw: draw for draw in run.rows(Draw)}
        self._sent = sent_scores(run)
        self._destinations = Destinations(named, allowed)

    def result(self) -> WriteBack:
        pairs = self._run.rows(Pair)
        fates: Counter[tuple[int, Fate]] = Counter()
        with self._destinations, progress("Writing back", len(pairs)) as advance:
            for pair in pairs:
                fates[pair.draw, self._write(pair)] += 1
                advance(1)
        return self._counted(fates)

    def _write(self, pair: Pair) -> Fate:
        draw, key = self._draws[pair.draw], (pair.draw, pair.candidate)
        if self._sent.get(key):
            return "already_written"
        if not (score := score_of(self._run.id, self._snapshot, draw, pair)):
            return "no_trace_identity"
        if not (platforms := self._destinations.of(draw)):
            return "write_back_off"
        note_sending(self._run, pair)
        for platform in platforms:
            if self._destinations.took(platform, score, maybe_sent=key in self._sent):
                note_taken(self._run, pair, platform.NAME)
                return "written"
            if platform.NAME in self._destinations.failures:
                # It may have the score after all, so no other platform is tried.
                return "pending"
        return "unknown_to_platform"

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
