"""A Monitor as a Run uses it: as it is written, as a pilot, on a benchmark or extending a Run."""

from datetime import datetime
from pathlib import Path
from typing import Any

from switchgate.schemas.errors import InputError
from switchgate.schemas.monitor import USUAL_SAMPLE, Monitor
from switchgate.schemas.monitor_file import load_monitor
from switchgate.schemas.snapshot import Snapshot
from switchgate.schemas.tables import now

MAX_CYCLE = 40


class Pilot(Monitor):
    """A Monitor whose one candidate is its own control."""

    # The Monitor's first real candidate. Its panel is the one whose noise is worth measuring.
    panel_for: str | None = None

    # The size of the Runs that it advises on, which a cheap pilot falls short of.
    planned_size: int = 0

    @classmethod
    def load(cls, path: Path | str, **run_overrides: object) -> "Pilot":
        monitor = load_monitor(path, **run_overrides)
        run, twin = monitor.run, f"{monitor.run.control} (again)"
        # A pilot never stops early, so the cap of a sequential Run would be a needless expense.
        is_cap = monitor.contract.design == "sequential" and not run_overrides.get("sample_size")
        size = min(run.sample_size, USUAL_SAMPLE) if is_cap else run.sample_size
        unmeasured = {"min_savings": None, "max_p95_latency_ms": None}
        changes: dict[str, Any] = {
            "models": monitor.models | {twin: monitor.entry(run.control)},
            "run": run.model_copy(update={"candidates": [twin], "sample_size": size}),
            "contract": monitor.contract.model_copy(update=unmeasured),
            "planned_size": max(run.sample_size, load_monitor(path).run.sample_size),
            "panel_for": next(iter(run.candidates), None),
        }
        return cls.model_construct(None, **dict(monitor) | changes)


class Extending(Monitor):
    """A Monitor whose Run carries an earlier sequential one further along its order."""

    earlier_run: str

    @classmethod
    def load(cls, path: Path | str, run_id: str, earlier: Snapshot, cap: int) -> "Extending":
        """With whatever the earlier Run may have been given in place of the file's keys."""
        monitor = load_monitor(
            path,
            design="sequential",
            sample_size=cap,
            seed=earlier.sample.seed,
            control_mode=earlier.control_mode,
            candidates=[one.name for one in earlier.candidates],
        )
        named: dict[str, Any] = {"earlier_run": run_id}
        return cls.model_construct(None, **dict(monitor) | named)


class Benchmarked(Monitor):
    """A Monitor whose Run takes a benchmark as its sample."""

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
    if pilot or any(map(run_overrides.get, ("sample_size", "critical_sample", "design"))):
        raise InputError(
            "A Run on a benchmark takes all of its examples, so it cannot be a pilot or be given "
            "--sample-size, --critical-sample or --design."
        )
    monitor = load_monitor(path, **run_overrides | {"design": "fixed"})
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
