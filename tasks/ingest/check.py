"""Readiness of files, with no Monitor and nothing stored."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

import polars as pl
from msgspec.structs import asdict

from switchgate.personal.finding import kinds_in
from switchgate.schemas.base import Json
from switchgate.schemas.corpus import NARROW, Record
from switchgate.schemas.errors import InputError
from switchgate.schemas.extension import load_extensions
from switchgate.schemas.fields import UTF8, known_encoding
from switchgate.schemas.monitor import Columns
from switchgate.schemas.notice import Notice
from switchgate.schemas.privacy import KINDS, Kind
from switchgate.schemas.readiness import CheckedLogs
from switchgate.tasks.ingest.corpus.rows import row_of
from switchgate.tasks.ingest.corpus.selection import Selection
from switchgate.tasks.ingest.diagnosis import describe, no_calls_error
from switchgate.tasks.ingest.envelopes import Envelopes
from switchgate.tasks.ingest.exclusions import every_rule
from switchgate.tasks.ingest.files import find_logs
from switchgate.tasks.ingest.readiness import MAX_LISTED, measure, opening_of
from switchgate.tasks.ingest.records.reader import Reader
from switchgate.tasks.ingest.sources import SourceFiles

CHUNK_ROWS = 4096
_SCHEMA = pl.Schema(NARROW) | {"system_prompt": pl.String}


class LogCheck:
    def __init__(
        self, patterns: list[str], extensions: Iterable[str] = (), encoding: str = UTF8
    ) -> None:
        self.extensions = list(extensions)
        extended = load_extensions(self.extensions)
        self.reader = Reader(Envelopes(Columns(), extended.formats))
        self._outside_rules = extended.rules
        try:
            self.encoding = known_encoding(encoding)
        except ValueError as error:
            raise InputError(f"The encoding {error}.") from None
        self._found = find_logs(patterns, Path(), encoding=self.encoding)
        self.logs = self._found.logs
        sources = SourceFiles([], self.reader.envelopes)
        self.readings = sources.update(self.logs, lambda _source, _log: False)

    def selection(self) -> Selection:
        return Selection(self.reader, outside_rules=self._outside_rules)

    def records(self) -> Iterator[Record]:
        yield from self.selection().new_records(self.readings)
        self.require_calls()

    def require_calls(self) -> None:
        if not any(reading.source.tally.calls for reading in self.readings):
            raise no_calls_error(self.logs, self.reader)

    def readiness(self, show: int = 0) -> CheckedLogs:
        """With the first `show` records. Those that cannot be replayed only fill up the number."""
        examples: tuple[list[Json], list[Json]] = [], []
        personal = Counter[Kind]()

        def narrow_row(record: Record) -> Json:
            row, asked = _narrow_row(record), record.request
            personal.update(kinds_in(asked.messages, asked.tools, asked.settings, record.output))
            if len(alike := examples[bool(row["reason"])]) < show:
                alike.append(record_line(record))
            return row

        rows = map(narrow_row, self.records())
        chunks = iter(lambda: list(islice(rows, CHUNK_ROWS)), [])
        frames = [pl.DataFrame(chunk, _SCHEMA) for chunk in chunks]
        records = pl.concat(frames or [pl.DataFrame(schema=_SCHEMA)]).with_row_index("row")
        sources = [reading.source for reading in self.readings]
        readiness = measure(
            records.lazy(),
            sources,
            lambda rows: {n: records["system_prompt"][n] for n in rows},
            every_rule(self._outside_rules),
        )
        more = {
            "warnings": readiness.warnings + self.callless(),
            "shown": [*chain(*examples)][:show],
            "personal_data": {kind: personal[kind] for kind in KINDS},
        }
        return CheckedLogs(**dict(readiness) | more)

    def callless(self) -> list[Notice]:
        """Of the files that gave no record, read or not."""
        logs = [reading.log for reading in self.readings if not reading.source.tally.calls]
        said = (describe(log, self.reader) for log in logs[:MAX_LISTED])
        without_calls = [Notice(code="no_model_calls", message=message) for message in said]
        return without_calls + self._found.notices()


def _narrow_row(record: Record) -> Json:
    row = asdict(row_of(record, keep_output=False))
    return row | {
        "system_prompt": opening_of(row["system_prompt"]),
        "last_user": None,
        "prompt": None,
    }


def record_line(record: Record) -> Json:
    """A record as `check --records` shows it."""
    row, request = asdict(row_of(record, keep_output=False)), record.request
    reasons = row["reasons"].split(",") if row["reasons"] else []
    # History that the provider holds is the cause of any unpaired result, and so is named first.
    reasons.sort(key=lambda reason: reason != "server_state")
    facts = ("format", "call_id", "trace_id", "span_id", "project_id", "conversation_id", "label")
    figures = ("timestamp", "latency_ms", "input_tokens", "cached_tokens", "output_tokens")
    return {
        "source": f"{record.source}:{record.line}",
        "replayable": not reasons,
        "reasons": reasons,
        "flags": row["flags"].split(",") if row["flags"] else [],
        "messages": request.messages,
        "tools": request.tools,
        "settings": request.settings,
        "left_out": sorted(request.left_out),
        "output": record.output,
    } | {name: row[name] for name in ("requested_model", "served_model", *facts, *figures)}
