"""How the new traffic differs from the nights before."""

from collections.abc import Iterator

import polars as pl

from switchgate.schemas.monitor import Monitor
from switchgate.schemas.notice import Finding
from switchgate.schemas.wording import counted
from switchgate.store.scope import REPLAYABLE
from switchgate.tasks.audit.shares import Move, drop, newcomers, shifts, takers, tally
from switchgate.tasks.audit.stretches import Stretches, Tonight

NEWCOMER_SHARE = 0.05
# With more system prompts than this, they are one template with text filled in.
MOST_PROMPTS = 50
DECIDE = (
    "Earlier verdicts are about the old mix. If this matters, run again on today's traffic, by "
    "setting `since` or `window` under [traffic]."
)


def category_changes(tonight: Tonight) -> Iterator[Finding]:
    stretches = tonight.scoped
    arrived = newcomers(stretches, "category", NEWCOMER_SHARE)
    for move in arrived:
        size = counted(move.records, "record")
        message = f'The category "{move.id}" is new: with {size}, it is {move}. {DECIDE}'
        yield _warning("new_category", move, message)
    # A newcomer pushes every other share down, which is no news of its own.
    rest = stretches.new.filter(~pl.col("category").is_in([move.id for move in arrived]))
    if moves := shifts(Stretches(rest, stretches.before), "category"):
        message = " ".join(f'"{move.id}" is {move}.' for move in moves)
        yield _warning(
            "category_shift", moves[0], f"The mix of categories has shifted. {message} {DECIDE}"
        )


def model_changes(tonight: Tonight) -> Iterator[Finding]:
    # A new snapshot often starts as a small canary.
    for move in takers(tonight.of_any_model, "model", least_share=0):
        if move.id in tonight.approved:
            continue
        message = f'The model "{move.id}" served {move}. {_role_of(move.id, tonight.monitor)}'
        yield _warning("model_changed", move, message)


def _role_of(model: str, monitor: Monitor) -> str:
    for name in (monitor.run.control, *monitor.candidate_models()):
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
    for move in takers(stretches, column, NEWCOMER_SHARE):
        if move.id in tonight.approved:
            continue
        row = stretches.new.filter(pl.col(column) == move.id)["row"][0]
        source, line = tonight.corpus.read_rows([row], ["source", "line"])[row].values()
        message = (
            f'The system prompt "{move.id}" is in {move}; see {source}:{line}. If it is a '
            "version of one template, declare that as system_prompt_pattern."
        )
        yield _warning("system_prompt_changed", move, message)


def coverage_drops(tonight: Tonight) -> Iterator[Finding]:
    new, before = tonight.scoped.new, tonight.scoped.before
    if move := drop(new, before, REPLAYABLE):
        reason, count = tally(new.filter(~REPLAYABLE), "reason").most_common(1)[0]
        message = (
            f'Replayable records are {move}. The commonest reason is "{reason}", in '
            f"{counted(count, 'record')}; {tonight.monitor.command('readiness')} explains it."
        )
        yield _warning("readiness_dropped", move, message)
    if move := drop(new.filter(REPLAYABLE), before.filter(REPLAYABLE), pl.col("has_output")):
        message = (
            f"Records with a usable answer are {move}. Check that the logger writes responses."
        )
        yield _warning("answers_missing", move, message)


def _warning(code: str, move: Move, message: str) -> Finding:
    return Finding(
        code=code, severity="warning", message=message, subject=move.id, figures=move.figures()
    )
