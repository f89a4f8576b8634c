"""What a Run will cost: cautiously, for the ceiling, and as it is likely to turn out."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from switchgate.providers.requests import output_cap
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
from switchgate.stats.regressions import REPLAYS
from switchgate.tasks.budget.proposal import Proposal
from switchgate.tasks.judge.prompt import JUDGE_CAP, comparison


@dataclass(frozen=True)
class Outlook:
    bytes_per_token: float
    # Tokens of an answer of unlogged length, and of a judge's reply. None stands for the cap.
    unknown_answer: int | None
    judge_reply: int | None
    # Of the two calls that each judge may get for a pair.
    orders: float
    # Of the three that each example of the regression suite may get.
    replays: float
    margin: float


CAUTIOUS = Outlook(
    FEWEST_BYTES_PER_TOKEN,
    unknown_answer=None,
    judge_reply=None,
    orders=2,
    replays=REPLAYS,
    margin=1.25,
)
EXPECTED = Outlook(
    BYTES_PER_TOKEN, unknown_answer=400, judge_reply=150, orders=1.2, replays=1.2, margin=1
)


class Item(NamedTuple):
    model: Model
    calls: float
    input_tokens: float
    output_tokens: float


class Asked(NamedTuple):
    """A prompt, with the tokens that it is known to have taken. Zero stands for unknown."""

    prompt: Prompt
    logged_input: float
    logged_output: float

    def input_tokens(self, sent: Prompt, outlook: Outlook) -> float:
        return max(self.logged_input, prompt_bytes(sent) / outlook.bytes_per_token)

    def answer_tokens(self, model: Model, outlook: Outlook) -> float:
        cap = output_cap(model, self.prompt)
        return min(cap, self.logged_output or outlook.unknown_answer or cap)


# For one prompt: a judge, whose answer it sets against the control's, and how often.
Sitting = tuple[Model, Model, float]


def estimate_cost(proposal: Proposal) -> Estimate:
    """For the sample as requested, even where the corpus cannot fill it, and for the suite."""
    return estimate_of(lambda outlook: [*_sample(proposal, outlook), *_suite(proposal, outlook)])


def estimate_of(items: Callable[[Outlook], list[Item]]) -> Estimate:
    cautious = items(CAUTIOUS)
    by_model = _dollars(cautious, CAUTIOUS)
    return Estimate(
        cautious_usd=sum(by_model.values()),
        expected_usd=sum(_dollars(items(EXPECTED), EXPECTED).values()),
        calls=round(sum(item.calls for item in cautious)),
        cautious_usd_by_model=by_model,
    )


def reply_tokens(judge: Model, outlook: Outlook) -> int:
    cap = output_cap(judge, Prompt([]), JUDGE_CAP)
    return min(cap, outlook.judge_reply or cap)


def _dollars(items: list[Item], outlook: Outlook) -> dict[str, float]:
    totals: dict[str, float] = defaultdict(float)
    for model, calls, given, written in items:
        if model.price:
            totals[model.name] += (
                outlook.margin * calls * model.price.at_cache_share(given, written, 0)
            )
    return dict(totals)


def _sample(proposal: Proposal, outlook: Outlook) -> Iterator[Item]:
    snapshot, count = proposal.snapshot, len(proposal.prompts)
    for draw, prompt in proposal.prompts:
        scale = snapshot.sample.requested / count
        written = (draw.logged_output_bytes or 0) / outlook.bytes_per_token
        asked = Asked(prompt, draw.logged_input_tokens or 0, draw.logged_output_tokens or written)
        # Panels that share a judge share its panel check. The half pair is its one trial call.
        checks = [(one, snapshot.control, (CHECK_PAIRS + 0.5) / count) for one in snapshot.judges]
        yield from _answers(snapshot.replayed, asked, scale, outlook)
        yield from _judging(snapshot, asked, [*_sittings(snapshot, scale), *checks], outlook)
        if snapshot.calls_control and snapshot.control_mode == "observed":
            yield from _answers([snapshot.control], asked, 1 / count, outlook)


def _suite(proposal: Proposal, outlook: Outlook) -> Iterator[Item]:
    snapshot = proposal.snapshot
    if not snapshot.suite:
        return
    models = snapshot.arms if snapshot.suite.against == "control" else snapshot.candidates
    for example in proposal.suite.examples.values():
        written = answer_bytes(example.answer or {}) / outlook.bytes_per_token
        asked = Asked(example.prompt, 0, written)
        yield from _answers(models, asked, outlook.replays, outlook)
        yield from _judging(snapshot, asked, _sittings(snapshot, outlook.replays), outlook)


def _answers(models: list[Model], asked: Asked, times: float, outlook: Outlook) -> Iterator[Item]:
    for model in models:
        given = asked.input_tokens(as_variant(model, asked.prompt), outlook)
        yield Item(model, times, given, asked.answer_tokens(model, outlook))


def _judging(
    snapshot: Snapshot, asked: Asked, sittings: list[Sitting], outlook: Outlook
) -> Iterator[Item]:
    frame = asked.input_tokens(comparison(snapshot.judge_prompt, asked.prompt, {}, {}), outlook)
    answers = {model.name: asked.answer_tokens(model, outlook) for model in snapshot.arms}
    for judge, other, pairs in sittings:
        given = frame + answers[snapshot.control.name] + answers[other.name]
        yield Item(judge, pairs * outlook.orders, given, reply_tokens(judge, outlook))


def _sittings(snapshot: Snapshot, pairs: float) -> list[Sitting]:
    return [(judge, one, pairs) for one in snapshot.candidates for judge in snapshot.panel_of(one)]
