"""Counts how far a new part meets each expectation, and has Great Expectations check the counts."""

from typing import Any

import great_expectations as gx
import polars as pl
import pyarrow as pa
from great_expectations.data_context.types.base import (
    DataContextConfig,
    InMemoryStoreBackendDefaults,
    ProgressBarsConfig,
)

from switchgate.schemas.errors import InputError
from switchgate.schemas.expectations import Expected, invariants, soft_expectations
from switchgate.schemas.readiness import Miss
from switchgate.schemas.tables import now


def validate_part(narrow: pa.Table, reasons: list[str]) -> list[Miss]:
    """The soft expectations that the part misses. Raises InputError if it breaks an invariant."""
    misses = _misses(pl.DataFrame(narrow), [*invariants(reasons), *soft_expectations(now())])
    if broken := [miss for miss in misses if not miss.description]:
        faults = "; ".join(f"{miss.expectation} ({miss.unexpected:,} records)" for miss in broken)
        raise InputError(
            f"The new records break an invariant of the corpus, so none was stored: {faults}. "
            "If you added a format or a rule, check it; otherwise please report this."
        )
    return misses


def _misses(records: pl.DataFrame, expected: list[Expected]) -> list[Miss]:
    outcomes = [_outcomes(records, one) for one in expected]
    unmet = [int((~each).sum()) for each in outcomes]
    shares = [1.0 if each.count() == 0 else each.mean() for each in outcomes]
    counts = pl.DataFrame({"share_met": shares, "mostly": [one.mostly for one in expected]})
    enough = gx.expectations.ExpectColumnPairValuesAToBeGreaterThanB(
        column_A="share_met", column_B="mostly", or_equal=True
    )
    outcome = _batch(counts).validate(enough, result_format="COMPLETE")
    return [
        Miss(
            expectation=expected[place].name,
            description=expected[place].description,
            unexpected=unmet[place],
            checked=len(outcomes[place]),
        )
        for place in outcome.result["unexpected_index_list"]
    ]


def _outcomes(records: pl.DataFrame, expected: Expected) -> pl.Series:
    holds, among = expected.holds, expected.among
    return records.select(holds if among is None else holds.filter(among)).to_series()


def _batch(counts: pl.DataFrame) -> Any:
    config = DataContextConfig(
        store_backend_defaults=InMemoryStoreBackendDefaults(init_temp_docs_sites=False),
        progress_bars=ProgressBarsConfig(globally=False),
    )
    context = gx.get_context(project_config=config, mode="ephemeral")
    asset = context.data_sources.add_pandas("corpus").add_dataframe_asset("part")
    whole = asset.add_batch_definition_whole_dataframe("whole")
    return whole.get_batch({"dataframe": counts.to_pandas()})
