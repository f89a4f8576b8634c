"""The regression suite's examples that a candidate did not pass, set out for a person to read."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from switchgate.schemas.governance.regression import SuiteEntry
from switchgate.schemas.prompt import read_message, read_prompt
from switchgate.schemas.rows import (
    Pair,
    SuiteAnswer,
    SuiteJudgment,
    SuitePair,
    SuitePrompt,
    SuiteReason,
)
from switchgate.stats.regressions import REPLAYS, has_passed, has_regressed
from switchgate.store.runs import Run
from switchgate.tasks.report.transcript import Exchange, exchange_of


class Regressed(NamedTuple):
    entry: SuiteEntry
    outcome: str
    # Of the first replay, and what each judge said of it.
    pair: Pair
    exchange: Exchange
    reasons: dict[str, str]


def regressed_examples(run: Run) -> Iterator[Regressed]:
    if not (suite := run.snapshot().suite):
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
            sides = answers.get((draw, None)), answers.get((draw, name))
            yield Regressed(
                entry=suite.entries[number],
                outcome="regressed" if has_regressed(outcomes) else "unresolved",
                pair=pairs[0],
                exchange=exchange_of(read_prompt(prompts[number].prompt), *sides),
                reasons=reasons.get((draw, name), {}),
            )


def _reasons(run: Run) -> dict[tuple[int, str | None], dict[str, str]]:
    said = {one.call: one.reason for one in run.rows(SuiteReason)}
    by_pair: dict[tuple[int, str | None], dict[str, str]] = defaultdict(dict)
    for one in run.rows(SuiteJudgment):
        if one.control_first:
            by_pair[one.draw, one.candidate][one.judge] = said[one.call]
    return by_pair
