"""Adds the calls on a Monitor's tracing platforms to its corpus, after those in its files."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import datetime, timedelta

import polars as pl
from sqlmodel import col, delete, select

from switchgate.schemas.base import digest
from switchgate.schemas.corpus import Record
from switchgate.schemas.errors import InputError
from switchgate.schemas.monitor import Monitor, Traffic
from switchgate.schemas.notice import Notice
from switchgate.schemas.platform import Platform
from switchgate.schemas.platform_tables import PullFailureRow
from switchgate.schemas.source import PULLED, Pull
from switchgate.schemas.tables import PartRow, now
from switchgate.store.corpus import Corpus
from switchgate.store.home import Home
from switchgate.tasks.ingest.corpus.intake import Intake
from switchgate.tasks.ingest.corpus.state import CorpusState
from switchgate.tasks.ingest.pulls.intake import PullIntake
from switchgate.tasks.ingest.pulls.position import whole_minute
from switchgate.tasks.ingest.times import EPOCH

FIRST_PULL = timedelta(days=30)

# Writes records as parts of a generation.
Writer = Callable[[Iterator[Record], int], list[PartRow]]


def pull_failures(home: Home, monitor: Monitor) -> list[Notice]:
    """One notice for each of the Monitor's platforms whose latest pull failed."""
    query = select(PullFailureRow).where(PullFailureRow.monitor == monitor.name)
    with home.session() as session:
        latest = {row.platform: row for row in session.exec(query.order_by(col(PullFailureRow.id)))}
    return [
        Notice(
            code="pull_failed",
            message=f"The pull from {row.platform} failed at {row.failed_at:%Y-%m-%d %H:%M} UTC, "
            f"so the corpus may lack its newest calls. {row.cause} The next ingest catches up.",
        )
        for platform in monitor.traffic.pulled()
        if (row := latest.get(platform.NAME))
    ]


class Pulling:
    """The pulls of one ingest. What they write counts once the state returned is committed."""

    def __init__(self, home: Home, monitor: Monitor, intake: Intake, write: Writer) -> None:
        self._home, self._monitor, self._intake, self._write = home, monitor, intake, write
        self._causes: dict[str, str] = {}
        self._met: set[int] = set()

    def appended(self, state: CorpusState) -> CorpusState:
        """The state with what is new on each platform; the very same object if nothing is."""
        for platform in self._monitor.traffic.pulled():
            state = self._with(platform, self._planned(platform, state.pulls), state)
        return state

    def rebuilt(self, state: CorpusState) -> CorpusState:
        """The state with each platform read again, from as far back as it ever was."""
        before, state = state.pulls, replace(state, pulls=[])
        for platform in self._monitor.traffic.pulled():
            pull = self._planned(platform, before)
            start = min([pull.start, *(each.start for each in before if each.name == pull.name)])
            state = self._with(platform, Pull(pull.id, pull.name, start, start), state)
        return state

    def _planned(self, platform: Platform, pulls: list[Pull]) -> Pull:
        """It goes on from its position, unless the scope now reaches back before its start."""
        id_ = PULLED + digest(platform.NAME, platform.url, platform.project)[:16]
        name = "/".join(filter(None, [platform.NAME, platform.project]))
        start = _earliest_wanted(self._monitor.traffic)
        reaching = (pull for pull in pulls if pull.id == id_ and pull.start <= start)
        return next(reaching, Pull(id_, name, start, start))

    def _with(self, platform: Platform, pull: Pull, state: CorpusState) -> CorpusState:
        intake = PullIntake(platform, pull, self._intake, state.corpus)
        parts = self._write(intake.new_records(), state.generation)
        self._met |= intake.met
        self._note(platform, intake.failure)
        after = intake.position.pull()
        if not parts and (after in state.pulls or intake.failure):
            return state
        pulls = [*(each for each in state.pulls if each.id != pull.id), after]
        return replace(state, corpus=Corpus(self._home, [*state.corpus.parts, *parts]), pulls=pulls)

    def _note(self, platform: Platform, cause: str | None) -> None:
        monitor, name = self._monitor.name, platform.NAME
        with self._home.session() as session:
            session.exec(delete(PullFailureRow).filter_by(monitor=monitor, platform=name))
            if cause:
                session.add(PullFailureRow(monitor=monitor, platform=name, cause=cause))
                self._causes[name] = cause

    def failure(self) -> InputError | None:
        """For when the ingest cannot do without the pulls that failed."""
        lines = [f"The pull from {name} failed. {cause}" for name, cause in self._causes.items()]
        return InputError("\n".join(lines)) if lines else None

    def not_met(self, keys: set[str], old: Corpus, new: Corpus) -> set[str]:
        """Those of the old keys whose calls are on no platform, and in no record under another."""
        if not keys:
            return keys
        ids = "trace_id", "span_id"
        stored = new.scan().select(ids).drop_nulls()
        awaited = old.scan().filter(pl.col("key").is_in(list(keys))).select("key", *ids)
        return {
            key
            for key, *span in awaited.join(stored, on=ids, how="anti").collect().iter_rows()
            if hash(tuple(span)) not in self._met and hash(key) not in self._met
        }

    def nothing_pulled(self, state: CorpusState) -> InputError | None:
        """Why the platforms gave no record, where there are any."""
        if not state.pulls:
            return None
        names = " and ".join(pull.name for pull in state.pulls)
        if filtered := sum(pull.tally.filtered for pull in state.pulls):
            return InputError(
                f"Of the {filtered:,} calls on {names}, sample_rate, where and transforms kept "
                "none. Loosen them under [traffic]."
            )
        start = min(pull.start for pull in state.pulls)
        return InputError(
            f"No finished model call is on {names} since {start:%Y-%m-%d}. Check the project, or "
            'reach further back with since = "YYYY-MM-DD" under [traffic].'
        )


def _earliest_wanted(traffic: Traffic) -> datetime:
    bounds = [traffic.since, None if traffic.window is None else now() - traffic.window]
    return max(EPOCH, whole_minute(max(filter(None, bounds), default=now() - FIRST_PULL)))
