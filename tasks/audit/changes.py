"""How the new traffic differs from the nights before."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from statistics import median

import polars as pl

from switchgate.schemas.finding import Finding
from switchgate.schemas.monitor import Monitor
from switchgate.schemas.wording import counted, percent
from switchgate.store.scope import REPLAYABLE
from switchgate.tasks.audit.shares import stands_apart, tally
from switchgate.tasks.audit.stretches import Stretches, Tonight

# Fewer records than this are no basis for a share.
FEWEST = 30
NEWCOMER_RECORDS = 5
NEWCOMER_SHARE = 0.05
LEAST_MOVE = 0.10
# A share within this of one that an earlier night had is the traffic's own rhythm.
BEYOND_ANY_NIGHT = 0.05
# With more system prompts than this, they are one template with text filled in.
MOST_PROMPTS = 50


@dataclass(frozen=True)
class Move:
    id: str
    records: int
    now: float
    before: float
    when: str = "before"

    def __str__(self) -> str:
        return f"{percent(self.now)} of the new traffic, against {percent(self.before)} {self.when}"

    def figures(self) -> dict[str, float]:
        return {"records": self.records, "share": self.now, "before": self.before}


def category_changes(tonight: Tonight) -> Iterator[Finding]:
    stretches = tonight.scoped
    arrived = _newcomers(stretches, "category", NEWCOMER_SHARE)
    for move in arrived:
        message = f'The category "{move.id}" is new: it is {move}.'
        yield _warning("new_category", move, message)
    # A newcomer pushes every other share down, which is no news of its own.
    rest = stretches.new.filter(~pl.col("category").is_in([move.id for move in arrived]))
    if moves := _shifts(Stretches(rest, stretches.before), "category"):
        message = " ".join(f'"{move.id}" is {move}.' for move in moves)
        yield _warning("category_shift", moves[0], f"The mix of categories has shifted. {message}")


def model_changes(tonight: Tonight) -> Iterator[Finding]:
    # A new snapshot often starts as a small canary.
    for move in _takers(tonight.of_any_model, "model", least_share=0):
        message = f'The model "{move.id}" served {move}. {_role_of(move.id, tonight.monitor)}'
        yield _warning("model_changed", move, message)


def _role_of(model: str, monitor: Monitor) -> str:
    for name in (monitor.run.control, *monitor.run.candidates):
        entry = monitor.entry(name)
        if model in (entry.model, *entry.aliases):
            return (
                "It is the control."
                if name == monitor.run.control
                else f"It is the candidate {name}."
            )
    return (
        "If it is the control under another name, add it to the control's aliases; if not, "
        "earlier verdicts are about another model."
    )


def system_prompt_changes(tonight: Tonight) -> Iterator[Finding]:
    stretches, column = tonight.of_any_prompt, "system_prompt_id"
    if stretches.before[column].n_unique() > MOST_PROMPTS:
        return
    for move in _takers(stretches, column, NEWCOMER_SHARE):
        row = stretches.new.filter(pl.col(column) == move.id)["row"][0]
        source, line = tonight.corpus.read_rows([row], ["source", "line"])[row].values()
        message = (
            f'The system prompt "{move.id}" is in {move}; see {source}:{line}. If it is a '
            "version of one template, declare that as system_prompt_pattern."
        )
        yield _warning("system_prompt_changed", move, message)


def coverage_drops(tonight: Tonight) -> Iterator[Finding]:
    new, before = tonight.scoped.new, tonight.scoped.before
    if move := _drop(new, before, REPLAYABLE):
        reason, count = tally(new.filter(~REPLAYABLE), "reason").most_common(1)[0]
        message = (
            f'Replayable records are {move}. The commonest reason is "{reason}", in '
            f"{counted(count, 'record')}; {tonight.monitor.command('readiness')} explains it."
        )
        yield _warning("readiness_dropped", move, message)
    if move := _drop(new.filter(REPLAYABLE), before.filter(REPLAYABLE), pl.col("has_output")):
        message = (
            f"Records with a usable answer are {move}. Check that the logger writes responses."
        )
        yield _warning("answers_missing", move, message)


def _warning(code: str, move: Move, message: str) -> Finding:
    return Finding(
        code=code, severity="warning", message=message, subject=move.id, figures=move.figures()
    )


def _takers(stretches: Stretches, column: str, least_share: float) -> list[Move]:
    """Those that are new, or that have just taken traffic from another, as in a rollback."""
    moves = _shifts(Stretches(stretches.new, stretches.just_before()), column)
    risen = [replace(move, when="just before") for move in moves if move.now > move.before]
    arrived = _newcomers(stretches, column, least_share)
    return [*{move.id: move for move in (*risen, *arrived)}.values()]


def _newcomers(stretches: Stretches, column: str, least_share: float) -> list[Move]:
    new, before = tally(stretches.new, column), tally(stretches.before, column)
    if before.total() < FEWEST:
        return []
    least = max(NEWCOMER_RECORDS, least_share * new.total())
    return [
        Move(id_, count, count / new.total(), 0.0)
        for id_, count in new.most_common()
        if count >= least and id_ not in before
    ]


def _shifts(stretches: Stretches, column: str) -> list[Move]:
    """The largest first."""
    new, before = tally(stretches.new, column), tally(stretches.before, column)
    sizes = new.total(), before.total()
    if min(sizes) < FEWEST:
        return []
    nights = [tally(night, column) for night in stretches.before.partition_by("night")]
    moves = [
        Move(id_, new[id_], new[id_] / sizes[0], before[id_] / sizes[1]) for id_ in new | before
    ]
    found = [
        move
        for move in moves
        if abs(move.now - move.before) >= LEAST_MOVE
        and stands_apart(move.now, sizes[0], move.before, sizes[1])
        and _is_unusual(move.now, [n[move.id] / n.total() for n in nights if n.total() >= FEWEST])
    ]
    return sorted(found, key=lambda move: (-abs(move.now - move.before), move.id))


def _is_unusual(share: float, earlier: list[float]) -> bool:
    """The median keeps one odd night from making the usual ones after it look odd."""
    if not earlier:
        return True
    is_familiar = min(earlier) - BEYOND_ANY_NIGHT < share < max(earlier) + BEYOND_ANY_NIGHT
    return not is_familiar and abs(share - median(earlier)) >= LEAST_MOVE


def _drop(new: pl.DataFrame, before: pl.DataFrame, holds: pl.Expr) -> Move | None:
    if not new.height or before.height < FEWEST:
        return None
    now, usual = (records.select(holds.mean()).item() for records in (new, before))
    if usual - now >= LEAST_MOVE and stands_apart(now, new.height, usual, before.height):
        return Move("", new.height, now, usual)
    return None
