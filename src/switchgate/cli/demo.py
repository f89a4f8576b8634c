"""The demo: the bill, a hold, and the route that passes, on simulated models."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from rich.console import RenderableType

from switchgate.cli.runs import start_run, tell
from switchgate.cli.search import start_search, tell_search
from switchgate.cli.terminal import JsonFlag, Output, line

if TYPE_CHECKING:
    from switchgate.schemas.survey import Survey


def demo(*, json: JsonFlag = False) -> int:
    """A survey, a Run and a search, on simulated models. Needs no key and no network."""
    from switchgate.sandbox.demo import demo_monitor
    from switchgate.store.home import Home

    with demo_monitor(Home().home / "demo") as monitor:
        return _as_json(monitor) if json else _as_story(monitor)


def _as_json(monitor: Path) -> int:
    found, run = _survey(monitor), start_run(monitor)
    added = {"survey": found, "search": start_search(monitor, True, None)}
    Output(json=True).show(run.model_dump(mode="json") | added, list)
    return 0


def _as_story(monitor: Path) -> int:
    output, found = Output(json=False), _survey(monitor)
    output.show(None, lambda: _the_bill(found))
    output.show(None, lambda: _heading("2. Can a cheaper model take the first use?", "run"))
    tell(start_run(monitor), output)
    output.show(None, lambda: _heading("3. Which part can the cheapest take?", "search --confirm"))
    return tell_search(start_search(monitor, True, None), output)


def _survey(monitor: Path) -> "Survey":
    from switchgate.schemas.monitor_file import load_monitor
    from switchgate.tasks.ingest.check import LogCheck
    from switchgate.tasks.survey.surveying import survey_of

    logs = LogCheck([str(file) for file in sorted(monitor.parent.glob("*.jsonl"))], ())
    return survey_of(logs, [*load_monitor(monitor).models.values()])


def _the_bill(found: "Survey") -> Iterator[RenderableType]:
    from switchgate.cli.summaries.survey import overview
    from switchgate.sandbox.demo import MONTHLY_VOLUME
    from switchgate.schemas.wording import dollars

    yield line("The shop, its logs and its models are simulated.", "italic")
    yield from _heading("1. Where does the money go?", "survey")
    yield overview(found)
    dearest, calls = found.uses[0], MONTHLY_VOLUME
    monthly = dollars((dearest.usd or 0) / dearest.calls * calls)
    yield line(f"  The logs are a sample. At {calls:,} calls, use 1 costs about {monthly} a month.")


def _heading(question: str, command: str) -> Iterator[RenderableType]:
    yield from (line(), line(question, "bold underline") + line(f"  switchgate {command}", "dim"))
    yield line()
