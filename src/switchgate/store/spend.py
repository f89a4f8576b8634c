"""What the ledger and the approvals say has been spent, and may be."""

from sqlmodel import Session, col, func, select

from switchgate.schemas.result import Ceiling, Spend
from switchgate.schemas.tables import ApprovalRow, AttemptRow, RunRow, now
from switchgate.store.runs import Run


def spend_of(run: Run) -> Spend:
    totals = select(AttemptRow.state, func.sum(AttemptRow.usd), func.count())
    approvals = select(ApprovalRow).where(ApprovalRow.run_id == run.id)
    with run.home.session() as session:
        by_state = session.exec(
            totals.where(AttemptRow.run_id == run.id, AttemptRow.state != "released").group_by(
                AttemptRow.state
            )
        ).all()
        ceilings = [
            Ceiling(usd=row.ceiling_usd, set_by=row.approved_by, set_at=row.approved_at)
            for row in session.exec(approvals.order_by(col(ApprovalRow.id)))
        ]
    return Spend(
        usd=sum(usd for _, usd, _ in by_state),
        calls=sum(calls for _, _, calls in by_state),
        kept_usd=sum(usd for state, usd, _ in by_state if state != "settled"),
        ceilings=ceilings,
    )


def prompts_this_month(session: Session, monitor_name: str) -> int:
    """Taken from the Monitor's allowance in this calendar month, by UTC."""
    start = now().replace(day=1, hour=0, minute=0, second=0, microsecond=0)
    query = select(func.sum(ApprovalRow.prompts)).join(RunRow)
    taken = query.where(RunRow.monitor == monitor_name, ApprovalRow.approved_at >= start)
    return session.exec(taken).one() or 0


def keep_of_allowance(run: Run, prompts: int) -> None:
    """A sequential Run takes its whole cap when it is approved, and gives back what it left."""
    taken = select(ApprovalRow).where(ApprovalRow.run_id == run.id).order_by(col(ApprovalRow.id))
    with run.home.session() as session:
        session.exec(taken.limit(1)).one().prompts = prompts
