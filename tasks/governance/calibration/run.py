"""Puts a calibration set to each judge in both orders, and records how each stands."""

from switchgate.gateway.running import paid_stage
from switchgate.progress import progress, remark
from switchgate.schemas.governance.calibration import Calibration
from switchgate.schemas.governance.calibration_run import CalibrationResult, CalibrationTerms
from switchgate.schemas.prompt import read_message, read_prompt
from switchgate.schemas.rows import GoldItem, GoldText, Judgment, JudgmentText
from switchgate.store.runs import Run
from switchgate.store.spend import spend_of
from switchgate.store.status import complete, status_of
from switchgate.tasks.engine.panel import Comparison, JudgeReply, Panel
from switchgate.tasks.governance.calibration.grading import Marks, owed_by, weakness_in_words
from switchgate.tasks.governance.calibration.history import (
    barred_by,
    judge_records,
    terms_of,
    withdrawal_of,
)
from switchgate.tasks.governance.journal import Journal, open_journal


def calibrate_judges(run: Run) -> None:
    terms = terms_of(run)
    if Judgment.FILE not in run.files():
        _ask_judges(run, terms)
    journal = open_journal(run.home, terms.monitor)
    if not _act_of(journal, run):
        journal.add(act := _graded(run, terms, journal), whatever_came_since=True)
        for result in act.judges:
            if said := weakness_in_words(result.name, result, terms.policy):
                remark(said)
    complete(run)


def calibration_result(run: Run) -> CalibrationResult:
    terms, (status, pause_reason) = terms_of(run), status_of(run.row())
    journal = open_journal(run.home, terms.monitor)
    act = _act_of(journal, run) if status == "completed" else None
    marks, records = _marks(run, terms) if act else [], judge_records(journal)
    counting = [one.result for one in records if one.calibration.run_id == run.id]
    return CalibrationResult(
        run_id=run.id,
        monitor=terms.monitor,
        status=status,
        pause_reason=pause_reason,
        by=terms.by,
        simulated=any(judge.entry.simulated for judge in terms.judges),
        set=terms.set,
        spend=spend_of(run),
        judges=(counting or act.judges) if act else [],
        missed={one.judge.name: list(one.missed().values()) for one in marks},
        barred_by=sorted({id_ for one in marks for id_ in barred_by(records, one.judge)}),
        withdrawal=withdrawal_of(journal, run.id),
    )


def _act_of(journal: Journal, run: Run) -> Calibration | None:
    return next((act for act in journal.of(Calibration) if act.run_id == run.id), None)


def _ask_judges(run: Run, terms: CalibrationTerms) -> None:
    pairs = [_compared(text) for text in run.rows(GoldText)]
    replies: list[JudgeReply] = []
    with paid_stage(run) as dispatcher, progress("Calibrating", len(pairs)) as advance:
        panel = Panel(dispatcher.gateway, terms.judges, terms.judge_prompt, masks=terms.masks)
        # With real pairs of the set, so that trying a judge buys nothing extra.
        dispatcher.wait(panel.try_on(pairs))
        # A reply that cannot be read counts as wrong, so it is not asked for again.
        for polled in dispatcher.each(panel.poll, pairs):
            replies += polled
            advance(1)
    replies.sort(key=lambda one: one.judgment.call)
    run.commit(
        run.stage_rows(JudgmentText, (reply.text for reply in replies)),
        run.stage_rows(Judgment, (reply.judgment for reply in replies)),
    )


def _compared(text: GoldText) -> Comparison:
    sides = read_message(text.a), read_message(text.b)
    return Comparison("calibration", text.draw, None, read_prompt(text.prompt), *sides)


def _marks(run: Run, terms: CalibrationTerms) -> list[Marks]:
    items, judgments = run.rows(GoldItem), run.rows(Judgment)
    return [Marks(judge, items, judgments) for judge in terms.judges]


def _graded(run: Run, terms: CalibrationTerms, journal: Journal) -> Calibration:
    results, markings, marked = [], {}, _marks(run, terms)
    for marks in marked:
        owed = owed_by(journal, marks.judge, terms.policy)
        results.append(result := marks.result(terms.policy, owed))
        markings[result.name] = marks.marking(result, terms.policy, owed)
    return Calibration(
        by=terms.by,
        run_id=run.id,
        set=terms.set,
        judge_prompt=terms.judge_prompt.identity,
        judges=results,
        markings=markings,
        pairs={} if all(one.passed for one in results) else marked[0].pairs(),
    )
