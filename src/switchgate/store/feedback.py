"""Users' ratings of calls, in files that are only added. They hold ids and numbers."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple
from uuid import uuid4

import polars as pl
from upath import UPath

from switchgate.schemas.base import digest
from switchgate.schemas.tables import now
from switchgate.store.files import parquet_writer
from switchgate.store.home import Home

RATINGS = pl.Schema({"about": pl.String(), "feedback": pl.Float64()})
STAMP = "%Y%m%dT%H%M%S%f"


class Rating(NamedTuple):
    # A record's fingerprint, or the id of its call, its span or its trace.
    about: str
    feedback: float


@dataclass(frozen=True)
class RatingStore:
    home: Home
    monitor: str
    # The log's field, or a platform and its score. Two of them may have different scales.
    source: str

    def read(self) -> pl.DataFrame:
        """The last word on each."""
        frames = [pl.read_parquet(path.read_bytes()) for path in self._files()]
        return _last_words(pl.concat([pl.DataFrame(schema=RATINGS), *frames]))

    def add(self, ratings: Iterable[Rating]) -> None:
        """Those that say something new. The first time, a file is written even if none does."""
        given, is_first = (
            _last_words(pl.DataFrame([*ratings], RATINGS, orient="row")),
            not self._files(),
        )
        new = given.join(self.read(), [*RATINGS], "anti") if given.height else given
        if new.height or is_first:
            table = new.to_arrow()
            path = self._folder() / f"{now().strftime(STAMP)}-{uuid4().hex}.parquet"
            with parquet_writer(path, table.schema) as writer:
                writer.write_table(table)

    def last_added(self) -> datetime | None:
        stamps = [path.name.partition("-")[0] for path in self._files()]
        return datetime.strptime(stamps[-1], STAMP).replace(tzinfo=UTC) if stamps else None

    def _folder(self) -> UPath:
        return self.home.artifact("feedback", self.monitor, digest(self.source)[:16])

    def _files(self) -> list[UPath]:
        return sorted(self._folder().glob("*.parquet"))


def _last_words(ratings: pl.DataFrame) -> pl.DataFrame:
    return ratings.unique("about", keep="last", maintain_order=True)
