"""Draws the sample: each critical category's reserve first, then the rest by traffic share."""

from collections import ChainMap, Counter
from collections.abc import Mapping
from math import ceil

from switchgate.providers.catalog import resolve
from switchgate.schemas.errors import InputError
from switchgate.schemas.extension import built_in
from switchgate.schemas.monitor import Monitor
from switchgate.schemas.rows import Draw, DrawText, Ordered
from switchgate.schemas.run_modes import Pilot, Searching, extended_run, uses_a_half, verified_run
from switchgate.schemas.sample import FEWEST_SPARES, SPARE_SHARE, Sample, Stratum
from switchgate.stats.allocation import allocate, conversation_factor, critical_reserve
from switchgate.stats.gates import error_rates
from switchgate.store.corpus import Corpus, open_corpus
from switchgate.store.home import Home
from switchgate.store.runs import Run, draft_run
from switchgate.store.units import units_in_scope
from switchgate.tasks.sample.order import draw_further, draw_in_order, without_window
from switchgate.tasks.sample.sampler import (
    SEARCH_DEPTH,
    RecordReader,
    Sampler,
    TextBuffer,
    mean_steps,
)
from switchgate.tasks.sample.strata import (
    Drawn,
    Frame,
    drawable_records,
    moved_critical,
    shares_of,
    stratify,
)


def store_sample(run: Run, monitor: Monitor) -> Sample:
    """Freeze the sampled records, so that no later change to the corpus reaches the Run."""
    if run.is_approved():
        return run.snapshot().sample
    seed = draft_run(run, monitor, "search" if isinstance(monitor, Searching) else "run")
    drawn = draw_sample(open_corpus(run.home, monitor.name), monitor, seed)
    order = [run.stage_rows(Ordered, drawn.order)] if drawn.order else []
    run.commit(run.stage_rows(Draw, drawn.draws), run.stage_rows(DrawText, drawn.texts), *order)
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
    is_live = bool(verified_run(monitor))
    names = [*([] if observed else [run.control]), *([] if is_live else monitor.candidate_models())]
    models = [resolve(monitor, name) for name in names]
    by_task = monitor.contract.unit == "task"
    tasks = (
        units_in_scope(corpus, without_window(monitor)).select("row", "steps").collect()
        if by_task
        else None
    )
    with_truth = bool(monitor.traffic.truth_field)
    with_answers = observed or is_live
    reader = RecordReader(corpus, models, tasks, with_answers=with_answers, with_truth=with_truth)
    if earlier := extended_run(monitor):
        return draw_further(corpus, monitor, reader, Run(corpus.home, earlier))
    required = reserves(monitor, min(judge_recall(corpus.home, monitor).values(), default=1))
    if monitor.contract.design == "sequential" and not isinstance(monitor, Pilot):
        return draw_in_order(corpus, monitor, reader, seed, required)
    return _draw_fixed(corpus, monitor, reader, seed, required)


def judge_recall(home: Home, monitor: Monitor) -> dict[str, float]:
    """By candidate, where it is not 1. A panel without the calibration asked for has none."""
    recall = monitor.contract.judge_recall
    if not monitor.contract.needs_judges or recall == 1:
        return {}
    if recall != "calibrated":
        return dict.fromkeys(monitor.candidate_models(), recall)
    found = (one.calibrated_recall(home, monitor) for one in built_in() if one.calibrated_recall)
    return dict(ChainMap(*map(dict, found)))


def reserves(monitor: Monitor, recall: float) -> dict[str, int]:
    contract = monitor.contract
    error = error_rates(contract, 1 if uses_a_half(monitor) else len(monitor.run.candidates)).switch
    least = critical_reserve(contract.allowed_critical_loss * recall, error)
    asked = monitor.run.critical_sample
    return {id_: max(least, asked.get(id_, 0)) for id_ in moved_critical(monitor)}


def _draw_fixed(
    corpus: Corpus, monitor: Monitor, reader: RecordReader, seed: int, required: Mapping[str, int]
) -> Drawn:
    run = monitor.run
    depth = SEARCH_DEPTH * max([run.sample_size, *required.values()])
    frames = stratify(drawable_records(corpus, monitor, seed), monitor)
    samplers = {id_: Sampler.shuffled(reader, id_, frames[id_], seed, depth) for id_ in frames}
    strata = fit_strata(run.sample_size, frames, samplers, required)
    if isinstance(monitor, Searching):
        # A critical category that cannot fill its reserve stays on the control, and stops nothing.
        strata = [one.model_copy(update={"required": 0}) for one in strata if one.size]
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
        unit=monitor.contract.unit,
        conversation_factor=conversation_factor(
            pick.draw for one in strata for pick in samplers[one.id].take(one.size)
        ),
    )
    return _with_spares(sample, samplers, reader.texts, run.control_mode == "observed")


def fit_strata(
    size: int,
    frames: Mapping[str, Frame],
    samplers: Mapping[str, Sampler],
    required: Mapping[str, int],
) -> list[Stratum]:
    """Drawing can show that a stratum has fewer records, or is worth less, than was assumed."""
    floors, given_up = dict(required), set[str]()
    while True:
        available = {id_: sampler.available for id_, sampler in samplers.items()}
        shares = shares_of(frames, [id_ for id_ in samplers if available[id_] or id_ in required])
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
                kept_by=frames[id_].kept_by,
            )
            for id_, draws in taken.items()
        ]
        short = [one for one in strata if one.is_short and one.id not in given_up]
        if not short:
            return strata
        for one in short:
            floors[one.id] = _grown(one)
            # A reserve that no number of its records can fill should not swell the sample.
            if not one.size == sizes[one.id] < one.available:
                floors[one.id] = one.required
                given_up.add(one.id)


def _grown(stratum: Stratum) -> int:
    """A further prompt adds at most 2 / d to the effective size, so fewer would not do."""
    missing = stratum.required - stratum.effective_size
    return stratum.size + max(1, int(missing * stratum.conversation_factor / 2))


def _with_spares(
    sample: Sample, samplers: Mapping[str, Sampler], texts: TextBuffer, observed: bool
) -> Drawn:
    draws: list[Draw] = []
    for stratum in sample.strata:
        # A logged answer cannot fail, so observed control needs no spares.
        spares = 0 if observed else max(FEWEST_SPARES, ceil(SPARE_SHARE * stratum.size))
        for place, pick in enumerate(samplers[stratum.id].take(stratum.size + spares)):
            draws += texts.numbered(pick, spare=place >= stratum.size)
    return Drawn(sample.model_copy(update={"mean_steps": mean_steps(draws)}), draws, texts)
