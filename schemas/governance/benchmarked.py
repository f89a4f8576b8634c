"""A Monitor whose Run takes a benchmark as its sample."""

from datetime import datetime
from pathlib import Path
from typing import Any

from switchgate.schemas.errors import InputError
from switchgate.schemas.monitor import Monitor
from switchgate.schemas.monitor_file import load_monitor
from switchgate.schemas.pilot import Pilot
from switchgate.schemas.tables import now

MAX_CYCLE = 40


class Benchmarked(Monitor):
    # NAME for its newest version, or NAME@VERSION.
    benchmark: str
    cycle: str


def load_for_run(
    path: Path | str,
    pilot: bool = False,
    benchmark: str | None = None,
    cycle: str | None = None,
    **run_overrides: Any,
) -> Monitor:
    """The Monitor as a Run, a pilot or a Run on a benchmark uses it."""
    if benchmark is None:
        if cycle:
            raise InputError("Only a Run on a benchmark has a cycle. Give --benchmark NAME too.")
        return (Pilot.load if pilot else load_monitor)(path, **run_overrides)
    if pilot or run_overrides.get("sample_size") or run_overrides.get("critical_sample"):
        raise InputError(
            "A Run on a benchmark takes all of its examples, so it cannot be a pilot or be given "
            "--sample-size or --critical-sample."
        )
    monitor = load_monitor(path, **run_overrides)
    if monitor.run.control_mode == "observed":
        raise InputError(
            "A Run on a benchmark scores the control as it answers today. "
            "Give --control-mode replayed."
        )
    named: dict[str, Any] = {"benchmark": benchmark, "cycle": cycle_id(cycle)}
    return Benchmarked.model_construct(None, **dict(monitor) | named)


def cycle_id(name: str | None) -> str:
    """The cycle of this name, or else today's calendar quarter."""
    found = " ".join((name or _quarter(now())).upper().split())
    if not 0 < len(found) <= MAX_CYCLE or not found.isprintable():
        raise InputError(f"A cycle's name must have 1 to {MAX_CYCLE} printable characters.")
    return found


def _quarter(moment: datetime) -> str:
    return f"{moment.year}-Q{(moment.month + 2) // 3}"
