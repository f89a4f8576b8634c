"""The clusters of one discovery: how they are stored, and which of them a text joins."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from switchgate.tasks.classify.spaces import Meaning, Space, Spelling, ends_of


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
        space = Meaning(str(stored["model"])) if "model" in stored else Spelling(stored["idf"])
        return cls(space, stored["ids"].tolist(), stored["centres"], stored["floors"])
