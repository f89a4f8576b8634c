"""What governance has to say of this Run. The rest of its findings are the audit's."""

from collections.abc import Iterator

from switchgate.providers.variant import missed_edits
from switchgate.schemas.notice import Notice
from switchgate.tasks.budget.proposal import Proposal
from switchgate.tasks.governance.calibration.standing import doubt_in_words
from switchgate.tasks.governance.regression.suite import some_of


def judge_standing(proposal: Proposal) -> Iterator[Notice]:
    state, monitor = proposal.snapshot.governance, proposal.monitor
    if not state or not proposal.snapshot.panels or not state.has_calibrated:
        return
    for judge in state.judges_with("failed"):
        said = f"The judge {judge.name} failed its calibration, and has no seat."
        yield Notice(code="judge_failed", message=said)
    for judge in () if monitor.policy.require_calibration else proposal.doubtful_judges():
        yield Notice(code=f"judge_{judge.status}", message=doubt_in_words(judge, monitor))
    seated = [judge.name for judge in proposal.snapshot.judges]
    for finding in state.findings["calibration"]:
        if finding.code == "judge_weak" and finding.subject in seated:
            yield Notice(code=finding.code, message=finding.message)


def suite_warnings(proposal: Proposal) -> Iterator[Notice]:
    state, suite = proposal.snapshot.governance, proposal.suite
    if not state or proposal.snapshot.pilot:
        return
    for finding in (*state.findings["regression"], *suite.findings()):
        if finding.severity == "warning":
            yield Notice(code=finding.code, message=finding.message)
    for model in proposal.snapshot.candidates:
        if missed := [one for one in suite.examples.values() if missed_edits(model, one.prompt)]:
            yield Notice(
                code="suite_unedited",
                message=f"An edit of {model.name} finds nothing in the system prompt of "
                f"{some_of(missed)} of the regression suite, so the edit is not tested there.",
            )


def benchmark_warnings(proposal: Proposal) -> Iterator[Notice]:
    state, used = proposal.snapshot.governance, proposal.snapshot.sample.benchmark
    for finding in state.findings_on(used.name) if state and used else []:
        if finding.code in ("benchmark_review_due", "benchmark_transition"):
            yield Notice(code=finding.code, message=finding.message)
