"""The budget gate for a calibration: the set's make-up, prices, keys and the ceiling."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import ceil
from pathlib import Path

import msgspec

from switchgate.progress import remark
from switchgate.providers.catalog import resolve
from switchgate.schemas.base import digest
from switchgate.schemas.errors import InputError, RunRefused, suggest
from switchgate.schemas.governance.calibration import SetMakeup
from switchgate.schemas.governance.calibration_run import CalibrationPlan, CalibrationTerms
from switchgate.schemas.governance.example import GoldPair
from switchgate.schemas.governance.regression import SuiteEntry
from switchgate.schemas.model import Model
from switchgate.schemas.monitor import Monitor
from switchgate.schemas.notice import Notice, Refusal
from switchgate.schemas.plan import Estimate
from switchgate.schemas.policy import reaches
from switchgate.schemas.prompt import prompt_bytes
from switchgate.schemas.rows import GoldItem, GoldText
from switchgate.schemas.wording import dollars, percent
from switchgate.store.home import Home
from switchgate.store.lease import lease
from switchgate.store.runs import CALIBRATION, Run, draft_run
from switchgate.store.spend import spend_of
from switchgate.tasks.budget.approval import change_ceiling, grant
from switchgate.tasks.budget.estimate import CostItem, Outlook, estimate_of, reply_tokens
from switchgate.tasks.budget.gates.money import run_ceiling, unknown_prices
from switchgate.tasks.budget.gates.roles import missing_keys
from switchgate.tasks.budget.planning import recipients_of
from switchgate.tasks.budget.proposal import rubric_of
from switchgate.tasks.engine.prompt import comparison, judge_prompt
from switchgate.tasks.governance.calibration.grading import left_out, owed_by
from switchgate.tasks.governance.calibration.history import (
    barred_by,
    judge_records,
    withdrawal_advice,
)
from switchgate.tasks.governance.examples import read_gold_pairs
from switchgate.tasks.governance.journal import Journal, open_journal
from switchgate.tasks.governance.regression.incidents import documented_categories, suite_state
from switchgate.tasks.governance.regression.suite import survey_suite


@dataclass(frozen=True)
class ProposedCalibration:
    terms: CalibrationTerms
    pairs: list[GoldPair]
    plan: CalibrationPlan


def propose_calibration(
    home: Home, monitor: Monitor, file: Path, by: str, names: Sequence[str] = ()
) -> ProposedCalibration:
    """Of the named judges, or else the whole pool. It calls no model and stores nothing."""
    judges, pairs = _judges(monitor, names), read_gold_pairs(file)
    terms = CalibrationTerms(
        monitor=monitor.name,
        by=by,
        set=makeup_of(file, pairs),
        judges=judges,
        judge_prompt=judge_prompt(rubric_of(monitor)),
        policy=monitor.policy.model_copy(update={"judge_choice": ""}),
        concurrency=monitor.run.concurrency,
        zero_retention=monitor.zero_retention,
        masks="judges" in monitor.privacy.mask,
    )
    journal, estimate = open_journal(home, monitor.name), _estimate(terms, pairs)
    # A category that an unread file hides is not lost: once it is read, the pass lapses.
    entries, of_file = survey_suite(journal, monitor)
    unread = [one for one in of_file if one.code == "suite_unreadable"]
    refusals = [
        *makeup_faults(terms.set, entries, journal, monitor),
        *(*missing_keys(judges), *unknown_prices(judges)),
        *run_ceiling(monitor, estimate, "name fewer judges with --judge"),
    ]
    plan = CalibrationPlan(
        status="refused" if refusals else "ready",
        refusals=refusals,
        warnings=[
            *_cannot_clear(journal, monitor, terms, pairs),
            *(Notice(code=one.code, message=one.message) for one in unread),
        ],
        set=terms.set,
        estimate=estimate,
        ceiling_usd=monitor.budget.run_ceiling_usd,
        recipients=recipients_of(judges),
    )
    return ProposedCalibration(terms, pairs, plan)


def approve_calibration(
    run: Run, monitor: Monitor, file: Path, by: str, names: Sequence[str]
) -> None:
    """Freeze the set and the terms and give leave to spend, or raise RunRefused."""
    if run.is_approved():
        return
    proposed = propose_calibration(run.home, monitor, file, by, names)
    if proposed.plan.refusals:
        raise RunRefused(proposed.plan.refusals)
    for notice in proposed.plan.warnings:
        remark(notice.message)
    draft_run(run, monitor, kind="calibration")
    items, texts = zip(*(_rows(at, pair) for at, pair in enumerate(proposed.pairs)), strict=True)
    run.commit(run.stage_rows(GoldItem, items), run.stage_rows(GoldText, texts))
    terms_file = run.stage_json(CALIBRATION, proposed.terms)
    with run.home.session() as session:
        # The monthly allowance counts sampled prompts, and a calibration samples none.
        grant(session, run, monitor, terms_file, prompts=0)


def take_ceiling(run: Run, ceiling_usd: float, by: str) -> None:
    """The command was checked against the file's ceiling, so that is the one it must keep to."""

    with lease(run):
        if (old := spend_of(run).ceilings[-1].usd) != ceiling_usd:
            change_ceiling(run, ceiling_usd, by)
            remark(
                f"Its ceiling was {dollars(old)}, and is now the Monitor file's "
                f"{dollars(ceiling_usd)}."
            )


def _judges(monitor: Monitor, names: Sequence[str]) -> list[Model]:
    if not (pool := monitor.run.judges):
        raise InputError(f"{monitor.file}: run.judges is empty, so there is no judge to calibrate.")
    for name in sorted(set(names) - set(pool)):
        raise InputError(f'The pool has no judge "{name}". {suggest(name, pool)}')
    return [resolve(monitor, name) for name in pool if name in names or not names]


def _cannot_clear(
    journal: Journal, monitor: Monitor, terms: CalibrationTerms, pairs: Sequence[GoldPair]
) -> Iterator[Notice]:
    held, records = {pair.key for pair in pairs}, judge_records(journal)
    for judge in terms.judges:
        owed = owed_by(journal, judge, terms.policy)
        if causes := list(left_out(owed, held, terms.set.failure_categories)):
            advice = withdrawal_advice(barred_by(records, judge), monitor)
            said = " ".join([f"{judge.name} cannot pass.", *causes, advice])
            yield Notice(code="cannot_pass", message=said)


def _estimate(terms: CalibrationTerms, pairs: Sequence[GoldPair]) -> Estimate:
    asked = (comparison(terms.judge_prompt, one.example.prompt, one.a, one.b) for one in pairs)
    sizes = [prompt_bytes(prompt) for prompt in asked]

    def items(outlook: Outlook) -> list[CostItem]:
        return [
            CostItem(judge, 2, size / outlook.bytes_per_token, reply_tokens(judge, outlook))
            for judge in terms.judges
            for size in sizes
        ]

    return estimate_of(items)


def _rows(draw: int, pair: GoldPair) -> tuple[GoldItem, GoldText]:
    example = pair.example
    prompt, a, b = (msgspec.json.encode(one).decode() for one in (example.prompt, pair.a, pair.b))
    item = GoldItem(
        draw=draw,
        id=example.id,
        key=pair.key,
        better=pair.better,
        failure_category=example.category,
    )
    return item, GoldText(draw=draw, prompt=prompt, a=a, b=b)


def makeup_of(file: Path, pairs: Sequence[GoldPair]) -> SetMakeup:
    counts = Counter(filter(None, (pair.example.category for pair in pairs)))
    return SetMakeup(
        file=file.name,
        hash=digest(msgspec.to_builtins(pairs)),
        items=len(pairs),
        failure_categories=dict(sorted(counts.items())),
    )


def makeup_faults(
    makeup: SetMakeup, entries: Sequence[SuiteEntry], journal: Journal, monitor: Monitor
) -> Iterator[Refusal]:
    policy = monitor.policy
    suite = suite_state(journal, policy, entries)
    for category in documented_categories(suite, policy):
        if category not in makeup.failure_categories:
            yield Refusal(
                code="calibration_set",
                message=f"{makeup.file} has no example of the documented failure category "
                f'"{category}". A judge that shares that blind spot would pass. Add pairs with it '
                "as their failure_category.",
                figures={"failure_category": category},
            )
    hard, least = makeup.adversarial, policy.adversarial_share
    if not hard or not reaches(hard / makeup.items, least):
        yield Refusal(
            code="calibration_set",
            message=f"{hard:,} of the {makeup.items:,} pairs in {makeup.file} have a "
            f"failure_category, and {percent(least)} must. Add {_lacking(makeup, least):,}.",
            figures={"adversarial": hard, "items": makeup.items, "required_share": least},
        )


def _lacking(makeup: SetMakeup, least: float) -> int:
    return max(1, ceil(round((least * makeup.items - makeup.adversarial) / (1 - least), 9)))
