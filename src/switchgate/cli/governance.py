"""Commands of governance."""

from pathlib import Path

from switchgate.cli.benchmark import benchmark
from switchgate.cli.calibrate import calibrate
from switchgate.cli.drift import drift
from switchgate.cli.governed import opened
from switchgate.cli.regression import incident, regression
from switchgate.cli.terminal import JsonFlag, Output, line


def record(monitor: Path, /, *, markdown: bool = False, json: JsonFlag = False) -> None:
    """Write the evaluation decision record, as Markdown and as HTML.

    Args:
        monitor: The Monitor file.
        markdown: Print the Markdown instead of a summary.
    """
    from switchgate.cli.section_summary import record_summary
    from switchgate.tasks.report.record import record_of, write_record

    loaded, journal = opened(monitor)
    made = record_of(journal, loaded)
    files = dict(zip(("markdown", "html"), map(str, write_record(journal, made)), strict=True))
    sections = [
        {"id": one.id, "state": one.state, "missing": one.missing, "findings": one.findings}
        for one in made.sections
    ]
    Output(json).show(
        files | {"sections": sections, "governance": made.governance},
        lambda: [line(made.markdown())] if markdown else record_summary(made, files),
    )


COMMANDS = (benchmark, calibrate, drift, regression, incident, record)
