"""The last verdict against today's traffic."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from switchgate.schemas.audit import LastVerdict
from switchgate.schemas.notice import Finding
from switchgate.schemas.policy import reaches
from switchgate.schemas.rows import Draw
from switchgate.schemas.sample import BLIND_SPOT_SAMPLE, BLIND_SPOT_TRAFFIC
from switchgate.schemas.wording import percent
from switchgate.store.history import latest_verdict
from switchgate.store.runs import Run
from switchgate.store.scope import REPLAYABLE
from switchgate.tasks.audit.shares import FEWEST, stands_apart, tally
from switchgate.tasks.audit.stretches import Tonight
from switchgate.tasks.sample.strata import moved_by

# The overall loss is weighted by the Run's mix of categories. Past this, it is another mix.
MIX_MOVE = 0.20
DECIDE_AGAIN = "Set `since` or `window` under [traffic] to keep today's traffic, and run again."


@dataclass(frozen=True)
class LastRun:
    run: Run
    # A row for each prompt of the sample. Those still in the corpus are described as of today.
    sample: pl.DataFrame


def last_run(tonight: Tonight) -> LastRun | None:
    run = latest_verdict(tonight.corpus.home, tonight.monitor.name)
    return LastRun(run, _sample_of(run, tonight)) if run else None


def _sample_of(run: Run, tonight: Tonight) -> pl.DataFrame:
    weights = {one.id: one.share / one.size for one in run.snapshot().sample.strata if one.size}
    draws = pl.DataFrame(
        [
            (one.record, one.category, weights[one.stratum])
            for one in run.rows(Draw)
            if not one.spare
        ],
        schema=["key", "drawn_as", "weight"],
        orient="row",
    )
    # Today's traffic is counted in calls, so each step of a task has that task's weight.
    draws = draws.with_columns(pl.col("weight") / pl.sum("weight"))
    # Categories can be redrawn and the scope can move on, while the sample stays what it was.
    today = tonight.records(scoped=False).filter(pl.col("key").is_in(draws["key"].to_list()))
    described = today.select("key", "category", "model", "system_prompt_id").collect()
    return draws.join(described, "key", "left").with_columns(pl.coalesce("category", "drawn_as"))


def weigh_verdict(last: LastRun, tonight: Tonight) -> tuple[LastVerdict, list[Finding]]:
    run = last.run
    decided = run.decision().candidates
    known = {
        "run_id": run.id,
        "created_at": run.row().created_at,
        "verdicts": {one.name: one.verdict for one in decided},
        "titles": {
            one.name: f"{one.title} on {percent(one.route.share)} of the traffic"
            for one in decided
            if one.route
        },
    }
    if reason := _superseded(run, tonight):
        return LastVerdict.model_validate(
            known | {"standing": "superseded", "reasons": [reason]}
        ), []
    blind_spots = list(_blind_spots(last, tonight))
    unseen, moved = list(_other_production(last, tonight)), list(_other_mix(last, tonight))
    reasons = [*(finding.message for finding in blind_spots), *unseen, *moved]
    findings = blind_spots
    if unseen or (moved and not blind_spots):
        outdated = Finding(
            code="verdict_outdated",
            severity="blocking" if unseen else "warning",
            message=f"The verdict of Run {run.id} no longer describes the traffic. "
            f"{' '.join([*unseen, *moved])} {DECIDE_AGAIN}",
            subject=run.id,
        )
        findings = [*blind_spots, outdated]
    standing = {"standing": "outdated" if reasons else "current", "reasons": reasons}
    return LastVerdict.model_validate(known | standing), findings


def _superseded(run: Run, tonight: Tonight) -> str | None:
    snapshot, monitor = run.snapshot(), tonight.monitor
    tested, control = snapshot.control.entry, monitor.entry(monitor.run.control)
    if control.model != tested.model:
        return f'Its control was "{tested.model}", and the Monitor\'s is now "{control.model}".'
    served = tally(tonight.of_any_model.recent(), "model")
    if 2 * sum(served[model] for model in _allowed_models(run)) > served.total():
        return "A candidate that it allowed now serves most of the traffic."
    return None


def _allowed_models(run: Run) -> set[str]:
    snapshot = run.snapshot()
    routes = [
        snapshot.route(one.name) for one in run.decision().candidates if one.verdict == "switch"
    ]
    entries = [one.entry for route in routes for one in snapshot.models_of(route)]
    names = {name for entry in entries for name in (entry.model, *entry.aliases)}
    return names - {snapshot.control.entry.model}


def _unsampled(
    recent: pl.DataFrame, last: LastRun, column: str
) -> Iterator[tuple[str, float, float]]:
    """What is large in today's traffic and all but absent from the sample, with both shares."""
    today, drawn = tally(recent, column), sampled(last, column)
    if today.total() < FEWEST or not drawn:
        return
    for id_, count in today.most_common():
        shares = count / today.total(), drawn[id_] / drawn.total()
        if shares[0] > BLIND_SPOT_TRAFFIC and shares[1] < BLIND_SPOT_SAMPLE:
            yield id_, *shares


def _movable(last: LastRun, tonight: Tonight) -> pl.DataFrame:
    """Today's traffic, without what every route leaves on the control, which no sample holds."""
    routes = last.run.snapshot().routes
    return tonight.scoped.recent().filter(pl.any_horizontal(map(moved_by, routes)))


def _blind_spots(last: LastRun, tonight: Tonight) -> Iterator[Finding]:
    for id_, today, sampled in _unsampled(_movable(last, tonight), last, "category"):
        yield Finding(
            code="blind_spot",
            severity="blocking",
            message=f'"{id_}" is {percent(today)} of today\'s traffic but {percent(sampled)} of '
            f"the sample of Run {last.run.id}, whose verdict does not speak for it. {DECIDE_AGAIN}",
            subject=id_,
            figures={"category": id_, "traffic_share": today, "sample_share": sampled},
        )


def _other_production(last: LastRun, tonight: Tonight) -> Iterator[str]:
    control = tonight.monitor.entry(tonight.monitor.run.control)
    # A rollout of what the verdict allowed is no reason to doubt it.
    expected = {control.model, *control.aliases, *_allowed_models(last.run)}
    for id_, today, _ in _unsampled(tonight.of_any_model.recent(), last, "model"):
        if id_ not in expected and _is_news(tonight, "model", id_, last):
            yield f'"{id_}" serves {percent(today)} of it now.'
    recent = tonight.of_any_prompt.recent()
    for id_, today, sampled in _unsampled(recent, last, "system_prompt_id"):
        if _is_news(tonight, "system_prompt_id", id_, last):
            shares = f"{percent(today)} of it, and was in {percent(sampled)} of the sample"
            yield f'The system prompt "{id_}" is in {shares}.'


def _is_news(tonight: Tonight, column: str, id_: str, last: LastRun) -> bool:
    """Not so for what a filter already kept out of the Run: that is another use of the log."""
    if id_ in tonight.approved:
        return False
    if getattr(tonight.monitor.traffic, column.removesuffix("_id")) is None:
        return True
    then = tonight.records(scoped=False).head(last.run.snapshot().coverage.records)
    return bool(then.select((pl.col(column) == id_).mean() < BLIND_SPOT_SAMPLE).collect().item())


def _other_mix(last: LastRun, tonight: Tonight) -> Iterator[str]:
    today = tally(_movable(last, tonight).filter(REPLAYABLE), "category")
    weighted = last.sample.group_by("category").agg(pl.sum("weight")).sort("category")
    size, drawn_from = today.total(), last.run.snapshot().coverage.replayable
    for id_, then in weighted.iter_rows() if size >= FEWEST else ():
        now = today[id_] / size
        if reaches(abs(now - then), MIX_MOVE) and stands_apart(now, size, min(1, then), drawn_from):
            yield f'"{id_}" was {percent(then)} of it, and is {percent(now)}.'


def sampled(last: LastRun | None, column: str) -> Counter[str]:
    return tally(last.sample.drop_nulls(column), column) if last else Counter()
