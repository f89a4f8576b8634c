"""Puts a calibration set to each judge in both orders, and records how each stands."""

from collections.abc import Sequence
from itertools import chain

from switchgate.gateway.gateway import Gateway
from switchgate.gateway.opening import through_gateway
from switchgate.progress import Advance, progress, remark
from switchgate.schemas.base import digest
from switchgate.schemas.governance.calibration import Calibration
from switchgate.schemas.governance.calibration_run import CalibrationResult, CalibrationTerms
from switchgate.schemas.model import Model
from switchgate.schemas.prompt import read_message, read_prompt
from switchgate.schemas.rows import GoldItem, GoldText, Judgment, JudgmentText
from switchgate.store.runs import Run
from switchgate.store.spend import spend_of
from switchgate.store.status import complete, status_of
from switchgate.tasks.governance.calibration.grading import Marks, owed_by, weakness_in_words
from switchgate.tasks.governance.calibration.history import barred_by, judge_records, withdrawal_of
from switchgate.tasks.governance.journal import Journal, open_journal
from switchgate.tasks.judge.context import fits
from switchgate.tasks.judge.panel import Clerk, Match


def calibrate_judges(run: Run) -> None:
    terms = run.calibration()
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
    terms, (status, pause_reason) = run.calibration(), status_of(run.row())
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
    matches = [_match(text) for text in run.rows(GoldText)]
    with progress("Calibrating", 2 * len(matches) * len(terms.judges)) as advance:
        clerk = through_gateway(run, lambda gateway: _sit(gateway, terms, matches, advance))
    calls = sorted(clerk.judgments)
    run.commit(
        run.stage_rows(JudgmentText, [clerk.reasons[call] for call in calls]),
        run.stage_rows(Judgment, [clerk.judgments[call] for call in calls]),
    )


def _match(text: GoldText) -> Match:
    sides = read_message(text.a), read_message(text.b)
    return Match("calibration", text.draw, None, read_prompt(text.prompt), *sides)


async def _sit(
    gateway: Gateway, terms: CalibrationTerms, matches: Sequence[Match], advance: Advance
) -> Clerk:
    clerk = Clerk(gateway, terms.judge_prompt)

    async def try_judge(judge: Model) -> None:
        """With real pairs of the set, so that trying a judge buys nothing extra."""
        calls = (clerk.call(match, judge, True, 0) for match in matches)
        readable = (call for call in calls if fits(judge, call.prompt))
        if first := next(readable, None):
            await gateway.try_model(judge, chain([first], readable))

    async def ask(judge: Model, match: Match, a_first: bool) -> None:
        # A reply that cannot be read counts as wrong, so it is not asked for again.
        await clerk.judgment(judge, match, a_first, readings=1)
        advance(1)

    await gateway.all_of(map(try_judge, terms.judges))
    await gateway.all_of(
        ask(judge, match, a_first)
        for match in matches
        for judge in terms.judges
        for a_first in (True, False)
    )
    return clerk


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
        judge_prompt=digest(terms.judge_prompt),
        judges=results,
        markings=markings,
        pairs={} if all(one.passed for one in results) else marked[0].pairs(),
    )
