"""The regression suite and its incidents in the terminal."""

from collections.abc import Iterable, Iterator

from rich.console import RenderableType

from switchgate.cli.summaries.sections import findings_summary, tables_summary
from switchgate.cli.terminal import Output, line
from switchgate.schemas.finding import Finding
from switchgate.schemas.governance.regression import SuiteState
from switchgate.schemas.monitor import Monitor
from switchgate.schemas.wording import counted
from switchgate.store.governance.journal import Journal
from switchgate.tasks.governance.state import survey_governance
from switchgate.tasks.report.record.regression import incident_table
from switchgate.tasks.report.record.sections import tables
from switchgate.tasks.report.record.words import Words


def tell_suite(
    journal: Journal,
    monitor: Monitor,
    json: bool,
    said: str = "",
    lists_examples: bool = False,
    **figures: int,
) -> None:

    state = survey_governance(journal, monitor)
    lapsed = [one for one in state.findings["calibration"] if one.code == "judge_lapsed"]
    findings = [*state.findings["regression"], *lapsed]
    document = {"examples": state.suite.entries, "incidents": state.suite.incidents}
    shown = _summary(state.suite, Words(journal), findings, lists_examples)
    Output(json).show(
        figures | document | {"findings": findings}, lambda: [*[line(said)] * bool(said), *shown]
    )


def _summary(
    suite: SuiteState, words: Words, findings: Iterable[Finding], lists_examples: bool
) -> Iterator[RenderableType]:
    sizes = counted(len(suite.entries), "example"), counted(len(suite.incidents), "incident")
    yield line("The regression suite has {}, for {}.".format(*sizes))
    rows = [(one.id, one.failure_category or "", one.key) for one in suite.entries]
    examples = tables(("Examples", ["Id", "Failure category", "Key"], rows))
    yield from tables_summary(examples if lists_examples else incident_table(suite, words))
    yield from findings_summary(findings)
