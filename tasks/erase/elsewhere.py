"""Names the copies of a person's text that an erasure cannot reach."""

import re
from collections.abc import Iterator

import polars as pl
from sqlmodel import select

from switchgate.schemas.notice import Notice
from switchgate.schemas.source import PULLED
from switchgate.schemas.tables import MonitorRow
from switchgate.schemas.wording import counted, first_few
from switchgate.store.corpus import open_corpus
from switchgate.store.discoveries import discovered_ids
from switchgate.tasks.erase.records import Person, keys_where
from switchgate.tasks.erase.traces import Traces
from switchgate.tasks.ingest.corpus.state import load_sources


def copies_elsewhere(traces: Traces, person: Person) -> Iterator[Notice]:
    yield from _sources(traces)
    yield from _other_monitors(traces, person)
    yield from _labels(traces)
    yield from _cluster_names(traces)
    if traces.keys:
        yield Notice(
            code="sent_out",
            message="Out of reach too are backups, exported sheets, copies of reports, "
            "and whatever the hosts of earlier Runs keep.",
        )


def _sources(traces: Traces) -> Iterator[Notice]:
    names = {one.id: one.name for one in load_sources(traces.home, traces.monitor.name)}
    counts = traces.records.group_by("source_id").agg(pl.first("source"), pl.len()).sort("source")
    for source_id, source, count in counts.iter_rows():
        name, calls = names.get(source_id, source), counted(count, "call")
        if source_id.startswith(PULLED):
            message = f"The platform {name} may still hold {calls}. Delete them there."
            yield Notice(code="platform", message=message)
        else:
            message = f"The log {name} may still hold {calls}. Switchgate never changes a log."
            yield Notice(code="log", message=message)


def _other_monitors(traces: Traces, person: Person) -> Iterator[Notice]:
    with traces.home.session() as session:
        names = session.exec(select(MonitorRow.name).order_by(MonitorRow.name)).all()
    is_theirs = person.is_named(traces.monitor) | pl.col("key").is_in(traces.keys)
    for name in (name for name in names if name != traces.monitor.name):
        if count := len(keys_where(open_corpus(traces.home, name), is_theirs)):
            message = f"The Monitor {name} has {counted(count, 'such record')}. Erase there too."
            yield Notice(code="other_monitor", message=message)


def _labels(traces: Traces) -> Iterator[Notice]:
    """A label that no other record has may be about this person."""
    by_label = traces.corpus.scan().drop_nulls("label").group_by("label")
    only_theirs = by_label.agg(pl.col("key").is_in(traces.keys).all()).filter("key").sort("label")
    if labels := [f'"{label}"' for label in only_theirs.collect()["label"]]:
        yield Notice(
            code="category_name",
            message=f"Only the erased records were labelled {first_few(labels, 3)}. Earlier "
            "decisions and audits may name a category after that, and the name stays there.",
        )


def _cluster_names(traces: Traces) -> Iterator[Notice]:
    """A cluster's file holds sums of hashed letters and no text, but its name is made of words."""
    ids = sorted(discovered_ids(traces.home, traces.monitor.name))
    words = {word for id_ in ids for word in id_.split("-") if word.isalpha()}
    texts = traces.texts() if words else ()
    said = {word for text in texts for word in words & {*re.findall(r"[^\W\d_]+", text.casefold())}}
    staying = traces.corpus.scan().filter(~pl.col("key").is_in(traces.keys))
    uses = (pl.col("last_user").str.contains(f"(?i){word}").any().alias(word) for word in said)
    is_used = staying.select(uses).collect().row(0, named=True) if said else {}
    for id_ in ids:
        if any(not is_used.get(word, True) for word in id_.split("-")):
            yield Notice(
                code="cluster_name",
                message=f'The discovered category "{id_}" is named after a word that only the '
                "erased records used. Decisions and audits refer to the name, so it stays.",
            )
