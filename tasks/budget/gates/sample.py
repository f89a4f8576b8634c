"""Gates on the spread of the sample: critical categories have their evidence, and none is unseen.

These refusals often have one cause, which is told once. A size that they advise has been tried.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from math import ceil

import polars as pl

from switchgate.schemas.monitor import MAX_SAMPLE, Monitor
from switchgate.schemas.notice import Refusal
from switchgate.schemas.rows import Draw
from switchgate.schemas.sample import (
    BLIND_SPOT_SAMPLE,
    BLIND_SPOT_TRAFFIC,
    MIN_SAMPLE,
    Sample,
    Stratum,
)
from switchgate.schemas.wording import counted, percent
from switchgate.store.units import conversations_of, units_in_scope
from switchgate.tasks.budget.proposal import Proposal
from switchgate.tasks.sample.drawing import draw_sample

TRIES, GROWTH = 12, 1.15
BY_TASK = 'Set unit = "task" under [contract], which counts each of them once'


def sound_spread(proposal: Proposal) -> Iterator[Refusal]:
    sample = proposal.snapshot.sample
    related = [one for one in sample.strata if one.is_short and one.conversation_factor > 1]
    yield from (
        _too_few(one, sample) for one in sample.strata if one.is_short and one not in related
    )
    if related:
        yield _too_related(related, proposal)
    elif _is_overgrown(sample):
        yield _overgrown(proposal)
    elif not sample.benchmark:
        # A benchmark has a gate of its own for this, under the policy's thresholds.
        yield from _blind_spots(proposal)


def conversations_in(proposal: Proposal, categories: Sequence[str] = ()) -> tuple[int, float]:
    """How many there are to draw on, and how many separate prompts all their records are worth."""
    return _conversations(proposal, proposal.monitor, categories)


def _conversations(
    proposal: Proposal, monitor: Monitor, categories: Sequence[str]
) -> tuple[int, float]:
    units = units_in_scope(proposal.corpus, monitor).filter("drawable")
    units = units.filter(pl.col("category").is_in(categories)) if categories else units
    found = conversations_of(units.with_columns(category=pl.lit(""))).collect()
    return int(found["conversations"].sum()), float(found["worth"].sum())


def worth_by_task(proposal: Proposal, categories: Sequence[str] = ()) -> float:
    """Zero where the Monitor counts tasks already."""
    monitor = proposal.monitor
    by_task = monitor.model_copy(
        update={"contract": monitor.contract.model_copy(update={"unit": "task"})}
    )
    return (
        _conversations(proposal, by_task, categories)[1] if monitor.contract.unit == "call" else 0
    )


def _too_few(stratum: Stratum, sample: Sample) -> Refusal:
    return Refusal(
        code="critical_evidence",
        message=f'The critical category "{stratum.id}" needs {stratum.required} separate '
        f"{sample.noun}s and has {stratum.size}. Ingest more of its traffic, widen its rule, or "
        "raise allowed_critical_loss.",
        figures=_figures(stratum),
    )


def _figures(stratum: Stratum) -> dict[str, object]:
    return {
        "category": stratum.id,
        "required": stratum.required,
        "available": stratum.available,
        "effective": stratum.effective_size,
    }


def _too_related(strata: Sequence[Stratum], proposal: Proposal) -> Refusal:
    needs = " ".join(
        f'The critical category "{one.id}" needs {one.required} separate '
        f"{proposal.snapshot.sample.noun}s and has {one.size}, worth {one.effective_size:.1f} as "
        "they share conversations."
        for one in strata
    )
    is_cured = _is_cured_by_task(strata, proposal)
    fix = BY_TASK if is_cured else "Ingest more conversations, or raise allowed_critical_loss"
    return Refusal(
        code="critical_evidence",
        message=f"{needs} Turns of one conversation tend to fail together, so a larger sample of "
        f"the same few would not help. {fix}.",
        figures=_figures(strata[0]),
        remedy={"contract.unit": "task"} if is_cured else {},
    )


def _is_cured_by_task(strata: Sequence[Stratum], proposal: Proposal) -> bool:
    return all(worth_by_task(proposal, [one.id]) >= one.required for one in strata)


def _is_overgrown(sample: Sample) -> bool:
    has_reserves = any(one.critical for one in sample.strata)
    return sample.size > max(sample.requested, MIN_SAMPLE * (not has_reserves))


def _overgrown(proposal: Proposal) -> Refusal:
    sample = proposal.snapshot.sample
    critical = [one for one in sample.strata if one.critical]
    needs = ", ".join(f"{one.id} {one.size}" for one in critical)
    rest = f"one {sample.noun} for each other stratum"
    rest = "a first look at each candidate's traffic" if sample.is_sequential else rest
    what = f"The critical reserves ({needs}) and {rest} need" if needs else f"For {rest} it needs"
    said = f"{what} {counted(sample.size, sample.noun)}, and the sample is {sample.requested}."
    fix, remedy = _larger_sample(proposal)
    fix += ", or raise allowed_critical_loss" * bool(critical)
    # A few long conversations have swollen these reserves.
    if swollen := [one for one in critical if one.size > 2 * one.required]:
        said += " Turns of one conversation tend to fail together, and long ones fill the reserves."
        if _is_cured_by_task(critical, proposal) and _fits_by_task(swollen, sample):
            fix, remedy = BY_TASK, {"contract.unit": "task"}
    return Refusal(
        code="critical_evidence" if critical else "sample_too_small",
        message=f"{said} {fix}.",
        figures={
            "needed": remedy.get("run.sample_size", sample.size),
            "sample_size": sample.requested,
            "reserves": {one.id: one.size for one in critical},
        },
        remedy=remedy,
    )


def _fits_by_task(swollen: Sequence[Stratum], sample: Sample) -> bool:
    return sample.size - sum(one.size - one.required for one in swollen) <= sample.requested


def _blind_spots(proposal: Proposal) -> Iterator[Refusal]:
    shares, sampled = _large_categories(proposal), _sampled(proposal.prompts.draws)
    for id_ in _unseen(shares, sampled):
        share, units, replayable = shares[id_]
        fix, remedy = _larger_sample(proposal) if id_ in _can_be_seen(proposal) else ("", {})
        if not remedy:
            fix = f"Make more of it replayable ({proposal.monitor.command('readiness')} says how)"
        excluded = [*proposal.monitor.traffic.exclude_categories, id_]
        noun = "record" if proposal.snapshot.sample.unit == "call" else "task"
        yield Refusal(
            code="blind_spot",
            message=f'"{id_}" is {percent(share)} of the traffic in scope but '
            f"{percent(sampled.get(id_, 0))} of the sample, and {replayable:,} of its "
            f"{counted(units, noun)} can be replayed. {fix}, or list it in "
            "exclude_categories so that the verdict does not speak for it.",
            figures={
                "category": id_,
                "traffic_share": share,
                "sample_share": sampled.get(id_, 0.0),
            },
            remedy=remedy or {"traffic.exclude_categories": excluded},
        )


def _large_categories(proposal: Proposal) -> dict[str, tuple[float, int, int]]:
    """Each that moves, with its share of the scope, its units and those that can be replayed."""
    counts = [(one.id, one.records, one.replayable) for one in proposal.categories]
    if proposal.snapshot.sample.unit == "task":
        units = units_in_scope(proposal.corpus, proposal.monitor).group_by("category")
        counts = units.agg(pl.len(), pl.sum("replayable")).sort("category").collect().rows()
    whole = sum(count for _, count, _ in counts)
    return {
        id_: (count / whole, count, replayable)
        for id_, count, replayable in counts
        if count > BLIND_SPOT_TRAFFIC * whole and proposal.snapshot.asked_on(id_)
    }


def _can_be_seen(proposal: Proposal) -> list[str]:
    """A category that can hardly be replayed stays unseen in a sample of any size."""
    least = BLIND_SPOT_SAMPLE * sum(one.available for one in proposal.snapshot.sample.strata)
    return [id_ for id_, (_, _, count) in _large_categories(proposal).items() if count >= least]


def _sampled(draws: Sequence[Draw]) -> dict[str, float]:
    counts = Counter(draw.category for draw in draws if not draw.spare and not draw.step)
    return {id_: count / counts.total() for id_, count in counts.items()}


def _unseen(large: Iterable[str], sampled: Mapping[str, float]) -> list[str]:
    return [id_ for id_ in large if sampled and sampled.get(id_, 0) < BLIND_SPOT_SAMPLE]


def _larger_sample(proposal: Proposal) -> tuple[str, dict[str, object]]:
    """The advice, and its keys. Where conversations matter, it holds only for the same seed."""
    snapshot = proposal.snapshot
    if not (size := _size_that_passes(proposal)):
        return "No larger sample of these records would do. Ingest more traffic", {}
    advice, remedy = f"Ask for {snapshot.size_option} {size}", {"run.sample_size": size}
    if proposal.monitor.run.seed is None and snapshot.sample.conversation_factor > 1:
        seed = snapshot.sample.seed
        return f"{advice} --seed {seed}", {**remedy, "run.seed": seed}
    return advice, {**remedy}


def _size_that_passes(proposal: Proposal) -> int | None:
    monitor, sample, large = proposal.monitor, proposal.snapshot.sample, _can_be_seen(proposal)
    replayable = sum(one.available for one in sample.strata)
    size = max(sample.size, MIN_SAMPLE) if _is_overgrown(sample) else ceil(GROWTH * sample.size)
    for _ in range(TRIES):
        size = min(size, replayable, MAX_SAMPLE)
        run = monitor.run.model_copy(update={"sample_size": size})
        drawn = draw_sample(proposal.corpus, monitor.model_copy(update={"run": run}), sample.seed)
        if drawn.sample.size == size and not _unseen(large, _sampled(drawn.draws)):
            return size
        if size == min(replayable, MAX_SAMPLE):
            break
        size = drawn.sample.size if drawn.sample.size > size else ceil(GROWTH * size)
    return None
