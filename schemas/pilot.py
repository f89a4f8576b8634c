"""A pilot: a Monitor whose one candidate is its own control."""

from typing import Any

from switchgate.schemas.monitor import Monitor


class Pilot(Monitor):
    # The Monitor's first real candidate. Its panel is the one whose noise is worth measuring.
    panel_for: str | None = None

    @classmethod
    def of(cls, monitor: Monitor) -> "Pilot":
        run, twin = monitor.run, f"{monitor.run.control} (again)"
        changes: dict[str, Any] = {
            "models": monitor.models | {twin: monitor.entry(run.control)},
            "run": run.model_copy(update={"candidates": [twin]}),
            "contract": monitor.contract.model_copy(update={"min_savings": None}),
            "panel_for": next(iter(run.candidates), None),
        }
        return cls.model_construct(None, **dict(monitor) | changes)
