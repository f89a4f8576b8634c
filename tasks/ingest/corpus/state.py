"""A corpus as the database names it: read at one revision, and replaced in one transaction."""

import os
from dataclasses import dataclass

import msgspec
from sqlmodel import col, delete, select, update

from switchgate.schemas.monitor import Monitor
from switchgate.schemas.source import Pull, Source
from switchgate.schemas.tables import MonitorRow, PartRow, PullRow, SourceRow
from switchgate.store.corpus import Corpus, open_corpus
from switchgate.store.home import Home
from switchgate.tasks.ingest.files import FoundLogs, find_logs


@dataclass(frozen=True)
class CorpusState:
    monitor: str
    revision: int
    generation: int
    corpus: Corpus
    sources: list[Source]
    pulls: list[Pull]


def load_state(home: Home, monitor_name: str) -> CorpusState:
    """The revision is read first, so that any later change makes `commit_state` fail."""
    with home.session() as session:
        row = session.get(MonitorRow, monitor_name) or MonitorRow(name=monitor_name)
    # This refuses a newer release's corpus, whose sources may have another shape.
    corpus = open_corpus(home, monitor_name)
    sources, pulls = load_sources(home, monitor_name), load_pulls(home, monitor_name)
    return CorpusState(row.name, row.revision, row.generation, corpus, sources, pulls)


def load_sources(home: Home, monitor_name: str) -> list[Source]:
    with home.session() as session:
        query = select(SourceRow.state).where(SourceRow.monitor == monitor_name)
        return msgspec.convert(session.exec(query.order_by(SourceRow.path)).all(), list[Source])


def logs_of(home: Home, monitor: Monitor, *, missing_ok: bool) -> FoundLogs:
    folder = monitor.file.parent
    return find_logs(
        monitor.traffic.paths,
        folder,
        lambda path: os.path.relpath(path, folder),
        encoding=monitor.traffic.encoding,
        skip=home.home / "corpora",
        missing_ok=missing_ok,
    )


def load_pulls(home: Home, monitor_name: str) -> list[Pull]:
    with home.session() as session:
        query = select(PullRow.state).where(PullRow.monitor == monitor_name)
        return msgspec.convert(session.exec(query.order_by(PullRow.id)).all(), list[Pull])


def commit_state(home: Home, state: CorpusState) -> bool:
    """Make this the corpus, unless another ingest has changed it since `state.revision`."""
    unchanged = col(MonitorRow.name) == state.monitor, col(MonitorRow.revision) == state.revision
    advanced = {"revision": state.revision + 1, "generation": state.generation}
    kept = [part.id for part in state.corpus.parts if part.id is not None]
    with home.session() as session:
        if not session.exec(update(MonitorRow).where(*unchanged).values(advanced)).rowcount:
            return False
        own_parts = delete(PartRow).where(col(PartRow.monitor) == state.monitor)
        session.exec(own_parts.where(col(PartRow.id).not_in(kept)))
        session.add_all(part for part in state.corpus.parts if part.id is None)
        session.exec(delete(SourceRow).where(col(SourceRow.monitor) == state.monitor))
        session.add_all(_row(state.monitor, source) for source in state.sources)
        session.exec(delete(PullRow).where(col(PullRow.monitor) == state.monitor))
        session.add_all(
            PullRow(monitor=state.monitor, id=pull.id, state=msgspec.to_builtins(pull))
            for pull in state.pulls
        )
    return True


def _row(monitor_name: str, source: Source) -> SourceRow:
    path = f"{source.name}#{source.id}" if source.replaced else source.name
    return SourceRow(monitor=monitor_name, path=path, state=msgspec.to_builtins(source))
