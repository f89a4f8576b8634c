"""The regression stage: each example of the suite, replayed up to three times and judged."""

from collections.abc import Sequence

import msgspec

from switchgate.gateway.calls import Answer, Call, CallKey
from switchgate.gateway.gateway import Gateway
from switchgate.gateway.opening import through_gateway
from switchgate.progress import Advance, progress
from switchgate.providers.draft import Unsendable
from switchgate.providers.requests import write_request
from switchgate.providers.variant import as_variant
from switchgate.schemas.model import Model
from switchgate.schemas.prompt import Prompt, read_message, read_prompt
from switchgate.schemas.rows import (
    Draw,
    DrawText,
    Pair,
    PanelCheck,
    SuiteAnswer,
    SuiteJudgment,
    SuitePair,
    SuitePrompt,
    SuiteReason,
)
from switchgate.store.runs import Run
from switchgate.tasks.governance.regression.term import REPLAYS, has_passed
from switchgate.tasks.judge.judging import judged
from switchgate.tasks.judge.panel import Bench, Match
from switchgate.tasks.judge.referee import Referee, Side
from switchgate.tasks.replay.answers import Replayer

PURPOSE = "regression"


def run_suite(run: Run) -> None:
    if not run.snapshot().suite or SuitePair.FILE in run.files():
        return
    prompts = run.rows(SuitePrompt)
    with progress("Running the regression suite", len(prompts)) as advance:
        held = through_gateway(run, lambda gateway: SuiteRun(gateway, run).hold(prompts, advance))
    judgments, reasons = held.bench.judgments, held.bench.reasons
    run.commit(
        run.stage_rows(SuiteAnswer, sorted(held.answers, key=_place)),
        run.stage_rows(SuiteReason, [reasons[call] for call in sorted(reasons)]),
        run.stage_rows(SuiteJudgment, [judgments[call] for call in sorted(judgments)]),
        run.stage_rows(SuitePair, sorted(held.pairs, key=_place)),
    )


def _ends_the_example(pair: Pair) -> bool:
    """A panel that failed its check would not judge the later replays either."""
    return has_passed([pair.outcome]) or pair.basis == "panel_check"


def _place(row: Pair | SuiteAnswer) -> tuple[int, str]:
    return row.draw, row.candidate or ""


class SuiteRun:
    """Each replay of each example has a draw number of its own, apart from the sample's."""

    def __init__(self, gateway: Gateway, run: Run) -> None:
        self._gateway, self._snapshot = gateway, run.snapshot()
        texts = {text.draw: text for text in run.rows(DrawText)}
        self._replayer = Replayer(gateway, self._snapshot, run.rows(Draw), texts)
        self._referee, self._checks = Referee(self._snapshot), run.rows(PanelCheck)
        self.bench = Bench(gateway, self._snapshot)
        self.answers: list[SuiteAnswer] = []
        self.pairs: list[Pair] = []

    async def hold(self, examples: Sequence[SuitePrompt], advance: Advance) -> "SuiteRun":
        # From stored answers to the sample. Known failures could not show that a model is up.
        await self._replayer.try_models()
        await self.bench.try_judges()
        await self._gateway.all_of(self._try(example, advance) for example in examples)
        return self

    async def _try(self, example: SuitePrompt, advance: Advance) -> None:
        """One replay that is not lost settles an example, so the rest are not bought."""
        prompt, waiting = read_prompt(example.prompt), self._snapshot.candidates
        for draw in range(example.example * REPLAYS, (example.example + 1) * REPLAYS):
            control = await self._control(draw, prompt, example.answer)
            pairs = await self._gateway.all_of(
                self._pair(draw, prompt, control, candidate) for candidate in waiting
            )
            self.pairs += pairs
            settled = {pair.candidate for pair in pairs if _ends_the_example(pair)}
            if not (waiting := [one for one in waiting if one.name not in settled]):
                break
        advance(1)

    async def _control(self, draw: int, prompt: Prompt, recorded: str | None) -> Side:
        """A fresh answer where the control still gives one, and else the recorded one."""
        answer, suite = Answer("", "failed"), self._snapshot.suite
        if suite and suite.against == "control":
            answer = await self._ask(draw, prompt, None)
        if answer.ending == "failed" and recorded:
            answer = Answer("", "complete", read_message(recorded))
        return self._keep(draw, None, answer)

    async def _pair(self, draw: int, prompt: Prompt, control: Side, candidate: Model) -> Pair:
        challenger = None
        if control.ending != "failed":
            challenger = self._keep(draw, candidate.name, await self._ask(draw, prompt, candidate))
        pair = self._referee.pair(PURPOSE, draw, prompt, candidate, control, challenger)
        if isinstance(pair, Match):
            return await judged(self.bench, self._snapshot.panel_of(candidate), self._checks, pair)
        return pair

    async def _ask(self, draw: int, prompt: Prompt, candidate: Model | None) -> Answer:
        model = candidate or self._snapshot.control
        key = CallKey(PURPOSE, candidate.name if candidate else None, draw)
        call = Call(key, model, as_variant(model, prompt))
        try:
            write_request(model, call.prompt)
        except Unsendable as reason:
            # The sampler would set it aside, but an example of the suite has no stand-in.
            return Answer(str(key), "failed", fault="rejected", detail=f"The request {reason}.")
        return await self._replayer.answer(call)

    def _keep(self, draw: int, candidate: str | None, answer: Answer) -> Side:
        message = msgspec.json.encode(answer.message).decode() if answer.message else None
        self.answers.append(
            SuiteAnswer(draw=draw, candidate=candidate, message=message, detail=answer.detail)
        )
        return Side(answer.ending, answer.message or {})
