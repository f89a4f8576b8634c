"""A sequential Run's sample: one shuffle of the records, read as far as any gate could come."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from switchgate.schemas.errors import RunRefused
from switchgate.schemas.monitor import MAX_SAMPLE, Monitor
from switchgate.schemas.notice import Refusal
from switchgate.schemas.route import NamedRoute
from switchgate.schemas.rows import Draw, Ordered
from switchgate.schemas.run_modes import ladder_of
from switchgate.schemas.sample import Extended, Sample, Stratum
from switchgate.schemas.wording import counted
from switchgate.stats.allocation import Conversations, conversation_factor
from switchgate.stats.betting import FIRST_LOOK
from switchgate.store.corpus import Corpus
from switchgate.store.runs import Run
from switchgate.tasks.sample.sampler import SEARCH_DEPTH, Pick, RecordReader, Sampler, mean_steps
from switchgate.tasks.sample.strata import (
    Drawn,
    drawable_records,
    moved_by,
    moved_critical,
    shares_of,
    stratify,
    stratum_of,
)


def draw_in_order(
    corpus: Corpus, monitor: Monitor, reader: RecordReader, seed: int, required: Mapping[str, int]
) -> Drawn:
    records = drawable_records(corpus, monitor, seed, "key")
    frames = stratify(records, monitor)
    ids = [id_ for id_ in frames if frames[id_].drawable.height or id_ in required]
    strata = [
        Stratum(
            id=id_,
            critical=id_ in required,
            share=share,
            available=frames[id_].drawable.height,
            required=required.get(id_, 0),
            size=0,
            conversation_factor=1,
            kept_by=frames[id_].kept_by,
        )
        for id_, share in shares_of(frames, ids).items()
    ]
    order = shuffled(records.filter("drawable"), seed, monitor)
    return _drawn(order, strata, monitor, reader, seed)


def shuffled(records: pl.DataFrame, seed: int, monitor: Monitor) -> pl.DataFrame:
    """Without what no Run, however often it is extended, could come to."""
    by_content = records.sort("fingerprint", "category", "row").select("row", "category", "key")
    order = by_content[np.random.default_rng(seed).permutation(records.height)]
    return order.filter(_within(MAX_SAMPLE, monitor))


def draw_further(corpus: Corpus, monitor: Monitor, reader: RecordReader, earlier: Run) -> Drawn:
    """Along the earlier Run's order. Records that have come in since then take no part."""
    snapshot, stored = earlier.snapshot(), earlier.rows(Ordered)
    today = drawable_records(corpus, without_window(monitor), snapshot.sample.seed, "key")
    order = pl.DataFrame(
        [(one.record, one.category) for one in stored], ["key", "category"], orient="row"
    ).join(today.filter("drawable").select("key", "row"), "key", "left", maintain_order="left")
    needed = order.filter(_within(monitor.run.sample_size, monitor))
    if gone := needed["row"].null_count():
        message = (
            f"Run {earlier.id} cannot be extended, as {counted(gone, 'record')} of its order "
            f"cannot be found in scope any more. Start a new Run with {monitor.command('run')}."
        )
        raise RunRefused([Refusal(code="cannot_extend", message=message, figures={"gone": gone})])
    return _drawn(order, snapshot.sample.strata, monitor, reader, snapshot.sample.seed, earlier)


def without_window(monitor: Monitor) -> Monitor:
    """A window moves on by itself, which is no reason to give up a record that has been drawn."""
    traffic = monitor.traffic.model_copy(update={"window": None})
    return monitor.model_copy(update={"traffic": traffic})


def _lanes(monitor: Monitor) -> list[pl.Expr]:
    """The records that each gate reads: all of them first, then by route, then by category."""
    routes = {route.moved(): route for route in monitor.tested_routes()}
    by_route = [*map(moved_by, routes.values())]
    critical = [pl.col("category") == id_ for id_ in moved_critical(monitor)]
    return [pl.any_horizontal(by_route), *by_route, *critical]


def _within(depth: int, monitor: Monitor) -> pl.Expr:
    return pl.any_horizontal(lane & (lane.cum_sum() <= depth) for lane in _lanes(monitor))


def _drawn(
    order: pl.DataFrame,
    strata: Sequence[Stratum],
    monitor: Monitor,
    reader: RecordReader,
    seed: int,
    earlier: Run | None = None,
) -> Drawn:
    cap, routes = monitor.run.sample_size, monitor.tested_routes()
    placed = order.with_row_index("place").drop_nulls("row")
    near = placed.filter(_within(SEARCH_DEPTH * cap, monitor))
    records = sum(one.available for one in strata)
    samplers = [
        Sampler(reader, "", near.filter(lane).head(SEARCH_DEPTH * cap), records)
        for lane in _lanes(monitor)
    ]
    places = dict(near.select("key", "place").rows())
    picks = _numbered([pick for one in samplers for pick in one.take(cap)], places, earlier)
    in_order = sorted((pick.draw for pick in picks), key=lambda draw: places[draw.record])
    planned = _full_run(in_order, strata, routes[:1] if ladder_of(monitor) else routes, cap)
    ids = {one.id for one in strata}
    draws: list[Draw] = []
    for pick in picks:
        record, category = pick.draw.record, pick.draw.category
        stratum, spare = stratum_of(category, ids, routes), record not in planned
        draws += reader.texts.numbered(pick, stratum=stratum, spare=spare, place=places[record])
    in_use = [draw for draw in draws if not draw.spare and not draw.step]
    sample = Sample(
        requested=cap,
        seed=seed,
        strata=[_sized(one, [draw for draw in in_use if draw.stratum == one.id]) for one in strata],
        set_aside=dict(samplers[0].set_aside(cap)),
        set_aside_records=round(samplers[0].unsendable_records()),
        monitor_hash=monitor.whole_hash(),
        conversation_factor=conversation_factor(in_use),
        unit=monitor.contract.unit,
        mean_steps=mean_steps(draws),
        is_sequential=True,
        extends=_extended(earlier) if earlier else [],
    )
    rows = order.select("key", "category").iter_rows()
    return Drawn(sample, draws, reader.texts, (Ordered(record=k, category=c) for k, c in rows))


def _full_run(
    order: Sequence[Draw], strata: Sequence[Stratum], routes: Sequence[NamedRoute], cap: int
) -> set[str]:
    """The records of a Run that spends all it may on the overall gates, once it has its reserves.

    They are more than the cap where that cannot hold the reserves and each route's first look.
    """
    planned: set[str] = set()
    for route in routes:
        planned.update([draw.record for draw in order if route.moves(draw.category)][:FIRST_LOOK])
    for stratum in (one for one in strata if one.critical):
        conversations = Conversations()
        for count, draw in enumerate((one for one in order if one.category == stratum.id), 1):
            conversations.add(draw)
            planned.add(draw.record)
            if round(count / conversations.factor, 9) >= stratum.required:
                break
    for draw in order:
        if len(planned) < cap:
            planned.add(draw.record)
    return planned


def _numbered(picks: Sequence[Pick], places: Mapping[str, int], earlier: Run | None) -> list[Pick]:
    """Each record once. An earlier Run's draws keep their numbers, under which its pairs lie."""
    numbers = {draw.record: draw.draw for draw in earlier.rows(Draw)} if earlier else {}
    once = {pick.draw.record: pick for pick in picks}
    return [once[key] for key in sorted(once, key=lambda k: (numbers.get(k, np.inf), places[k]))]


def _sized(stratum: Stratum, draws: Sequence[Draw]) -> Stratum:
    sized = {"size": len(draws), "conversation_factor": conversation_factor(draws)}
    return stratum.model_copy(update=sized)


def _extended(earlier: Run) -> list[Extended]:
    sample, decision = earlier.snapshot().sample, earlier.decision()
    assert decision.stop, "only a sequential Run is extended"
    last = Extended(
        run_id=earlier.id,
        sample_size=sample.requested,
        prompts=decision.stop.started,
        settled=[one.name for one in decision.candidates if one.verdict != "inconclusive"],
    )
    return [*sample.extends, last]
