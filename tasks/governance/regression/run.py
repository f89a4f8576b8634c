"""The regression stage: each example of the suite, replayed up to three times and judged."""

from functools import partial

from switchgate.progress import progress
from switchgate.schemas.prompt import read_prompt
from switchgate.schemas.rows import (
    Pair,
    SuiteAnswer,
    SuiteJudgment,
    SuitePair,
    SuitePrompt,
    SuiteReason,
)
from switchgate.store.runs import Run
from switchgate.tasks.engine.engine import Case, Engine, Evaluation, engine_for
from switchgate.tasks.governance.regression.term import REPLAYS, has_passed


def run_suite(run: Run) -> None:
    if not run.snapshot().suite or SuitePair.FILE in run.files():
        return
    earlier = run.extended()
    if earlier and earlier.snapshot().suite == run.snapshot().suite:
        # Asking again would give an example that regressed a second chance.
        kinds = SuiteAnswer, SuiteReason, SuiteJudgment, SuitePair
        run.commit(*(run.stage_rows(kind, run.inherited(kind)) for kind in kinds))
        return
    examples = run.rows(SuitePrompt)
    replays: list[Evaluation] = []
    with (
        engine_for(run) as engine,
        progress("Running the regression suite", len(examples)) as advance,
    ):
        for of_example in engine.dispatcher.each(partial(_replays, engine), examples):
            replays += of_example
            advance(1)
    replays.sort(key=lambda one: one.case.draw)
    replies = sorted(
        (reply for one in replays for reply in one.replies), key=lambda one: one.judgment.call
    )
    pairs = (pair for one in replays for pair in sorted(one.pairs, key=lambda pair: pair.candidate))
    run.commit(
        run.stage_rows(SuiteAnswer, (text for one in replays for text in one.answer_texts())),
        run.stage_rows(SuiteReason, (reply.text for reply in replies)),
        run.stage_rows(SuiteJudgment, (reply.judgment for reply in replies)),
        run.stage_rows(SuitePair, pairs),
    )


async def _replays(engine: Engine, example: SuitePrompt) -> list[Evaluation]:
    """Each replay has a draw number of its own, apart from the sample's."""
    prompt, waiting = read_prompt(example.prompt), engine.snapshot.candidates
    asks_control = engine.snapshot.suite is not None and engine.snapshot.suite.against == "control"
    replays = []
    for draw in range(example.example * REPLAYS, (example.example + 1) * REPLAYS):
        case = Case("regression", draw, prompt, example.answer, asks_control)
        replays.append(found := await engine.evaluate(case, waiting))
        settled = {pair.candidate for pair in found.pairs if _ends_the_example(pair)}
        if not (waiting := [one for one in waiting if one.name not in settled]):
            break
    return replays


def _ends_the_example(pair: Pair) -> bool:
    """One replay that is not lost settles it. A panel that failed its check judges none."""
    return has_passed([pair.outcome]) or pair.basis == "panel_check"
