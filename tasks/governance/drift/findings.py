"""Labels that have drifted, a check that is due, and a rubric that has not qualified."""

from collections.abc import Iterator

from switchgate.schemas.finding import Finding
from switchgate.schemas.governance.drift import OVERALL
from switchgate.schemas.governance.state import BenchmarkState, Governance
from switchgate.schemas.monitor import Monitor
from switchgate.schemas.wording import day, percent
from switchgate.tasks.governance.warning import warning


def drift_findings(one: BenchmarkState, state: Governance, monitor: Monitor) -> Iterator[Finding]:
    reanchor = monitor.command("drift reanchor", one.name, "--note", "TEXT")
    for dimension in one.suspended:
        what = "over all its dimensions" if dimension == OVERALL else f'in "{dimension}"'
        yield warning(
            "label_drift",
            f"{one.name}: {dimension}",
            f"The labels of the benchmark {one.name} have drifted {what}. Those scores may not "
            f"back a decision until the team has re-anchored and you run {reanchor}.",
        )
    if one.drift_due and state.at >= one.drift_due:
        yield warning(
            "drift_check_due",
            one.name,
            f"A drift check of the benchmark {one.name} has been due since {day(one.drift_due)}. "
            f"Draw its sheet with {monitor.command('drift sheet', _scored(one), 'FILE.csv')}.",
        )


def rubric_findings(one: BenchmarkState, state: Governance, monitor: Monitor) -> Iterator[Finding]:
    tried = one.qualification
    is_used = any(one.versions[act.version - 1].rubric == one.current.rubric for act in one.scores)
    if not is_used or (tried and tried.passed):
        return
    said = "no newcomer has tried it"
    if tried:
        said = f"a newcomer agreed with the founding scores on {percent(tried.found.overall)}"
    yield warning(
        "rubric_unqualified",
        one.name,
        f"The rubric of the benchmark {one.name} has not qualified: {said}, and "
        f"{percent(state.policy.rubric_agreement)} agreement is needed. Draw a sheet with "
        f"{monitor.command('drift sheet', _scored(one), 'FILE.csv', '--qualify')}.",
    )


def _scored(one: BenchmarkState) -> str:
    """The version whose scores a sheet is drawn from. After a refresh, it may be the old one."""
    is_older = one.scores and one.scores[-1].version < one.current.edition
    return one.scores[-1].label if is_older else one.name
