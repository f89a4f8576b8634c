"""A Monitor as `verify` uses it: the new model's logged answers against the old one's, replayed."""

from collections import Counter
from datetime import timedelta
from functools import reduce
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl

from switchgate.schemas.errors import InputError
from switchgate.schemas.model import Model
from switchgate.schemas.monitor import ModelEntry, Monitor, PromptEdit
from switchgate.schemas.monitor_file import load_monitor
from switchgate.schemas.prompt import Prompt, read_prompt, split_system, system_text
from switchgate.schemas.rows import DrawText
from switchgate.schemas.run_modes import Verifying
from switchgate.schemas.sample import MIN_SAMPLE
from switchgate.schemas.signoff import in_force
from switchgate.schemas.wording import counted
from switchgate.store.home import Home
from switchgate.store.runs import Run
from switchgate.store.signoffs import signoffs_of
from switchgate.tasks.classify.categories import classify_corpus
from switchgate.tasks.rollout.approval import approval_of, switch_of
from switchgate.tasks.rollout.move import Move

USUAL_DAYS, MOST_DAYS = 7, 3650
# A logged request holds the new model's prompt already.
AS_LOGGED: dict[str, Any] = {"system_prompt_file": None, "system_prompt_edits": []}


def monitor_of(run: Run, file: Path | str | None, sample_size: int | None = None) -> Monitor:
    """The Monitor as it is today, for its logs, keys, judges and ceiling."""
    snapshot = run.snapshot()
    if not file and not Path(snapshot.monitor_file).exists():
        raise InputError(
            f"Run {run.id} began with {snapshot.monitor_file}, which is not here. Go to its "
            "folder, or name the file with --monitor."
        )
    monitor = load_monitor(file or snapshot.monitor_file, sample_size=sample_size)
    if monitor.name != snapshot.monitor:
        raise InputError(f"Run {run.id} is of {snapshot.monitor}, not of {monitor.name}.")
    if monitor.zero_retention:
        raise InputError("The Monitor has zero_retention on, so no logged answer can be verified.")
    return monitor


def approved_run(home: Home, monitor_name: str) -> Run:
    if not (standing := in_force(signoffs_of(home, monitor_name))):
        raise InputError(f"{monitor_name} has no approved switch. Approve one first.")
    return Run(home, standing[-1].run_id)


def verifying(
    run: Run, candidate: str | None, monitor: Monitor, sample_size: int | None, days: int
) -> Verifying:
    """On the corpus as it is stored. The contract is the Run's, whatever the file says now."""
    if not 0 < days <= MOST_DAYS:
        raise InputError(f"--days must lie between 1 and {MOST_DAYS:,}.")
    name, snapshot = switch_of(run, candidate).name, run.snapshot()
    move = Move(classify_corpus(run.home, monitor), monitor, run, name, approval_of(run, name))
    scope, answered = _scope(move, days)
    new = {one.name: one.entry.model_copy(update=AS_LOGGED) for one in move.new}
    settings = {
        "control": move.old.name,
        "candidates": [name],
        "control_mode": "replayed",
        "sample_size": sample_size or min(snapshot.sample.requested, answered),
    }
    changes: dict[str, Any] = {
        "traffic": scope.traffic,
        "models": monitor.models | new | {move.old.name: _as_it_was(move)},
        "routes": {} if move.route.is_lone else {name: move.route.written()},
        "run": monitor.run.model_copy(update=settings),
        "contract": snapshot.contract,
        "verifies": run.id,
    }
    return Verifying.model_construct(None, **dict(monitor) | changes)


def _scope(move: Move, days: int) -> tuple[Monitor, int]:
    """The new model's last days, and how many of those calls have an answer."""
    time = pl.col("timestamp")
    is_recent = (time > time.max() - timedelta(days=days)).fill_null(time.max().is_null())
    calls = move.calls.filter("is_new").filter(is_recent)
    if (answered := calls.filter("has_output", pl.col("reason").is_null()).height) < MIN_SAMPLE:
        raise InputError(
            f"The logs hold {counted(answered, 'answer')} of {move.candidate} that can be judged, "
            f"and no verdict rests on fewer than {MIN_SAMPLE}. Move more traffic, or give more "
            "--days. If the logs name the model otherwise, add that to its aliases."
        )
    return move.widened(since=None, window=None, only_records=" ".join(calls["key"])), answered


def _as_it_was(move: Move) -> ModelEntry:
    """The control, with whatever the new model's requests have since changed put back."""
    entry, tested = move.old.entry, move.snapshot.models_of(move.route)
    changed = {name for one in tested for name in one.entry.parameters} - entry.parameters.keys()
    edits = entry.system_prompt_edits
    if move.new_prompts and not entry.system_prompt_file:
        edits = [*(edit for one in tested for edit in _undoing(one, move)), *edits]
    parameters = {name: _commonest(name, _old_prompts(move.run)) for name in changed}
    return entry.model_copy(
        update={"parameters": parameters | entry.parameters, "system_prompt_edits": edits}
    )


def _undoing(model: Model, move: Move) -> list[PromptEdit]:
    if model.system_prompt:
        before = _system_text(_old_prompts(move.run)[0])
        return [PromptEdit(find=move.masked(model.system_prompt.strip()), replace=before)]
    edits = model.entry.system_prompt_edits
    back = [PromptEdit(find=one.replace, replace=one.find) for one in edits[::-1] if one.replace]
    olds = map(_system_text, _old_prompts(move.run)) if edits else ()
    if any(_edited(old, [*edits, *back]) != old for old in olds):
        raise InputError(
            f"The edits of {model.name} cannot be undone: one deletes text, or puts in words that "
            "the prompt had already. Give the control's entry the old prompt as its "
            "system_prompt_file."
        )
    return back


def _system_text(prompt: Prompt) -> str:
    system, _ = split_system(prompt.messages)
    return system_text(system) or ""


def _edited(text: str, edits: list[PromptEdit]) -> str:
    return reduce(lambda so_far, edit: so_far.replace(edit.find, edit.replace), edits, text)


def _old_prompts(run: Run) -> list[Prompt]:
    if run.row().purged_at:
        raise InputError(
            f"Run {run.id} was purged, and with it the old prompt and parameters. Write those in "
            "the control's entry, as system_prompt_file and parameters."
        )
    return [read_prompt(one.prompt) for one in islice(run.reader(DrawText), MIN_SAMPLE)]


def _commonest(setting: str, prompts: list[Prompt]) -> object:
    """None, where the old requests went without it."""
    values = [one.settings.get(setting) for one in prompts]
    counts = Counter(map(repr, values))
    return max(values, key=lambda value: counts[repr(value)])
