"""A search in words, written once for the terminal, its page and Prefect."""

from collections.abc import Sequence

from switchgate.schemas.route import Rung
from switchgate.schemas.search import Cell, Obstacle, SearchFindings, SearchResult
from switchgate.schemas.snapshot import Snapshot
from switchgate.schemas.wording import counted, dollars, first_few, percent
from switchgate.tasks.decide.next_step import fix_weak_panel

# Of one category, and of a candidate as a whole.
OBSTACLES: dict[Obstacle, str] = {
    "loses": "loses too much",
    "saves_nothing": "saves nothing",
    "critical": "too risky for a critical category",
    "few_records": "too few records to confirm",
    "failed_check": "has a panel that failed its check",
}
CHECK_FAILED = (
    "The judges could not tell plainly broken answers from sound ones, so no pair was judged."
)


def headline(result: SearchResult) -> str:
    """What it found, then a colon, and then the finding."""
    if not result.ladder:
        return f"No route: nothing can move from {result.control}"
    if not (rung := result.proposed):
        return f"Not confirmed: no route may replace {result.control} yet"
    moved = f"{percent(rung.share)} of the traffic"
    if result.run and result.run.best:
        as_repeat = ", as a repeat" * result.run.leader.repeat
        return f"Switch{as_repeat}: {moved} may move from {result.control}"
    return f"Proposal: {moved} could move from {result.control}, if it is confirmed"


def dropped(result: SearchResult) -> list[str]:
    return [f"{name} was dropped: it {OBSTACLES[why]}." for name, why in result.dropped.items()]


def block(result: SearchResult) -> str | None:
    """What to keep in the Monitor file."""
    return result.proposal.as_toml(f"search-{result.search_id[:6]}") if result.proposal else None


def rungs(result: SearchResult) -> Sequence[Rung]:
    """With their outcomes, once they have been tested."""
    return result.run.ladder.rungs if result.run and result.run.ladder else result.ladder


def spend(result: SearchResult) -> str:
    said = f"The search spent {dollars(result.spend.usd)} on {counted(result.spend.calls, 'call')}"
    both = (
        result.run
        and f", and {dollars(result.spend.usd + result.run.spend.usd)} with its confirmation"
    )
    return f"{said}{both or ''}."


def seen(cell: Cell, result: SearchResult) -> str:
    counts = {"lost": cell.pairs.loss, "won": cell.pairs.win, "unresolved": cell.pairs.unresolved}
    outcomes = ", ".join(
        f"{count:,} {word}" for word, count in counts.items() if count or word == "lost"
    )
    saved = "" if cell.savings is None else f"; saves {percent(cell.savings)}"
    noun = "pair" if result.unit == "call" else "task"
    return f"{counted(cell.pairs.total, noun)}: {outcomes}{saved}"


def is_moved(result: SearchResult, cell: Cell) -> bool:
    return bool(result.proposal and result.proposal.model_for(cell.category) == cell.candidate)


def why_nothing_moves(found: SearchFindings, snapshot: Snapshot) -> str:
    keep, contract = f"Keep {snapshot.control.name}.", snapshot.contract
    if {*found.dropped.values()} == {"failed_check"} and not found.cells:
        return f"{keep} {CHECK_FAILED} {fix_weak_panel(contract)}"
    sound = [
        one for one in found.cells if not one.obstacle and one.expected_loss < contract.allowed_loss
    ]
    if not sound:
        causes = dict.fromkeys(OBSTACLES[one.obstacle or "loses"] for one in found.cells)
        cause = f"In every category, each candidate is ruled out ({'; '.join(causes)})."
        cause = cause if causes else "The control answered no prompt."
        return f"{keep} {cause} Try another candidate."
    assert snapshot.search, "it is a search"
    ids = [*dict.fromkeys(one.category for one in sound)]
    said = f"{keep} Only {first_few(ids)} could stay inside the margin"
    cost = sum(snapshot.search.categories[id_].cost_share for id_ in ids)
    saved = cost * max(one.savings or 0 for one in sound)
    if contract.min_savings is not None and saved <= contract.min_savings:
        return (
            f"{said}, which would save about {percent(saved)} where "
            f"{percent(contract.min_savings)} is required. Lower min_savings, or try another "
            "candidate."
        )
    return (
        f"{said}, and too narrowly for the records there are to confirm it. Ingest more traffic, "
        "or try another candidate."
    )
