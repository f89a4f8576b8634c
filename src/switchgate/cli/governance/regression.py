"""Commands on the regression suite."""

from pathlib import Path
from typing import TYPE_CHECKING

from cyclopts import App

from switchgate.cli.arguments import MonitorFile
from switchgate.cli.governance.arguments import By, opened, signer
from switchgate.cli.terminal import JsonFlag
from switchgate.schemas.wording import counted

if TYPE_CHECKING:
    pass

regression = App(name="regression", help="Keep known failures, which every Run then replays.")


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
    from switchgate.cli.summaries.regression import tell_suite
    from switchgate.store.governance.suite import enrolled
    from switchgate.tasks.governance.regression.additions import Addition
    from switchgate.tasks.governance.regression.enrolling import add_examples

    (loaded, before), person = opened(monitor), signer(by)
    examples, source = Addition(file, run, pair or [], failure_category).examples(before)
    journal = add_examples(before, loaded, examples, source, person)
    added = len(enrolled(journal).keys() - enrolled(before).keys())
    tell_suite(journal, loaded, json, f"Added {counted(added, 'example')}.", added=added)


@regression.command(name="list")
def list_(monitor: MonitorFile, /, *, json: JsonFlag = False) -> None:
    """List the suite's examples."""
    from switchgate.cli.summaries.regression import tell_suite

    loaded, journal = opened(monitor)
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
    from switchgate.cli.summaries.regression import tell_suite
    from switchgate.tasks.governance.regression.enrolling import erase_example

    loaded, journal = opened(monitor)
    journal = erase_example(journal, example, note, signer(by))
    tell_suite(
        journal, loaded, json, "Erased. Runs that took it keep a copy until they are purged."
    )
