"""What a pilot teaches: the noise floor, and terms that an equal candidate would pass."""

import json
from dataclasses import replace

from switchgate.schemas.contract import Contract
from switchgate.schemas.decision import PilotAdvice
from switchgate.schemas.wording import percent
from switchgate.stats.power import SEARCH_RUNS, WORTHWHILE_CHANCE, Design, Truth, chances
from switchgate.stats.tally import Rates
from switchgate.tasks.decide.findings import Findings
from switchgate.tasks.decide.next_step import fix_unresolved

# Above this part of the allowed loss, noise alone keeps an equal candidate from passing gross.
NOISE_LIMIT = 1 / 3
MARGINS = (0.02, 0.03, 0.05, 0.075, 0.10, 0.125, 0.15, 0.20, 0.25, 0.30, 0.40, 0.50)
ADVISED = ("measure", "allowed_loss", "allowed_critical_loss")


def pilot_advice(findings: Findings) -> tuple[str, PilotAdvice | None]:
    """In words, and as figures. A pilot that left much unresolved has measured nothing."""
    design, rates = Design.of(findings.snapshot), Rates.of(findings.tallies)
    if rates.unresolved > NOISE_LIMIT * design.contract.allowed_loss:
        return f"{fix_unresolved(findings)} Then run the pilot again.", None
    design = design.resized(findings.snapshot.planned_size, design.raised_reserves)
    advised = _advised_terms(design, rates)
    advice = PilotAdvice(
        noise_floor=rates.loss,
        chance_as_written=_chance_of_equal(design, design.contract, rates),
        chance_as_advised=_chance_of_equal(design, advised, rates),
        **advised.model_dump(include=set(ADVISED)),
    )
    return _in_words(advice, design), advice


def _advised_terms(design: Design, rates: Rates) -> Contract:
    """The measure first, since that concedes least. Then margins, each time the more useful one."""
    terms = design.contract
    if terms.compare == "judges" and rates.loss > NOISE_LIMIT * terms.allowed_loss:
        terms = terms.model_copy(update={"measure": "net"})
    while _chance_of_equal(design, terms, rates) < WORTHWHILE_CHANCE and (wider := _widened(terms)):
        terms = max(wider, key=lambda one: _chance_of_equal(design, one, rates))
    return terms


def _widened(terms: Contract) -> list[Contract]:
    """The contract with one or the other margin a step wider."""
    keys = ["allowed_loss", "allowed_critical_loss"] if terms.critical else ["allowed_loss"]
    steps = {key: next((one for one in MARGINS if one > getattr(terms, key)), None) for key in keys}
    return [terms.model_copy(update={key: step}) for key, step in steps.items() if step]


def _chance_of_equal(design: Design, terms: Contract, rates: Rates) -> float:
    """Before judges, an equal candidate wins as often as it loses."""
    wins = rates.loss - rates.failures if terms.compare == "judges" else 0.0
    wins = max(0.0, min(wins, 1 - rates.loss - rates.unresolved))
    equal = Truth(rates.loss, wins, rates.unresolved, rates.failures)
    under_terms = replace(design, contract=terms).resized(design.size, design.raised_reserves)
    return chances(under_terms, {one.id: equal for one in design.strata}, runs=SEARCH_RUNS).switch


def _in_words(advice: PilotAdvice, design: Design) -> str:
    found = (
        f"The control lost to itself on {percent(advice.noise_floor)} of the traffic. With "
        f"{design.size:,} prompts an equal candidate would pass the loss gates "
        f"{advice.chance_as_written:.0%} of the time"
    )
    changes = [
        f"{key} = {json.dumps(getattr(advice, key))}"
        for key in ADVISED
        if getattr(advice, key) != getattr(design.contract, key)
    ]
    if advice.chance_as_advised < WORTHWHILE_CHANCE:
        return (
            f"{found}, and no margin up to {percent(MARGINS[-1])} would be enough. The control "
            "varies too much to be compared in this way: lower its temperature, or change compare."
        )
    if not changes:
        return f"{found}. Keep the contract as it is."
    return (
        f"{found}, and {advice.chance_as_advised:.0%} with {' and '.join(changes)}. Accept only a "
        "loss that you could live with; a larger sample is the other way to raise that chance."
    )
