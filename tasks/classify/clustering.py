"""Finds clusters among texts, and names each by the words that set it apart."""

import warnings
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import count
from math import log

import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import normalize

from switchgate.tasks.classify.clusters import Clusters
from switchgate.tasks.classify.spaces import Space, Vectors, words_of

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


def find_clusters(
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
