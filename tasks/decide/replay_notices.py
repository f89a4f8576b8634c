"""Notices on how the answers were got and priced."""

from collections import Counter
from collections.abc import Iterator
from datetime import date
from functools import partial

from switchgate.providers.requests import MADE_ROOM
from switchgate.schemas.model import Model, Usage
from switchgate.schemas.notice import Notice
from switchgate.schemas.rows import Replay
from switchgate.schemas.snapshot import Snapshot
from switchgate.schemas.wording import by_cause, counted, percent
from switchgate.stats.savings import mean_costs
from switchgate.tasks.decide.findings import Findings
from switchgate.tasks.engine.pricing import cost_on, price_changes, price_changes_in_words


def replay_notices(findings: Findings) -> list[Notice]:
    sides = [
        (findings.snapshot.control, list(findings.control_replays.values())),
        *(
            (model, [one for one in findings.replays.values() if one.candidate == model.name])
            for model in findings.snapshot.models_of(findings.candidate)
        ),
    ]
    failed = partial(_failed, was_judged=not findings.failed_check)
    checks = (_made_room, _capped, failed, _changed, _estimated, _surcharged)
    return [
        *(notice for check in checks for side in sides for notice in check(*side)),
        *_cache_share(findings),
        *_later_prices(findings, sides),
    ]


def _made_room(model: Model, replays: list[Replay]) -> Iterator[Notice]:
    if caps := [replay.cap or 0 for replay in replays if MADE_ROOM in replay.changes]:
        yield Notice(
            code="thinking_room",
            message=f"{model.name} thinks before it answers, and the logged output cap left it no "
            f"room for that. {counted(len(caps), 'request')} had a cap of up to {max(caps):,} "
            "tokens instead. Raise production's cap to that, or its answers will be cut or empty.",
        )


def _capped(model: Model, replays: list[Replay]) -> Iterator[Notice]:
    if caps := [replay.cap for replay in replays if replay.ending == "capped"]:
        yield Notice(
            code="output_cap",
            message=f"{counted(len(caps), 'answer')} of {model.name} hit the output cap of "
            f"{caps[0]:,} tokens, which leaves each such pair unresolved.",
        )


def _failed(model: Model, replays: list[Replay], *, was_judged: bool) -> Iterator[Notice]:
    if faults := Counter(replay.fault or "" for replay in replays if replay.ending == "failed"):
        is_control = replays[0].candidate is None
        effect = " Spare prompts took their place." if is_control else " Each is a loss."
        yield Notice(
            code="failed_calls",
            message=f"{model.name} gave no answer to {counted(faults.total(), 'prompt')} "
            f"({by_cause(faults)}).{effect if was_judged else ''}",
        )


def _changed(model: Model, replays: list[Replay]) -> Iterator[Notice]:
    changes = Counter(change for replay in replays for change in replay.changes)
    del changes[MADE_ROOM]
    if changes:
        listed = "; ".join(f"{change} ({count})" for change, count in changes.most_common())
        yield Notice(
            code="request_changed",
            message=f"Some requests to {model.name} could not be sent as logged: {listed}.",
        )


def _estimated(model: Model, replays: list[Replay]) -> Iterator[Notice]:
    if model.price and (count := sum(replay.estimated for replay in replays)):
        yield Notice(
            code="cost_estimated",
            message=f"The cost of {counted(count, 'answer')} of {model.name} is estimated, as no "
            "usage was reported, or it counts input that the log has lost. Hidden reasoning is not "
            "in an estimate from length.",
        )


def _surcharged(model: Model, replays: list[Replay]) -> Iterator[Notice]:
    if count := sum(replay.surcharged for replay in replays):
        yield Notice(
            code="surcharged",
            message=f"The host of {model.name} charged more than its listed price for "
            f"{counted(count, 'answer')}. Savings count what it charged.",
        )


def _cache_share(findings: Findings) -> Iterator[Notice]:
    if share := findings.snapshot.coverage.cache_share:
        yield Notice(
            code="cache_share",
            message=f"Both sides are priced with {percent(share)} of their input cached, as the "
            "logs show, each at its own cached rate, or its full rate where it has none. Charges "
            "for writing to a cache are counted too.",
        )


def _later_prices(findings: Findings, sides: list[tuple[Model, list[Replay]]]) -> Iterator[Notice]:
    snapshot, models = findings.snapshot, [model for model, _ in sides]
    days, costs = price_changes(*models), mean_costs(findings.overall)
    if not days or not costs or not costs[0] or snapshot.pilot:
        return
    theirs, ours = (
        usd * _dearer_by(max(days), *side, snapshot) for usd, side in zip(costs, sides, strict=True)
    )
    savings, least = 1 - ours / theirs, snapshot.contract.min_savings
    short = (
        f", short of the {percent(least)} required" if least is not None and savings < least else ""
    )
    yield Notice(
        code="price_change",
        message=f"{price_changes_in_words(*models)} Savings are then about {percent(savings)}"
        f"{short}. The verdict rests on the earlier prices.",
    )


def _dearer_by(day: date, model: Model, replays: list[Replay], snapshot: Snapshot) -> float:
    sizes = [Usage(one.input_tokens, one.output_tokens) for one in replays]
    now, later = (cost_on(one, model, sizes, snapshot) for one in (None, day))
    return later / now if now and later else 1.0
