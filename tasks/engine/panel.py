"""A panel's blind judgments of two answers: who is asked, in which order, and what they said."""

import asyncio
import random
import re
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from msgspec.structs import replace

from switchgate.gateway.calls import Answer, Call, CallKey
from switchgate.gateway.gateway import Gateway
from switchgate.personal.masking import Mask
from switchgate.schemas.base import Json
from switchgate.schemas.model import Model
from switchgate.schemas.prompt import Prompt, text_of
from switchgate.schemas.rows import Basis, Judgment, JudgmentText, Outcome, Vote
from switchgate.schemas.snapshot import JudgePrompt, Snapshot
from switchgate.stats import votes
from switchgate.tasks.engine.prompt import JUDGE_CAP, comparison_for, fits, read_verdict

# A reply that cannot be read is asked for once more.
READINGS = 2
TOO_LONG = "too_long"
# How hosts turn a call down for its length.
OVERFLOW = re.compile(
    r"context.(length|window|size)|too long|too many tokens|too large", re.IGNORECASE
)


class Comparison(NamedTuple):
    """Two answers to one prompt."""

    purpose: str
    draw: int
    # None where the challenger is no candidate's answer.
    candidate: str | None
    prompt: Prompt
    control: Json
    challenger: Json


TRIAL = Comparison(
    "trial",
    0,
    None,
    Prompt([{"role": "user", "content": "What is 2 + 2?"}]),
    {"role": "assistant", "content": "It is four."},
    {"role": "assistant", "content": "It is seven."},
)


class JudgeReply(NamedTuple):
    judgment: Judgment
    text: JudgmentText


class PanelVote(NamedTuple):
    outcome: Outcome
    is_disputed: bool
    # In panel order.
    votes: list[Vote]
    replies: list[JudgeReply]

    @property
    def was_too_long(self) -> bool:
        faults = (reply.judgment.fault for reply in self.replies)
        return votes.outcome(self.votes) == "unresolved" and TOO_LONG in faults

    @property
    def basis(self) -> Basis:
        return "too_long" if self.was_too_long else "disputed" if self.is_disputed else "judges"


# A judge's replies on one order of a pair. The last one counts.
Readings = list[JudgeReply]


async def try_seated_judges(gateway: Gateway, snapshot: Snapshot) -> None:
    """One small call to each, so that a wrong key is found before much is bought."""
    await Panel(gateway, snapshot.judges, snapshot.judge_prompt).try_on([TRIAL])


class Panel:
    def __init__(
        self,
        gateway: Gateway,
        judges: Sequence[Model],
        told: JudgePrompt,
        vote_rule: int = votes.VOTE_RULE,
        *,
        masks: bool = False,
    ) -> None:
        self._gateway, self._judges, self._told = gateway, judges, told
        self._vote_rule, self._masks = vote_rule, masks
        self.names = [judge.name for judge in judges]

    async def try_on(self, trials: Sequence[Comparison]) -> None:
        """Try each judge on those that it can read, until it answers one."""

        async def try_judge(judge: Model) -> None:
            calls = (self.call(one, judge, True, 0) for one in trials)
            readable = (call for call in calls if fits(judge, call.prompt))
            if first := next(readable, None):
                await self._gateway.try_model(judge, chain([first], readable))

        await asyncio.gather(*map(try_judge, self._judges))

    def can_read(self, compared: Comparison) -> bool:
        return all(
            fits(judge, self.call(compared, judge, True, 0).prompt) for judge in self._judges
        )

    async def vote(self, compared: Comparison, seed: int) -> PanelVote:
        """Each judge once, in alternating orders; then all in the other, if anything is amiss."""
        if self._vote_rule == 1:
            return await self._vote_by_rule_1(compared, seed)
        toss = random.Random(f"{seed} {compared.candidate} {compared.draw}").random() < 0.5
        orders = [toss, not toss, toss]
        asked = [await self._each_judge(compared, orders)]
        if not votes.is_plainly_level(_scores(asked[0])):
            asked.append(await self._each_judge(compared, [not one for one in orders]))
        scores = [_scores(own) for own in zip(*asked, strict=True)]
        cast = [votes.vote(own) if len(own) == 2 else "level" for own in scores]
        return PanelVote(*votes.panel_outcome(scores), cast, [*chain(*chain(*asked))])

    async def poll(self, compared: Comparison) -> list[JudgeReply]:
        """Every judge in both orders, asked once. It measures judges, and gives no outcome."""
        asked = ((judge, first) for judge in self._judges for first in (True, False))
        return await asyncio.gather(*(self._reply(compared, *one, repeat=0) for one in asked))

    async def _each_judge(self, compared: Comparison, orders: Sequence[bool]) -> list[Readings]:
        asked = zip(self._judges, orders, strict=True)
        return await asyncio.gather(*(self._until_read(compared, *one) for one in asked))

    async def _vote_by_rule_1(self, compared: Comparison, seed: int) -> PanelVote:
        """For Runs that began under it. No judge is asked what could not change the outcome."""

        async def orders_of(judge: Model) -> list[Readings]:
            toss = f"{seed} {compared.candidate} {compared.draw} {judge.name}"
            control_first = random.Random(toss).random() < 0.5
            orders = [await self._until_read(compared, judge, control_first)]
            if _scores(orders) != [0]:
                orders.append(await self._until_read(compared, judge, not control_first))
            return orders

        asked = await asyncio.gather(*map(orders_of, self._judges[:2]))
        if len({votes.vote(_scores(own)) for own in asked}) > 1:
            asked.append(await orders_of(self._judges[2]))
        cast = [votes.vote(_scores(own)) for own in asked]
        return PanelVote(votes.outcome(cast), False, cast, [*chain(*chain(*asked))])

    async def _until_read(
        self, compared: Comparison, judge: Model, control_first: bool
    ) -> Readings:
        said = [await self._reply(compared, judge, control_first, 0)]
        while len(said) < READINGS and said[-1].judgment.fault in ("unreadable", "capped"):
            said.append(await self._reply(compared, judge, control_first, len(said)))
        return said

    async def _reply(
        self, compared: Comparison, judge: Model, control_first: bool, repeat: int
    ) -> JudgeReply:
        answer = await self._ask(self.call(compared, judge, control_first, repeat))
        said = text_of((answer.message or {}).get("content"))
        verdict = read_verdict(said)
        unread = answer.fault or ("unreadable" if answer.ending == "complete" else "capped")
        judgment = Judgment(
            call=answer.call,
            draw=compared.draw,
            candidate=compared.candidate,
            judge=judge.name,
            control_first=control_first,
            score=verdict.score * (-1 if control_first else 1) if verdict else None,
            fault=None if verdict else unread,
            served=answer.served,
        )
        reason = verdict.reason if verdict else answer.detail or said
        return JudgeReply(judgment, JudgmentText(call=answer.call, reason=reason))

    async def _ask(self, call: Call) -> Answer:
        if not fits(call.model, call.prompt):
            detail = f"Not sent: it may not fit this judge's {call.model.context_tokens:,} tokens."
            return Answer(str(call.key), "failed", fault=TOO_LONG, detail=detail)
        answer = await self._gateway.call(call)
        overflowed = answer.fault == "rejected" and OVERFLOW.search(answer.detail or "")
        return replace(answer, fault=TOO_LONG) if overflowed else answer

    def call(self, compared: Comparison, judge: Model, control_first: bool, repeat: int) -> Call:
        purpose, draw, candidate, prompt, *sides = compared
        if self._masks:
            mask = Mask.of_pair(prompt, *sides)
            prompt, sides = mask(prompt), mask(sides)
        asked = comparison_for(
            judge, self._told, prompt, *(sides if control_first else sides[::-1])
        )
        key = CallKey(purpose, candidate, draw, repeat, judge.name, control_first)
        # The instructions describe the reply too, so a judge can do without a response format.
        asked = _with_parameters(asked, judge)
        return Call(key, judge, asked, JUDGE_CAP, essential=frozenset(), takes_misplaced=True)


def _scores(asked: Sequence[Readings]) -> list[int | None]:
    return [readings[-1].judgment.score for readings in asked]


def _with_parameters(asked: Prompt, judge: Model) -> Prompt:
    return Prompt(asked.messages, settings=asked.settings | judge.entry.parameters)
