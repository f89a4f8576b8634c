"""A benchmark that is due for review, or in a transition that is still open."""

from collections.abc import Iterator

from switchgate.schemas.finding import Finding
from switchgate.schemas.governance.state import BenchmarkState, Governance
from switchgate.schemas.monitor import Monitor
from switchgate.tasks.governance.warning import warning


def review_findings(one: BenchmarkState, _: Governance, monitor: Monitor) -> Iterator[Finding]:
    keep = monitor.command("benchmark review", one.name, "--note", "TEXT")
    keep = f"top it up and then keep it with {keep}" if one.gaps else f"keep it with {keep}"
    for trigger in one.triggers:
        yield Finding(
            code="benchmark_review_due",
            severity="warning",
            subject=f"{one.name}: {trigger.kind}",
            message=f"The benchmark {one.name} is due for review. {trigger.reason} Run "
            f"{monitor.command('benchmark refresh', one.name)}, or {keep}.",
            figures={"trigger": trigger.kind},
        )


def transition_findings(one: BenchmarkState, state: Governance, _: Monitor) -> Iterator[Finding]:
    if (move := one.transition) and move.is_open:
        yield warning(
            "benchmark_transition",
            one.name,
            f"{one.name}@{move.old} and {one.name}@{move.new} have both been scored in "
            f"{len(move.cycles)} of the {state.policy.transition_cycles} cycles that follow a "
            "refresh. Score both, so that a jump is not taken for a change in the model.",
        )
