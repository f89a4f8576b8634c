"""Categories: the kinds of request that a Monitor's traffic holds."""

from datetime import datetime
from typing import Literal
from unicodedata import normalize

from switchgate.schemas.base import Shape

UNCATEGORIZED = "uncategorized"

Origin = Literal["declared", "label", "discovered", "none"]


def category_id(name: str) -> str:
    """The id for a name or a log label, so that "Refunds " and "refunds" are one category."""
    return " ".join(normalize("NFKC", name).casefold().split())


class Category(Shape):
    id: str
    origin: Origin
    status: Literal["active", "proposed"]
    critical: bool
    records: int
    replayable: int
    share: float
    activated_by: str | None = None
    activated_at: datetime | None = None


class ProposedCluster(Shape):
    id: str
    records: int
    # Of the records in scope.
    share: float
    # Last user turns, the most typical first. They are shown once and never stored.
    examples: list[str]


class Discovery(Shape):
    """What one `categories discover` added, and the records that still have no category."""

    proposed: list[ProposedCluster]
    uncategorized: int
