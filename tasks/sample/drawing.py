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
from switchgate.store.corpus import Corpus
from switchgate.tasks.sample.deck import Deck
from switchgate.tasks.sample.strata import Drawn, Frame, sampling_frames

SPARE_SHARE = 0.2
FEWEST_SPARES = 5
# How far past its need a stratum is searched, for conversations and for records set aside.
SEARCH_DEPTH = 20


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
    decks = {id_: Deck(corpus, id_, frame, seed, depth, models) for id_, frame in frames.items()}
    strata = fit_strata(run.sample_size, frames, decks, required)
    sizes = dict.fromkeys(decks, 1) | {stratum.id: max(1, stratum.size) for stratum in strata}
    set_aside = sum((deck.set_aside(sizes[id_]) for id_, deck in decks.items()), Counter[str]())
    sample = Sample(
        requested=run.sample_size,
        seed=seed,
        strata=strata,
        set_aside=dict(set_aside),
        set_aside_records=round(sum(deck.unsendable_records() for deck in decks.values())),
        monitor_hash=monitor.whole_hash(),
    )
    return _dealt(sample, decks, corpus, observed)


def reserves(monitor: Monitor) -> dict[str, int]:
    contract = monitor.contract
    error = error_rates(contract, len(monitor.run.candidates)).switch
    least = critical_reserve(contract.allowed_critical_loss, error)
    return {id_: max(least, monitor.run.critical_sample.get(id_, 0)) for id_ in contract.critical}


def fit_strata(
    size: int, frames: Mapping[str, Frame], decks: Mapping[str, Deck], required: Mapping[str, int]
) -> list[Stratum]:
    """Dealing can show that a stratum has fewer records, or is worth less, than was assumed."""
    floors = dict(required)
    while True:
        available = {id_: deck.available for id_, deck in decks.items()}
        shares = _shares(frames, [id_ for id_ in decks if available[id_] or id_ in required])
        sizes = allocate(size, shares, available, floors)
        dealt = {id_: [card.draw for card in decks[id_].deal(sizes[id_])] for id_ in sizes}
        if any(
            len(dealt[id_]) < sizes[id_] and decks[id_].available < available[id_] for id_ in sizes
        ):
            continue
        strata = [
            Stratum(
                id=id_,
                critical=id_ in required,
                share=shares[id_],
                available=decks[id_].available,
                required=required.get(id_, 0),
                size=len(draws),
                conversation_factor=conversation_factor(draws),
            )
            for id_, draws in dealt.items()
        ]
        thin = [one for one in strata if one.is_short and one.size == sizes[one.id] < one.available]
        if not thin:
            return strata
        floors |= {stratum.id: stratum.size + 1 for stratum in thin}


def _shares(frames: Mapping[str, Frame], ids: list[str]) -> dict[str, float]:
    whole = sum(frames[id_].replayable for id_ in ids) or 1
    return {id_: frames[id_].replayable / whole for id_ in ids}


def _dealt(sample: Sample, decks: Mapping[str, Deck], corpus: Corpus, observed: bool) -> Drawn:
    draws: list[Draw] = []
    texts: list[DrawText] = []
    for stratum in sample.strata:
        # A logged answer cannot fail, so observed control needs no spares.
        spares = 0 if observed else max(FEWEST_SPARES, ceil(SPARE_SHARE * stratum.size))
        cards = decks[stratum.id].deal(stratum.size + spares)
        logged = corpus.read_rows([card.row for card in cards if observed], ["output"])
        for place, card in enumerate(cards):
            output = logged[card.row]["output"] if observed else None
            texts.append(DrawText(draw=len(draws), prompt=card.prompt, output=output))
            draws.append(replace(card.draw, draw=len(draws), spare=place >= stratum.size))
    return Drawn(sample, draws, texts)
