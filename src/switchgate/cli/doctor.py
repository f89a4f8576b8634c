"""The command that tries a Monitor's models."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from rich.console import RenderableType

from switchgate.cli.arguments import MonitorFile
from switchgate.cli.exits import BLOCKING_FINDING, DONE
from switchgate.cli.terminal import JsonFlag, Output, line, table
from switchgate.schemas.wording import dollars

if TYPE_CHECKING:
    from switchgate.schemas.checkup import Checkup

HEADINGS = ("Model", "Network", "Key", "Model id", "Tools", "JSON", "Price", ">Cost")
STYLES = {"ok": "green", "warning": "yellow", "failed": "bold red", "skipped": "dim"}


def doctor(monitor: MonitorFile, /, *, json: JsonFlag = False) -> int:
    """Try each model's network, key, id, tools, JSON output and price, for a cent or so."""
    from switchgate.schemas.monitor_file import load_monitor
    from switchgate.tasks.doctor.checkup import check_up

    found = check_up(load_monitor(monitor))
    Output(json).show(found, lambda: _summary(found))
    return DONE if found.status == "ok" else BLOCKING_FINDING


def _summary(found: "Checkup") -> Iterator[RenderableType]:
    rows = (
        [
            model.name,
            *(line(check.status, STYLES[check.status]) for check in model.checks.values()),
            "unknown" if model.usd is None else dollars(model.usd),
        ]
        for model in found.models
    )
    yield table(HEADINGS, rows)
    for model in found.models:
        for subject, check in model.checks.items():
            if check.message and check.status != "ok":
                yield line()
                yield line(f"{model.name}, {subject}: ", STYLES[check.status]) + line(check.message)
    failed = ", ".join(model.name for model in found.models if model.has_failed)
    yield line()
    yield line(f"A Run cannot use {failed} yet." if failed else "No check failed.", "bold")
