"""Asks the control, and then each candidate, for an answer to every sampled prompt."""

import random
from collections import deque
from collections.abc import Mapping, Sequence
from functools import cache

from msgspec.structs import replace

from switchgate.gateway import pauses
from switchgate.gateway.calls import Answer, Call, CallKey
from switchgate.gateway.gateway import Gateway
from switchgate.progress import Advance
from switchgate.providers.catalog import catalog_name
from switchgate.providers.variant import as_variant
from switchgate.schemas.model import Model
from switchgate.schemas.prompt import answer_bytes, read_message, read_prompt
from switchgate.schemas.rows import Draw, DrawText
from switchgate.schemas.snapshot import Snapshot

# By draw and candidate; None stands for the control.
Answers = dict[tuple[int, str | None], Answer]

# Every reply asks, and nearly all of them the same.
_catalog_name = cache(catalog_name)


class Replayer:
    def __init__(
        self,
        gateway: Gateway,
        snapshot: Snapshot,
        draws: Sequence[Draw],
        texts: Mapping[int, DrawText],
    ) -> None:
        self._gateway, self._snapshot, self._texts = gateway, snapshot, texts
        self._draws = [draw for draw in draws if not draw.spare]
        self._spares = {
            stratum.id: deque(draw for draw in draws if draw.spare and draw.stratum == stratum.id)
            for stratum in snapshot.sample.strata
        }
        self._answers: Answers = {}

    async def replay(self, advance: Advance) -> Answers:
        await self.try_models()
        await self._gateway.all_of(self._fill(draw, advance) for draw in self._draws)
        return self._answers

    async def try_models(self) -> None:
        """With real calls of the Run, so that trying a model buys nothing extra."""
        # Unseeded, so that a resumed Run is not stopped by the same few prompts. No result hangs
        # on the order.
        draws = random.sample(self._draws, len(self._draws))
        if self._snapshot.control_mode == "replayed":
            calls = (self._call(draw, None) for draw in draws)
            answered = await self._gateway.try_model(self._snapshot.control, calls)
            draws.sort(key=lambda draw: draw.draw != answered.key.draw)
        elif self._snapshot.calls_control:
            # For the regression suite alone. In a fixed order, so that only one answer is bought.
            calls = (self._call(draw, None) for draw in self._draws)
            await self._gateway.try_model(self._snapshot.control, calls)
        for model in self._snapshot.candidates:
            await self._gateway.try_model(model, (self._call(draw, model) for draw in draws))

    async def _fill(self, draw: Draw, advance: Advance) -> None:
        spares = self._spares[draw.stratum]
        while not (answered := await self._control_answers(draw)) and spares:
            draw = spares.popleft()
        advance(1)
        if answered:
            candidates = self._snapshot.candidates
            await self._gateway.all_of(self._ask(draw, candidate) for candidate in candidates)
        advance(len(self._snapshot.candidates))

    async def _control_answers(self, draw: Draw) -> bool:
        if logged := self._texts[draw.draw].output:
            self._answers[draw.draw, None] = Answer("", "complete", read_message(logged))
        else:
            await self._ask(draw, None)
        return self._answers[draw.draw, None].ending != "failed"

    async def _ask(self, draw: Draw, candidate: Model | None) -> None:
        call = self._call(draw, candidate)
        self._answers[draw.draw, call.key.candidate] = await self.answer(call)

    async def answer(self, call: Call) -> Answer:
        answer = await self._gateway.call(call)
        self._refuse_stand_in(call.model, answer)
        if answer.ending == "cut" and not answer_bytes(answer.message or {}):
            detail = "The request's own output cap was used up before any answer."
            answer = replace(answer, ending="failed", message=None, fault="empty", detail=detail)
        return answer

    def _refuse_stand_in(self, asked: Model, answer: Answer) -> None:
        """One side that answers for another would be compared with itself, and always pass."""
        if answer.served and answer.served not in asked.ids:
            for other in self._snapshot.arms:
                if answer.served in other.ids or _is_snapshot_of(answer.served, other, asked):
                    raise self._gateway.pause(pauses.for_stand_in(asked, other))

    def _call(self, draw: Draw, candidate: Model | None) -> Call:
        model = candidate or self._snapshot.control
        prompt = as_variant(model, read_prompt(self._texts[draw.draw].prompt))
        key = CallKey("replay", candidate.name if candidate else None, draw.draw)
        return Call(key, model, prompt)


def _is_snapshot_of(served: str, other: Model, asked: Model) -> bool:
    """Hosts reply with a dated id, which only the price catalog can trace to its model."""
    ours, known = _catalog_name(asked.entry.model), _catalog_name(served)
    return bool(ours and known) and ours != known == _catalog_name(other.entry.model)
