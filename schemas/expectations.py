"""What a corpus part must and should look like.

Each expectation is counted over a part's columns, and Great Expectations checks the counts. It is
given no value of any record, since its results quote the values that fail.
"""

from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import polars as pl

from switchgate.schemas.corpus import ALWAYS_SET, COUNTS

FIRST_CHAT_MODELS = datetime(2020, 1, 1, tzinfo=UTC)
HOUR_MS = 3_600_000


class Expected(NamedTuple):
    # Audits know a miss again by this.
    name: str
    # Whether a record meets it. Null for a record to which it does not apply.
    holds: pl.Expr
    # Follows "N of M records".
    description: str = ""
    # The share of the records that must meet it.
    mostly: float = 1.0
    # The records that the description speaks of.
    among: pl.Expr | None = None


def invariants(reasons: list[str]) -> list[Expected]:
    """A part that breaks one of these does not count."""
    return [
        Expected("expect_column_values_to_be_unique key", pl.col("key").is_unique()),
        Expected("expect_column_values_to_be_in_set reason", pl.col("reason").is_in(reasons)),
        Expected("expect_column_values_to_be_between line", pl.col("line") >= 1),
        *(
            Expected(f"expect_column_values_to_not_be_null {name}", pl.col(name).is_not_null())
            for name in ALWAYS_SET
        ),
        *(
            Expected(f"expect_column_values_to_be_between {name}", pl.col(name) >= 0)
            for name in COUNTS
        ),
    ]


def soft_expectations(now: datetime) -> list[Expected]:
    """A part that misses one counts, with a warning."""
    return [
        Expected(
            "expect_column_values_to_be_between timestamp",
            pl.col("timestamp").is_between(FIRST_CHAT_MODELS, now + timedelta(days=1)),
            "are dated before 2020 or in the future. Check the logger's clock.",
        ),
        Expected(
            "expect_column_values_to_be_between latency_ms",
            pl.col("latency_ms") <= HOUR_MS,
            "took over an hour. Check the unit of the logged latency.",
            mostly=0.99,
        ),
        Expected(
            "expect_column_pair_values_a_to_be_greater_than_b",
            pl.col("input_tokens") >= pl.col("cached_tokens"),
            "have more cached tokens than input tokens. Count them in both.",
        ),
        Expected(
            "expect_column_values_to_be_in_set has_output",
            pl.col("has_output"),
            "that are replayable have no usable answer. Observed control needs 90%.",
            mostly=0.9,
            among=pl.col("reason").is_null(),
        ),
    ]
