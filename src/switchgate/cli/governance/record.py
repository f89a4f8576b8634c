"""The command that writes the decision record."""

from switchgate.cli.arguments import MonitorFile
from switchgate.cli.governance.arguments import opened
from switchgate.cli.terminal import JsonFlag, Output, line


def record(monitor: MonitorFile, /, *, markdown: bool = False, json: JsonFlag = False) -> None:
    """Write the evaluation decision record, as Markdown and as HTML.

    Args:
        markdown: Print the Markdown instead of a summary.
    """
    from switchgate.cli.summaries.record import record_summary
    from switchgate.tasks.report.record.document import record_of, write_record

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
