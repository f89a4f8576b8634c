"""The section on the regression suite and the incidents that it must cover."""

from collections import Counter
from collections.abc import Sequence

from switchgate.schemas.governance.regression import SuiteState
from switchgate.schemas.governance.state import Governance
from switchgate.schemas.wording import counted
from switchgate.store.governance.journal import Journal
from switchgate.store.runs import DECISION, list_runs
from switchgate.tasks.report.record.sections import (
    Block,
    Cell,
    Section,
    Table,
    signed,
    state,
    tables,
)
from switchgate.tasks.report.record.words import Words
from switchgate.tasks.report.terms import STATUS_WORDS

NO_SUITE = "There is no regression suite. Start one with `switchgate regression add`."


def regression_section(
    governed: Governance, words: Words, results: Sequence[Table] = ()
) -> Section:
    suite, policy = governed.suite, governed.policy
    counts = Counter(entry.failure_category or "(none)" for entry in suite.entries)
    summary = [f"The suite has {counted(len(suite.entries), 'example')}."] if suite.entries else []
    if suite.erased:
        summary.append(f"{counted(len(suite.erased), 'example')} had to be erased.")
    rule = (
        "An example regresses when a candidate loses it in all of three replays. More than "
        f"{policy.allowed_regressions} such examples hold that candidate."
    )
    erased = [(act.id, signed(act), words.note(act)) for act in suite.erased]
    listed = [
        *tables(("Examples", ["Failure category", ">Examples"], counts.most_common())),
        *incident_table(suite, words),
        *results,
        *tables(("Erased examples", ["Example", "Erased", "Why"], erased)),
    ]
    return Section(
        id="regression",
        title="Regression suite",
        purpose="Do known failures stay fixed?",
        summary=summary,
        missing=[] if suite.entries else [NO_SUITE],
        findings=governed.findings["regression"],
        blocks=[Block("", [("The rule", rule)], listed)],
    )


def incident_table(suite: SuiteState, words: Words) -> list[Table]:
    rows = [
        (
            Cell(str(one.number), signed(one.incident)),
            one.incident.failure_category,
            words.note(one.incident),
            one.examples,
            state(one.status),
        )
        for one in suite.incidents
    ]
    headings = ["Incident", "Failure category", "What happened", ">Examples", "State"]
    return tables(("Incidents", headings, rows))


def latest_results(journal: Journal) -> list[Table]:
    """Of the newest completed Run that took the suite."""
    for run in list_runs(journal.home, journal.monitor):
        rows = [
            (
                one.name,
                found.examples,
                ", ".join(found.regressed) or "none",
                len(found.unresolved),
                state(STATUS_WORDS[gate.status]),
            )
            for one in (run.decision().candidates if DECISION in run.files() else [])
            if (found := one.regressions) and (gate := one.gates.regressions)
        ]
        if rows:
            caption = f"In Run {run.id}{', on simulated models' * run.snapshot().simulated}"
            headings = ["Candidate", ">Examples", "Regressed", ">Unresolved", "State"]
            return tables((caption, headings, rows))
    return []
