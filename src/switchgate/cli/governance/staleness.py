"""Commands that call for a benchmark's review, and answer that call."""

from typing import TYPE_CHECKING, Literal

from switchgate.cli.arguments import MonitorFile
from switchgate.cli.governance.arguments import By, Named, opened, signer
from switchgate.cli.terminal import JsonFlag

if TYPE_CHECKING:
    pass


def change(
    monitor: MonitorFile,
    of: Literal["model", "product"],
    /,
    *,
    note: str,
    by: By = None,
    json: JsonFlag = False,
) -> None:
    """Record a change that makes every benchmark due for review.

    Args:
        of: What changed: the model's capabilities, or the product.
        note: How it changed.
    """
    from switchgate.cli.summaries.benchmark import tell_reviews
    from switchgate.tasks.governance.staleness.triggers import record_change

    loaded, journal = opened(monitor)
    tell_reviews(record_change(journal, of, note, signer(by)), loaded, json)


def review(
    monitor: MonitorFile, name: Named, /, *, note: str, by: By = None, json: JsonFlag = False
) -> None:
    """Record that a benchmark was reviewed, and is kept as it is.

    Args:
        note: What was looked at, and why it can stay.
    """
    from switchgate.cli.summaries.benchmark import tell_reviews
    from switchgate.tasks.governance.staleness.triggers import record_review

    loaded, journal = opened(monitor)
    tell_reviews(record_review(journal, name, note, signer(by)), loaded, json)
