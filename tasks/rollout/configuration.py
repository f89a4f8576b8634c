"""From a switch and a share of the traffic to the models, settings and routes of production."""

from collections.abc import Iterator, Sequence

from switchgate.providers.hosts import always_sent
from switchgate.providers.requests import ANSWER_CAP, MADE_ROOM, THINKING_ROOM
from switchgate.schemas.errors import InputError
from switchgate.schemas.model import Model
from switchgate.schemas.rollout import Rollout, Routing, Split, Target
from switchgate.schemas.rows import Replay
from switchgate.schemas.snapshot import Snapshot
from switchgate.store.runs import Run
from switchgate.tasks.report.result import completed_result
from switchgate.tasks.rollout.approval import approval_of, switch_of, why_superseded

LEAST_SHARE = 0.0001
DROPPED, LOWERED = "dropped ", "lowered the output cap"


def rollout_of(run: Run, candidate: str | None, share: float) -> Rollout:
    if share != 0 and not LEAST_SHARE <= share <= 1:
        raise InputError(f"--share must be 0, or from {LEAST_SHARE} to 1. Write 0.1 for 10%.")
    name, snapshot = switch_of(run, candidate).name, run.snapshot()
    route, control, replays = snapshot.route(name), snapshot.control, run.rows(Replay)
    tried = {
        model.name: [one for one in replays if one.candidate == model.name]
        for model in snapshot.models_of(route)
    }
    targets = {one.name: _target(one, tried[one.name]) for one in snapshot.models_of(route)}
    # No verdict speaks for an excluded category, so it stays where it is.
    excluded = snapshot.category_rules.excluded if snapshot.category_rules else []
    sent = route.categories | dict.fromkeys([*excluded, *snapshot.coverage.excluded], control.name)
    categories = {id_: to for id_, to in sent.items() if to != route.default and share}
    approval = approval_of(run, name)
    notes = [*_cautions(run, name), *_on_scope(snapshot)]
    notes += [said for one in snapshot.models_of(route) for said in _on_model(one, tried[one.name])]
    return Rollout(
        run_id=run.id,
        monitor=snapshot.monitor,
        candidate=name,
        control=control.name,
        share=share,
        unit=snapshot.sample.unit,
        approved_by=approval.by if approval else None,
        default=_split(route.default, control.name, share),
        categories={id_: _split(to, control.name, share) for id_, to in categories.items()},
        models={control.name: _target(control, [])} | targets,
        way_back=Routing(default={control.name: 1}),
        notes=notes,
    )


def _split(model: str, control: str, share: float) -> Split:
    shares = {control: 1.0} if model == control else {model: share, control: round(1 - share, 9)}
    return {name: part for name, part in shares.items() if part}


def _target(model: Model, replays: Sequence[Replay]) -> Target:
    """Without replays it is the control, which goes on as production has it."""
    entry, changes = model.entry, _changes(replays)
    is_ours = MADE_ROOM in changes or any(
        one.cap in (ANSWER_CAP, ANSWER_CAP + THINKING_ROOM) for one in replays
    )
    tested_cap = max(one.cap or 0 for one in replays) if is_ours else None
    # The key of a Prefect block must reach production in a variable too.
    of_block = entry.api_key_block and entry.api_key_block.upper().replace("-", "_")
    return Target(
        **entry.model_dump(include=Target.model_fields.keys() - {"base_url", "api_key_env"})
        | {
            "base_url": model.base_url,
            "api_key_env": model.key_env or of_block,
            "extra_body": (always_sent(model) if replays else {}) | entry.extra_body,
            "dropped": [one.removeprefix(DROPPED) for one in changes if one.startswith(DROPPED)],
            "max_output_tokens": (entry.max_output_tokens or tested_cap) if replays else None,
            "system_prompt": model.system_prompt,
        }
    )


def _changes(replays: Sequence[Replay]) -> list[str]:
    return sorted({change for one in replays for change in one.changes})


def _cautions(run: Run, candidate: str) -> Iterator[str]:
    yield from (one.message for one in completed_result(run).production_findings)
    if not approval_of(run, candidate):
        yield (
            "Nobody has approved this switch, so the audit does not watch it. To approve it, run "
            f"`switchgate approve {run.id} --by NAME`."
        )
    if cause := why_superseded(run, candidate):
        yield f"This verdict is superseded. {cause}"


def _on_scope(snapshot: Snapshot) -> Iterator[str]:
    covered = snapshot.coverage
    if snapshot.sample.unit == "task":
        yield "Pick the model once for each task, and send all of its steps there, as the Run did."
    if covered.in_scope + sum(covered.excluded.values()) < covered.records:
        yield f"Send only the calls of {snapshot.monitor} this way. Its log also holds others."
    if unreplayed := covered.in_scope - covered.replayable:
        yield (
            f"The verdict does not speak for calls that cannot be replayed, such as those with "
            f"images: {unreplayed:,} of {covered.in_scope:,} in the log."
        )


def _on_model(model: Model, replays: Sequence[Replay]) -> Iterator[str]:
    entry = model.entry
    if entry.parameters:
        yield f"Requests to {model.name} must not set their own {', '.join(entry.parameters)}."
    if any(one == MADE_ROOM or one.startswith(LOWERED) for one in _changes(replays)):
        yield f"{model.name} was tested with another output cap than your requests set. Use that."
    if entry.proxy or entry.ca_bundle or entry.client_cert or entry.auth:
        yield f"Give production the proxy, certificates or Entra login that {model.name} has."
