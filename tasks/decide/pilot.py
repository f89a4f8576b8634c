"""What a pilot teaches: the noise floor, and terms that an equal candidate would pass."""

import json
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from switchgate.schemas.contract import Contract
from switchgate.schemas.decision import PilotAdvice
from switchgate.schemas.wording import percent
from switchgate.stats.gates import RateCriterion
from switchgate.stats.power import WORTHWHILE_CHANCE, Design, chances
from switchgate.stats.tally import LEVEL, Rates, rates_of
from switchgate.tasks.decide.findings import Findings
from switchgate.tasks.decide.next_step import fix_unresolved
from switchgate.terms.loss import failure_mark
from switchgate.terms.verdict import criteria_of

# Above this part of the allowed loss, noise alone keeps an equal candidate from passing gross.
NOISE_LIMIT = 1 / 3
MARGINS = (0.02, 0.03, 0.05, 0.075, 0.10, 0.125, 0.15, 0.20, 0.25, 0.30, 0.40, 0.50)
ADVISED = ("measure", "critical_measure", "allowed_loss", "allowed_critical_loss")


def pilot_advice(findings: Findings) -> tuple[str, PilotAdvice | None]:
    """In words, and as figures. A pilot that left much unresolved has measured nothing."""
    design, rates = Design.of(findings.snapshot), findings.rates
    faulty = (
        one for one in findings.units if one.outcome == "unresolved" and one.basis != "disputed"
    )
    if findings.share_of(faulty) > NOISE_LIMIT * design.contract.allowed_loss:
        return f"{fix_unresolved(findings)} Then run the pilot again.", None
    design = design.resized(findings.snapshot.planned_size, design.raised_reserves)
    chance_under = partial(_chance_of_equal, findings, design)
    advised = _advised_contract(design.contract, _two_sided(findings), chance_under)
    advice = PilotAdvice(
        noise_floor=rates.loss,
        chance_as_written=chance_under(design.contract),
        chance_as_advised=chance_under(advised),
        **advised.model_dump(include=set(ADVISED)),
    )
    return _in_words(advice, design), advice


def _two_sided(findings: Findings) -> float:
    """The noise that the net measure would cancel. An answer that merely differs never wins."""
    if not (findings.snapshot.contract.needs_judges or findings.snapshot.truth_field):
        return 0
    return findings.rates.loss + findings.rates.unresolved - _differing(findings)


def _differing(findings: Findings) -> float:
    return findings.share_of(one for one in findings.units if one.basis == "differs")


def _advised_contract(
    contract: Contract, noise: float, chance_under: Callable[[Contract], float]
) -> Contract:
    """The measure first, since that concedes least. Then margins, each time the more useful one."""
    if noise > NOISE_LIMIT * contract.allowed_loss:
        contract = contract.model_copy(update={"measure": "net"})
    if contract.critical and noise > NOISE_LIMIT * contract.allowed_critical_loss:
        contract = contract.model_copy(update={"critical_measure": "net"})
    while chance_under(contract) < WORTHWHILE_CHANCE and (wider := _widened(contract)):
        contract = max(wider, key=chance_under)
    return contract


def _widened(contract: Contract) -> list[Contract]:
    """The contract with one or the other margin a step wider."""
    keys = ["allowed_loss", "allowed_critical_loss"] if contract.critical else ["allowed_loss"]
    steps = {
        key: next((one for one in MARGINS if one > getattr(contract, key)), None) for key in keys
    }
    return [contract.model_copy(update={key: step}) for key, step in steps.items() if step]


def _chance_of_equal(findings: Findings, design: Design, contract: Contract) -> float:
    """Before judges or known answers, an equal candidate wins as often as it loses."""
    rates, failures = findings.rates, rates_of(findings.overall, failure_mark)
    wins = round(rates.loss - failures.loss - _differing(findings), 12)
    equal = rates._replace(win=max(0.0, min(wins, 1 - rates.loss - rates.unresolved)))

    def truth(criterion: RateCriterion) -> Rates:
        return (
            equal if criterion.is_judged else failures if criterion.mark is failure_mark else LEVEL
        )

    under_contract = replace(design, contract=contract).resized(design.size, design.raised_reserves)
    return chances(criteria_of(findings.terms, contract), under_contract, truth).switch


def _in_words(advice: PilotAdvice, design: Design) -> str:
    most = "at most " if design.contract.design == "sequential" else ""
    noun = "prompts" if design.contract.unit == "call" else "tasks"
    found = (
        f"The control lost to itself on {percent(advice.noise_floor)} of the traffic. With "
        f"{most}{design.size:,} {noun} an equal candidate would pass the loss gates "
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
