"""Commands on a Monitor's categories and its judge pool."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from cyclopts import App
from rich.console import RenderableType

from switchgate.cli.terminal import JsonFlag, Output, line, table
from switchgate.schemas.wording import percent

if TYPE_CHECKING:
    from switchgate.schemas.category import Category

categories = App(name="categories", help="List and activate the kinds of request in the traffic.")


@categories.command(name="list")
def list_(monitor: Path, /, *, json: JsonFlag = False) -> None:
    """List the categories in scope, and which of them a contract may name as critical.

    Args:
        monitor: The Monitor file.
    """
    from switchgate.schemas.monitor_file import load_monitor
    from switchgate.store.home import Home
    from switchgate.tasks.classify.activation import list_categories

    found = list_categories(Home(), load_monitor(monitor))
    Output(json).show({"categories": found}, lambda: _summary(found))


@categories.command
def activate(monitor: Path, category: str, /, *, by: str, json: JsonFlag = False) -> None:
    """Let a contract name a proposed category as critical.

    Args:
        monitor: The Monitor file.
        category: The category's id, as `categories list` prints it.
        by: Your name. It is recorded, with the time.
    """
    from switchgate.schemas.monitor_file import load_monitor
    from switchgate.store.home import Home
    from switchgate.tasks.classify import activation

    activated = activation.activate(Home(), load_monitor(monitor), category, by)
    Output(json).show(activated, lambda: _summary([activated]))


def freeze(monitor: Path, /, *, json: JsonFlag = False) -> None:
    """Accept the Monitor file's judges as its frozen pool.

    Args:
        monitor: The Monitor file.
    """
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


def _summary(found: Sequence["Category"]) -> Iterator[RenderableType]:
    if not any(category.records for category in found):
        yield line("No record is stored and in scope. Run `switchgate ingest MONITOR` first.")
    rows = [
        (one.id, f"{one.records:,}", f"{one.replayable:,}", percent(one.share), _standing(one))
        for one in found
    ]
    if rows:
        yield table(["Category", ">Records", ">Replayable", ">Share", "Status"], rows)


def _standing(category: "Category") -> str:
    how = "declared" if category.origin == "declared" else None
    if category.activated_by and not how:
        how = f"by {category.activated_by} on {category.activated_at:%Y-%m-%d}"
    return ", ".join(
        filter(None, [category.status, how, "critical" if category.critical else None])
    )


COMMANDS = (categories, freeze)
