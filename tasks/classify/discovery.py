"""Proposes categories for the records that have none. Earlier clusters never change.

It finds clusters among their texts, and names each by the words that set it apart.
"""

import warnings
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import count
from math import ceil, log
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import normalize

from switchgate.schemas.category import UNCATEGORIZED, Discovery, ProposedCluster
from switchgate.schemas.errors import InputError
from switchgate.schemas.monitor import Monitor
from switchgate.store.corpus import Corpus
from switchgate.store.discoveries import add_discovery, discovered_ids, discovery_paths
from switchgate.store.home import Home
from switchgate.store.scope import categorized, in_scope
from switchgate.tasks.classify.categories import classify_corpus, list_categories
from switchgate.tasks.classify.clusters import (
    Clusters,
    EmbeddingSpace,
    Space,
    TfidfSpace,
    Vectors,
    ends_of,
    words_of,
)
from switchgate.tasks.classify.embeddings import DEFAULT_MODEL

MOST_CLUSTERS = 200
# Clusters are found in a sample of this size; every record then joins its own.
SAMPLE = 20_000
FEWEST_RECORDS = 5
# Of the records in scope. Smaller clusters are mostly the strays of earlier ones.
SMALLEST_SHARE = 0.01

# With no number asked for, this many are found, and those of one kind are merged.
FIRST_CUT = 24
# A text joins a cluster at this part of its typical member's cosine.
FLOOR = 0.5
EXAMPLES = 3
NAME_WORDS = 3
# Names are stored and reported, so a word must stand in several different texts to enter one.
FEWEST_USES = 3
LONGEST_WORD = 20

Members = NDArray[np.intp]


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
        space = EmbeddingSpace(model) if model else TfidfSpace.fitted_to(texts)
        if found := _find_clusters(space, texts, wanted, fewest, _taken_ids(corpus, monitor)):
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


def _find_clusters(
    space: Space, texts: Sequence[str], wanted: int | None, fewest: int, taken: Collection[str]
) -> tuple[Clusters, list[list[str]]] | None:
    """Those with at least `fewest` members, largest first, and examples of each."""
    vectors = space.vectors(texts)
    groups = _k_means(space.compact(vectors), min(wanted or FIRST_CUT, len(texts) // fewest))
    groups = groups if wanted else _merged(vectors, groups, space.SAME_KIND)
    groups = sorted((one for one in groups if len(one) >= fewest), key=len, reverse=True)
    if not groups:
        return None
    centres = _centres(vectors, groups)
    cosines = [vectors[group] @ centre for group, centre in zip(groups, centres, strict=True)]
    floors = np.array([FLOOR * np.median(one) for one in cosines], np.float32)
    typical = [
        list(dict.fromkeys(texts[at] for at in group[np.argsort(-cosine, kind="stable")]))
        for group, cosine in zip(groups, cosines, strict=True)
    ]
    clusters = Clusters(space, _names(typical, taken), centres, floors)
    return clusters, [one[:EXAMPLES] for one in typical]


def _k_means(points: Vectors, clusters: int) -> list[Members]:
    with warnings.catch_warnings():
        # Repeated texts can leave fewer clusters than were asked for, which does no harm.
        warnings.simplefilter("ignore", ConvergenceWarning)
        labels = KMeans(clusters, n_init=4, random_state=0).fit_predict(points)
    return [np.flatnonzero(labels == label) for label in np.unique(labels)]


def _merged(vectors: Vectors, groups: list[Members], same_kind: float) -> list[Members]:
    if len(groups) < 2:
        return groups
    merging = AgglomerativeClustering(
        None, metric="cosine", linkage="average", distance_threshold=1 - same_kind
    )
    kinds = merging.fit_predict(_centres(vectors, groups))
    return [
        np.concatenate([groups[at] for at in np.flatnonzero(kinds == kind)])
        for kind in np.unique(kinds)
    ]


def _centres(vectors: Vectors, groups: list[Members]) -> NDArray[np.float32]:
    sums = [np.asarray(vectors[group].sum(axis=0)).ravel() for group in groups]
    return np.asarray(normalize(sums), np.float32)


def _names(clusters: list[list[str]], taken: Collection[str]) -> list[str]:
    """From each cluster's different texts."""
    uses = [
        Counter(word for text in texts for word in dict.fromkeys(words_of(text)))
        for texts in clusters
    ]
    overall, total = sum(uses, Counter[str]()), sum(map(len, clusters))
    names: list[str] = []
    for used in uses:
        telling = {
            word: times * log(1 + total / overall[word])
            for word, times in used.items()
            if times >= FEWEST_USES and len(word) <= LONGEST_WORD
        }
        words = [word for word, _ in Counter(telling).most_common(NAME_WORDS)]
        names.append(_unique("-".join(words).casefold() or "cluster", {*taken, *names}))
    return names


def _unique(name: str, taken: Collection[str]) -> str:
    numbered = (f"{name}-{number}" for number in count(2))
    return next(one for one in numbered if one not in taken) if name in taken else name
