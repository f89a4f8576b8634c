"""What is blocked, overdue or in doubt. A part of governance that is not in use has no finding."""

from collections.abc import Callable, Iterator, Sequence

from switchgate.schemas.finding import Finding
from switchgate.schemas.governance import OVERALL, BenchmarkState, Governance, JudgeStanding, Part
from switchgate.schemas.model import Model
from switchgate.schemas.monitor import Monitor
from switchgate.schemas.wording import counted, day, percent
from switchgate.store.history import latest_switch
from switchgate.store.journal import Journal
from switchgate.store.runs import list_runs
from switchgate.store.sittings import open_failures, sittings_in
from switchgate.store.status import status_of
from switchgate.tasks.governance.alignment import gap_in_words
from switchgate.tasks.governance.incidents import uncovered, uncovered_in_words
from switchgate.tasks.governance.standing import weakness_in_words

Check = Callable[[BenchmarkState, Governance, Monitor], Iterator[Finding]]


def findings_of(state: Governance, journal: Journal, monitor: Monitor) -> dict[Part, list[Finding]]:
    def of_benchmarks(*checks: Check) -> list[Finding]:
        pairs = ((one, check) for one in state.benchmarks for check in checks)
        return [found for one, check in pairs for found in check(one, state, monitor)]

    return {
        "alignment": of_benchmarks(_alignment, _kept_answers),
        "calibration": [*_judges(state, journal, monitor), *_paused_calibrations(journal)],
        "drift": of_benchmarks(_drift, _rubric),
        "regression": list(_suite(state, monitor)),
        "staleness": of_benchmarks(_review, _transition),
    }


def _warning(code: str, subject: str, message: str) -> Finding:
    return Finding(code=code, severity="warning", subject=subject, message=message)


def _alignment(one: BenchmarkState, state: Governance, monitor: Monitor) -> Iterator[Finding]:
    for gap in one.gaps:
        yield Finding(
            code="benchmark_gap",
            severity="blocking",
            subject=f"{one.name}: {gap.category}",
            message=f"{gap_in_words(gap, one.current)} It may not back a decision until you run "
            f"{monitor.command('benchmark top-up', one.name)}.",
            figures=gap.model_dump(exclude={"blocking"}),
        )
    if state.at >= one.alignment_due:
        yield _warning(
            "alignment_due",
            one.name,
            f"The alignment check of the benchmark {one.name} has been due since "
            f"{day(one.alignment_due)}. Run {monitor.command('benchmark align', one.name)}.",
        )


def _kept_answers(one: BenchmarkState, _: Governance, monitor: Monitor) -> Iterator[Finding]:
    for version in one.versions if monitor.zero_retention else []:
        if version.answers and version.version not in one.purged:
            yield _warning(
                "benchmark_keeps_answers",
                version.label,
                f"The benchmark {version.label} was made before zero retention, and keeps "
                f"{counted(version.answers, 'answer')}. Delete its text with "
                f"{monitor.command('benchmark purge', version.label)}.",
            )


def _judges(state: Governance, journal: Journal, monitor: Monitor) -> Iterator[Finding]:
    behind_switch = list(_failed_behind_switch(journal))
    yield from (finding for _, finding in behind_switch)
    told = {id_ for judge, _ in behind_switch for id_ in judge.ids}
    in_use = state.policy.require_calibration or any(one.result for one in state.judges)
    for judge in state.judges if in_use and monitor.contract.compare == "judges" else []:
        if judge.status in ("lapsed", "uncalibrated"):
            yield _warning(f"judge_{judge.status}", judge.name, doubt_in_words(judge, monitor))
        elif judge.status == "failed" and monitor.entry(judge.name).model not in told:
            yield _warning("judge_failed", judge.name, _failure_in_words(judge.name, judge.reasons))
        if said := weakness_in_words(judge.name, judge.result, state.policy):
            yield _warning("judge_weak", judge.name, said)


def doubt_in_words(judge: JudgeStanding, monitor: Monitor) -> str:
    said = f"The judge {judge.name} has not been calibrated."
    if judge.status == "lapsed":
        said = " ".join([f"The calibration of the judge {judge.name} has lapsed.", *judge.reasons])
    return f"{said} Run {monitor.command('calibrate', 'SET.jsonl')}."


def _failed_behind_switch(journal: Journal) -> Iterator[tuple[Model, Finding]]:
    """By that Run's snapshot: taking a judge out of the pool does not undo its votes."""
    sittings = sittings_in(journal)
    if not sittings or not (switch := latest_switch(journal.home, journal.monitor)):
        return
    run, judges = switch
    for judge in judges:
        if failures := open_failures(sittings, judge):
            said = _failure_in_words(judge.name, failures[-1].result.reasons)
            said += (
                f" It sat in Run {run.id}, the latest, so run again before acting on that switch."
            )
            found = Finding(
                code="judge_failed", severity="blocking", subject=judge.name, message=said
            )
            yield judge, found


def _failure_in_words(name: str, reasons: Sequence[str]) -> str:
    said = f"The judge {name} failed its calibration and has no seat until it passes."
    return " ".join([said, *reasons])


def _paused_calibrations(journal: Journal) -> Iterator[Finding]:
    for run in list_runs(journal.home, journal.monitor, kinds=["calibration"]):
        if status_of(row := run.row())[0] == "paused" and not row.purged_at:
            said = f"A calibration is paused, and keeps its text. Run `switchgate resume {run.id}`"
            said += f", or give it up with `switchgate purge {run.id}`."
            yield _warning("calibration_paused", run.id, said)


def _drift(one: BenchmarkState, state: Governance, monitor: Monitor) -> Iterator[Finding]:
    reanchor = monitor.command("drift reanchor", one.name, "--note", "TEXT")
    for dimension in one.suspended:
        what = "over all its dimensions" if dimension == OVERALL else f'in "{dimension}"'
        yield _warning(
            "label_drift",
            f"{one.name}: {dimension}",
            f"The labels of the benchmark {one.name} have drifted {what}. Those scores may not "
            f"back a decision until the team has re-anchored and you run {reanchor}.",
        )
    if one.drift_due and state.at >= one.drift_due:
        yield _warning(
            "drift_check_due",
            one.name,
            f"A drift check of the benchmark {one.name} has been due since {day(one.drift_due)}. "
            f"Draw its sheet with {monitor.command('drift sheet', _scored(one), 'FILE.csv')}.",
        )


def _scored(one: BenchmarkState) -> str:
    """The version whose scores a sheet is drawn from. After a refresh, it may be the old one."""
    is_older = one.scores and one.scores[-1].version < one.current.edition
    return one.scores[-1].label if is_older else one.name


def _rubric(one: BenchmarkState, state: Governance, monitor: Monitor) -> Iterator[Finding]:
    tried = one.qualification
    is_used = any(one.versions[act.version - 1].rubric == one.current.rubric for act in one.scores)
    if not is_used or (tried and tried.passed):
        return
    said = "no newcomer has tried it"
    if tried:
        said = f"a newcomer agreed with the founding scores on {percent(tried.found.overall)}"
    yield _warning(
        "rubric_unqualified",
        one.name,
        f"The rubric of the benchmark {one.name} has not qualified: {said}, and "
        f"{percent(state.policy.rubric_agreement)} agreement is needed. Draw a sheet with "
        f"{monitor.command('drift sheet', _scored(one), 'FILE.csv', '--qualify')}.",
    )


def _suite(state: Governance, monitor: Monitor) -> Iterator[Finding]:
    for one in uncovered(state.suite):
        yield Finding(
            code="incident_uncovered",
            severity="blocking",
            subject=one.incident.failure_category,
            message=uncovered_in_words(one, monitor),
            figures={"examples": one.examples, "required": state.policy.incident_examples},
        )
    size, policy = len(state.suite.entries), state.policy
    has = f"The regression suite has {counted(size, 'example')}"
    if 0 < size < policy.suite_min:
        yield _warning("suite_small", "", f"{has}, and should have {policy.suite_min} or more.")
    if size > policy.suite_max:
        said = f"{has}, more than the usual {policy.suite_max}. All of them are run and paid for."
        yield _warning("suite_large", "", said)


def _review(one: BenchmarkState, _: Governance, monitor: Monitor) -> Iterator[Finding]:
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


def _transition(one: BenchmarkState, state: Governance, _: Monitor) -> Iterator[Finding]:
    if (move := one.transition) and move.is_open:
        yield _warning(
            "benchmark_transition",
            one.name,
            f"{one.name}@{move.old} and {one.name}@{move.new} have both been scored in "
            f"{len(move.cycles)} of the {state.policy.transition_cycles} cycles that follow a "
            "refresh. Score both, so that a jump is not taken for a change in the model.",
        )
