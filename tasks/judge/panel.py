"""A panel's blind votes on one pair: each judge in both orders, unless that cannot matter."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from msgspec.structs import replace

from switchgate.gateway.calls import Answer, Call, CallKey
from switchgate.gateway.gateway import Gateway
from switchgate.schemas.base import Json
from switchgate.schemas.model import Model
from switchgate.schemas.prompt import Prompt, text_of
from switchgate.schemas.rows import Judgment, JudgmentText, Vote
from switchgate.schemas.snapshot import JudgePrompt, Snapshot
from switchgate.stats import votes
from switchgate.tasks.judge.context import fits, overflowed
from switchgate.tasks.judge.prompt import JUDGE_CAP, comparison
from switchgate.tasks.judge.reading import read_verdict

# A reply that cannot be read is asked for once more.
READINGS = 2
TOO_LONG = "too_long"


@dataclass(frozen=True)
class Match:
    """Two answers to one prompt."""

    purpose: str
    draw: int
    # None where the challenger is no candidate's answer.
    candidate: str | None
    prompt: Prompt
    control: Json
    challenger: Json


class Ballot(NamedTuple):
    vote: Vote
    # The sum of the judge's scores.
    lean: int
    too_long: bool


TRIAL = Match(
    "trial",
    0,
    None,
    Prompt([{"role": "user", "content": "What is 2 + 2?"}]),
    {"role": "assistant", "content": "It is four."},
    {"role": "assistant", "content": "It is seven."},
)


class Clerk:
    """Puts a match to one judge in one order, and keeps the reply."""

    def __init__(self, gateway: Gateway, told: JudgePrompt) -> None:
        self._gateway, self._told = gateway, told
        self.judgments: dict[str, Judgment] = {}
        self.reasons: dict[str, JudgmentText] = {}

    async def judgment(
        self, judge: Model, match: Match, control_first: bool, readings: int = READINGS
    ) -> Judgment:
        for repeat in range(readings):
            answer = await self._ask(self.call(match, judge, control_first, repeat))
            judgment = self._keep(answer, judge, match, control_first)
            if judgment.score is not None or answer.ending == "failed":
                break
        return judgment

    async def _ask(self, call: Call) -> Answer:
        if not fits(call.model, call.prompt):
            detail = f"Not sent: it may not fit this judge's {call.model.context_tokens:,} tokens."
            return Answer(str(call.key), "failed", fault=TOO_LONG, detail=detail)
        answer = await self._gateway.call(call)
        return replace(answer, fault=TOO_LONG) if overflowed(answer) else answer

    def _keep(self, answer: Answer, judge: Model, match: Match, control_first: bool) -> Judgment:
        reply = text_of((answer.message or {}).get("content"))
        reading = read_verdict(reply)
        unread = answer.fault or ("unreadable" if answer.ending == "complete" else "capped")
        reason = reading.reason if reading else answer.detail or reply
        self.reasons[answer.call] = JudgmentText(call=answer.call, reason=reason)
        self.judgments[answer.call] = Judgment(
            call=answer.call,
            draw=match.draw,
            candidate=match.candidate,
            judge=judge.name,
            control_first=control_first,
            score=reading.score * (-1 if control_first else 1) if reading else None,
            fault=None if reading else unread,
        )
        return self.judgments[answer.call]

    def call(self, match: Match, judge: Model, control_first: bool, repeat: int) -> Call:
        sides = (match.control, match.challenger)[:: 1 if control_first else -1]
        asked = comparison(self._told, match.prompt, *sides)
        prompt = Prompt(asked.messages, settings=asked.settings | judge.entry.parameters)
        key = CallKey(match.purpose, match.candidate, match.draw, repeat, judge.name, control_first)
        # The instructions describe the reply too, so a judge can do without a response format.
        return Call(key, judge, prompt, default_cap=JUDGE_CAP, essential=frozenset())


class Bench(Clerk):
    """Takes the votes of a Run's panels."""

    def __init__(self, gateway: Gateway, snapshot: Snapshot) -> None:
        super().__init__(gateway, snapshot.judge_prompt)
        self._snapshot = snapshot

    async def try_judges(self) -> None:
        await self._gateway.all_of(
            self._gateway.try_model(judge, [self.call(TRIAL, judge, True, repeat=0)])
            for judge in self._snapshot.judges
        )

    async def ballots(self, panel: Sequence[Model], match: Match) -> list[Ballot]:
        first, second = await self._gateway.all_of(self._ballot(one, match) for one in panel[:2])
        if not votes.needs_third_judge(first.vote, second.vote):
            return [first, second]
        return [first, second, await self._ballot(panel[2], match)]

    def can_read(self, match: Match) -> bool:
        """Whether it fits the context of every seated judge."""
        return all(
            fits(one, self.call(match, one, True, 0).prompt) for one in self._snapshot.judges
        )

    async def _ballot(self, judge: Model, match: Match) -> Ballot:
        toss = f"{self._snapshot.sample.seed} {match.candidate} {match.draw} {judge.name}"
        control_first = random.Random(toss).random() < 0.5
        given = [await self.judgment(judge, match, control_first)]
        if votes.needs_second_order(given[0].score):
            given.append(await self.judgment(judge, match, not control_first))
        scores = [one.score for one in given]
        too_long = any(one.fault == TOO_LONG for one in given)
        return Ballot(votes.vote(scores), sum(score or 0 for score in scores), too_long)
