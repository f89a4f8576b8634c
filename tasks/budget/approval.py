"""The budget gate itself: the only place where a Run gets leave to spend."""

from math import isfinite

from sqlmodel import Session

from switchgate.progress import remark
from switchgate.schemas.errors import InputError, RunRefused
from switchgate.schemas.monitor import Monitor
from switchgate.schemas.plan import Plan
from switchgate.schemas.rows import Draw, DrawText
from switchgate.schemas.run_modes import spent_on_search
from switchgate.schemas.sample import Sample
from switchgate.schemas.tables import ApprovalRow, RunFileRow, RunRow
from switchgate.schemas.wording import dollars
from switchgate.store.monitors import freeze_first_pool, take_turn
from switchgate.store.runs import SNAPSHOT, Run, discard_draft
from switchgate.store.spend import spend_of
from switchgate.tasks.budget.gates.money import allowance_left
from switchgate.tasks.budget.planning import assess
from switchgate.tasks.budget.proposal import Proposal, propose
from switchgate.tasks.budget.prospects import spending_warnings
from switchgate.tasks.budget.warnings import dated_sample, unlogged_control
from switchgate.tasks.sample.strata import Drawn


def pass_gate(run: Run, monitor: Monitor, sample: Sample) -> None:
    """Approve the Run, or raise RunRefused with every reason."""
    if run.is_approved():
        return
    if sample.monitor_hash != monitor.whole_hash():
        raise InputError("The sample was drawn under other settings. Draw it with this Monitor.")
    try:
        proposal = propose(run.home, monitor, Drawn(sample, run.rows(Draw), run.reader(DrawText)))
        plan = assess(proposal)
        if plan.refusals:
            raise RunRefused(plan.refusals)
        for notice in (
            *unlogged_control(proposal),
            *spending_warnings(proposal),
            *dated_sample(proposal),
        ):
            remark(notice.message)
        _approve(run, proposal, plan)
    except (RunRefused, InputError):
        discard_draft(run)
        raise


def change_ceiling(run: Run, ceiling_usd: float, person: str) -> None:
    """Give an approved Run another ceiling. The earlier ones stay on the record."""
    spend = spend_of(run)
    if not isfinite(ceiling_usd) or ceiling_usd < spend.usd:
        raise InputError(
            f"Run {run.id} has already spent {dollars(spend.usd)}. The ceiling is for the whole "
            "Run, so give an amount above that."
        )
    if ceiling_usd != spend.ceilings[-1].usd:
        with run.home.session() as session:
            session.add(
                ApprovalRow(run_id=run.id, prompts=0, ceiling_usd=ceiling_usd, approved_by=person)
            )


def _approve(run: Run, proposal: Proposal, plan: Plan) -> None:
    """Freeze the snapshot, take the allowance and store the approval, in one transaction."""
    monitor = proposal.monitor
    for contribution in proposal.contributions:
        contribution.approve(run, proposal.snapshot)
    frozen = {
        "notices": plan.warnings,
        "cautious_usd": plan.estimate.cautious_usd,
        "expected_usd": plan.estimate.expected_usd,
        "sample_files": run.files(),
    }
    snapshot_file = run.stage_json(SNAPSHOT, proposal.snapshot.model_copy(update=frozen))
    with run.home.session() as session:
        take_turn(session, monitor.name, approvals=1)
        if refusals := list(allowance_left(session, proposal)):
            raise RunRefused(refusals)
        grant(session, run, monitor, snapshot_file, proposal.snapshot.sample.new_steps)


def grant(session: Session, run: Run, monitor: Monitor, frozen: RunFileRow, prompts: int) -> None:
    """The approval, and the frozen file that the gateway opens on, count together."""
    approval = ApprovalRow(
        run_id=run.id,
        prompts=prompts,
        ceiling_usd=monitor.budget.run_ceiling_usd - spent_on_search(monitor),
        approved_by="the Monitor file",
    )
    session.add_all([approval, frozen])
    session.get_one(RunRow, run.id).status = "running"
    freeze_first_pool(session, monitor)
