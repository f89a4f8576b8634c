"""Puts a proposed Run through every gate, and reports all that they find at once."""

from collections.abc import Iterable

from switchgate.schemas.model import Model
from switchgate.schemas.monitor import Monitor
from switchgate.schemas.plan import Plan, Recipient, Requirement
from switchgate.store.home import Home
from switchgate.store.runs import seed_for
from switchgate.tasks.budget.estimate import estimate_cost
from switchgate.tasks.budget.gates import evidence, governance, money, observed, roles, variable
from switchgate.tasks.budget.proposal import Proposal, propose
from switchgate.tasks.budget.prospects import planning_warnings, verdict_chances
from switchgate.tasks.budget.warnings import standing_warnings
from switchgate.tasks.classify.categories import classify_corpus
from switchgate.tasks.sample.drawing import draw_sample

GATES = (
    evidence.current_corpus,
    evidence.least_sample,
    evidence.enough_records,
    evidence.active_critical_categories,
    evidence.exclusions_exist,
    evidence.critical_reserves,
    evidence.no_blind_spot,
    observed.observed_control,
    variable.one_variable,
    variable.parameters_apply,
    variable.own_deployments,
    variable.prompts_apply,
    variable.control_as_logged,
    roles.frozen_pool,
    roles.known_vendors,
    roles.full_panels,
    roles.keys_are_set,
    governance.calibrated_judges,
    governance.covered_incidents,
    governance.recorded_answers,
    governance.aligned_benchmark,
    money.monthly_allowance,
    money.known_prices,
)


def plan_run(home: Home, monitor: Monitor) -> Plan:
    """What a Run on the stored corpus would be. It calls no model and takes no allowance."""
    drawn = draw_sample(classify_corpus(home, monitor), monitor, seed_for(monitor))
    proposal = propose(home, monitor, drawn)
    plan = assess(proposal)
    warnings = plan.warnings + planning_warnings(proposal)
    return plan.model_copy(
        update={"warnings": warnings, "chances": verdict_chances(proposal.snapshot)}
    )


def assess(proposal: Proposal) -> Plan:
    """All that the budget gate needs. It simulates nothing."""
    snapshot, estimate = proposal.snapshot, estimate_cost(proposal)
    refusals = [refusal for gate in GATES for refusal in gate(proposal)]
    less = "try fewer candidates" if snapshot.sample.benchmark else "ask for a smaller sample"
    refusals += money.run_ceiling(proposal.monitor, estimate, less)
    return Plan(
        status="refused" if refusals else "ready",
        refusals=refusals,
        warnings=standing_warnings(proposal),
        monitor=snapshot.monitor,
        control=snapshot.control.name,
        control_mode=snapshot.control_mode,
        contract_hash=snapshot.contract_hash,
        terms=[
            Requirement(key=term.key, name=name, asks=asks)
            for term in snapshot.extended().terms
            for name, asks in term.requirements(snapshot)
        ],
        sample=snapshot.sample.sizes(),
        coverage=snapshot.coverage,
        panels=snapshot.panels,
        estimate=estimate,
        ceiling_usd=proposal.monitor.budget.run_ceiling_usd,
        recipients=recipients_of(snapshot.called),
        suite_examples=len(snapshot.suite.entries) if snapshot.suite else 0,
    )


def recipients_of(models: Iterable[Model]) -> list[Recipient]:
    by_url: dict[str, list[str]] = {}
    for model in models:
        by_url.setdefault(model.base_url, []).append(model.name)
    return [Recipient(url=url, models=names) for url, names in by_url.items()]
