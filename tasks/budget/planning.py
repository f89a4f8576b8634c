"""Puts a proposed Run through every gate, and reports all that they find at once."""

from collections.abc import Iterable, Iterator

from switchgate.schemas.extension import Internal
from switchgate.schemas.model import Model
from switchgate.schemas.monitor import Monitor
from switchgate.schemas.notice import Finding, Notice, Refusal
from switchgate.schemas.outside_code import findings_from
from switchgate.schemas.plan import Estimate, Plan, Recipient, Requirement
from switchgate.schemas.run_modes import spent_on_search
from switchgate.schemas.sample import MIN_SAMPLE
from switchgate.schemas.snapshot import Snapshot, confirm_command
from switchgate.store.home import Home
from switchgate.store.runs import seed_for
from switchgate.tasks.budget.estimate import estimate_cost
from switchgate.tasks.budget.gates import (
    evidence,
    extending,
    money,
    observed,
    roles,
    routes,
    sample,
    variable,
)
from switchgate.tasks.budget.personal_data import personal_data_in, privacy_notices
from switchgate.tasks.budget.proposal import Proposal, propose
from switchgate.tasks.budget.prospects import planning_warnings, with_chances
from switchgate.tasks.budget.warnings import standing_warnings
from switchgate.tasks.classify.categories import classify_corpus
from switchgate.tasks.sample.drawing import draw_sample

# Another seed draws other prompts, so an advised size leaves some room.
SIZES_TRIED, SHRINK = 5, 0.95
GATES = (
    extending.same_terms,
    evidence.current_corpus,
    evidence.least_sample,
    evidence.enough_records,
    evidence.active_critical_categories,
    evidence.exclusions_exist,
    routes.known_categories,
    routes.traffic_to_move,
    routes.categories_to_search,
    routes.known_before_the_call,
    evidence.tasks_exist,
    sample.sound_spread,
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
)


def plan_run(home: Home, monitor: Monitor) -> Plan:
    """What a Run on the stored corpus would be. It calls no model and takes no allowance."""
    drawn = draw_sample(classify_corpus(home, monitor), monitor, seed_for(monitor))
    proposal = propose(home, monitor, drawn)
    plan = assess(proposal)
    warnings = plan.warnings + planning_warnings(proposal)
    plan = plan.model_copy(update={"warnings": warnings})
    return with_chances(plan, proposal.snapshot)


def assess(proposal: Proposal) -> Plan:
    """All that the budget gate needs. It simulates nothing."""
    snapshot, estimate = proposal.snapshot, estimate_cost(proposal)
    draft = _draft(proposal, estimate)
    added = list(_of_extensions(proposal, draft))
    refusals = [
        *(refusal for gate in GATES for refusal in gate(proposal)),
        *(one for one in added if isinstance(one, Refusal)),
        *money.monthly_allowance(proposal),
        *money.known_prices(proposal),
        *_ceiling(proposal, estimate),
    ]
    warnings = standing_warnings(proposal, [one for one in added if isinstance(one, Notice)])
    warnings += privacy_notices(snapshot, draft.personal_data)
    if refusals and snapshot.ladder and not snapshot.sample.extends:
        refusals[-1] = _after_search(refusals[-1], snapshot, snapshot.ladder.search_id)
    status = "refused" if refusals else "ready"
    return draft.model_copy(update={"status": status, "refusals": refusals, "warnings": warnings})


def _ceiling(proposal: Proposal, estimate: Estimate) -> Iterator[Refusal]:
    monitor, sample = proposal.monitor, proposal.snapshot.sample
    size = None if sample.benchmark or sample.extends else _size_that_fits(proposal, estimate)
    less = (
        f"ask for {proposal.snapshot.size_option} {size}"
        if size
        else "try fewer or cheaper candidates"
    )
    for refusal in money.run_ceiling(monitor, estimate, less):
        fitting = {money.FITTING: size} if size else {}
        yield refusal.model_copy(update={"figures": refusal.figures | fitting})


def _size_that_fits(proposal: Proposal, estimate: Estimate) -> int | None:
    """Drawn and priced, as a part of the cost does not shrink with the sample."""
    monitor, sample = proposal.monitor, proposal.snapshot.sample
    room, size = monitor.budget.run_ceiling_usd - spent_on_search(monitor), sample.requested
    for _ in range(SIZES_TRIED):
        if estimate.cautious_usd <= room:
            return size if size < sample.requested else None
        if (size := int(size * SHRINK * room / estimate.cautious_usd)) < MIN_SAMPLE:
            return None
        smaller = monitor.model_copy(
            update={"run": monitor.run.model_copy(update={"sample_size": size})}
        )
        drawn = draw_sample(proposal.corpus, smaller, sample.seed)
        if drawn.sample.size != size:
            return None
        estimate = estimate_cost(propose(proposal.home, smaller, drawn))
    return None


def _after_search(refusal: Refusal, snapshot: Snapshot, search_id: str) -> Refusal:
    command = confirm_command(snapshot.monitor_file, search_id, snapshot.sample.requested)
    message = f"{refusal.message} The search is kept, so go on with `{command}`."
    figures = refusal.figures | {"search_id": search_id}
    return refusal.model_copy(update={"message": message, "figures": figures})


def _of_extensions(proposal: Proposal, draft: Plan) -> Iterator[Refusal | Notice]:
    """A gate that breaks refuses the Run, as it might have done so had it worked."""
    for gate in proposal.monitor.extended().gates:
        if isinstance(gate, Internal):
            yield from gate.call(proposal)
        else:
            plan = draft.model_copy(deep=True)
            yield from map(_as_told, findings_from("gate", gate, plan, if_broken="blocking"))


def _as_told(finding: Finding) -> Refusal | Notice:
    """Programs rely on the list of refusal codes, so a user's own code goes among the figures."""
    if finding.severity == "warning":
        return Notice(code=finding.code, message=finding.message)
    figures = finding.figures | {"code": finding.code}
    return Refusal(code="extension", message=finding.message, figures=figures)


def _draft(proposal: Proposal, estimate: Estimate) -> Plan:
    """The plan before any gate has been asked."""
    snapshot = proposal.snapshot
    return Plan(
        status="ready",
        refusals=[],
        warnings=[],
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
        same_vendor_reason=snapshot.same_vendor_reason,
        judge_recall=snapshot.judge_recall,
        estimate=estimate,
        ceiling_usd=proposal.monitor.budget.run_ceiling_usd,
        recipients=recipients_of(snapshot.called),
        personal_data=personal_data_in(proposal.prompts.drawn),
        suite_examples=len(snapshot.suite.entries) if snapshot.suite else 0,
        routes=[route for route in snapshot.routes if not route.is_lone],
        confirm_size=snapshot.search.confirm_size if snapshot.search else None,
    )


def recipients_of(models: Iterable[Model]) -> list[Recipient]:
    by_url: dict[str, list[str]] = {}
    for model in models:
        by_url.setdefault(model.base_url, []).append(model.name)
    return [Recipient(url=url, models=names) for url, names in by_url.items()]
