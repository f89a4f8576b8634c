"""Reading a Monitor's corpus: lazy scans of whole columns, and the text of chosen rows."""

from bisect import bisect
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import accumulate, groupby
from typing import Any

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
from sqlmodel import col, select

from switchgate.schemas.corpus import CLASSIFIER_VERSION, MARK_DIGITS, PART
from switchgate.schemas.tables import PartRow
from switchgate.schemas.versioned import require_known, require_known_parquet
from switchgate.store.files import parquet_reader
from switchgate.store.home import Home

# A fingerprint as a number. These have the fingerprints' order, and sort several times as fast.
MARK = pl.col("fingerprint").str.head(MARK_DIGITS).str.to_integer(base=16, dtype=pl.UInt64)


@dataclass(frozen=True)
class Corpus:
    """The parts that counted at one moment."""

    home: Home
    parts: Sequence[PartRow]
    # A part's footer is half a megabyte, and a sample asks for it once for each stratum.
    _footers: dict[str, pq.FileMetaData] = field(
        default_factory=dict, init=False, repr=False, compare=False
    )

    @property
    def classifier_version(self) -> int:
        """That of the oldest part."""
        return min((part.classifier_version for part in self.parts), default=CLASSIFIER_VERSION)

    @property
    def rows(self) -> int:
        return sum(part.rows for part in self.parts)

    def scan(self) -> pl.LazyFrame:
        """Every record in stored order. `row` is its place, as `read_rows` takes it."""
        if not self.parts:
            return pl.DataFrame(PART.empty_table()).lazy().with_row_index("row")
        paths = [str(self.home.artifact(part.path)) for part in self.parts]
        return pl.scan_parquet(
            paths,
            glob=False,
            hive_partitioning=False,
            row_index_name="row",
            schema=pl.Schema(PART),
            missing_columns="insert",
        )

    def by_part(self, values: pl.Series) -> pl.Expr:
        """From one value for each part, that of each `row`."""
        ends = pl.Series([part.rows for part in self.parts], dtype=pl.Int64).cum_sum()
        place = pl.lit(ends).search_sorted(pl.col("row").cast(pl.Int64), side="right")
        return pl.lit(values).gather(place)

    def logged_until(self, now: datetime) -> datetime | None:
        """The newest time. One record from a broken clock must not make the rest look old."""
        credible = pl.col("timestamp").filter(pl.col("timestamp") <= now + timedelta(days=1))
        newest: datetime | None = self.scan().select(credible.max()).collect().item()
        return newest

    def read_rows(self, rows: Sequence[int], columns: list[str]) -> dict[int, dict[str, Any]]:
        return dict(self.each_row(rows, columns))

    def each_row(
        self, rows: Sequence[int], columns: list[str]
    ) -> Iterator[tuple[int, dict[str, Any]]]:
        """These rows with their places, unpacking only the row groups that hold them."""
        starts = accumulate((part.rows for part in self.parts), initial=0)
        for part, start in zip(self.parts, starts, strict=False):
            if inside := sorted(row - start for row in rows if start <= row < start + part.rows):
                yield from ((start + row, read) for row, read in self._read(part, inside, columns))

    def _read(
        self, part: PartRow, rows: list[int], columns: list[str]
    ) -> Iterator[tuple[int, dict[str, Any]]]:
        with self.home.artifact(part.path).open("rb") as file:
            parquet = parquet_reader(file, self._footers.get(part.path))
            footer = self._footers[part.path] = parquet.metadata
            sizes = (footer.row_group(n).num_rows for n in range(footer.num_row_groups))
            starts = [*accumulate(sizes, initial=0)]
            for group, inside in groupby(rows, lambda row: bisect(starts, row) - 1):
                table = parquet.read_row_group(group, columns, use_threads=False)
                for row in inside:
                    yield row, table.slice(row - starts[group], 1).to_pylist()[0]


def open_corpus(home: Home, monitor_name: str) -> Corpus:
    with home.session() as session:
        query = select(PartRow).where(PartRow.monitor == monitor_name).order_by(col(PartRow.id))
        parts = session.exec(query).all()
    if parts:
        _require_known(home, parts)
    return Corpus(home, parts)


def _require_known(home: Home, parts: Sequence[PartRow]) -> None:
    require_known(max(part.classifier_version for part in parts), CLASSIFIER_VERSION)
    # Parts are only appended, so a newer release would have written the last. A reingest can
    # replace one that is missing or damaged.
    with suppress(OSError, pa.ArrowInvalid), home.artifact(parts[-1].path).open("rb") as file:
        require_known_parquet(pq.read_metadata(file).metadata)
