"""A panel's blind votes on one pair: each judge in both orders, unless that cannot matter."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from switchgate.gateway.calls import Call, CallKey
from switchgate.gateway.gateway import Gateway
from switchgate.schemas.base import Json
from switchgate.schemas.model import Model
from switchgate.schemas.prompt import Prompt, text_of
from switchgate.schemas.rows import Judgment, JudgmentText, Vote
from switchgate.schemas.snapshot import Snapshot
from switchgate.stats import votes
from switchgate.tasks.judge.prompt import JUDGE_CAP, comparison
from switchgate.tasks.judge.reading import read_verdict

# A reply that cannot be read is asked for once more.
READINGS = 2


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


TRIAL = Match(
    "trial",
    0,
    None,
    Prompt([{"role": "user", "content": "What is 2 + 2?"}]),
    {"role": "assistant", "content": "It is four."},
    {"role": "assistant", "content": "It is seven."},
)


class Bench:
    """Puts matches to judges, and keeps every reply."""

    def __init__(self, gateway: Gateway, snapshot: Snapshot) -> None:
        self._gateway, self._snapshot = gateway, snapshot
        self.judgments: dict[str, Judgment] = {}
        self.reasons: dict[str, JudgmentText] = {}

    async def try_judges(self) -> None:
        await self._gateway.all_of(
            self._gateway.try_model(judge, [self._call(TRIAL, judge, True, repeat=0)])
            for judge in self._snapshot.judges
        )

    async def ballots(self, panel: Sequence[Model], match: Match) -> list[Ballot]:
        first, second = await self._gateway.all_of(self._ballot(one, match) for one in panel[:2])
        if not votes.needs_third_judge(first.vote, second.vote):
            return [first, second]
        return [first, second, await self._ballot(panel[2], match)]

    async def _ballot(self, judge: Model, match: Match) -> Ballot:
        toss = f"{self._snapshot.sample.seed} {match.candidate} {match.draw} {judge.name}"
        control_first = random.Random(toss).random() < 0.5
        scores = [await self._score(judge, match, control_first)]
        if votes.needs_second_order(scores[0]):
            scores.append(await self._score(judge, match, not control_first))
        return Ballot(votes.vote(scores), sum(score or 0 for score in scores))

    async def _score(self, judge: Model, match: Match, control_first: bool) -> int | None:
        """The challenger's score."""
        for repeat in range(READINGS):
            answer = await self._gateway.call(self._call(match, judge, control_first, repeat))
            reply = text_of((answer.message or {}).get("content"))
            reading = read_verdict(reply)
            score = None if reading is None else reading.score * (-1 if control_first else 1)
            unread = answer.fault or ("unreadable" if answer.ending == "complete" else "capped")
            self.judgments[answer.call] = Judgment(
                call=answer.call,
                draw=match.draw,
                candidate=match.candidate,
                judge=judge.name,
                control_first=control_first,
                score=score,
                fault=None if reading else unread,
            )
            reason = reading.reason if reading else answer.detail or reply
            self.reasons[answer.call] = JudgmentText(call=answer.call, reason=reason)
            if reading or answer.ending == "failed":
                break
        return score

    def _call(self, match: Match, judge: Model, control_first: bool, repeat: int) -> Call:
        sides = (match.control, match.challenger)[:: 1 if control_first else -1]
        asked = comparison(self._snapshot.judge_prompt, match.prompt, *sides)
        prompt = Prompt(asked.messages, settings=asked.settings | judge.entry.parameters)
        key = CallKey(match.purpose, match.candidate, match.draw, repeat, judge.name, control_first)
        # The instructions describe the reply too, so a judge can do without a response format.
        return Call(key, judge, prompt, default_cap=JUDGE_CAP, essential=frozenset())
