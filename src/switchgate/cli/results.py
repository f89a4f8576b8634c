"""Commands on Runs that have been started."""

from pathlib import Path
from typing import TYPE_CHECKING

from switchgate.cli.arguments import RunName
from switchgate.cli.exits import BAD_INPUT, DONE
from switchgate.cli.runs import kind_of
from switchgate.cli.terminal import JsonFlag, Output, line

if TYPE_CHECKING:
    from switchgate.store.runs import Run


def runs(*, monitor: str | None = None, json: JsonFlag = False) -> None:
    """List Runs, newest first, with the loss and savings that each found.

    Args:
        monitor: Only the Runs of the Monitor with this name.
    """
    from switchgate.cli.summaries.run import runs_summary
    from switchgate.store.home import Home
    from switchgate.store.runs import list_runs
    from switchgate.tasks.report.result import result_of

    results = [result_of(run) for run in list_runs(Home(), monitor)]
    searches = list_runs(Home(), monitor, ["search"])
    Output(json).show(results, lambda: runs_summary(results, searches, Home().home))


def show(run: RunName, /, *, json: JsonFlag = False) -> None:
    """Show a Run's decision."""
    found = _find(run)
    kind = kind_of(found)
    kind.tell(kind.result_of(found), Output(json), None)


def report(
    run: RunName,
    /,
    *,
    markdown: bool = False,
    summary: bool = False,
    full: bool = False,
    json: JsonFlag = False,
) -> None:
    """Write a Run's HTML report, or a search's page, anew, and print its path.

    Args:
        markdown: Print a summary for a pull request instead. It holds no prompt and no answer.
        summary: Write one page for whoever signs instead.
        full: List every pair, even where that makes the page larger than 25 MB.
    """
    from switchgate.schemas.errors import InputError
    from switchgate.store.home import Home
    from switchgate.store.runs import find_run
    from switchgate.tasks.report.markdown import markdown_report
    from switchgate.tasks.report.page import write_report
    from switchgate.tasks.report.result import completed_result
    from switchgate.tasks.report.summary import write_summary
    from switchgate.tasks.search.page import search_markdown, write_page
    from switchgate.tasks.search.result import search_result

    if markdown and summary:
        raise InputError("Give --markdown or --summary, not both.")
    found = find_run(Home(), run, ["run"] if run == "latest" or summary else ["run", "search"])
    if summary:
        made = str(write_summary(found))
    elif found.snapshot().search:
        made = search_markdown(search_result(found)) if markdown else str(write_page(found))
    else:
        made = (
            markdown_report(found, completed_result(found))
            if markdown
            else str(write_report(found, in_full=full))
        )
    document = {
        "run_id": found.id,
        "markdown" if markdown else "summary" if summary else "report": made,
    }
    Output(json).show(document, lambda: [line(made)])


def purge(run: RunName, /, *, json: JsonFlag = False) -> None:
    """Delete a Run's prompts, answers, reasons and notes. Its decision and figures stay."""
    from switchgate.store import status

    found = _find(run)
    status.purge(found)
    said = f"The text of Run {found.id} is deleted. The corpus that it was drawn from is untouched."
    Output(json).show({"run_id": found.id, "text": "none"}, lambda: [line(said)])


def _find(name: str) -> "Run":
    """A calibration or a search is found by its id. "latest" is always a Run."""
    from switchgate.store.home import Home
    from switchgate.store.runs import ANY_KIND, find_run

    return find_run(Home(), name, ["run"] if name == "latest" else ANY_KIND)


def writeback(run: RunName, /, *, monitor: Path | None = None, json: JsonFlag = False) -> int:
    """Write each pair's outcome to the trace that it came from. It is safe to repeat.

    Args:
        monitor: Use the platforms that this Monitor file names now, not those that the Run froze.
    """
    from switchgate.schemas.monitor_file import load_monitor
    from switchgate.store.home import Home
    from switchgate.store.runs import find_run
    from switchgate.tasks.writeback.scores import sentences, write_back_on_request

    found = find_run(Home(), run)
    result = write_back_on_request(found, load_monitor(monitor) if monitor else None)
    Output(json).show(result, lambda: map(line, sentences(result)))
    return BAD_INPUT if result.failures else DONE


COMMANDS = (runs, show, report, purge, writeback)
