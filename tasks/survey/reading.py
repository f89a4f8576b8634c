"""Reads logs into a temporary folder, a chunk at a time, so that memory does not grow with them.

Each chunk is two files: the figures of its calls, and the text of its distinct system prompts.
A large input is cut into the shards that an ingest would read, and shares the cores as one does.
"""

import gc
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Any
from uuid import uuid4

import polars as pl

from switchgate.progress import progress
from switchgate.schemas.corpus import LoggedUsage, Record
from switchgate.schemas.prompt import (
    BYTES_PER_TOKEN,
    Prompt,
    answer_bytes,
    calls_of,
    prompt_bytes,
    split_system,
    system_text,
)
from switchgate.schemas.source import LineCounts
from switchgate.tasks.ingest.check import LogCheck
from switchgate.tasks.ingest.corpus.shards import cut, opens_with_whole_calls, share_of
from switchgate.tasks.ingest.corpus.workers import in_processes
from switchgate.tasks.ingest.duplicates import is_nameless
from switchgate.tasks.ingest.exclusions import reasons_for
from switchgate.tasks.ingest.limits import MIB
from switchgate.tasks.ingest.sources import FileReading

CHUNK_ROWS = 8192
CHUNK_CHARACTERS = 8 * MIB
# No model takes this many tokens, so a larger count is a fault of the log.
MOST_TOKENS = 100_000_000

_ROW = pl.Schema(
    {
        "text": pl.String(),
        "key": pl.String(),
        "source": pl.String(),
        "nameless": pl.Boolean(),
        "served": pl.String(),
        "requested": pl.String(),
        "timestamp": pl.Datetime("us", "UTC"),
        "latency_ms": pl.Float64(),
        "replayable": pl.Boolean(),
        "tools": pl.Boolean(),
        "later_steps": pl.Boolean(),
        "custom_tools": pl.Boolean(),
        "estimated": pl.Boolean(),
        "unanswered": pl.Boolean(),
        "input": pl.Int64(),
        "cached": pl.Int64(),
        "output": pl.Int64(),
    }
)


@dataclass(frozen=True)
class Chunk:
    # A row for each call. Its `prompt` is a hash of its system prompt, or null without one.
    calls: Path
    # A row for each `prompt`, with its `text`.
    prompts: Path


@dataclass(frozen=True)
class _Shard:
    extensions: list[str]
    readings: list[FileReading]
    folder: Path


def read_chunks(logs: LogCheck, folder: Path) -> list[Chunk]:
    """Every call once. Afterwards the logs' tallies hold the fates of their other lines."""
    chunks = _in_shards(logs, folder)
    if chunks is None:
        return _written(logs.records(), folder)
    logs.require_calls()
    _drop_repeated(chunks, logs)
    return chunks


def _in_shards(logs: LogCheck, folder: Path) -> list[Chunk] | None:
    """None when the logs are for one pass: they are small, or hold calls that come in pieces."""
    share, size = share_of(logs.readings)
    if size <= share or not all(opens_with_whole_calls(logs.reader, one) for one in logs.readings):
        return None
    shards = [_Shard(logs.extensions, one, folder) for one in cut(logs.readings, share)]
    chunks, tallies = list[Chunk](), list[tuple[str, LineCounts]]()
    with progress("Reading traffic", size) as advance:
        for shard, result in zip(shards, in_processes(_read, shards, _settle_in), strict=True):
            if result is None:
                return None
            chunks += result[0]
            tallies += result[1]
            advance(sum(reading.size for reading in shard.readings))
    sources = {reading.source.id: reading.source for reading in logs.readings}
    for source_id, tally in tallies:
        sources[source_id].tally.add(tally)
    return chunks


def _settle_in() -> None:
    gc.set_threshold(100_000)


def _read(shard: _Shard) -> tuple[list[Chunk], list[tuple[str, LineCounts]]] | None:
    """None when it meets calls that may have other pieces in other shards."""
    readings = [reading.untallied() for reading in shard.readings]
    selection = LogCheck([], shard.extensions).selection()
    records = takewhile(lambda _: not selection.nesting.met_nested, selection.new_records(readings))
    chunks = _written(records, shard.folder)
    tallies = [(reading.source.id, reading.source.tally) for reading in readings]
    in_pieces = selection.nesting.met_nested or any(tally.batch_lines for _, tally in tallies)
    return None if in_pieces else (chunks, tallies)


def _drop_repeated(chunks: list[Chunk], logs: LogCheck) -> None:
    """Of a call that two shards have met, keep the first."""
    keys = pl.concat(pl.read_parquet(chunk.calls.read_bytes(), columns=["key"]) for chunk in chunks)
    ordered = keys["key"].sort()
    twice = ordered.filter(ordered == ordered.shift()).implode()
    if not twice.list.len().item():
        return
    alike = pl.concat(
        pl.read_parquet(chunk.calls.read_bytes())
        .select("key", "nameless", pl.col("source").hash(), chunk=number, row=pl.row_index())
        .filter(pl.col("key").is_in(twice))
        for number, chunk in enumerate(chunks)
    )
    # Within one file, equal calls without an id are separate calls, which each shard numbered anew.
    is_own = pl.col("nameless") & (pl.col("source") == pl.col("source").first().over("key"))
    repeated = alike.filter(~pl.col("key").is_first_distinct() & ~is_own)
    for (number,), rows in repeated.group_by("chunk"):
        path = chunks[number].calls
        calls = pl.read_parquet(path.read_bytes())
        calls.filter(~pl.row_index().is_in(rows["row"].implode())).write_parquet(path)
    logs.readings[0].source.tally.duplicates += repeated.height


def _written(records: Iterable[Record], folder: Path) -> list[Chunk]:
    return [_write(rows, folder) for rows in _in_chunks(map(_row, records))]


def _in_chunks(rows: Iterable[tuple[Any, ...]]) -> Iterator[list[tuple[Any, ...]]]:
    chunk, size = [], 0
    for row in rows:
        chunk.append(row)
        size += len(row[0] or "")
        if len(chunk) == CHUNK_ROWS or size > CHUNK_CHARACTERS:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def _write(rows: list[tuple[Any, ...]], folder: Path) -> Chunk:
    text, name = pl.col("text"), uuid4().hex
    frame = pl.DataFrame(list(zip(*rows, strict=True)), _ROW, orient="col").with_columns(
        pl.col("key").hash(), prompt=pl.when(text.is_not_null()).then(text.hash())
    )
    chunk = Chunk(folder / f"{name}.calls", folder / f"{name}.prompts")
    frame.drop("text").write_parquet(chunk.calls)
    prompts = frame.select("prompt", "text").drop_nulls().unique("prompt")
    prompts.write_parquet(chunk.prompts, compression="lz4", statistics=False)
    return chunk


def _row(record: Record) -> tuple[Any, ...]:
    request = record.request
    return (
        system_text(split_system(request.messages)[0]),
        record.key,
        record.source_id,
        is_nameless(record),
        record.served_model,
        record.requested_model,
        record.timestamp,
        record.latency_ms,
        not (reasons_for(request) or record.outside_reasons),
        bool(request.tools or request.settings.get("functions")),
        any(map(calls_of, request.messages)),
        any("function" not in tool for tool in request.tools),
        *_tokens(record),
    )


def _tokens(record: Record) -> tuple[bool, bool, int, int, int]:
    """Whether a count is estimated, whether the output is unknown, and the three counts."""
    usage, request = record.usage or LoggedUsage(), record.request
    given, written = usage.input, usage.output
    # Loggers write zeros where a stream gave them no usage. No call has an input of nothing.
    if lacks_input := not given or given > MOST_TOKENS:
        size = prompt_bytes(Prompt(request.messages, request.tools))
        given = size // BYTES_PER_TOKEN
    if lacks_output := written is None or written > MOST_TOKENS or (lacks_input and not written):
        written = -(-answer_bytes(record.output or {}) // BYTES_PER_TOKEN)
    cached = min(usage.cached or 0, given or 0)
    unanswered = lacks_output and not record.output
    return lacks_input or lacks_output, unanswered, given or 0, cached, written or 0
