"""Runs the Great Expectations suites over a new part."""

from typing import Any

import great_expectations as gx
import pyarrow as pa
from great_expectations.data_context.types.base import (
    DataContextConfig,
    InMemoryStoreBackendDefaults,
    ProgressBarsConfig,
)

from switchgate.schemas.errors import InputError
from switchgate.schemas.expectations import invariants, soft_expectations
from switchgate.schemas.readiness import Miss
from switchgate.schemas.tables import now


def validate_part(narrow: pa.Table, reasons: list[str]) -> list[Miss]:
    """The soft expectations that the part misses. Raises InputError if it breaks an invariant."""
    soft = soft_expectations(now())
    # One suite, since each validation hashes the whole part anew.
    misses = _misses(_batch(narrow), gx.ExpectationSuite("part", [*invariants(reasons), *soft]))
    tolerated = {expectation.description for expectation in soft}
    if broken := [miss for miss in misses if miss.description not in tolerated]:
        faults = "; ".join(f"{miss.expectation} ({miss.unexpected:,} records)" for miss in broken)
        raise InputError(
            f"The new records break an invariant of the corpus, so none was stored: {faults}. "
            "If you added a format or a rule, check it; otherwise please report this."
        )
    return misses


def _batch(narrow: pa.Table) -> Any:
    config = DataContextConfig(
        store_backend_defaults=InMemoryStoreBackendDefaults(init_temp_docs_sites=False),
        progress_bars=ProgressBarsConfig(globally=False),
    )
    context = gx.get_context(project_config=config, mode="ephemeral")
    asset = context.data_sources.add_pandas("corpus").add_dataframe_asset("part")
    whole = asset.add_batch_definition_whole_dataframe("whole")
    return whole.get_batch({"dataframe": narrow.to_pandas()})


def _misses(batch: Any, suite: gx.ExpectationSuite) -> list[Miss]:
    return [
        Miss(
            expectation=" ".join([config.type, config.kwargs.get("column", "")]).strip(),
            description=config.description or "",
            unexpected=outcome.result.get("unexpected_count", 0),
            checked=outcome.result.get("element_count", 0),
        )
        for outcome in batch.validate(suite, result_format="BASIC").results
        if not outcome.success and (config := outcome.expectation_config)
    ]
