"""What the team holds an answer to, and what it wants to hear of each night."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from switchgate.extend import Finding

SLOW_MS = 5000


def promises_nothing(request: dict[str, Any], answer: dict[str, Any]) -> bool:
    return "we guarantee" not in (answer.get("content") or "").lower()


def slow_answers(records: pl.LazyFrame) -> Iterator[Finding]:
    p95 = records.filter("new").select(pl.col("latency_ms").quantile(0.95)).collect().item()
    if p95 and p95 > SLOW_MS:
        message = f"One answer in twenty now takes {p95 / 1000:.0f} s or more."
        yield Finding(code="slow_answers", severity="warning", message=message)
