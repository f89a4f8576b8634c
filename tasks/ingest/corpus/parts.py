"""Writes corpus parts, each with what Great Expectations said of it."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any
from uuid import uuid4

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pydantic import TypeAdapter

from switchgate.schemas.base import Json
from switchgate.schemas.corpus import CHECKED, CLASSIFIER_VERSION, NARROW, PART, TEXT, Record
from switchgate.schemas.monitor import Monitor
from switchgate.schemas.readiness import Miss
from switchgate.schemas.tables import PartRow
from switchgate.store.files import parquet_reader, parquet_writer
from switchgate.store.home import Home
from switchgate.tasks.ingest.corpus.rows import row_of
from switchgate.tasks.ingest.exclusions import every_rule
from switchgate.tasks.ingest.limits import MIB

# Sampled bodies are read by row group, so groups are small.
GROUP_ROWS = 1024
GROUP_BYTES = 16 * MIB
PART_GROUPS = 100

# A dictionary costs time and saves nothing where values seldom repeat.
_SELDOM_REPEATED = {"key", "fingerprint", "line", "timestamp", "call_id", "trace_id", "span_id"}
_ENCODING = {
    "compression": dict.fromkeys(NARROW.names, "snappy") | dict.fromkeys(TEXT.names, "zstd"),
    # This finds the prompts and histories that records repeat, and spends no time on the rest.
    "compression_level": dict.fromkeys(TEXT.names, -50),
    "use_dictionary": ["system_prompt", *(set(NARROW.names) - _SELDOM_REPEATED)],
    # By these, scans pass over whole row groups.
    "write_statistics": ["timestamp", "source_id", "span_id", "batch_id", "reasons", "flags"],
}

_MISSES_KEY = "switchgate.misses"
_MISSES = TypeAdapter(list[Miss])


def write_records(
    home: Home, monitor: Monitor, generation: int, records: Iterable[Record]
) -> list[PartRow]:
    """New parts, which count only once the rows returned are committed."""
    keep_output, truth_field = not monitor.zero_retention, monitor.traffic.truth_field
    rows = (row_of(record, keep_output=keep_output, truth_field=truth_field) for record in records)
    groups = _row_groups(rows)
    parts: list[PartRow] = []
    for opening in groups:
        own_groups = chain([opening], islice(groups, PART_GROUPS - 1))
        path, count = _write(home, monitor, generation, own_groups)
        parts.append(
            PartRow(
                monitor=monitor.name,
                path=path,
                rows=count,
                classifier_version=CLASSIFIER_VERSION,
                storage_hash=monitor.storage_hash(),
            )
        )
    return parts


def without_keys(
    home: Home, monitor: Monitor, generation: int, part: PartRow, keys: set[str]
) -> list[PartRow]:
    """What takes a part's place once these records have left it: itself, a copy or nothing."""
    leaving = pc.field("key").isin(list(keys))
    with home.artifact(part.path).open("rb") as file:
        parquet = parquet_reader(file)
        staying = parquet.read(["key"], use_threads=False).filter(~leaving).num_rows
        if staying in (0, part.rows):
            return [part] if staying else []
        whole = (
            parquet.read_row_group(n, use_threads=False) for n in range(parquet.num_row_groups)
        )
        groups = (_with_every_column(group.filter(~leaving)) for group in whole)
        path, count = _write(home, monitor, generation, groups)
    return [PartRow.model_validate(part, update={"id": None, "path": path, "rows": count})]


def _with_every_column(group: pa.Table) -> pa.Table:
    """An earlier release wrote fewer."""
    return pa.concat_tables([PART.empty_table(), group], promote_options="default")


def _row_groups(rows: Iterable[Json]) -> Iterator[pa.Table]:
    group, size = [], 0
    for row in rows:
        group.append(row)
        size += len(row["prompt"] or row["last_user"] or "") + (row["output_bytes"] or 0)
        if len(group) == GROUP_ROWS or size > GROUP_BYTES:
            yield _table(group)
            group, size = [], 0
    if group:
        yield _table(group)


def _table(rows: list[Json]) -> pa.Table:
    """A column at a time. Arrow's own ways from rows are three to six times as slow."""
    columns = dict(zip(rows[0], zip(*map(dict.values, rows), strict=True), strict=True))
    return pa.table([_array(columns[field.name], field.type) for field in PART], schema=PART)


def _array(values: tuple[Any, ...], kind: Any) -> Any:
    if values[0] is None and values.count(None) == len(values):
        return pa.nulls(len(values), kind)
    # JSON comes as bytes, which need no check that they are UTF-8.
    is_json = isinstance(values[0], bytes)
    return pa.array(values, pa.binary()).view(kind) if is_json else pa.array(values, kind)


def _write(
    home: Home, monitor: Monitor, generation: int, groups: Iterable[pa.Table]
) -> tuple[str, int]:
    path, narrow = f"corpora/{monitor.name}/{generation}/part-{uuid4().hex}.parquet", []
    with parquet_writer(home.artifact(path), PART, **_ENCODING) as writer:
        for group in groups:
            writer.write_table(group)
            narrow.append(group.select(CHECKED))
        written = pa.concat_tables(narrow)
        misses = _MISSES.dump_json(_validated(written, monitor))
        writer.add_key_value_metadata({_MISSES_KEY: misses.decode()})
    return path, written.num_rows


def _validated(narrow: pa.Table, monitor: Monitor) -> list[Miss]:
    # Great Expectations takes seconds to import, which a command that stores nothing need not pay.
    from switchgate.tasks.ingest.corpus.validation import validate_part

    return validate_part(narrow, list(every_rule(monitor.extended().rules)))


def misses_in(home: Home, parts: Iterable[PartRow]) -> list[Miss]:
    """Each soft expectation that some of these parts miss, with its figures over those parts."""
    missed: dict[str, Miss] = {}
    for miss in (miss for part in parts for miss in _misses_of(home, part)):
        if same := missed.get(miss.description):
            sums = {"unexpected": same.unexpected + miss.unexpected}
            miss = miss.model_copy(update=sums | {"checked": same.checked + miss.checked})
        missed[miss.description] = miss
    return list(missed.values())


def _misses_of(home: Home, part: PartRow) -> list[Miss]:
    with home.artifact(part.path).open("rb") as file:
        footer = pq.read_metadata(file).metadata or {}
    return _MISSES.validate_json(footer.get(_MISSES_KEY.encode(), b"[]"))
