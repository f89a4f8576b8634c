"""An audit in the terminal."""

from collections.abc import Iterator

from rich.console import RenderableType

from switchgate.cli.terminal import line, table
from switchgate.schemas.audit import Audit
from switchgate.tasks.audit import sentences


def audit_summary(audited: Audit) -> Iterator[RenderableType]:

    colour = "red" if audited.is_blocking else "yellow" if audited.findings else "green"
    about = line(f"  {audited.monitor}, audit {audited.number}", "dim")
    yield line(sentences.headline(audited), f"bold {colour}") + about
    for finding in audited.findings:
        style = "red" if finding.severity == "blocking" else "yellow"
        yield line(f"\n{finding.severity}: {finding.code}\n", style) + line(finding.message)
    yield line()
    yield table(["", ""], sentences.facts(audited))
    yield line(f"\nPage: {audited.report}")
