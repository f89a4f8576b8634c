"""Categories, and those that discovery proposes, in the terminal."""

from collections.abc import Iterator, Sequence

from rich.console import RenderableType

from switchgate.cli.terminal import line, table
from switchgate.schemas.category import Category, Discovery
from switchgate.schemas.wording import counted, percent

EXAMPLE_WIDTH = 96


def categories_summary(found: Sequence[Category]) -> Iterator[RenderableType]:
    if not any(category.records for category in found):
        yield line("No record is stored and in scope. Run `switchgate ingest MONITOR` first.")
    rows = [
        (one.id, f"{one.records:,}", f"{one.replayable:,}", percent(one.share), _standing(one))
        for one in found
    ]
    if rows:
        yield table(["Category", ">Records", ">Replayable", ">Share", "Status"], rows)


def proposals_summary(found: Discovery) -> Iterator[RenderableType]:
    for one in found.proposed:
        yield line(one.id, "bold") + line(
            f"  {counted(one.records, 'record')}, {percent(one.share)}"
        )
        yield from (line(f"  {_one_line(example)}", "dim") for example in one.examples)
    proposed = counted(len(found.proposed), "new category", "new categories")
    yield line(
        f"Proposed {proposed}, leaving {counted(found.uncategorized, 'record')} without one."
    )
    if found.proposed:
        yield line(
            "They stratify the next sample. Before a contract names one as critical, run "
            "`switchgate categories activate MONITOR ID --by NAME`."
        )


def _one_line(text: str) -> str:
    words = " ".join(text.split())
    return words if len(words) <= EXAMPLE_WIDTH else f"{words[: EXAMPLE_WIDTH - 3]}..."


def _standing(category: Category) -> str:
    how: str | None = category.origin if category.origin in ("declared", "discovered") else None
    if category.activated_by and how != "declared":
        how = f"by {category.activated_by} on {category.activated_at:%Y-%m-%d}"
    return ", ".join(
        filter(None, [category.status, how, "critical" if category.critical else None])
    )
