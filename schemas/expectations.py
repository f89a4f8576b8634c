"""What a corpus part must and should look like, as Great Expectations suites.

They see narrow columns only, since results quote the values that fail.
"""

from datetime import UTC, datetime, timedelta

import great_expectations.expectations as gx
from great_expectations.expectations.expectation import Expectation
from great_expectations.expectations.row_conditions import Column

from switchgate.schemas.corpus import ALWAYS_SET, CHECKED, COUNTS

FIRST_CHAT_MODELS = datetime(2020, 1, 1, tzinfo=UTC)
HOUR_MS = 3_600_000


def invariants(reasons: list[str]) -> list[Expectation]:
    """A part that breaks one of these does not count."""
    return [
        gx.ExpectTableColumnsToMatchOrderedList(column_list=CHECKED),
        gx.ExpectColumnValuesToBeUnique(column="key"),
        gx.ExpectColumnValuesToBeInSet(column="reason", value_set=reasons),
        gx.ExpectColumnValuesToBeBetween(column="line", min_value=1),
        *(gx.ExpectColumnValuesToNotBeNull(column=name) for name in ALWAYS_SET),
        *(gx.ExpectColumnValuesToBeBetween(column=name, min_value=0) for name in COUNTS),
    ]


def soft_expectations(now: datetime) -> list[Expectation]:
    """A part that misses one counts, with a warning. Each description follows "N of M records"."""
    return [
        gx.ExpectColumnValuesToBeBetween(
            column="timestamp",
            min_value=FIRST_CHAT_MODELS,
            max_value=now + timedelta(days=1),
            description="are dated before 2020 or in the future. Check the logger's clock.",
        ),
        gx.ExpectColumnValuesToBeBetween(
            column="latency_ms",
            max_value=HOUR_MS,
            mostly=0.99,
            description="took over an hour. Check the unit of the logged latency.",
        ),
        gx.ExpectColumnPairValuesAToBeGreaterThanB(
            column_A="input_tokens",
            column_B="cached_tokens",
            or_equal=True,
            ignore_row_if="either_value_is_missing",
            description="have more cached tokens than input tokens. Count them in both.",
        ),
        gx.ExpectColumnValuesToBeInSet(
            column="has_output",
            value_set=[True],
            mostly=0.9,
            row_condition=Column("reason").is_null(),
            description="that are replayable have no usable answer. Observed control needs 90%.",
        ),
    ]
