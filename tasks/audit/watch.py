"""The watch: an approved switch in production, against its promise and against the old model."""

from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np
import polars as pl

from switchgate.schemas.monitor import Monitor
from switchgate.schemas.signoff import in_force
from switchgate.schemas.tables import now
from switchgate.schemas.watch import Check, Sides, Watch, WatchCode, WatchedCategory, WatchedNight
from switchgate.stats import watch as stats
from switchgate.stats.watch import COUNT, SUM, Harm, Strata
from switchgate.store.corpus import Corpus
from switchgate.store.history import latest_verification
from switchgate.store.runs import Run
from switchgate.store.signoffs import signoffs_of
from switchgate.tasks.audit.live_calls import (
    IS_LIVE,
    IS_NEW,
    IS_UNATTRIBUTED,
    LiveCalls,
    live_calls,
)
from switchgate.tasks.rollout.move import Move

# Traffic that is not randomized drifts, and with enough calls any drift would be a finding.
ERROR_MARGIN, FEEDBACK_MARGIN = 0.005, 0.01
# Rates vary from day to day, so a few days alone must pass so many times the margin.
RECENT_LEEWAY = 5
# The last days, which can raise a finding or end one, and the error of the bound that ends it.
RECENT, RECOVERY_ERROR = timedelta(days=2), 0.05
# The traffic has moved back when a day would have had so many new calls, and has none.
MISSED_CALLS = 10
# The watch is blind when so much of the last days has no old calls to be compared with.
BLIND_SHARE = 0.1
MEASURES = ("usd", "errors", "empty", "cut", "feedback")
MOST_CATEGORIES = 30


class Rule(NamedTuple):
    measure: str
    bounds: Callable[[Strata, float, float], Harm | None]
    recent_leeway: float = 1

    def harm(self, calls: LiveCalls, error: float) -> Harm | None:
        factor = calls.conversation_factor(self.measure)
        return self.bounds(calls.strata(self.measure), error, factor)


RULES: dict[WatchCode, Rule] = {
    "savings_shortfall": Rule("usd", stats.cost_rise),
    "feedback_worse": Rule("disliked", stats.rise, RECENT_LEEWAY),
    "errors_up": Rule("unanswered", stats.rise, RECENT_LEEWAY),
}


def approved_move(corpus: Corpus, monitor: Monitor) -> Move | None:
    """That of the newest approval in force."""
    if not (standing := in_force(signoffs_of(corpus.home, monitor.name))):
        return None
    last = standing[-1]
    return Move(corpus, monitor, Run(corpus.home, last.run_id), last.candidate, last)


def watch_move(move: Move, previous: Watch | None) -> Watch:
    assert move.approval, "only an approved move is watched"
    calls, live = live_calls(move), move.calls.filter(IS_LIVE)
    previous = previous if previous and previous.approval == move.approval.number else None
    earlier = previous.checks if previous else {}
    is_back, promise = _is_moved_back(calls, previous), _promised_saving(move)
    checks = {
        code: _checked(move, code, calls, earlier.get(code) or Check(limit=limit), is_back)
        for code, limit in _limits(move)
    }
    nights, measures = list(_nights(calls, live, promise)), _measures(calls)
    new, old = calls.sums("is_new")
    moved, usd = int(new[..., COUNT].sum()), measures.get("usd")
    verification = latest_verification(move.run, move.candidate)
    return Watch(
        run_id=move.run.id,
        candidate=move.candidate,
        title=move.route.title,
        control=move.old.name,
        approval=move.approval.number,
        approved_by=move.approval.by,
        approved_at=move.approval.at,
        calls=moved,
        share_moved=moved / max(1, live.height),
        is_moved_back=is_back,
        same_nights=new[stats.both_serve(new, old), COUNT].sum() / max(1, moved),
        without_baseline=0 if is_back else _without_baseline(calls, "unanswered"),
        failures_pooled=calls.pools_failures,
        told_by_time=move.told_by_time,
        promised_saving=promise,
        saving=1 - usd.new / usd.old if usd and usd.old else None,
        saved_usd=_total([one.saved_usd for one in nights]),
        promised_usd=_total([one.promised_usd for one in nights]),
        measures=measures,
        ratings=calls.frame.filter(IS_NEW)["feedback"].count(),
        only_likes=calls.frame["disliked"].max() == 0,
        nights=nights,
        categories=list(_categories(calls, live)),
        checks=checks,
        verified=(verification.id, verification.decision().candidates[0].verdict)
        if verification
        else None,
    )


def _promised_saving(move: Move) -> float | None:
    cost = next(one for one in move.run.decision().candidates if one.name == move.candidate).cost
    return 1 - cost.candidate_usd / cost.control_usd if cost and cost.control_usd else None


def _limits(move: Move) -> Iterator[tuple[WatchCode, float]]:
    """A Run's estimate has its error, so the limit is what the contract asked, or half of it."""
    decided = next(one for one in move.run.decision().candidates if one.name == move.candidate)
    if gate := decided.gates.savings:
        least = max(gate.limit, (gate.lower or 0) / 2) if gate.limit > 0 else gate.limit
        # A route's savings are a share of the whole cost, and the watch sees the moved calls.
        yield "savings_shortfall", 1 - least / move.route.cost_share
    yield "feedback_worse", FEEDBACK_MARGIN
    yield "errors_up", ERROR_MARGIN


def _checked(move: Move, code: WatchCode, calls: LiveCalls, before: Check, is_back: bool) -> Check:
    rule, newest = RULES[code], calls.frame.select(pl.max("when")).item()
    if before.raised_on and (is_back or _has_recovered(rule, calls, before, newest)):
        # The calls that raised it must not raise it again.
        before = Check(looks=before.looks, since=newest, limit=before.limit)
    size = calls.frame.filter(IS_LIVE)[rule.measure].count()
    look = before.looks + (size != before.calls)
    limits = _windows(rule, calls, before, newest)
    error = stats.look_error(move.snapshot.contract.alpha, max(1, look)) / len(limits)
    found = [(one, harm) for one in limits if (harm := rule.harm(calls.after(one), error))]
    if before.raised_at and (not found or _without_baseline(calls, rule.measure) >= BLIND_SHARE):
        # To have lost what it was compared with is no recovery.
        signer = acknowledged_by(move, code, before.raised_at)
        return before.model_copy(update={"acknowledged_by": signer})
    if not found:
        return Check(looks=before.looks, since=before.since, limit=before.limit)
    # Each look is stricter than the last, which must not end a finding by itself.
    past = [
        (since, harm)
        for since, harm in found
        if (harm.estimate if before.raised_at else harm.lower) > limits[since]
    ]
    since, harm = past[0] if past else (before.since, found[0][1])
    raised_at = (before.raised_at or now()) if past and not is_back else None
    return Check(
        **harm._asdict(),
        looks=look,
        calls=size,
        since=newest if is_back else since,
        limit=before.limit,
        raised_at=raised_at,
        raised_on=(before.raised_on or newest) if raised_at else None,
        acknowledged_by=acknowledged_by(move, code, raised_at) if raised_at else None,
    )


def _without_baseline(calls: LiveCalls, measure: str) -> float:
    newest = calls.frame.select(pl.max("when")).item()
    new, old = calls.after(newest and newest - RECENT).sums(measure)
    recent, compared = new[..., COUNT].sum(), stats.matched(new, old).new[:, COUNT].sum()
    return float((recent - compared) / max(1, recent))


def _windows(
    rule: Rule, calls: LiveCalls, check: Check, newest: datetime | None
) -> dict[datetime | None, float]:
    """Limits by their start. Good weeks would hide a bad night, so the last days count alone."""
    first = calls.after(check.since).frame.filter(IS_NEW).select(pl.min("when")).item()
    if check.raised_at or not (first and newest) or first > newest - RECENT:
        return {check.since: check.limit}
    return {check.since: check.limit, newest - RECENT: check.limit * rule.recent_leeway}


def _has_recovered(rule: Rule, calls: LiveCalls, check: Check, newest: datetime | None) -> bool:
    """The latest calls are within the limit, and plainly better than those before."""
    if not (newest and check.raised_on and check.estimate):
        return False
    harm = rule.harm(calls.after(max(check.raised_on, newest - RECENT)), RECOVERY_ERROR)
    return harm is not None and harm.estimate <= check.limit and harm.upper < check.estimate


def acknowledged_by(move: Move, code: str, raised_at: datetime) -> str | None:
    signed = signoffs_of(move.corpus.home, move.monitor.name, move.run.id)
    return next((one.by for one in signed if one.finding == code and one.at > raised_at), None)


def _is_moved_back(calls: LiveCalls, previous: Watch | None) -> bool:
    live, when = calls.frame.filter(IS_LIVE, ~IS_UNATTRIBUTED), pl.col("when")
    if live.height and not live["is_new"].any():
        # Either it has not moved yet, or `retain` has erased the new model's last call.
        return bool(previous and (previous.calls or previous.is_moved_back))
    since = live.filter(when > when.filter(IS_NEW).max())
    if since.is_empty():
        return False
    share = live["is_new"].sum() / (live.height - since.height)
    return bool(share * since.height >= MISSED_CALLS)


def _nights(calls: LiveCalls, live: pl.DataFrame, promise: float | None) -> Iterator[WatchedNight]:
    new, old = calls.sums("usd")
    would_cost = stats.at_old_means(new, old)
    spent = np.where(np.isnan(would_cost), 0, new[..., SUM]).sum(axis=1)
    by_day = live.group_by(day=pl.col("when").dt.date()).agg(IS_NEW.sum(), share=IS_NEW.mean())
    moved = {day: (count, share) for day, count, share in by_day.rows()}
    for day, ours, theirs in zip(calls.days, spent[1:], np.nansum(would_cost[1:], 1), strict=True):
        yield WatchedNight(
            day=day,
            calls=moved[day][0],
            share_moved=moved[day][1],
            saving=1 - ours / theirs if theirs else None,
            saved_usd=theirs - ours if theirs else None,
            promised_usd=theirs * promise if theirs and promise is not None else None,
        )


def _measures(calls: LiveCalls) -> dict[str, Sides]:
    found = {name: _sides(calls.strata(name)) for name in MEASURES}
    timed = calls.frame.drop_nulls("latency_ms").filter(pl.col("has_output"))
    ours = timed.filter(IS_NEW)
    theirs = timed.filter(~IS_NEW, pl.col("category").is_in(ours["category"].unique().implode()))
    for name, quantile in (("median_ms", 0.5), ("p95_ms", 0.95)):
        new, old = (side["latency_ms"].quantile(quantile) for side in (ours, theirs))
        found[name] = None if new is None or old is None else Sides(new=new, old=old)
    return {name: sides for name, sides in found.items() if sides}


def _categories(calls: LiveCalls, live: pl.DataFrame) -> Iterator[WatchedCategory]:
    moved = live.group_by("category").agg(IS_NEW.sum(), share=IS_NEW.mean()).filter(IS_NEW > 0)
    largest = moved.sort("is_new", "category", descending=[True, False]).head(MOST_CATEGORIES)
    strata = {name: calls.strata(name) for name in ("usd", "unanswered", "feedback")}
    for id_, count, share in largest.rows():
        place = calls.categories.index(id_)
        sides = {
            name: _sides(Strata(*(part[one.category == place] for part in one)))
            for name, one in strata.items()
        }
        yield WatchedCategory(id=id_, calls=count, share_moved=share, **sides)


def _sides(strata: Strata) -> Sides | None:
    found = stats.means(strata)
    return Sides(new=found[0], old=found[1]) if found else None


def _total(amounts: list[float | None]) -> float | None:
    known = [one for one in amounts if one is not None]
    return sum(known) if known else None
