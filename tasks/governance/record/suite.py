"""The section on the regression suite and its incidents, and the examples that did not pass."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from switchgate.personal.masking import for_reports
from switchgate.schemas.governance.regression import SuiteEntry, SuiteState
from switchgate.schemas.governance.state import Governance
from switchgate.schemas.prompt import read_message, read_prompt
from switchgate.schemas.rows import (
    Pair,
    SuiteAnswer,
    SuiteJudgment,
    SuitePair,
    SuitePrompt,
    SuiteReason,
)
from switchgate.schemas.wording import counted
from switchgate.store.runs import DECISION, Run, list_runs
from switchgate.tasks.governance.journal import Journal
from switchgate.tasks.governance.record.layout import (
    Block,
    Cell,
    Section,
    Table,
    Words,
    signed,
    state,
    tables,
)
from switchgate.tasks.governance.regression.term import REPLAYS, has_passed, has_regressed
from switchgate.tasks.report.transcript import Exchange, exchange_of
from switchgate.terms.term import STATUS_WORDS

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


class Regressed(NamedTuple):
    entry: SuiteEntry
    outcome: str
    # Of the first replay, and what each judge said of it.
    pair: Pair
    exchange: Exchange
    reasons: dict[str, str]


def regressed_examples(run: Run) -> Iterator[Regressed]:
    if not (suite := (snapshot := run.snapshot()).suite):
        return
    prompts, kept = run.rows(SuitePrompt), SuiteAnswer.FILE in run.files()
    texts = run.rows(SuiteAnswer) if kept else []
    answers = {(one.draw, one.candidate): read_message(one.message) for one in texts if one.message}
    reasons = _reasons(run) if kept else {}
    replays = defaultdict(list)
    for pair in run.rows(SuitePair):
        replays[pair.draw // REPLAYS, pair.candidate].append(pair)
    for (number, name), pairs in replays.items():
        if not has_passed(outcomes := [pair.outcome for pair in pairs]):
            draw = pairs[0].draw
            prompt = read_prompt(prompts[number].prompt)
            sides = answers.get((draw, None)), answers.get((draw, name))
            masked = for_reports(snapshot.mask, prompt, *sides)
            yield Regressed(
                entry=suite.entries[number],
                outcome="regressed" if has_regressed(outcomes) else "unresolved",
                pair=pairs[0],
                exchange=exchange_of(*masked([prompt, *sides])),
                reasons=masked(reasons.get((draw, name), {})),
            )


def _reasons(run: Run) -> dict[tuple[int, str | None], dict[str, str]]:
    said = {one.call: one.reason for one in run.rows(SuiteReason)}
    by_pair: dict[tuple[int, str | None], dict[str, str]] = defaultdict(dict)
    for one in run.rows(SuiteJudgment):
        if one.control_first:
            by_pair[one.draw, one.candidate][one.judge] = said[one.call]
    return by_pair
