"""A sequential Run's sample: one shuffle of the records, read as far as any gate could come."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl
from msgspec.structs import replace

from switchgate.schemas.errors import RunRefused
from switchgate.schemas.monitor import MAX_SAMPLE, Monitor
from switchgate.schemas.notice import Refusal
from switchgate.schemas.rows import Draw, Ordered
from switchgate.schemas.sample import POOLED, Extended, Sample, Stratum
from switchgate.schemas.wording import counted
from switchgate.stats.allocation import Conversations, conversation_factor
from switchgate.stats.betting import FIRST_LOOK
from switchgate.stats.gates import OVERALL
from switchgate.store.corpus import Corpus
from switchgate.store.runs import Run
from switchgate.tasks.sample.sampler import SEARCH_DEPTH, Pick, RecordReader, Sampler
from switchgate.tasks.sample.strata import Drawn, drawable_records, shares_of, stratify


def draw_in_order(
    corpus: Corpus, monitor: Monitor, reader: RecordReader, seed: int, required: Mapping[str, int]
) -> Drawn:
    records = drawable_records(corpus, monitor, "key")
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
        )
        for id_, share in shares_of(frames, ids).items()
    ]
    order = shuffled(records.filter("drawable"), seed, list(required))
    return _drawn(order, strata, monitor, reader, seed)


def shuffled(records: pl.DataFrame, seed: int, critical: Sequence[str]) -> pl.DataFrame:
    """Without what no Run, however often it is extended, could come to."""
    by_content = records.sort("fingerprint", "category", "row").select("row", "category", "key")
    order = by_content[np.random.default_rng(seed).permutation(records.height)]
    return order.filter(_within(MAX_SAMPLE, critical))


def draw_further(corpus: Corpus, monitor: Monitor, reader: RecordReader, earlier: Run) -> Drawn:
    """Along the earlier Run's order. Records that have come in since then take no part."""
    snapshot, stored = earlier.snapshot(), earlier.rows(Ordered)
    # A window moves on by itself, which is no reason to give up its records.
    traffic = monitor.traffic.model_copy(update={"window": None})
    today = drawable_records(corpus, monitor.model_copy(update={"traffic": traffic}), "key")
    order = pl.DataFrame(
        [(one.record, one.category) for one in stored], ["key", "category"], orient="row"
    ).join(today.filter("drawable").select("key", "row"), "key", "left", maintain_order="left")
    needed = order.filter(_within(monitor.run.sample_size, snapshot.contract.critical))
    if gone := needed["row"].null_count():
        message = (
            f"Run {earlier.id} cannot be extended, as {counted(gone, 'record')} of its order "
            f"cannot be found in scope any more. Start a new Run with {monitor.command('run')}."
        )
        raise RunRefused([Refusal(code="cannot_extend", message=message, figures={"gone": gone})])
    return _drawn(order, snapshot.sample.strata, monitor, reader, snapshot.sample.seed, earlier)


def _within(depth: int, critical: Sequence[str]) -> pl.Expr:
    place, category = pl.int_range(pl.len()), pl.col("category")
    return (place < depth) | (category.is_in(critical) & (place.over(category) < depth))


def _drawn(
    order: pl.DataFrame,
    strata: Sequence[Stratum],
    monitor: Monitor,
    reader: RecordReader,
    seed: int,
    earlier: Run | None = None,
) -> Drawn:
    cap, reserves = (
        monitor.run.sample_size,
        {one.id: one.required for one in strata if one.critical},
    )
    placed = order.with_row_index("place").drop_nulls("row")
    near = placed.filter(_within(SEARCH_DEPTH * cap, list(reserves)))
    lanes = {OVERALL: near.head(SEARCH_DEPTH * cap)}
    lanes |= {id_: near.filter(pl.col("category") == id_) for id_ in reserves}
    records = sum(one.available for one in strata)
    samplers = {id_: Sampler(reader, id_, lane, records) for id_, lane in lanes.items()}
    picks = {id_: sampler.take(cap) for id_, sampler in samplers.items()}
    places = dict(near.select("key", "place").rows())
    planned, ids = _full_run(picks, reserves, cap), {one.id for one in strata}
    draws: list[Draw] = []
    for pick in _numbered([pick for lane in picks.values() for pick in lane], places, earlier):
        record, category = pick.draw.record, pick.draw.category
        stratum, spare = category if category in ids else POOLED, record not in planned
        reader.texts.drawn.append(pick.text)
        draws.append(
            replace(pick.draw, draw=len(draws), stratum=stratum, spare=spare, place=places[record])
        )
    in_use = [draw for draw in draws if not draw.spare]
    sample = Sample(
        requested=cap,
        seed=seed,
        strata=[_sized(one, [draw for draw in in_use if draw.stratum == one.id]) for one in strata],
        set_aside=dict(samplers[OVERALL].set_aside(cap)),
        set_aside_records=round(samplers[OVERALL].unsendable_records()),
        monitor_hash=monitor.whole_hash(),
        conversation_factor=conversation_factor(in_use),
        is_sequential=True,
        extends=_extended(earlier) if earlier else [],
    )
    rows = order.select("key", "category").iter_rows()
    return Drawn(sample, draws, reader.texts, (Ordered(record=k, category=c) for k, c in rows))


def _full_run(picks: Mapping[str, list[Pick]], reserves: Mapping[str, int], cap: int) -> set[str]:
    """The records of a Run that spends all it may on the overall gates, once it has its reserves.

    They are more than the cap where that cannot hold the reserves and the first look.
    """
    planned = {pick.draw.record for pick in picks[OVERALL][:FIRST_LOOK]}
    for id_, required in reserves.items():
        conversations = Conversations()
        for count, pick in enumerate(picks[id_], 1):
            conversations.add(pick.draw)
            planned.add(pick.draw.record)
            if round(count / conversations.factor, 9) >= required:
                break
    for pick in picks[OVERALL]:
        if len(planned) < cap:
            planned.add(pick.draw.record)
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
