"""Writes corpus parts, each with what Great Expectations said of it."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, Self
from uuid import uuid4

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from msgspec.structs import astuple
from pydantic import TypeAdapter

from switchgate.schemas.corpus import CHECKED, CLASSIFIER_VERSION, NARROW, PART, TEXT, Record, Row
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


class PartWriter:
    """Gathers rows into new parts, which count only once `parts` are committed."""

    def __init__(self, home: Home, monitor: Monitor, generation: int) -> None:
        self.home, self.monitor, self.generation = home, monitor, generation
        self.parts: list[PartRow] = []
        self._rows: list[Row] = []
        self._size = self._groups = 0
        self._open = ExitStack()
        self._write: Callable[[pa.Table], None]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *raised: Any) -> None:
        if raised[0]:
            self._open.__exit__(*raised)
            return
        with self._open:
            self._flush()

    def add(self, row: Row) -> None:
        self._rows.append(row)
        self._size += len(row.prompt or row.last_user or "") + (row.output_bytes or 0)
        if len(self._rows) == GROUP_ROWS or self._size > GROUP_BYTES:
            self._flush()

    def add_records(self, records: Iterable[Record]) -> None:
        keep_output, truth_field = not self.monitor.zero_retention, self.monitor.traffic.truth_field
        for record in records:
            self.add(row_of(record, keep_output=keep_output, truth_field=truth_field))

    def _flush(self) -> None:
        if not self._rows:
            return
        if self._groups % PART_GROUPS == 0:
            self._open.close()
            self._begin_part()
        self._write(_table(self._rows))
        self._rows, self._size, self._groups = [], 0, self._groups + 1

    def _begin_part(self) -> None:
        monitor = self.monitor
        part = PartRow(
            monitor=monitor.name,
            path=_new_path(monitor, self.generation),
            rows=0,
            classifier_version=CLASSIFIER_VERSION,
            storage_hash=monitor.storage_hash(),
        )
        self.parts.append(part)
        self._write = self._open.enter_context(_writing(self.home, monitor, part))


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
        anew = {"id": None, "path": _new_path(monitor, generation)}
        copy = PartRow.model_validate(part, update=anew)
        with _writing(home, monitor, copy) as write:
            for number in range(parquet.num_row_groups):
                group = parquet.read_row_group(number, use_threads=False)
                write(_with_every_column(group.filter(~leaving)))
    return [copy]


def _with_every_column(group: pa.Table) -> pa.Table:
    """An earlier release wrote fewer."""
    return pa.concat_tables([PART.empty_table(), group], promote_options="default")


def _table(rows: list[Row]) -> pa.Table:
    """A column at a time. Arrow's own ways from rows are three to six times as slow."""
    columns = zip(*map(astuple, rows), strict=True)
    return pa.table(list(map(_array, columns, PART.types)), schema=PART)


def _array(values: tuple[Any, ...], kind: Any) -> Any:
    if values[0] is None and values.count(None) == len(values):
        return pa.nulls(len(values), kind)
    # JSON comes as bytes, which need no check that they are UTF-8.
    is_json = isinstance(values[0], bytes)
    return pa.array(values, pa.binary()).view(kind) if is_json else pa.array(values, kind)


def _new_path(monitor: Monitor, generation: int) -> str:
    return f"corpora/{monitor.name}/{generation}/part-{uuid4().hex}.parquet"


@contextmanager
def _writing(home: Home, monitor: Monitor, part: PartRow) -> Iterator[Callable[[pa.Table], None]]:
    """Gives a function that writes a row group. The part's rows are counted at the end."""
    narrow: list[pa.Table] = []
    with parquet_writer(home.artifact(part.path), PART, **_ENCODING) as writer:

        def write(group: pa.Table) -> None:
            writer.write_table(group)
            narrow.append(group.select(CHECKED))

        yield write
        written = pa.concat_tables(narrow)
        misses = _MISSES.dump_json(_validated(written, monitor))
        writer.add_key_value_metadata({_MISSES_KEY: misses.decode()})
    part.rows = written.num_rows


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
