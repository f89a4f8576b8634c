"""From a prompt to its outcomes: the control's answer, each candidate's, then rules or judges.

The gateway buys each call once, whoever asks for it and however often. So stages need not talk to
each other: the replay stage runs this routine up to the answers, and the judge stage to its end.
"""

import asyncio
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from random import Random, sample
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from switchgate.gateway import pauses
from switchgate.gateway.calls import Answer, Call, CallKey
from switchgate.gateway.running import Dispatcher, paid_stage
from switchgate.providers.draft import Unsendable
from switchgate.providers.replies import Fault
from switchgate.providers.variant import as_variant
from switchgate.schemas.base import Json
from switchgate.schemas.model import Model
from switchgate.schemas.prompt import Prompt, answer_bytes, read_message, read_prompt
from switchgate.schemas.rows import (
    AnswerText,
    Basis,
    Draw,
    DrawText,
    Outcome,
    Pair,
    PanelCheck,
    Replay,
    UnreadPair,
)
from switchgate.stats.sequence import Schedule
from switchgate.stats.units import by_unit
from switchgate.stats.votes import passes_check
from switchgate.stats.waves import Waves
from switchgate.store.runs import Run
from switchgate.tasks.engine.panel import Comparison, JudgeReply, Panel, try_seated_judges
from switchgate.tasks.engine.panel_check import CheckResult, check_each_panel
from switchgate.tasks.engine.pricing import Pricing
from switchgate.tasks.engine.prompt import imitates_prompt
from switchgate.tasks.engine.rules import Rules
from switchgate.tasks.engine.tools import tools_called
from switchgate.terms.verdict import schedule_of, waves_of

# The purposes of the sample's calls. A paused Run's stored answers are found under these words.
REPLAY, JUDGE = "replay", "judge"


class Case(NamedTuple):
    """A prompt to put to the control and the candidates."""

    # With the draw, it names the case's calls.
    purpose: str
    draw: int
    prompt: Prompt
    # A logged answer, which stands as the control's where that is not asked or fails.
    recorded: str | None = None
    asks_control: bool = True
    # The known answer. Only the rules read it.
    truth: str | None = None
    # In a verification, the logged answer that stands as the candidate's.
    live: str | None = None


class Evaluation(NamedTuple):
    case: Case
    # By candidate. None stands for the control.
    answers: dict[str | None, Answer]
    pairs: list[Pair]
    replies: list[JudgeReply]

    def answer_texts(self) -> Iterator[AnswerText]:
        for side, answer in self.answers.items():
            message = msgspec.json.encode(answer.message).decode() if answer.message else None
            yield AnswerText(
                draw=self.case.draw, candidate=side, message=message, detail=answer.detail
            )

    @property
    def control_failed(self) -> bool:
        return None in self.answers and self.answers[None].ending == "failed"


@contextmanager
def engine_for(run: Run) -> Iterator["Engine"]:
    """An engine whose models have been tried and whose panels have been checked.

    Each stage of a Run goes through those steps, and only the first one pays for them.
    """
    with paid_stage(run) as dispatcher:
        engine = Engine(run, dispatcher)
        dispatcher.wait(engine.start())
        yield engine


class Engine:
    def __init__(self, run: Run, dispatcher: Dispatcher) -> None:
        self.snapshot = snapshot = run.snapshot()
        self.dispatcher, self._gateway = dispatcher, dispatcher.gateway
        self.draws, self._texts = run.rows(Draw), run.reader(DrawText)
        # A task is drawn, scheduled and replaced as its first step.
        firsts = [draw for draw in self.draws if not draw.step]
        self.planned = [draw for draw in firsts if not draw.spare]
        self._spares = {
            stratum.id: deque(one for one in firsts if one.spare and one.stratum == stratum.id)
            for stratum in snapshot.sample.strata
        }
        self._arms = {None: snapshot.control} | {one.name: one for one in snapshot.candidates}
        self._rules = Rules(snapshot)
        told, masks = (snapshot.judge_prompt, snapshot.vote_rule), "judges" in snapshot.mask
        self._panels = {
            one.name: Panel(self._gateway, snapshot.panel_of(one), *told, masks=masks)
            for one in snapshot.candidates
            if snapshot.panels
        }
        # Until both stages are stored, the check is put together anew from its stored calls.
        is_stored = {PanelCheck.FILE, Replay.FILE} <= run.files().keys()
        checks = run.rows(PanelCheck) if is_stored else list(run.inherited(PanelCheck))
        self.check = CheckResult(checks, [])
        # The names of the candidates whose panel has not failed. Nothing is bought for any other.
        self._asked: set[str] = set()
        self.schedule: Schedule | None = None
        # The draws that are sure to be bought, each with its candidates.
        self._opening = [(one, [c.name for c in self._asked_on(one.draw)]) for one in self.planned]
        self.waves = waves_of(snapshot, self.planned) if snapshot.search else None
        if self.waves:
            self._opening = list(self.waves.wanted)
        if snapshot.sample.is_sequential:
            pairs, replays = run.inherited(Pair, UnreadPair), list(run.inherited(Replay))
            for one in replays:
                self._gateway.hold_to(self._arms[one.candidate], one.served)
            known = by_unit(snapshot.contract, pairs, self.draws, replays)
            self.schedule = schedule_of(snapshot, self.draws, known)
            self._opening = list(self.schedule.wanted)

    async def start(self) -> None:
        """The cheapest doubts come first, so that a wrong key or a blind panel costs little."""
        snapshot = self.snapshot
        await asyncio.gather(self._try_control(), try_seated_judges(self._gateway, snapshot))
        if not self.check.panels:
            self.check = await check_each_panel(
                self._panels.values(), self._for_check(), self._control_pair, snapshot.sample.seed
            )
        failed = [one.panel for one in self.check.panels if not passes_check(one.caught)]
        asked = [one for one in snapshot.candidates if snapshot.panels.get(one.name) not in failed]
        self._asked = {one.name for one in asked}
        # A Run that began under vote rule 1 may be far along, and goes on as it began.
        if not failed and snapshot.vote_rule > 1:
            self._require_whole_replies()
        await asyncio.gather(*map(self._try_candidate, asked))

    def evaluate_sample(self, *, judging: bool) -> Iterator[Evaluation]:
        """Each draw as it ends. Where outcomes decide what is bought next, it always judges."""
        schedule = self.schedule or self.waves
        return self._in_sequence(schedule) if schedule else self._all_at_once(judging)

    def replays_of(self, found: Evaluation) -> list[Replay]:
        snapshot, arms = self.snapshot, self._arms
        given = {arm: found.answers[arm] for arm in arms if arm in found.answers}
        draw, prompt = self.draws[found.case.draw], found.case.prompt
        pricing = Pricing(draw, prompt, list(given.values()), snapshot)
        return [pricing.replay_row(arm, arms[arm], answer) for arm, answer in given.items()]

    def _all_at_once(self, judging: bool) -> Iterator[Evaluation]:
        """A spare takes the place of a draw whose control call failed.

        Which spares are used does not depend on the order of the replies.
        """

        async def fill(case: Case) -> list[Evaluation]:
            tried = await self._step_by_step(case, self._asked_on(case.draw), judging)
            if tried[-1].control_failed and (spares := self._spares[self.draws[case.draw].stratum]):
                return [*tried, *await fill(await self._read_case(spares.popleft().draw))]
            return tried

        for tried in self.dispatcher.each(fill, (self._case(one.draw) for one in self.planned)):
            yield from tried

    def _in_sequence(self, schedule: Schedule | Waves) -> Iterator[Evaluation]:
        """Prompts that are under way when the last verdict is known get no further call."""
        by_name = {one.name: one for one in self.snapshot.candidates}

        def take(room: int) -> Iterator[tuple[Case, list[Model]]]:
            for _ in range(min(room, len(schedule.wanted))):
                draw, names = schedule.wanted.popleft()
                yield self._case(draw.draw), [by_name[name] for name in names]

        for steps in self.dispatcher.as_needed(lambda work: self._step_by_step(*work, True), take):
            pairs = (pair for found in steps for pair in found.pairs)
            replays = (replay for found in steps for replay in self.replays_of(found))
            schedule.record(by_unit(self.snapshot.contract, pairs, self.draws, replays))
            yield from steps
            if schedule.is_over:
                return

    async def _step_by_step(
        self, first: Case, candidates: Sequence[Model], judging: bool
    ) -> list[Evaluation]:
        """In order, so that a host's prompt cache serves. A failure of the control ends a task."""
        steps = [await self.evaluate(first, candidates, judging=judging)]
        while len(steps) < self.draws[first.draw].steps and not steps[-1].control_failed:
            case = await self._read_case(first.draw + len(steps))
            steps.append(await self.evaluate(case, candidates, judging=judging))
        return steps

    async def evaluate(
        self, case: Case, candidates: Sequence[Model], *, judging: bool = True
    ) -> Evaluation:
        """Each pair is judged as soon as its two answers are in, whatever the others do."""
        found = Evaluation(case, {}, [], [])
        is_bought = case.purpose == REPLAY and case.draw in self.check.draws
        if is_bought or any(candidate.name in self._asked for candidate in candidates):
            found.answers[None] = await self._control_answer(case)

        async def compare(candidate: Model) -> None:
            if candidate.name in self._asked and not found.control_failed:
                found.answers[candidate.name] = await self._answer(case, candidate)
            if judging:
                found.pairs.append(await self._pair(found, candidate))

        await asyncio.gather(*map(compare, candidates))
        return found

    async def _pair(self, found: Evaluation, candidate: Model) -> Pair:
        case, name = found.case, candidate.name
        given = [found.answers.get(side) for side in (None, name)]
        sides = [one.message or {} if one else {} for one in given]
        tools = tools_called(case.prompt, *sides) if all(sides) else {}
        # Rules run users' code, and hold answers to schemas of any size.
        if ruled := await self.dispatcher.in_stage(partial(self._ruled, found, candidate)):
            return replace(ruled, **tools)
        against_own = self.snapshot.contract.judge_against == "candidate"
        shown = as_variant(candidate if against_own else self.snapshot.control, case.prompt)
        sides = self._rules.for_judges(*sides)
        compared = Comparison(
            JUDGE if case.purpose == REPLAY else case.purpose, case.draw, name, shown, *sides
        )
        voted = await self._panels[name].vote(compared, self.snapshot.sample.seed)
        found.replies.extend(voted.replies)
        return Pair(
            draw=case.draw,
            candidate=name,
            outcome=voted.outcome,
            basis=voted.basis,
            votes=voted.votes,
            lean=sum(reply.judgment.score or 0 for reply in voted.replies),
            imitation=any(map(imitates_prompt, sides)),
            **tools,
        )

    def _ruled(self, found: Evaluation, candidate: Model) -> Pair | None:
        if not (ruling := self._ruling(found, candidate)):
            return None
        case, name = found.case, candidate.name
        pair = Pair(draw=case.draw, candidate=name, outcome=ruling[0], basis=ruling[1])
        if not case.truth or name not in found.answers:
            return pair
        return self._rules.marked(pair, case.truth, found.answers[None], found.answers[name])

    def _ruling(self, found: Evaluation, candidate: Model) -> tuple[Outcome, Basis] | None:
        if candidate.name not in self._asked:
            return "unresolved", "panel_check"
        if found.control_failed:
            return "unresolved", "no_control"
        sides = found.answers[None], found.answers[candidate.name]
        return self._rules.ruling(found.case.prompt, candidate, *sides, found.case.truth)

    async def _control_answer(self, case: Case) -> Answer:
        answer = await self._answer(case, None) if case.asks_control else Answer("", "failed")
        if answer.ending == "failed" and case.recorded:
            return Answer("", "complete", read_message(case.recorded))
        return answer

    async def _control_pair(self, draw: int) -> tuple[Prompt, Json | None]:
        """For the panel check: a draw's prompt as the control sees it, and its answer."""
        for step in range(self.draws[draw].first, draw + 1):
            case = await self._read_case(step)
            answer = await self._control_answer(case)
        whole = None if answer.ending == "capped" else answer.message
        return as_variant(self.snapshot.control, case.prompt), whole

    async def _answer(self, case: Case, candidate: Model | None) -> Answer:
        if candidate and case.live:
            return Answer("", "complete", read_message(case.live))
        call = self._call(case, candidate)
        try:
            answer = await self._gateway.call(call)
        except Unsendable as reason:
            # The sampler sets such records aside, but a case from elsewhere has no stand-in.
            return Answer(
                str(call.key), "failed", fault="rejected", detail=f"The request {reason}."
            )
        if answer.ending == "cut" and not answer_bytes(answer.message or {}):
            if candidate:
                return replace(answer, ending="capped")
            detail = "The request's own output cap was used up before any answer."
            return replace(answer, ending="failed", message=None, fault="empty", detail=detail)
        return answer

    def _require_whole_replies(self) -> None:
        """Real pairs take more thought than the trial, and two judges can pass a panel's check."""
        for judge in self.snapshot.judges:
            said = [one.judgment for one in self.check.replies if one.judgment.judge == judge.name]
            if 2 * (cut := sum(one.fault == "capped" for one in said)) > len(said):
                what = f"{cut} of its {len(said)} replies in the panel check were cut"
                raise self._gateway.pause(pauses.for_fault(judge, Fault("capped", what)))

    def _asked_on(self, draw: int) -> list[Model]:
        return self.snapshot.asked_on(self.draws[draw].category)

    def _for_check(self) -> list[int]:
        """In a random order. A sequential Run takes its own, whose start it buys anyway.

        Any step of a task may serve, since their first answers are often all alike.
        """
        dice = Random(f"{self.snapshot.sample.seed} panel check")
        order = dice.sample(self.planned, len(self.planned))
        order = sorted(self.planned, key=lambda one: one.place or 0) if self.schedule else order
        return [one.draw + dice.randrange(one.steps) for one in order]

    async def _try_control(self) -> None:
        """Models are tried with real calls of the Run, so that trying them buys nothing extra."""
        draws = [draw for draw, _ in self._opening]
        if self.snapshot.calls_control and draws:
            # An observed control is asked for no other draw, so it is always tried on the same.
            is_replayed = self.snapshot.control_mode == "replayed"
            calls = self._calls(_shuffled(draws) if is_replayed else draws, None)
            await self._gateway.try_model(self.snapshot.control, calls)

    async def _try_candidate(self, candidate: Model) -> None:
        """It begins with a draw that the control has answered, and that will so be used."""
        answered = self._gateway.first_answered(self.snapshot.control)
        draws = _shuffled([draw for draw, names in self._opening if candidate.name in names])
        draws.sort(key=lambda one: not answered or one.draw != answered.draw)
        if draws and not self.snapshot.verifies:
            await self._gateway.try_model(candidate, self._calls(draws, candidate))

    def _calls(self, draws: Sequence[Draw], candidate: Model | None) -> Iterator[Call]:
        return (self._call(self._case(draw.draw), candidate) for draw in draws)

    async def _read_case(self, draw: int) -> Case:
        return await self.dispatcher.in_stage(partial(self._case, draw))

    def _case(self, draw: int) -> Case:
        text = self._texts[draw]
        if self.snapshot.verifies:
            return Case(REPLAY, draw, read_prompt(text.prompt), truth=text.truth, live=text.output)
        return Case(
            REPLAY, draw, read_prompt(text.prompt), text.output, not text.output, text.truth
        )

    def _call(self, case: Case, candidate: Model | None) -> Call:
        model = candidate or self.snapshot.control
        key = CallKey(case.purpose, candidate.name if candidate else None, case.draw)
        return Call(key, model, as_variant(model, case.prompt))


def _shuffled(draws: Sequence[Draw]) -> list[Draw]:
    """Unseeded, so that the same few prompts cannot stop a Run each time it is resumed."""
    return sample(draws, len(draws))
