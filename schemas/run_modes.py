"""A Monitor as a Run uses it: as written, as a pilot, a search, a sequel or on a benchmark."""

from datetime import datetime
from pathlib import Path
from typing import Any

from switchgate.schemas.errors import InputError
from switchgate.schemas.monitor import MAX_SAMPLE, USUAL_SAMPLE, Monitor, Traffic
from switchgate.schemas.monitor_file import load_monitor
from switchgate.schemas.route import Ladder
from switchgate.schemas.sample import MIN_SAMPLE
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
            "panel_for": next(iter(monitor.candidate_models()), None),
        }
        return cls.model_construct(None, **dict(monitor) | changes)


class Searching(Monitor):
    """A Monitor whose candidates are tried on half of the records, in search of a route."""

    # The prompts that the ceiling must also cover, for a confirmation.
    confirm_size: int

    @classmethod
    def load(
        cls, path: Path | str, confirm: bool, confirm_size: int | None, **run_overrides: object
    ) -> "Searching":
        monitor = load_monitor(path, **run_overrides | {"design": "fixed"})
        size = checked_confirm_size(confirm, confirm_size, monitor.run.sample_size)
        # A search makes routes of its own, from the models of any that the file names.
        run = monitor.run.model_copy(update={"candidates": monitor.candidate_models()})
        changes: dict[str, Any] = {"run": run, "confirm_size": size}
        return cls.model_construct(None, **dict(monitor) | changes)


def checked_confirm_size(confirm: bool, given: int | None, usual: int) -> int:
    if given is not None and not confirm:
        raise InputError("Only a confirmation has a size. Give --confirm too.")
    if given is not None and not MIN_SAMPLE <= given <= MAX_SAMPLE:
        raise InputError(f"--confirm-size must lie between {MIN_SAMPLE} and {MAX_SAMPLE:,}.")
    return (given or usual) if confirm else 0


class Sequel(Monitor):
    """A Monitor whose Run follows a search or another Run, and takes its settings."""

    ladder: Ladder | None = None
    # What the search has taken of the ceiling.
    spent_usd: float = 0.0
    # The sequential Run that it carries further along its order.
    earlier_run: str | None = None

    @classmethod
    def load(
        cls, path: Path | str, earlier: Snapshot, cap: int, ladder: Ladder | None, **fields: Any
    ) -> "Sequel":
        """With whatever the earlier one may have been given in place of the file's keys."""
        rungs = {rung.name: rung.route for rung in ladder.rungs} if ladder else {}
        monitor = load_monitor(
            path,
            design="sequential",
            routes=rungs,
            sample_size=cap,
            seed=earlier.sample.seed,
            control_mode=earlier.control_mode,
            candidates=[*rungs] or [route.name for route in earlier.routes],
        )
        fields["ladder"] = ladder
        return cls.model_construct(None, **dict(monitor) | fields)


class MovedTraffic(Traffic):
    """The scope once a switch is in production."""

    # Logged ids that pass the filters on the model and on the system prompt too.
    also_models: list[str] = []
    also_prompts: list[str] = []
    # Where it is set, only the records with these keys are in scope. They are joined by spaces,
    # as Prefect would walk through a list for each task.
    only_records: str | None = None


class Verifying(Monitor):
    """A Monitor whose candidate is in production, so that its logged answers stand for it."""

    # The Run that gave the switch.
    verifies: str


def verified_run(monitor: Monitor) -> str | None:
    return monitor.verifies if isinstance(monitor, Verifying) else None


def ladder_of(monitor: Monitor) -> Ladder | None:
    return monitor.ladder if isinstance(monitor, Sequel) else None


def uses_a_half(monitor: Monitor) -> bool:
    """A search and its confirmation each have their own half of the records."""
    return isinstance(monitor, Searching) or ladder_of(monitor) is not None


def extended_run(monitor: Monitor) -> str | None:
    return monitor.earlier_run if isinstance(monitor, Sequel) else None


def spent_on_search(monitor: Monitor) -> float:
    return monitor.spent_usd if isinstance(monitor, Sequel) else 0.0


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
    if routed := [name for name in monitor.run.candidates if name in monitor.routes]:
        raise InputError(
            f"A benchmark scores whole models, and {routed[0]} is a route. "
            "Name its models with --candidate."
        )
    if monitor.run.control_mode == "observed":
        raise InputError(
            "A Run on a benchmark scores the control as it answers today. "
            "Give --control-mode replayed."
        )
    named: dict[str, Any] = {"benchmark": benchmark, "cycle": cycle_id(cycle)}
    return Benchmarked.model_construct(None, **dict(monitor) | named)


def load_for_plan(
    path: Path | str, search: bool = False, confirm_size: int | None = None, **options: Any
) -> Monitor:
    """As a Run would use it, or as a search with its confirmation would."""
    if not search:
        if confirm_size is not None:
            raise InputError("Only a search has a confirmation. Give --search too.")
        return load_for_run(path, **options)
    if any(options.pop(key, None) for key in ("pilot", "benchmark", "cycle", "design")):
        raise InputError("A search takes no --pilot, --benchmark, --cycle or --design.")
    return Searching.load(path, True, confirm_size, **options)


def cycle_id(name: str | None) -> str:
    """The cycle of this name, or else today's calendar quarter."""
    found = " ".join((name or _quarter(now())).upper().split())
    if not 0 < len(found) <= MAX_CYCLE or not found.isprintable():
        raise InputError(f"A cycle's name must have 1 to {MAX_CYCLE} printable characters.")
    return found


def _quarter(moment: datetime) -> str:
    return f"{moment.year}-Q{(moment.month + 2) // 3}"
