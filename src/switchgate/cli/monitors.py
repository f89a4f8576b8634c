"""Commands on a Monitor's categories and its judge pool."""

from pathlib import Path
from typing import TYPE_CHECKING

from cyclopts import App

from switchgate.cli.arguments import MonitorFile
from switchgate.cli.terminal import JsonFlag, Output, line, table

if TYPE_CHECKING:
    pass

categories = App(
    name="categories", help="List, discover and activate the kinds of request in the traffic."
)


@categories.command(name="list")
def list_(monitor: MonitorFile, /, *, json: JsonFlag = False) -> None:
    """List the categories in scope, and which of them a contract may name as critical."""
    from switchgate.cli.summaries.categories import categories_summary
    from switchgate.schemas.monitor_file import load_monitor
    from switchgate.store.home import Home
    from switchgate.tasks.classify.activation import list_categories

    found = list_categories(Home(), load_monitor(monitor))
    Output(json).show({"categories": found}, lambda: categories_summary(found))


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
    from switchgate.cli.summaries.categories import proposals_summary
    from switchgate.progress import progress
    from switchgate.schemas.monitor_file import load_monitor
    from switchgate.store.home import Home
    from switchgate.tasks.classify import discovery

    loaded = load_monitor(monitor)
    model = discovery.embedding_model(embedding_model) if embeddings or embedding_model else None
    with progress("Clustering"):
        found = discovery.discover(Home(), loaded, clusters, model)
    Output(json).show(found, lambda: proposals_summary(found))


@categories.command
def activate(monitor: MonitorFile, category: str, /, *, by: str, json: JsonFlag = False) -> None:
    """Let a contract name a proposed category as critical.

    Args:
        category: The category's id, as `categories list` prints it.
        by: Your name. It is recorded, with the time.
    """
    from switchgate.cli.summaries.categories import categories_summary
    from switchgate.schemas.monitor_file import load_monitor
    from switchgate.store.home import Home
    from switchgate.tasks.classify import activation

    activated = activation.activate(Home(), load_monitor(monitor), category, by)
    Output(json).show(activated, lambda: categories_summary([activated]))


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


COMMANDS = (categories, freeze)
