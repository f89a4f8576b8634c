"""The term on the regression suite: when an example has regressed, and how many may.

Its figures count examples, and enter no rate.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from switchgate.schemas.category import category_id
from switchgate.schemas.decision import CandidateDecision, Gate, Regressions
from switchgate.schemas.rows import Outcome, Pair, SuitePair
from switchgate.schemas.snapshot import Snapshot
from switchgate.schemas.wording import counted, first_few
from switchgate.tasks.decide.next_step import FIXES, RUN_TWICE_THE_SIZE, unresolved_causes
from switchgate.terms.term import Observed, Reading, Term

RECORD_AN_ANSWER = 'The control no longer answers them, so give each an "answer" in the suite.'
REPLAYS = 3


class RegressionTerm(Term):
    # Its limit stands in the policy, and is frozen with the suite.
    key, name = "regressions", "Regressions"
    is_sampled = False

    def measure(self, observed: Observed) -> Gate | None:
        if not observed.run or not (suite := observed.run.snapshot().suite):
            return None
        found = _regressions(observed)
        gate = regressions_gate(len(found.regressed), len(found.unresolved), suite.allowed)
        return gate if found.examples else None

    def reason(self, subject: str, gate: Gate, observed: Observed) -> str:
        found = _regressions(observed)
        examples = counted(found.examples, "example")
        said = f"Of the suite's {examples}, {_listed(found.regressed)} regressed"
        if found.unresolved:
            said += f" and {_listed(found.unresolved)} could not be resolved"
        return f"{said}; {gate.limit:.0f} may regress."

    def remedy(self, gate: Gate, observed: Observed) -> str:
        cause = unresolved_causes(_pairs(observed)).most_common(1)[0][0]
        fix = RECORD_AN_ANSWER if cause == "no_control" else FIXES[cause]
        first = "Deal with the regression suite's unresolved examples first."
        return f"{first} {fix} {RUN_TWICE_THE_SIZE}"

    def details(self, observed: Observed) -> dict[str, object]:
        return {"regressions": _regressions(observed)}

    def requirements(self, snapshot: Snapshot) -> Iterator[tuple[str, str]]:
        if snapshot.suite:
            yield self.name, f"at most {snapshot.suite.allowed}"

    def readings(self, decision: CandidateDecision) -> Iterator[Reading]:
        if decision.gates.regressions and decision.regressions:
            yield Reading(
                self.name, decision.gates.regressions, out_of=decision.regressions.examples
            )


def _pairs(observed: Observed) -> list[Pair]:
    pairs = observed.run.rows(SuitePair) if observed.run else []
    return [pair for pair in pairs if observed.route and pair.candidate in observed.route.models]


def _regressions(observed: Observed) -> Regressions:
    """An example has no traffic category, so each of a route's models must pass it.

    Only one whose failure category is a category that the route keeps on the control is left out.
    """
    suite, route = observed.run and observed.run.snapshot().suite, observed.route
    assert suite and route, "only a Run with a suite has this gate"
    outcomes: dict[tuple[int, str], list[Outcome]] = defaultdict(list)
    for pair in _pairs(observed):
        outcomes[pair.draw // REPLAYS, pair.candidate].append(pair.outcome)
    tried = [
        (entry.id, [outcomes[number, model] for model in route.models])
        for number, entry in enumerate(suite.entries)
        if category_id(entry.failure_category or "") not in route.kept
    ]
    regressed = [id_ for id_, seen in tried if any(map(has_regressed, seen))]
    open_ = [id_ for id_, seen in tried if not all(map(has_passed, seen))]
    return Regressions(
        examples=len(tried),
        regressed=regressed,
        unresolved=[id_ for id_ in open_ if id_ not in regressed],
    )


def _listed(ids: list[str]) -> str:
    return f"{len(ids)} ({first_few(ids)})" if ids else "none"


def has_passed(outcomes: Sequence[Outcome]) -> bool:
    return "level" in outcomes or "win" in outcomes


def has_regressed(outcomes: Sequence[Outcome]) -> bool:
    """A model loses to itself now and then, so one lost replay would hold good candidates."""
    return outcomes.count("loss") == REPLAYS


def regressions_gate(regressed: int, unresolved: int, allowed: int) -> Gate:
    """Its figures count examples. The suite is no sample, so only unresolved ones leave doubt."""
    most = regressed + unresolved
    return Gate(
        estimate=regressed,
        lower=regressed,
        upper=most,
        limit=allowed,
        status="fail" if regressed > allowed else "pass" if most <= allowed else "uncertain",
    )
