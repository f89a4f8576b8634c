"""The clusters of one discovery: how they are stored, and which of them a text joins.

They lie in one of two spaces, each of which turns texts into unit vectors so that like texts lie
close together.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer, TfidfTransformer
from sklearn.preprocessing import normalize

from switchgate.tasks.classify.embeddings import embed

# A row for each text: a numpy array, or a sparse matrix.
Vectors = Any

FEATURES = 2**16
DIMENSIONS = 100
# The characters kept from each end of a text. A question stands before its context, or after it.
ENDS = 500

words_of = CountVectorizer(stop_words="english", token_pattern=r"[^\W\d_]{2,}").build_analyzer()


def ends_of(text: str) -> str:
    return text if len(text) <= 2 * ENDS else f"{text[:ENDS]} {text[-ENDS:]}"


@dataclass(frozen=True)
class TfidfSpace:
    """TF-IDF over pieces of words. They are hashed, so words never seen before still count."""

    # The cosine from which two clusters are taken for one kind of request.
    SAME_KIND: ClassVar[float] = 0.45

    idf: NDArray[np.float32]

    @classmethod
    def fitted_to(cls, texts: Sequence[str]) -> Self:
        return cls(TfidfTransformer().fit(_piece_counts(texts)).idf_)

    def vectors(self, texts: Sequence[str]) -> Vectors:
        weights = _piece_counts(texts)
        weights.data = (1 + np.log(weights.data)) * self.idf[weights.indices]
        return normalize(weights)

    def compact(self, vectors: Vectors) -> Vectors:
        """Few dimensions, in which k-means is quick and related words fall together."""
        used = vectors[:, np.unique(vectors.indices)]
        if min(used.shape) <= DIMENSIONS:
            return used.toarray()
        return normalize(TruncatedSVD(DIMENSIONS, random_state=0).fit_transform(used))


@dataclass(frozen=True)
class EmbeddingSpace:
    """Sentence embeddings."""

    SAME_KIND: ClassVar[float] = 0.7

    model: str

    def vectors(self, texts: Sequence[str]) -> Vectors:
        return normalize(embed(self.model, texts))

    def compact(self, vectors: Vectors) -> Vectors:
        return vectors


Space = TfidfSpace | EmbeddingSpace


def _piece_counts(texts: Sequence[str]) -> Vectors:
    """Each different word is cut up once, which is many times faster than each text."""
    words = [words_of(text) for text in texts]
    if not any(words):
        return csr_matrix((len(texts), FEATURES)).astype(np.float32)
    counter = CountVectorizer(analyzer=list, dtype=np.float32)
    counts = counter.fit_transform(words)
    pieces = HashingVectorizer(
        analyzer="char_wb",
        ngram_range=(3, 4),
        n_features=FEATURES,
        alternate_sign=False,
        norm=None,
        dtype=np.float32,
    )
    return counts @ pieces.transform(counter.get_feature_names_out())


@dataclass(frozen=True)
class Clusters:
    space: Space
    ids: list[str]
    centres: NDArray[np.float32]
    # The cosine that a text needs to join each. Without it, a new kind of request would vanish
    # into whichever cluster is least unlike it.
    floors: NDArray[np.float32]

    def assign(self, texts: Sequence[str]) -> list[str | None]:
        cosines = self.space.vectors([ends_of(text) for text in texts]) @ self.centres.T
        nearest = cosines.argmax(axis=1)
        joins = cosines.max(axis=1) >= self.floors[nearest]
        return [self.ids[at] if near else None for at, near in zip(nearest, joins, strict=True)]

    def arrays(self) -> dict[str, Any]:
        return {"ids": self.ids, "centres": self.centres, "floors": self.floors} | vars(self.space)

    @classmethod
    def from_arrays(cls, stored: Mapping[str, Any]) -> Self:
        space = (
            EmbeddingSpace(str(stored["model"])) if "model" in stored else TfidfSpace(stored["idf"])
        )
        return cls(space, stored["ids"].tolist(), stored["centres"], stored["floors"])
