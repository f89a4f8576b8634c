"""Proposes categories for the records that have none. Earlier clusters never change."""

from math import ceil
from pathlib import Path

import polars as pl

from switchgate.schemas.category import UNCATEGORIZED, Discovery, ProposedCluster
from switchgate.schemas.errors import InputError
from switchgate.schemas.monitor import Monitor
from switchgate.store.corpus import Corpus
from switchgate.store.discoveries import add_discovery, discovered_ids, discovery_paths
from switchgate.store.home import Home
from switchgate.store.scope import categorized, in_scope
from switchgate.tasks.classify.activation import list_categories
from switchgate.tasks.classify.assignment import classify_corpus
from switchgate.tasks.classify.clustering import find_clusters
from switchgate.tasks.classify.embeddings import DEFAULT_MODEL
from switchgate.tasks.classify.spaces import Meaning, Spelling, ends_of, words_of

MOST_CLUSTERS = 200
# Clusters are found in a sample of this size; every record then joins its own.
SAMPLE = 20_000
FEWEST_RECORDS = 5
# Of the records in scope. Smaller clusters are mostly the strays of earlier ones.
SMALLEST_SHARE = 0.01


def discover(home: Home, monitor: Monitor, wanted: int | None, model: str | None) -> Discovery:
    """`wanted` is the number of clusters, and `model` an embedding model to find them with."""
    if wanted is not None and not 1 <= wanted <= MOST_CLUSTERS:
        raise InputError(f"--clusters is {wanted}, and must be from 1 to {MOST_CLUSTERS}.")
    earlier = len(discovery_paths(home, monitor.name))
    corpus = classify_corpus(home, monitor)
    texts, smallest = _uncategorized_sample(corpus, monitor)
    fewest = FEWEST_RECORDS if wanted else max(FEWEST_RECORDS, smallest)
    examples: dict[str, list[str]] = {}
    if len(texts) >= fewest:
        space = Meaning(model) if model else Spelling.fitted_to(texts)
        if found := find_clusters(space, texts, wanted, fewest, _taken_ids(corpus, monitor)):
            add_discovery(home, monitor.name, earlier, found[0].arrays())
            examples = dict(zip(found[0].ids, found[1], strict=True))
    return _outcome(home, monitor, examples)


def embedding_model(folder: Path | None) -> str:
    return str(folder.expanduser().absolute()) if folder else DEFAULT_MODEL


def _uncategorized_sample(corpus: Corpus, monitor: Monitor) -> tuple[list[str], int]:
    """Last user turns, and how many of them stand for the smallest share worth proposing."""
    records = in_scope(corpus, monitor).select("row", "category", "fingerprint").collect()
    if not records.height:
        raise InputError("No record is stored and in scope. Run `switchgate ingest MONITOR` first.")
    pending = records.filter(pl.col("category") == UNCATEGORIZED)
    # A fingerprint is a hash, so the first by it are a random sample, and the same one every time.
    rows = pending.sort("fingerprint")["row"].head(SAMPLE).to_list()
    read = corpus.read_rows(rows, ["last_user"])
    texts = [ends_of(read[row]["last_user"] or "") for row in rows]
    smallest = ceil(SMALLEST_SHARE * records.height * len(rows) / max(1, pending.height))
    return [text for text in texts if words_of(text)], smallest


def _taken_ids(corpus: Corpus, monitor: Monitor) -> set[str]:
    in_use = categorized(corpus, monitor).select("category").unique().collect()["category"]
    return {*in_use, *monitor.categories, *discovered_ids(corpus.home, monitor.name), UNCATEGORIZED}


def _outcome(home: Home, monitor: Monitor, examples: dict[str, list[str]]) -> Discovery:
    categories = list_categories(home, monitor)
    return Discovery(
        proposed=[
            ProposedCluster(
                id=one.id, records=one.records, share=one.share, examples=examples[one.id]
            )
            for one in categories
            if one.id in examples
        ],
        uncategorized=sum(one.records for one in categories if one.id == UNCATEGORIZED),
    )
