"""What a Run will cost: cautiously, for the ceiling, and as it is likely to turn out."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from switchgate.providers.requests import output_cap
from switchgate.providers.variant import as_variant
from switchgate.schemas.model import Model
from switchgate.schemas.plan import Estimate
from switchgate.schemas.prompt import BYTES_PER_TOKEN, FEWEST_BYTES_PER_TOKEN, Prompt, prompt_bytes
from switchgate.schemas.rows import Draw
from switchgate.schemas.snapshot import Snapshot
from switchgate.stats.votes import CHECK_PAIRS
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
    margin: float


CAUTIOUS = Outlook(
    FEWEST_BYTES_PER_TOKEN, unknown_answer=None, judge_reply=None, orders=2, margin=1.25
)
EXPECTED = Outlook(BYTES_PER_TOKEN, unknown_answer=400, judge_reply=150, orders=1.2, margin=1)


class Item(NamedTuple):
    model: Model
    calls: float
    input_tokens: float
    output_tokens: float


def estimate_cost(proposal: Proposal) -> Estimate:
    """For the sample as requested, even where the corpus cannot fill it."""
    cautious = list(_items(proposal, CAUTIOUS))
    by_model = _dollars(cautious, CAUTIOUS)
    return Estimate(
        cautious_usd=sum(by_model.values()),
        expected_usd=sum(_dollars(list(_items(proposal, EXPECTED)), EXPECTED).values()),
        calls=round(sum(item.calls for item in cautious)),
        cautious_usd_by_model=by_model,
    )


def _dollars(items: list[Item], outlook: Outlook) -> dict[str, float]:
    totals: dict[str, float] = defaultdict(float)
    for model, calls, given, written in items:
        if model.price:
            totals[model.name] += (
                outlook.margin * calls * model.price.at_cache_share(given, written, 0)
            )
    return dict(totals)


def _items(proposal: Proposal, outlook: Outlook) -> Iterator[Item]:
    snapshot, count = proposal.snapshot, len(proposal.prompts)
    for draw, prompt in proposal.prompts:
        scale = snapshot.sample.requested / count
        answers = {one.name: _answer_tokens(draw, one, prompt, outlook) for one in snapshot.arms}
        for model in snapshot.replayed:
            given = _input_tokens(draw, as_variant(model, prompt), outlook)
            yield Item(model, scale, given, answers[model.name])
        frame = _input_tokens(draw, comparison(snapshot.judge_prompt, prompt, {}, {}), outlook)
        for judge, other, pairs in _sittings(snapshot, scale, count):
            cap = output_cap(judge, Prompt([]), JUDGE_CAP)
            given = frame + answers[snapshot.control.name] + answers[other.name]
            yield Item(judge, pairs * outlook.orders, given, min(cap, outlook.judge_reply or cap))


def _sittings(snapshot: Snapshot, scale: float, count: int) -> Iterator[tuple[Model, Model, float]]:
    """For one drawn prompt: a judge, whose answer it sets against the control's, and how often."""
    for candidate in snapshot.candidates:
        for judge in snapshot.panel_of(candidate):
            yield judge, candidate, scale
    for judge in snapshot.judges:
        # Panels that share a judge share its panel check. The half pair is its one trial call.
        yield judge, snapshot.control, (CHECK_PAIRS + 0.5) / count


def _input_tokens(draw: Draw, prompt: Prompt, outlook: Outlook) -> float:
    return max(draw.logged_input_tokens or 0, prompt_bytes(prompt) / outlook.bytes_per_token)


def _answer_tokens(draw: Draw, model: Model, prompt: Prompt, outlook: Outlook) -> float:
    cap = output_cap(model, prompt)
    logged = draw.logged_output_tokens or (draw.logged_output_bytes or 0) / outlook.bytes_per_token
    return min(cap, logged or outlook.unknown_answer or cap)
