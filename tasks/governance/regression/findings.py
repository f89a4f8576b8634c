"""Incidents that the suite does not cover, and a suite of unusual size."""

from collections.abc import Iterator

from switchgate.schemas.finding import Finding
from switchgate.schemas.governance.state import Governance
from switchgate.schemas.monitor import Monitor
from switchgate.schemas.wording import counted
from switchgate.tasks.governance.regression.incidents import uncovered, uncovered_in_words
from switchgate.tasks.governance.warning import warning


def suite_findings(state: Governance, monitor: Monitor) -> Iterator[Finding]:
    for one in uncovered(state.suite):
        yield Finding(
            code="incident_uncovered",
            severity="blocking",
            subject=one.incident.failure_category,
            message=uncovered_in_words(one, state.suite, monitor),
            figures={"examples": one.examples, "required": state.policy.incident_examples},
        )
    size, policy = len(state.suite.entries), state.policy
    has = f"The regression suite has {counted(size, 'example')}"
    if 0 < size < policy.suite_min:
        yield warning("suite_small", "", f"{has}, and should have {policy.suite_min} or more.")
    if size > policy.suite_max:
        said = f"{has}, more than the usual {policy.suite_max}. All of them are run and paid for."
        yield warning("suite_large", "", said)
