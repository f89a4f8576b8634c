"""Commands for blind review."""

import os
import shlex
import sys
import webbrowser
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import App, Parameter
from rich.console import RenderableType

from switchgate.cli.arguments import Overwrite, RunName
from switchgate.cli.terminal import JsonFlag, Output, line
from switchgate.schemas.wording import counted

if TYPE_CHECKING:
    from switchgate.review.queue import Queue
    from switchgate.review.sheets import Imported
    from switchgate.schemas.result import RunResult
    from switchgate.store.runs import Run

Pairs = Annotated[int, Parameter(help="How many pairs. A larger number keeps the same ones in it.")]
PAIRS = 50

review = App(name="review", help="Check the judges blind, in a browser or by spreadsheet.")


@review.command(name="open")
def open_(
    run: RunName,
    /,
    *,
    by: str | None = None,
    pairs: Pairs = PAIRS,
    host: str = "127.0.0.1",
    port: int = 8765,
    json: JsonFlag = False,
) -> None:
    """Serve a Run's pairs for blind review, until Ctrl-C.

    Args:
        by: Your name, for the first browser on this machine to open the link. Others are asked.
        host: The address to serve on. Any but loopback needs SWITCHGATE_REVIEW_TOKEN.
        port: 0 takes any free one.
    """
    from switchgate.review.app import review_app
    from switchgate.review.server import TOKEN_VARIABLE, Access, listen, serve
    from switchgate.schemas.review import reviewer_name

    access, queue = Access(host, os.environ.get(TOKEN_VARIABLE)), _queue(run)
    by = reviewer_name(by) if by else None
    app = review_app(queue, pairs, access, by)
    with listen(host, port) as listener, suppress(KeyboardInterrupt):
        url = access.url(listener.getsockname()[1], by)
        Output(json).show({"url": url}, lambda: [line(f"Review at {url} and stop with Ctrl-C.")])
        sys.stdout.flush()
        if sys.stdout.isatty():
            webbrowser.open(url)
        serve(app, listener)
    result = _report_anew(queue.run)
    if not json:
        Output(json).show(result, lambda: _agreement_summary(result))


@review.command
def export(
    run: RunName,
    file: Path,
    /,
    *,
    pairs: Pairs = PAIRS,
    overwrite: Overwrite = False,
    json: JsonFlag = False,
) -> None:
    """Write a Run's pairs as a blind sheet.

    Args:
        file: The file to write: CSV, or a workbook if its name ends in .xlsx.
    """
    from switchgate.review.sheets import export_sheet

    queue = _queue(run)
    count = export_sheet(queue, pairs, file, overwrite)
    said = (
        f"Wrote {counted(count, 'pair')} to {file}. Under verdict, write A>>B, A>B, A=B, B>A or "
        "B>>A, where >> is a difference that would mislead, harm or fail the user. Then run "
        f"`switchgate review import {queue.run.id} {shlex.quote(str(file))} --by NAME`."
    )
    Output(json).show({"file": str(file), "pairs": count}, lambda: [line(said)])


@review.command(name="import")
def import_(
    run: RunName, file: Path, /, *, by: str, restore: bool = False, json: JsonFlag = False
) -> None:
    """Take in a filled sheet. Rows with no verdict are passed over.

    Args:
        file: The sheet, as CSV UTF-8 or .xlsx.
        by: The name of the reviewer who filled it in.
        restore: Take every row as it is, even where the reviewer has since corrected it.
    """
    from switchgate.review.sheets import import_sheet
    from switchgate.schemas.review import reviewer_name

    queue = _queue(run)
    imported = import_sheet(queue, file, reviewer_name(by), restore)
    result = _report_anew(queue.run)
    Output(json).show(
        imported._asdict() | {"reviews": result.reviews},
        lambda: [*_import_summary(imported), *_agreement_summary(result)],
    )


def _import_summary(imported: "Imported") -> Iterator[RenderableType]:
    from switchgate.review.sheets import named_rows

    yield line(f"Added {counted(imported.added, 'review')}; {imported.unchanged} stored before.")
    if imported.corrected:
        yield line(
            f"A later correction stands in place of {named_rows(imported.corrected)}. "
            "Give --restore to go back to what the sheet says."
        )
    yield from map(line, imported.unread)


def _queue(run: str) -> "Queue":
    from switchgate.review.queue import Queue
    from switchgate.store.home import Home
    from switchgate.store.runs import find_run

    return Queue(find_run(Home(), run))


def _report_anew(run: "Run") -> "RunResult":
    from switchgate.tasks.report.page import write_report
    from switchgate.tasks.report.result import result_of

    write_report(run)
    return result_of(run)


def _agreement_summary(result: "RunResult") -> Iterator[RenderableType]:
    from switchgate.cli.summaries.plan import notices_summary
    from switchgate.tasks.report import sentences

    yield line(sentences.reviews(result) or "No pair has been reviewed yet.")
    yield from notices_summary(result.review_findings)
    yield line(f"Report: {result.report}")


COMMANDS = (review,)
