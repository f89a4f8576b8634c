"""Commands on a Monitor's categories and its judge pool."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from cyclopts import App
from rich.console import RenderableType

from switchgate.cli.arguments import MonitorFile
from switchgate.cli.terminal import JsonFlag, Output, line, table
from switchgate.schemas.wording import counted, percent

if TYPE_CHECKING:
    from switchgate.schemas.category import Category, Discovery

categories = App(
    name="categories", help="List, discover and activate the kinds of request in the traffic."
)

EXAMPLE_WIDTH = 96


@categories.command(name="list")
def list_(monitor: MonitorFile, /, *, json: JsonFlag = False) -> None:
    """List the categories in scope, and which of them a contract may name as critical."""
    from switchgate.schemas.monitor_file import load_monitor
    from switchgate.store.home import Home
    from switchgate.tasks.classify.categories import list_categories

    found = list_categories(Home(), load_monitor(monitor))
    Output(json).show({"categories": found}, lambda: _categories_summary(found))


@categories.command
def discover(
    monitor: MonitorFile,
    /,
    *,
    clusters: int | None = None,
    embeddings: bool = False,
    embedding_model: Path | None = None,
    json: JsonFlag = False,
) -> None:
    """Propose categories for the stored records that have none. No text leaves this machine.

    Args:
        clusters: How many to look for. By default up to 24, as the traffic suggests.
        embeddings: Group by meaning, not by words. Needs the embeddings extra, and one download.
        embedding_model: A folder with an ONNX embedding model, in place of that download.
    """
    from switchgate.progress import progress
    from switchgate.schemas.monitor_file import load_monitor
    from switchgate.store.home import Home
    from switchgate.tasks.classify import discovery

    loaded = load_monitor(monitor)
    model = discovery.embedding_model(embedding_model) if embeddings or embedding_model else None
    with progress("Clustering"):
        found = discovery.discover(Home(), loaded, clusters, model)
    Output(json).show(found, lambda: _proposals_summary(found))


@categories.command
def activate(monitor: MonitorFile, category: str, /, *, by: str, json: JsonFlag = False) -> None:
    """Let a contract name a proposed category as critical.

    Args:
        category: The category's id, as `categories list` prints it.
        by: Your name. It is recorded, with the time.
    """
    from switchgate.schemas.monitor_file import load_monitor
    from switchgate.store.home import Home
    from switchgate.tasks.classify.categories import activate_category

    activated = activate_category(Home(), load_monitor(monitor), category, by)
    Output(json).show(activated, lambda: _categories_summary([activated]))


def freeze(monitor: MonitorFile, /, *, json: JsonFlag = False) -> None:
    """Accept the Monitor file's judges as its frozen pool."""
    from switchgate.schemas.monitor_file import load_monitor
    from switchgate.store.home import Home
    from switchgate.store.monitors import freeze_pool

    row = freeze_pool(Home(), load_monitor(monitor))
    judges = [{"name": name, "model": model} for name, model in row.judge_pool]
    Output(json).show(
        {"monitor": row.name, "judges": judges, "frozen_at": row.pool_frozen_at},
        lambda: [
            line(f"The judge pool of {row.name} is frozen."),
            table(["Judge", "Model"], row.judge_pool),
        ],
    )


def _categories_summary(found: Sequence["Category"]) -> Iterator[RenderableType]:
    if not any(category.records for category in found):
        yield line("No record is stored and in scope. Run `switchgate ingest MONITOR` first.")
    rows = [
        (one.id, f"{one.records:,}", f"{one.replayable:,}", percent(one.share), _standing(one))
        for one in found
    ]
    if rows:
        yield table(["Category", ">Records", ">Replayable", ">Share", "Status"], rows)


def _proposals_summary(found: "Discovery") -> Iterator[RenderableType]:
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


def _standing(category: "Category") -> str:
    how: str | None = category.origin if category.origin in ("declared", "discovered") else None
    if category.activated_by and how != "declared":
        how = f"by {category.activated_by} on {category.activated_at:%Y-%m-%d}"
    return ", ".join(
        filter(None, [category.status, how, "critical" if category.critical else None])
    )


COMMANDS = (categories, freeze)
