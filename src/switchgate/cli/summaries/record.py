"""The decision record in the terminal."""

from collections.abc import Iterator, Mapping

from rich.console import RenderableType

from switchgate.cli.summaries.sections import STYLES, findings_summary
from switchgate.cli.terminal import line
from switchgate.tasks.report.record.document import Record


def record_summary(record: Record, files: Mapping[str, str]) -> Iterator[RenderableType]:
    yield line(f"{record.headline}.", "bold")
    yield from (line(said, "italic") for said in record.disclaimers)
    for section in record.sections:
        yield line()
        yield line(f"{section.title}: ", "bold") + line(section.state, STYLES[section.state])
        yield from (line(f"  {said}") for said in (*section.summary, *section.missing))
        yield from findings_summary(section.findings)
    yield line()
    yield from (line(f"Written to {path}") for path in files.values())
