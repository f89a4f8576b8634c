"""A search, and its confirmation, in the terminal."""

from collections.abc import Iterator

from rich.console import RenderableType
from rich.text import Text

from switchgate.cli.summaries.plan import notices_summary
from switchgate.cli.summaries.run import ladder_summary, run_summary, unfinished
from switchgate.cli.terminal import line, table
from switchgate.schemas.search import Cell, SearchResult
from switchgate.schemas.wording import counted, percent
from switchgate.tasks.report.sentences import SIMULATED
from switchgate.tasks.search import sentences

MOST_CATEGORIES = 20


def search_summary(result: SearchResult) -> Iterator[RenderableType]:
    size = line(f": {counted(result.prompts, result.noun)}")
    yield line(f"Search {result.search_id} of {result.monitor}", "bold") + size
    yield from [line(SIMULATED, "italic")] * result.simulated
    yield line()
    if result.status != "completed":
        yield from unfinished(result.status, result.pause_reason, result.search_id)
        return
    yield from _grid(result)
    if result.run:
        yield from (*run_summary(result.run), line())
    else:
        yield from ladder_summary(result.ladder)
        yield from notices_summary(result.warnings)
    yield line(f"{sentences.headline(result)}.", "bold")
    if block := sentences.block(result):
        yield line(f"To keep the route, add it to the Monitor file:\n\n{block}\n")
    if not result.run:
        yield line(f"Next: {result.next_step}")
    yield line(sentences.spend(result))
    if result.report:
        yield line(f"Page: {result.report}")


def _grid(result: SearchResult) -> Iterator[RenderableType]:
    cells = {(one.category, one.candidate): one for one in result.cells}
    rows = [
        (
            id_,
            percent(part.share),
            *(_cell(result, cells.get((id_, name))) for name in result.candidates),
        )
        for id_, part in result.categories.items()
    ]
    if cells:
        yield table(["Expected loss in", ">Share", *result.candidates], rows[:MOST_CATEGORIES])
        if more := len(rows[MOST_CATEGORIES:]):
            yield line(
                f"  The page has {counted(more, 'smaller category', 'smaller categories')} too."
            )
    yield from (line(f"  {said}") for said in sentences.dropped(result))
    yield line()


def _cell(result: SearchResult, cell: Cell | None) -> Text:
    if cell is None:
        return line("no pair", "dim")
    loss = line(f"{percent(cell.expected_loss):>5}")
    if sentences.is_moved(result, cell):
        return loss + line("  moves", "green")
    return loss + line(f"  {sentences.OBSTACLES[cell.obstacle]}" if cell.obstacle else "", "red")
