"""Gates of governance: calibrated judges, covered incidents and an aligned benchmark."""

from collections.abc import Iterator

from switchgate.schemas.refusal import Refusal
from switchgate.schemas.wording import counted
from switchgate.store.governance.benchmarks import find_version
from switchgate.tasks.budget.proposal import Proposal
from switchgate.tasks.governance.benchmark.alignment import gap_in_words, gaps_of, todays_traffic
from switchgate.tasks.governance.calibration.standing import doubt_in_words
from switchgate.tasks.governance.regression.incidents import uncovered, uncovered_in_words


def calibrated_judges(proposal: Proposal) -> Iterator[Refusal]:
    for judge in proposal.doubtful_judges() if proposal.monitor.policy.require_calibration else []:
        yield Refusal(
            code="calibration_required",
            message="require_calibration is set, and the calibrated judges do not fill the panel. "
            + doubt_in_words(judge, proposal.monitor),
            figures={"judge": judge.name, "status": judge.status},
        )


def covered_incidents(proposal: Proposal) -> Iterator[Refusal]:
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


def recorded_answers(proposal: Proposal) -> Iterator[Refusal]:
    suite = proposal.snapshot.suite
    bare = [one.id for one in proposal.suite.examples.values() if not one.answer]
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


def aligned_benchmark(proposal: Proposal) -> Iterator[Refusal]:
    monitor, used = proposal.monitor, proposal.snapshot.sample.benchmark
    state = proposal.snapshot.governance
    # A transition scores both editions, and a gap in the old one is often why it began.
    if not used or (state and state.is_outgoing(used.name, used.version)):
        return
    newest = find_version(proposal.journal, used.name)
    version = find_version(proposal.journal, str(used))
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
