"""What governance refuses a Run for, and warns of. The rest of its findings are the audit's."""

from collections.abc import Iterator

from switchgate.providers.variant import missed_edits
from switchgate.schemas.governance.calibration import JudgeStanding
from switchgate.schemas.notice import Notice, Refusal
from switchgate.schemas.wording import counted
from switchgate.tasks.budget.proposal import Proposal
from switchgate.tasks.governance.benchmark.alignment import gap_in_words, gaps_of, todays_traffic
from switchgate.tasks.governance.benchmark.versions import find_version
from switchgate.tasks.governance.calibration.recall import missing_recall
from switchgate.tasks.governance.calibration.standing import doubt_in_words
from switchgate.tasks.governance.contribution import GovernanceContribution
from switchgate.tasks.governance.regression.incidents import uncovered, uncovered_in_words
from switchgate.tasks.governance.regression.suite import some_of


def refusals(proposal: Proposal) -> Iterator[Refusal]:
    for gate in (_calibrated_judges, _covered_incidents, _recorded_answers, _aligned_benchmark):
        yield from gate(proposal)
    yield from missing_recall(proposal)


def warnings(proposal: Proposal) -> Iterator[Notice]:
    for check in (_judge_standing, _suite_warnings, _benchmark_warnings):
        yield from check(proposal)


def _calibrated_judges(proposal: Proposal) -> Iterator[Refusal]:
    for judge in _doubtful_judges(proposal) if proposal.monitor.policy.require_calibration else []:
        yield Refusal(
            code="calibration_required",
            message="require_calibration is set, and the calibrated judges do not fill the panel. "
            + doubt_in_words(judge, proposal.monitor),
            figures={"judge": judge.name, "status": judge.status},
        )


def _covered_incidents(proposal: Proposal) -> Iterator[Refusal]:
    """A pilot decides nothing, so an incident does not stop it."""
    if not (state := proposal.snapshot.governance) or proposal.snapshot.pilot:
        return
    for one in uncovered(state.suite):
        yield Refusal(
            code="incident_uncovered",
            message=uncovered_in_words(one, state.suite, proposal.monitor),
            figures={
                "failure_category": one.incident.failure_category,
                "examples": one.examples,
                "required": proposal.monitor.policy.incident_examples,
            },
        )


def _recorded_answers(proposal: Proposal) -> Iterator[Refusal]:
    suite = proposal.snapshot.suite
    bare = [one.id for one in _own(proposal).suite.examples.values() if not one.answer]
    if suite and suite.against == "recorded" and bare:
        fix = 'Give each an "answer" in the suite\'s file, or remove'
        if proposal.monitor.zero_retention:
            fix = "Zero retention keeps none, so remove"
        yield Refusal(
            code="regression_suite",
            message=f"The regression suite is set against recorded answers, and has none for "
            f'{counted(len(bare), "example")}, such as "{bare[0]}". {fix} against = "recorded".',
            figures={"examples": bare},
        )


def _aligned_benchmark(proposal: Proposal) -> Iterator[Refusal]:
    monitor, used = proposal.monitor, proposal.snapshot.sample.benchmark
    state = proposal.snapshot.governance
    # A transition scores both editions, and a gap in the old one is often why it began.
    if not used or (state and state.is_outgoing(used.name, used.version)):
        return
    newest = find_version(_own(proposal).journal, used.name)
    version = find_version(_own(proposal).journal, str(used))
    if not (traffic := todays_traffic(proposal.home, monitor)):
        yield Refusal(
            code="corpus_too_small",
            message=f"There is no traffic in scope to check the benchmark {used} against. Ingest "
            f"some with {monitor.command('ingest')}.",
        )
    advice = f"Run on the newest version, {newest.label}."
    if version == newest:
        advice = f"Run on the version that {monitor.command('benchmark top-up', used.name)} makes."
    for gap in gaps_of(version, traffic, monitor.policy):
        yield Refusal(
            code="blind_spot",
            message=f"{gap_in_words(gap, version)} {advice}",
            figures={"benchmark": version.label} | gap.model_dump(exclude={"blocking"}),
        )


def _judge_standing(proposal: Proposal) -> Iterator[Notice]:
    state, monitor = proposal.snapshot.governance, proposal.monitor
    if not state or not proposal.snapshot.panels or not state.has_calibrated:
        return
    for judge in state.judges_with("failed"):
        said = f"The judge {judge.name} failed its calibration, and has no seat."
        yield Notice(code="judge_failed", message=said)
    for judge in () if monitor.policy.require_calibration else _doubtful_judges(proposal):
        yield Notice(code=f"judge_{judge.status}", message=doubt_in_words(judge, monitor))
    seated = [judge.name for judge in proposal.snapshot.judges]
    for finding in state.findings["calibration"]:
        if finding.code == "judge_weak" and finding.subject in seated:
            yield Notice(code=finding.code, message=finding.message)


def _suite_warnings(proposal: Proposal) -> Iterator[Notice]:
    state, suite = proposal.snapshot.governance, _own(proposal).suite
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


def _benchmark_warnings(proposal: Proposal) -> Iterator[Notice]:
    state, used = proposal.snapshot.governance, proposal.snapshot.sample.benchmark
    for finding in state.findings_on(used.name) if state and used else []:
        if finding.code in ("benchmark_review_due", "benchmark_transition"):
            yield Notice(code=finding.code, message=finding.message)


def _doubtful_judges(proposal: Proposal) -> list[JudgeStanding]:
    """Those that have a seat, and no pass that stands."""
    state, seated = proposal.snapshot.governance, [one.name for one in proposal.snapshot.judges]
    doubtful = state.judges_with("lapsed", "uncalibrated") if state else []
    return [judge for judge in doubtful if judge.name in seated]


def _own(proposal: Proposal) -> GovernanceContribution:
    return next(one for one in proposal.contributions if isinstance(one, GovernanceContribution))
