"""A pilot: a Monitor whose one candidate is its own control."""

from pathlib import Path
from typing import Any

from switchgate.schemas.monitor import Monitor
from switchgate.schemas.monitor_file import load_monitor


class Pilot(Monitor):
    # The Monitor's first real candidate. Its panel is the one whose noise is worth measuring.
    panel_for: str | None = None

    # The size of the Runs that it advises on, which a cheap pilot falls short of.
    planned_size: int = 0

    @classmethod
    def load(cls, path: Path | str, **run_overrides: object) -> "Pilot":
        monitor = load_monitor(path, **run_overrides)
        run, twin = monitor.run, f"{monitor.run.control} (again)"
        changes: dict[str, Any] = {
            "models": monitor.models | {twin: monitor.entry(run.control)},
            "run": run.model_copy(update={"candidates": [twin]}),
            "contract": monitor.contract.model_copy(update={"min_savings": None}),
            "planned_size": max(run.sample_size, load_monitor(path).run.sample_size),
            "panel_for": next(iter(run.candidates), None),
        }
        return cls.model_construct(None, **dict(monitor) | changes)
