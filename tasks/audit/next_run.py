"""What would stand in the way of the next Run, as far as the traffic decides it."""

from collections.abc import Iterator

from switchgate.schemas.audit import ObservedControl
from switchgate.schemas.errors import InputError
from switchgate.schemas.notice import Finding
from switchgate.schemas.readiness import Readiness
from switchgate.tasks.audit.stretches import Tonight
from switchgate.tasks.budget.gates.observed import observed_control
from switchgate.tasks.budget.gates.roles import full_panels
from switchgate.tasks.budget.proposal import Proposal, propose
from switchgate.tasks.sample.drawing import draw_sample

BLOCKING_NOTICES = ("reingest_required", "empty_scope")


def unusable_corpus(readiness: Readiness) -> Iterator[Finding]:
    for notice in readiness.warnings:
        if notice.code in BLOCKING_NOTICES:
            yield Finding(code=notice.code, severity="blocking", message=notice.message)


def try_observed_control(
    tonight: Tonight, *, has_moved: bool
) -> tuple[ObservedControl | None, list[Finding]]:
    """By the gate's own checks. A failure is a finding only where the Monitor asks for the mode.

    Traffic that has moved as approved fails them too, and is no finding.
    """
    monitor, run = tonight.monitor, tonight.monitor.run
    changed = {"control_mode": "observed", "candidates": run.candidates or [run.control]}
    observing = monitor.model_copy(update={"run": run.model_copy(update=changed)})
    try:
        drawn = draw_sample(tonight.corpus, observing, seed=0)
        proposal = propose(tonight.corpus.home, observing, drawn)
        failed = list(observed_control(proposal))
    except InputError as error:
        message = f"No Run could be planned. {error}"
        return None, [Finding(code="cannot_plan", severity="blocking", message=message)]
    findings = [
        Finding(
            code="observed_control",
            severity="blocking",
            message=refusal.message,
            subject=refusal.check or "",
            figures=refusal.figures,
        )
        for refusal in failed
        if run.control_mode == "observed" and not has_moved
    ]
    findings += _lost_panels(proposal) if run.candidates else []
    return ObservedControl(available=not failed, failed=failed), findings


def _lost_panels(proposal: Proposal) -> Iterator[Finding]:
    """A pool that was never filled is a Monitor still being written, and no news."""
    has_unseated = any(rule.unseated for rule in proposal.seat_rules)
    for refusal in full_panels(proposal) if has_unseated else ():
        yield Finding(
            code=refusal.code,
            severity="blocking",
            message=refusal.message,
            subject=refusal.figures["candidate"],
        )
