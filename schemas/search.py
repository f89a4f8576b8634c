"""What a search found, and what became of its proposal."""

from typing import Literal

from switchgate.schemas.base import Shape
from switchgate.schemas.contract import Unit
from switchgate.schemas.decision import PairCounts
from switchgate.schemas.notice import Notice
from switchgate.schemas.result import RunResult, RunStatus, Spend
from switchgate.schemas.route import CategoryTraffic, Route, Rung
from switchgate.schemas.versioned import Versioned

# Why a candidate was asked no further, or why it may not take a category.
Obstacle = Literal["loses", "saves_nothing", "critical", "few_records", "failed_check"]


class Cell(Shape):
    """One candidate in one category."""

    candidate: str
    category: str
    pairs: PairCounts
    # By the contract's measure: as these pairs show it, and shrunk toward the candidate's mean.
    loss: float
    expected_loss: float
    # The share of the control's cost in this category. Null where the control costs nothing.
    savings: float | None
    obstacle: Obstacle | None = None


class SearchFindings(Versioned):
    """Stored once, when the search's pairs are in."""

    cells: list[Cell]
    dropped: dict[str, Obstacle]
    # The narrowest first. Empty where nothing can move.
    ladder: list[Rung]


class SearchResult(Shape):
    search_id: str
    monitor: str
    status: RunStatus
    pause_reason: str | None
    simulated: bool
    control: str
    candidates: list[str]
    # What `prompts` and the cells count.
    unit: Unit
    prompts: int
    categories: dict[str, CategoryTraffic]
    cells: list[Cell] = []
    dropped: dict[str, Obstacle] = {}
    ladder: list[Rung] = []
    # The widest rung that was confirmed or, before any confirmation, the narrowest.
    proposal: Route | None = None
    # The newest confirmation.
    run: RunResult | None = None
    next_step: str = ""
    warnings: list[Notice]
    # The search's own. A confirmation's is in `run`.
    spend: Spend
    report: str | None

    @property
    def noun(self) -> str:
        return "prompt" if self.unit == "call" else "task"

    @property
    def proposed(self) -> Rung | None:
        return next((rung for rung in self.ladder if rung.route == self.proposal), None)
