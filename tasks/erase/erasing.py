"""An erasure, in an order that a kill at any point leaves safe to repeat.

Tombstones come first, and the corpus last, as its records are what the copies are found by.
"""

from collections.abc import Sequence
from datetime import datetime

import polars as pl

from switchgate.personal.marks import aged_mark, tombstone
from switchgate.schemas.errors import InputError
from switchgate.schemas.extension import built_in
from switchgate.schemas.monitor import Monitor
from switchgate.schemas.notice import Notice
from switchgate.schemas.privacy import Erased
from switchgate.store.corpus import Corpus, open_corpus
from switchgate.store.home import Home
from switchgate.store.monitors import is_registered
from switchgate.store.tombstones import add_tombstones, tombstones_of
from switchgate.tasks.erase.elsewhere import copies_elsewhere
from switchgate.tasks.erase.records import (
    Person,
    keys_of,
    keys_where,
    rest_of_conversations,
    undated_before,
)
from switchgate.tasks.erase.runs import StoredRuns
from switchgate.tasks.erase.traces import Traces
from switchgate.tasks.ingest.corpus.update import remove_records


def erase_person(home: Home, monitor: Monitor, person: Person) -> Erased:
    if not is_registered(home, monitor.name):
        raise InputError(
            f"{monitor.name} has stored nothing in {home.home}, so nothing was erased. If it was "
            "ingested in another folder, work there, or set SWITCHGATE_HOME."
        )
    # From here on, no ingest can add a record that the search would miss.
    add_tombstones(home, monitor.name, person.tombstones(monitor))
    corpus = open_corpus(home, monitor.name)
    keys, unsearched = keys_of(person, corpus, monitor)
    add_tombstones(home, monitor.name, keys)
    traces = _traces(corpus, monitor, person, None)
    beside = rest_of_conversations(corpus, traces.keys)
    return _carry_out(traces, [*unsearched, *beside, *copies_elsewhere(traces, person)])


def erase_overdue(home: Home, monitor: Monitor) -> Erased:
    """What is older than `retain`, and what an interrupted erasure has left."""
    corpus, oldest = open_corpus(home, monitor.name), monitor.traffic.oldest_retained()
    if not oldest and not tombstones_of(home, monitor.name):
        return Erased(monitor=monitor.name)
    if oldest and (aged := _aged_marks(corpus, oldest)):
        add_tombstones(home, monitor.name, aged)
    return _carry_out(_traces(corpus, monitor, None, oldest), [])


def _aged_marks(corpus: Corpus, oldest: datetime) -> set[str]:
    """One time stands for all the records that have one."""
    dated = corpus.scan().filter(pl.col("timestamp") < oldest).select("key").head(1).collect()
    return keys_where(corpus, undated_before(corpus, oldest)) | (
        {aged_mark(oldest)} if dated.height else set()
    )


def _traces(
    corpus: Corpus, monitor: Monitor, person: Person | None, oldest: datetime | None
) -> Traces:
    tombstones = tombstones_of(corpus.home, monitor.name)
    is_due = pl.col("key").is_in(tombstones) | (pl.col("timestamp") < oldest if oldest else False)
    records = corpus.scan().filter(is_due)
    found = records.select("row", "key", "fingerprint", "source", "source_id", "batch_id").collect()
    return Traces(corpus, monitor, found, tombstones, person, oldest)


def _carry_out(traces: Traces, unreached: Sequence[Notice]) -> Erased:
    reached = [one.erase(traces) for one in built_in() if one.erase]
    runs, notes = StoredRuns(traces), 0
    runs.purge_holders([run for one in reached for run in one.runs])
    # Among a night's worth of records, some phrase of nearly any note would turn up.
    if traces.person or not traces.oldest:
        pages = [page for one in reached for page in one.pages]
        notes = runs.delete_quoting_notes([note for one in reached for note in one.notes], pages)
    # Even with no record left to remove, a kill may have left the file that held them.
    if traces.keys or traces.person:
        # A batch's replies outlive its requests in a file of their own, and name no user.
        batch_ids = traces.records["batch_id"].drop_nulls()
        add_tombstones(traces.home, traces.monitor.name, (tombstone("batch", i) for i in batch_ids))
        remove_records(traces.home, traces.monitor, traces.keys)
    return Erased(
        monitor=traces.monitor.name,
        records=len(traces.keys),
        runs=[run.id for run in runs.purged],
        examples=[example for one in reached for example in one.examples],
        notes=notes,
        unreached=[*runs.unreached, *(n for one in reached for n in one.unreached), *unreached],
    )
