"""Draws the sample: each critical category's reserve first, then the rest by traffic share."""

from collections import Counter
from collections.abc import Mapping
from math import ceil

from msgspec.structs import replace

from switchgate.providers.catalog import resolve
from switchgate.schemas.errors import InputError
from switchgate.schemas.extension import built_in
from switchgate.schemas.monitor import Monitor
from switchgate.schemas.rows import Draw, DrawText
from switchgate.schemas.sample import Sample, Stratum
from switchgate.stats.allocation import allocate, conversation_factor, critical_reserve
from switchgate.stats.gates import error_rates
from switchgate.store.corpus import Corpus, open_corpus
from switchgate.store.runs import Run, draft_run
from switchgate.tasks.sample.sampler import RecordReader, Sampler, TextBuffer
from switchgate.tasks.sample.strata import Drawn, Frame, sampling_frames

SPARE_SHARE = 0.2
FEWEST_SPARES = 5
# How far past its need a stratum is searched, for conversations and for records set aside.
SEARCH_DEPTH = 20


def store_sample(run: Run, monitor: Monitor) -> Sample:
    """Freeze the sampled records, so that no later change to the corpus reaches the Run."""
    if run.is_approved():
        return run.snapshot().sample
    seed = draft_run(run, monitor)
    drawn = draw_sample(open_corpus(run.home, monitor.name), monitor, seed)
    run.commit(run.stage_rows(Draw, drawn.draws), run.stage_rows(DrawText, drawn.texts))
    return drawn.sample


def draw_sample(corpus: Corpus, monitor: Monitor, seed: int) -> Drawn:
    """The same seed and records give the same sample, wherever their files lie."""
    run = monitor.run
    if not run.candidates:
        raise InputError(f"{monitor.file}: run.candidates is empty. Name a model to try there.")
    for extension in built_in():
        if extension.sample and (drawn := extension.sample(corpus.home, monitor, seed)):
            return drawn
    observed = run.control_mode == "observed"
    names = run.candidates if observed else [run.control, *run.candidates]
    models = [resolve(monitor, name) for name in names]
    required = reserves(monitor)
    depth = SEARCH_DEPTH * max([run.sample_size, *required.values()])
    frames = sampling_frames(corpus, monitor)
    reader = RecordReader(corpus, models, with_answers=observed)
    samplers = {id_: Sampler(reader, id_, frame, seed, depth) for id_, frame in frames.items()}
    strata = fit_strata(run.sample_size, frames, samplers, required)
    sizes = dict.fromkeys(samplers, 1) | {stratum.id: max(1, stratum.size) for stratum in strata}
    set_aside = sum(
        (sampler.set_aside(sizes[id_]) for id_, sampler in samplers.items()), Counter[str]()
    )
    sample = Sample(
        requested=run.sample_size,
        seed=seed,
        strata=strata,
        set_aside=dict(set_aside),
        set_aside_records=round(sum(sampler.unsendable_records() for sampler in samplers.values())),
        monitor_hash=monitor.whole_hash(),
    )
    return _with_spares(sample, samplers, reader.texts, observed)


def reserves(monitor: Monitor) -> dict[str, int]:
    contract = monitor.contract
    error = error_rates(contract, len(monitor.run.candidates)).switch
    least = critical_reserve(contract.allowed_critical_loss, error)
    return {id_: max(least, monitor.run.critical_sample.get(id_, 0)) for id_ in contract.critical}


def fit_strata(
    size: int,
    frames: Mapping[str, Frame],
    samplers: Mapping[str, Sampler],
    required: Mapping[str, int],
) -> list[Stratum]:
    """Drawing can show that a stratum has fewer records, or is worth less, than was assumed."""
    floors = dict(required)
    while True:
        available = {id_: sampler.available for id_, sampler in samplers.items()}
        shares = _shares(frames, [id_ for id_ in samplers if available[id_] or id_ in required])
        sizes = allocate(size, shares, available, floors)
        taken = {id_: [pick.draw for pick in samplers[id_].take(sizes[id_])] for id_ in sizes}
        if any(
            len(taken[id_]) < sizes[id_] and samplers[id_].available < available[id_]
            for id_ in sizes
        ):
            continue
        strata = [
            Stratum(
                id=id_,
                critical=id_ in required,
                share=shares[id_],
                available=samplers[id_].available,
                required=required.get(id_, 0),
                size=len(draws),
                conversation_factor=conversation_factor(draws),
            )
            for id_, draws in taken.items()
        ]
        thin = [one for one in strata if one.is_short and one.size == sizes[one.id] < one.available]
        if not thin:
            return strata
        floors |= {stratum.id: stratum.size + 1 for stratum in thin}


def _shares(frames: Mapping[str, Frame], ids: list[str]) -> dict[str, float]:
    whole = sum(frames[id_].replayable for id_ in ids) or 1
    return {id_: frames[id_].replayable / whole for id_ in ids}


def _with_spares(
    sample: Sample, samplers: Mapping[str, Sampler], texts: TextBuffer, observed: bool
) -> Drawn:
    draws: list[Draw] = []
    for stratum in sample.strata:
        # A logged answer cannot fail, so observed control needs no spares.
        spares = 0 if observed else max(FEWEST_SPARES, ceil(SPARE_SHARE * stratum.size))
        for place, pick in enumerate(samplers[stratum.id].take(stratum.size + spares)):
            texts.drawn.append(pick.text)
            draws.append(replace(pick.draw, draw=len(draws), spare=place >= stratum.size))
    return Drawn(sample, draws, texts)
