"""What a Run will cost: cautiously, for the ceiling, and as it is likely to turn out."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import chain
from typing import NamedTuple

from switchgate.providers.requests import (
    ANSWER_CAP,
    PREAMBLE_ROOM,
    TEMPLATE_ROOM,
    THINKING_ROOM,
    cap_for_thinking,
    output_cap,
)
from switchgate.providers.thinking import is_likely_to_think
from switchgate.providers.variant import as_variant
from switchgate.schemas.decision import CHECK_PAIRS
from switchgate.schemas.model import Model
from switchgate.schemas.plan import Estimate
from switchgate.schemas.prompt import (
    BYTES_PER_TOKEN,
    FEWEST_BYTES_PER_TOKEN,
    Prompt,
    answer_bytes,
    prompt_bytes,
)
from switchgate.schemas.snapshot import Snapshot
from switchgate.tasks.budget.proposal import Proposal
from switchgate.tasks.engine.prompt import JUDGE_CAP, comparison


@dataclass(frozen=True)
class Outlook:
    bytes_per_token: float
    # Tokens of an answer of unlogged length, and of a judge's reply. None stands for the cap.
    unknown_answer: int | None
    judge_reply: int | None
    # Tokens of thinking before either, for a model that is likely to think.
    thinking: int
    # Of the two calls that each judge may get for a pair. Most pairs need only the first.
    orders: float
    # Whether a prompt beside the sample is replayed as often as it may be.
    most_replays: bool
    margin: float


CAUTIOUS = Outlook(
    FEWEST_BYTES_PER_TOKEN,
    unknown_answer=None,
    judge_reply=None,
    thinking=THINKING_ROOM,
    orders=2,
    most_replays=True,
    margin=1.25,
)
EXPECTED = Outlook(
    BYTES_PER_TOKEN,
    unknown_answer=400,
    judge_reply=150,
    thinking=500,
    orders=1.2,
    most_replays=False,
    margin=1,
)


class CostItem(NamedTuple):
    model: Model
    calls: float
    input_tokens: float
    output_tokens: float
    # The output cap, where an answer is expected to stay below it.
    cap: float = 0

    def reservation(self) -> float:
        """About what one such call must find free under the ceiling, going by cautious figures."""
        given = self.input_tokens * FEWEST_BYTES_PER_TOKEN + TEMPLATE_ROOM + PREAMBLE_ROOM
        written, price = max(self.cap, self.output_tokens), self.model.price
        return price.at_worst(round(given), round(written)) if price and self.calls else 0.0


class SizedPrompt(NamedTuple):
    """A prompt, with the tokens that it is known to have taken. Zero stands for unknown."""

    prompt: Prompt
    logged_input: float
    logged_output: float

    def input_tokens(self, sent: Prompt, outlook: Outlook) -> float:
        return max(self.logged_input, prompt_bytes(sent) / outlook.bytes_per_token)

    def answer_tokens(self, model: Model, outlook: Outlook) -> float:
        cap = output_cap(model, self.prompt)
        return min(cap, self.logged_output or outlook.unknown_answer or cap)

    def output_tokens(self, model: Model, outlook: Outlook) -> float:
        """The logged count already holds the control's own thinking."""
        answer = self.answer_tokens(model, outlook)
        is_counted = self.logged_output and not model.is_alternative
        return answer if is_counted else _with_thinking(answer, model, self.prompt, outlook)


# For one prompt: a judge, whose answer it sets against the control's, and how often.
JudgeLoad = tuple[Model, Model, float]


def estimate_cost(proposal: Proposal) -> Estimate:
    """For the sample as requested, even where the corpus cannot fill it, and all beside it."""
    of_sample = cache(lambda outlook: _sample(proposal, outlook))
    estimate = estimate_of(
        lambda outlook: [*chain(*of_sample(outlook)), *_further(proposal, outlook)]
    )
    usd = sum(_dollars(of_sample(EXPECTED)[0], EXPECTED).values())
    return estimate.model_copy(
        update={"usd_per_prompt": usd / max(1, proposal.snapshot.sample.new_prompts)}
    )


def estimate_of(items: Callable[[Outlook], list[CostItem]]) -> Estimate:
    cautious = items(CAUTIOUS)
    by_model = _dollars(cautious, CAUTIOUS)
    expected = sum(_dollars(items(EXPECTED), EXPECTED).values())
    dearest = max(cautious, key=CostItem.reservation, default=None)
    # In a very cheap Run, one call reserves more than all of them cost. The last must still fit.
    if dearest and (lacking := expected + dearest.reservation() - sum(by_model.values())) > 0:
        by_model[dearest.model.name] += lacking
    return Estimate(
        cautious_usd=sum(by_model.values()),
        expected_usd=expected,
        calls=round(sum(item.calls for item in cautious)),
        cautious_usd_by_model=by_model,
    )


def reply_tokens(judge: Model, outlook: Outlook) -> float:
    cap = output_cap(judge, Prompt([]), JUDGE_CAP)
    reply = min(cap, outlook.judge_reply or cap)
    return _with_thinking(reply, judge, Prompt([]), outlook, JUDGE_CAP)


def _with_thinking(
    answer: float, model: Model, prompt: Prompt, outlook: Outlook, default_cap: int = ANSWER_CAP
) -> float:
    if not is_likely_to_think(model, prompt):
        return answer
    return min(answer + outlook.thinking, cap_for_thinking(model, prompt, default_cap))


def _dollars(items: list[CostItem], outlook: Outlook) -> dict[str, float]:
    totals: dict[str, float] = defaultdict(float)
    for model, calls, given, written, _ in items:
        if model.price:
            totals[model.name] += (
                outlook.margin * calls * model.price.at_cache_share(given, written, 0)
            )
    return dict(totals)


def _sample(proposal: Proposal, outlook: Outlook) -> tuple[list[CostItem], list[CostItem]]:
    """The calls for its prompts, and those that try the models and check the panels."""
    snapshot, count = proposal.snapshot, len(proposal.prompts)
    own, beside = list[CostItem](), list[CostItem]()
    # Panels that share a judge share its panel check, and an extension has had it. The half pair is
    # a judge's one trial call.
    checked = 0.5 if snapshot.sample.extends else CHECK_PAIRS + 0.5
    confirming = snapshot.search.confirm_size if snapshot.search else 0
    checked *= 2 if confirming else 1
    # Reserves can need more than was asked for. Such a plan is refused, and shows its real price.
    sample, units = snapshot.sample, sum(not draw.step for draw in proposal.prompts.draws) or 1
    scale = (sample.new_prompts + max(0, sample.size - sample.requested)) / units
    for draw, prompt in proposal.prompts:
        written = (draw.logged_output_bytes or 0) / outlook.bytes_per_token
        asked = SizedPrompt(
            prompt, draw.logged_input_tokens or 0, draw.logged_output_tokens or written
        )
        models = [(one, scale) for one in snapshot.asked_on(draw.category)]
        models += [(_dearest(snapshot), confirming / units)] if confirming else []
        loads = [load for model, times in models for load in _loads(snapshot, [model], times)]
        checks = [(one, snapshot.control, checked / count) for one in snapshot.judges]
        judging = list(_judging(snapshot, asked, [*loads, *checks], outlook))
        if snapshot.control_mode == "replayed":
            models.insert(0, (snapshot.control, scale + confirming / units))
        models = [(one, times) for one, times in models if one in snapshot.replayed]
        own += [item for one, times in models for item in _answers([one], asked, times, outlook)]
        own += judging[: len(loads)]
        beside += judging[len(loads) :]
        if snapshot.calls_control and snapshot.control_mode == "observed":
            beside += _answers([snapshot.control], asked, 1 / count, outlook)
    return own, beside


def _dearest(snapshot: Snapshot) -> Model:
    """A confirmation puts each prompt to one candidate, and which one is not known yet."""
    return max(snapshot.candidates, key=lambda one: one.price.at_worst(1, 1) if one.price else 0)


def _further(proposal: Proposal, outlook: Outlook) -> Iterator[CostItem]:
    snapshot = proposal.snapshot
    for one in (prompt for added in proposal.contributions for prompt in added.prompts):
        models = snapshot.arms if one.asks_control else snapshot.candidates
        replays = one.most_replays if outlook.most_replays else one.expected_replays
        asked = SizedPrompt(one.prompt, 0, answer_bytes(one.answer or {}) / outlook.bytes_per_token)
        yield from _answers(models, asked, replays, outlook)
        loads = _loads(snapshot, snapshot.candidates, replays)
        yield from _judging(snapshot, asked, loads, outlook)


def _answers(
    models: list[Model], asked: SizedPrompt, times: float, outlook: Outlook
) -> Iterator[CostItem]:
    for model in models:
        given = asked.input_tokens(as_variant(model, asked.prompt), outlook)
        cap = _with_thinking(output_cap(model, asked.prompt), model, asked.prompt, outlook)
        yield CostItem(model, times, given, asked.output_tokens(model, outlook), cap)


def _judging(
    snapshot: Snapshot, asked: SizedPrompt, loads: list[JudgeLoad], outlook: Outlook
) -> Iterator[CostItem]:
    frame = asked.input_tokens(comparison(snapshot.judge_prompt, asked.prompt, {}, {}), outlook)
    answers = {model.name: asked.answer_tokens(model, outlook) for model in snapshot.arms}
    for judge, other, pairs in loads:
        given = frame + answers[snapshot.control.name] + answers[other.name]
        yield CostItem(judge, pairs * outlook.orders, given, reply_tokens(judge, outlook))


def _loads(snapshot: Snapshot, models: list[Model], pairs: float) -> list[JudgeLoad]:
    return [(judge, one, pairs) for one in models for judge in snapshot.panel_of(one)]
