"""A sample size and a ceiling with which a new Monitor passes its gates."""

from math import ceil

from switchgate.providers.catalog import price_of
from switchgate.providers.requests import ANSWER_CAP
from switchgate.schemas.decision import CHECK_PAIRS
from switchgate.schemas.monitor import ADDRESSED_HOSTS, USUAL_SAMPLE, ModelEntry
from switchgate.schemas.prompt import BYTES_PER_TOKEN
from switchgate.schemas.sample import MIN_SAMPLE
from switchgate.schemas.survey import Use
from switchgate.stats.votes import PANEL_SIZE
from switchgate.tasks.budget.estimate import CAUTIOUS
from switchgate.tasks.engine.prompt import JUDGE_CAP

USUAL_CEILING = 25
JUDGE_PROMPT_TOKENS = 1000


def sample_size_for(use: Use | None) -> int:
    return use.replayable if use and MIN_SAMPLE <= use.replayable < USUAL_SAMPLE else USUAL_SAMPLE


def ceiling_for(
    use: Use | None, control: ModelEntry, candidates: list[str], judges: list[str]
) -> int:
    """The plan's cautious estimate, for the use's mean call, in steps of the usual ceiling."""
    if not use:
        return USUAL_CEILING
    given = use.input_tokens / use.calls * BYTES_PER_TOKEN / CAUTIOUS.bytes_per_token
    written = use.output_tokens / use.calls or ANSWER_CAP
    shown = given + 2 * written + JUDGE_PROMPT_TOKENS
    seats = sorted(_cost(_entry(one), shown, JUDGE_CAP + CAUTIOUS.thinking) for one in judges)
    judging = CAUTIOUS.orders * sum(seats[-PANEL_SIZE:])
    trying = (_cost(_entry(one), given, written + CAUTIOUS.thinking) for one in candidates)
    each = _cost(control, given, written) + sum(cost + judging for cost in trying)
    worst = CAUTIOUS.margin * (sample_size_for(use) + CHECK_PAIRS + 1) * each
    return USUAL_CEILING * max(1, ceil(worst / USUAL_CEILING))


def _entry(name: str) -> ModelEntry | None:
    host, _, model = name.partition(":")
    return ModelEntry(host=host, model=model) if host in ADDRESSED_HOSTS and model else None


def _cost(entry: ModelEntry | None, given: float, written: float) -> float:
    price = price_of(entry) if entry else None
    return price.at_cache_share(given, written, 0) if price else 0
