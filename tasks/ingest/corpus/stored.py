"""What an ingest must know of the records that are already stored."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import polars as pl
import pyarrow as pa

from switchgate.schemas.corpus import NARROW, READER_REVISION
from switchgate.schemas.errors import InputError
from switchgate.schemas.source import PULLED, LineCounts, Source
from switchgate.schemas.wording import counted
from switchgate.store.corpus import MARK, Corpus
from switchgate.tasks.ingest.corpus.selection import Selection
from switchgate.tasks.ingest.duplicates import UNPAIRED
from switchgate.tasks.ingest.files import LogFile
from switchgate.tasks.ingest.records.reader import Reader
from switchgate.tasks.ingest.sources import FileReading, SourceFiles

MAX_NAMED = 5
_IS_PULLED = pl.col("source_id").str.starts_with(PULLED)
_HAS_OCCASION = pl.col("call_id").is_not_null() & pl.col("timestamp").is_not_null()
_IDENTITY = pl.Schema(pa.schema(map(NARROW.field, ("fingerprint", "call_id", "timestamp"))))


def _rows(corpus: Corpus, condition: pl.Expr | bool, *columns: str) -> Iterator[tuple[Any, ...]]:
    return corpus.scan().filter(condition).select(columns).collect().iter_rows()


def occurrences(corpus: Corpus, readings: list[FileReading]) -> pl.LazyFrame:
    """For each source that is read from its middle, its stored calls without an id, by mark."""
    resumed = pl.col("source_id").is_in([each.source.id for each in readings if each.log.start])
    # Only such a call has a key of its own. Its `call_id` may have been set by a transform.
    nameless = corpus.scan().filter(resumed, pl.col("key") != pl.col("fingerprint"))
    return nameless.group_by("source_id", mark=MARK).len("count")


def recall(selection: Selection, corpus: Corpus, readings: list[FileReading]) -> None:
    """Tell a selection which calls already have their records."""
    source_ids: dict[str, str] = {}
    for key, source_id in _rows(corpus, True, "key", "source_id"):
        selection.stored[int(key, 16)] = source_ids.setdefault(source_id, source_id)
    for source_id, mark, count in occurrences(corpus, readings).collect().iter_rows():
        selection.occurrences.setdefault(source_id, Counter())[mark] = count
    for ids in _rows(corpus, pl.col("span_id").is_not_null(), "trace_id", "span_id", "parent_id"):
        selection.nesting.remember(*ids)
    for ids in _rows(corpus, _IS_PULLED, "trace_id", "span_id"):
        selection.nesting.remember_pulled(*ids)
    in_batch = pl.col("batch_id").is_not_null()
    for key, batch_id, reason, flags in _rows(
        corpus, in_batch, "key", "batch_id", "reason", "flags"
    ):
        if reason != "no_input":
            selection.batches.stored_ids.add(batch_id)
        if UNPAIRED in (flags or ""):
            selection.unpaired.add(key)


def recall_edited(selection: Selection, corpus: Corpus, readings: list[FileReading]) -> None:
    if edited := [each.source.id for each in readings if each.source.rewritten]:
        of_edited = pl.col("source_id").is_in(edited) & _HAS_OCCASION
        for row in _rows(corpus, of_edited, "key", "call_id", "timestamp"):
            selection.edits.remember(*row)


def is_edit(corpus: Corpus, reader: Reader, source: Source, log: LogFile) -> bool:
    """Whether a file with other bytes is still that source, rather than a new log in its place."""
    if not source.tally.calls:
        return True
    kin = pl.col("source_id").is_in([source.id, source.lineage])
    calls = reader.calls(log, LineCounts(), source.lineage, Counter())
    now = pl.DataFrame(
        ((call.fingerprint, call.call_id, call.timestamp) for call in calls if call.wanted),
        schema=_IDENTITY,
        orient="row",
    ).unique("fingerprint")
    before = corpus.scan().filter(kin).select(*_IDENTITY).unique("fingerprint").collect()
    kept = (now.join(before, on, "semi").height for on in ("fingerprint", ["call_id", "timestamp"]))
    return 2 * max(kept) > min(before.height, now.height)


def keys_of_older_reader(corpus: Corpus, readings: list[FileReading]) -> set[str]:
    """Of files that are read again whole. A call that now reads otherwise gets another key."""
    outdated = [
        source.id
        for source in (each.source for each in readings if not each.log.start)
        if source.reader < READER_REVISION and not source.rewritten
    ]
    of_outdated = pl.col("source_id").is_in(outdated)
    return {key for (key,) in _rows(corpus, of_outdated, "key")} if outdated else set()


def read_anew(corpus: Corpus, new: Corpus, sources: Iterable[Source]) -> dict[str, str]:
    """The key and source id of each older reader's record whose call came again in another file.

    Where the call now reads otherwise, it has another key. So it is known by its id, its time of
    day, its tokens and the size of its answer. In any doubt both stay, as a reingest mends that.
    """
    if not (outdated := [source.id for source in sources if source.reader < READER_REVISION]):
        return {}
    signs = ["call_id", "timestamp", "output_bytes", "input_tokens", "output_tokens"]
    time, alone = pl.col("timestamp"), pl.len().over(signs) == 1
    telling = _HAS_OCCASION & (time != time.dt.truncate("1d")) & (pl.col("output_bytes") > 0)
    arrived = new.scan().select(*signs, again_in="source_id").filter(telling).filter(alone)
    same = corpus.scan().join(arrived, signs, nulls_equal=True).filter(alone)
    source = pl.col("source_id")
    older = same.filter(source.is_in(outdated), source != pl.col("again_in")).select("key", source)
    return dict(older.collect(engine="streaming").iter_rows())


def keys_at_risk(corpus: Corpus, sources: SourceFiles) -> set[str]:
    """The stored keys of every source that is not sure to hold all that it once held."""
    intact = [id_ for id_ in sources.present if not sources.by_id[id_].rewritten]
    return {key for (key,) in _rows(corpus, ~pl.col("source_id").is_in(intact), "key")}


def loss_refused(corpus: Corpus, lost: set[str]) -> InputError:
    is_lost = pl.col("key").is_in(list(lost))
    files = Counter(name for (name,) in _rows(corpus, is_lost, "source"))
    was_pulled = any(_rows(corpus, is_lost & _IS_PULLED, "key"))
    fix = "List an export of those calls" if was_pulled else "Put the files back"
    named = ", ".join(f"{name} ({count:,})" for name, count in files.most_common(MAX_NAMED))
    return InputError(
        f"A reingest would lose {counted(len(lost), 'record')} whose source is gone, edited, "
        f"rotated away or no longer listed: {named}{', ...' if len(files) > MAX_NAMED else ''}. "
        f"Nothing was changed. {fix} under [traffic] paths, or add --drop-missing."
    )
