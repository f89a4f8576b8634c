"""Commands on the regression suite and the incidents that it must cover, and what they print."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from cyclopts import App
from rich.console import RenderableType

from switchgate.cli.arguments import MonitorFile
from switchgate.cli.governance.arguments import By, opened, signer
from switchgate.cli.governance.record import findings_summary, tables_summary
from switchgate.cli.terminal import JsonFlag, Output, line
from switchgate.schemas.wording import counted

if TYPE_CHECKING:
    from switchgate.schemas.governance.regression import SuiteState
    from switchgate.schemas.monitor import Monitor
    from switchgate.schemas.notice import Finding
    from switchgate.tasks.governance.journal import Journal
    from switchgate.tasks.governance.record.layout import Words

regression = App(name="regression", help="Keep known failures, which every Run then replays.")
incident = App(name="incident", help="Record failures in production, for the suite to cover.")


@regression.command
def add(
    monitor: MonitorFile,
    file: Path | None = None,
    /,
    *,
    run: str | None = None,
    pair: list[int] | None = None,
    failure_category: str | None = None,
    by: By = None,
    json: JsonFlag = False,
) -> None:
    """Add examples from a file or from a Run's lost pairs, and whatever the suite's file holds.

    Args:
        file: JSON lines with messages, and optionally id, failure_category and answer.
        run: Take the pairs that this Run lost. A Run's id, or "latest".
        pair: Only this one of them, by its number in the report. Give it for each.
        failure_category: For the added examples that name none.
    """
    from switchgate.tasks.governance.regression.enrolment import Addition, add_examples
    from switchgate.tasks.governance.regression.suite import enrolled

    (loaded, before), person = opened(monitor), signer(by)
    examples, source = Addition(file, run, pair or [], failure_category).examples(before)
    journal = add_examples(before, loaded, examples, source, person)
    added = len(enrolled(journal).keys() - enrolled(before).keys())
    tell_suite(journal, loaded, json, f"Added {counted(added, 'example')}.", added=added)


@regression.command(name="list")
def list_(monitor: MonitorFile, /, *, json: JsonFlag = False) -> None:
    """List the suite's examples."""

    loaded, journal = opened(monitor, to_read=True)
    tell_suite(journal, loaded, json, lists_examples=True)


@regression.command
def erase(
    monitor: MonitorFile, example: str, /, *, note: str, by: By = None, json: JsonFlag = False
) -> None:
    """Delete an example whose text may not be kept. Every later report and record says so.

    Args:
        example: Its id, or its key.
        note: Why it must go.
    """
    from switchgate.tasks.governance.regression.enrolment import erase_example

    loaded, journal = opened(monitor)
    journal = erase_example(journal, example, note, signer(by))
    tell_suite(
        journal, loaded, json, "Erased. Runs that took it keep a copy until they are purged."
    )


@incident.command(name="add")
def add_incident(
    monitor: MonitorFile,
    failure_category: str,
    /,
    *,
    note: str,
    by: By = None,
    json: JsonFlag = False,
) -> None:
    """Record an incident. No Run starts until the suite has five examples of its category.

    Args:
        failure_category: The kind of failure, new or known.
        note: What happened.
    """
    from switchgate.schemas.governance.regression import Incident
    from switchgate.tasks.governance.regression.incidents import report_incident

    loaded, journal = opened(monitor)
    journal = report_incident(journal, failure_category, note, signer(by))
    number = len(journal.of(Incident))
    tell_suite(journal, loaded, json, f"Recorded as incident {number}.", incident=number)


@incident.command(name="list")
def list_incidents(monitor: MonitorFile, /, *, json: JsonFlag = False) -> None:
    """List incidents, and whether the suite covers each."""

    loaded, journal = opened(monitor, to_read=True)
    tell_suite(journal, loaded, json)


@incident.command
def withdraw(
    monitor: MonitorFile, number: int, /, *, note: str, by: By = None, json: JsonFlag = False
) -> None:
    """Take back an incident that was recorded by mistake. It stays on the record, marked so.

    Args:
        number: The incident's number.
        note: What the mistake was.
    """
    from switchgate.tasks.governance.regression.incidents import withdraw_incident

    loaded, journal = opened(monitor)
    tell_suite(withdraw_incident(journal, number, note, signer(by)), loaded, json, "Withdrawn.")


def tell_suite(
    journal: Journal,
    monitor: Monitor,
    json: bool,
    said: str = "",
    lists_examples: bool = False,
    **figures: int,
) -> None:

    from switchgate.tasks.governance.record.layout import Words
    from switchgate.tasks.governance.state import survey_governance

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
    from switchgate.tasks.governance.record.layout import tables
    from switchgate.tasks.governance.record.suite import incident_table

    sizes = counted(len(suite.entries), "example"), counted(len(suite.incidents), "incident")
    yield line("The regression suite has {}, for {}.".format(*sizes))
    rows = [(one.id, one.failure_category or "", one.key) for one in suite.entries]
    examples = tables(("Examples", ["Id", "Failure category", "Key"], rows))
    yield from tables_summary(examples if lists_examples else incident_table(suite, words))
    yield from findings_summary(findings)
