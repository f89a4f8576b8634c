"""What no shard can know alone, found from ids once all are written. No text is read."""

from collections import defaultdict

import polars as pl

from switchgate.store.corpus import Corpus
from switchgate.tasks.ingest.shards.shard import ShardResult

_STORED = -1


def earlier_occurrences(
    stored: pl.LazyFrame, results: list[ShardResult]
) -> dict[int, dict[str, dict[int, int]]]:
    """For each shard that numbered a call without an id from one, though its file had it before."""
    own = [each.occurrences.with_columns(shard=number) for number, each in enumerate(results)]
    if all(each.is_empty() for each in own):
        return {}
    met = pl.col("mark").is_in(pl.concat(own)["mark"].implode())
    before = stored.filter(met).with_columns(shard=_STORED)
    counts = pl.concat([before.collect(), *own]).filter(pl.col("mark").is_duplicated())
    earlier = pl.col("count").cum_sum().over("source_id", "mark") - pl.col("count")
    repeats = counts.with_columns(count=earlier).filter(pl.col("count") > 0)
    found: dict[int, dict[str, dict[int, int]]] = defaultdict(lambda: defaultdict(dict))
    for source_id, mark_, count, shard in repeats.iter_rows():
        found[shard][source_id][mark_] = count
    return {shard: dict(by_source) for shard, by_source in found.items()}


def has_split_calls(corpus: Corpus, first_new: int) -> bool:
    """Whether a new span wraps another record, is wrapped by one, or is another spelling of one."""
    spans = corpus.scan().drop_nulls(["trace_id", "span_id"])
    hashed = spans.select(
        pl.col("key").hash(),
        own=pl.concat_str("trace_id", "span_id", separator=" ").hash(),
        parent=pl.concat_str("trace_id", "parent_id", separator=" ").hash(),
        is_new=pl.col("row") >= first_new,
    ).collect()
    new = hashed.filter("is_new")
    same_span = hashed.filter(pl.col("own").is_in(new["own"].implode()))
    return (
        same_span.n_unique(["own", "key"]) > same_span.n_unique("own")
        or hashed["parent"].is_in(new["own"].implode()).any()
        or hashed["own"].is_in(new["parent"].implode()).any()
    )


def repeated_records(corpus: Corpus) -> pl.DataFrame:
    """The row, key and source id of each record whose key an earlier one has."""
    # Sorted hashes take 8 bytes a record, a tenth of what a set of the keys would.
    hashes = corpus.scan().select(pl.col("key").hash()).collect().to_series().sort()
    twice = hashes.filter(hashes == hashes.shift())
    alike = corpus.scan().select("row", "key", "source_id")
    if twice.is_empty():
        return alike.clear().collect()
    found = alike.filter(pl.col("key").hash().is_in(twice.implode())).collect()
    return found.filter(~pl.col("key").is_first_distinct())
