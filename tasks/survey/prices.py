"""The host that a logged model's id points to, and the cheaper models that could take its calls."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

from genai_prices.data import providers

from switchgate.providers.catalog import context_of, next_price_change, price_of
from switchgate.providers.clouds import BEDROCK_ID, plain_id
from switchgate.providers.hosts import HOSTS
from switchgate.providers.makers import host_of, maker_of
from switchgate.providers.retirements import retirement_of
from switchgate.schemas.model import Price
from switchgate.schemas.monitor import ModelEntry

# The catalog does not say what a model is for. These are the makers' general models, all of which
# take function tools, and not those for speech, images or one trade.
GENERAL_MODELS = {
    "openai": r"gpt-(?!5\.3$)[5-9](\.\d+)?(-(nano|mini|luna|terra|sol|astra))?",
    "anthropic": r"claude-(haiku|sonnet|opus)-\d(-\d)?",
    "gemini": r"gemini-[3-9](\.\d+)?-(flash-lite|flash|pro|hydrogen|neon|argon|carbon)",
}
# Makers whose own API is a compatible server: its address, and the usual variable for its key.
OTHER_MAKERS = {
    "mistral": ("https://api.mistral.ai/v1", "MISTRAL_API_KEY"),
    "deepseek": ("https://api.deepseek.com", "DEEPSEEK_API_KEY"),
    "xai": ("https://api.x.ai/v1", "XAI_API_KEY"),
}
BEDROCK_REGIONS = {"eu": "eu-central-1", "apac": "ap-northeast-1", "jp": "ap-northeast-1"}
# What a new Monitor asks a candidate to save, and so the least that is worth listing.
LEAST_SAVINGS = 0.2


@dataclass(frozen=True)
class Offer:
    """A model that could be tried."""

    entry: ModelEntry
    price: Price
    context_tokens: int

    @property
    def name(self) -> str:
        return f"{self.entry.host}:{self.entry.model}"

    @property
    def dearer_from(self) -> date | None:
        change = next_price_change(self.entry)
        return (
            change.on
            if change and change.price.tiers[0].output > self.price.tiers[0].output
            else None
        )


def likely_entry(model_id: str) -> ModelEntry | None:
    """Logs seldom name the host, so it is told from how the id is written."""
    if host := host_of(model_id):
        return ModelEntry(host=host, model=model_id)
    return next((entry for entry in _possible_entries(model_id) if price_of(entry)), None)


def _possible_entries(model_id: str) -> Iterator[ModelEntry]:
    if BEDROCK_ID.fullmatch(name := model_id.removeprefix("bedrock/")):
        region = BEDROCK_REGIONS.get(name.partition(".")[0], "us-east-1")
        yield ModelEntry(host="bedrock", region=region, model=name)
    # Gateways put the provider before the id.
    if host := host_of(name := plain_id(model_id).rpartition("/")[2]):
        is_routers = model_id.startswith("openrouter/") or re.match(r"claude.*\d\.\d", name)
        yield from [] if is_routers else [ModelEntry(host=host, model=name)]
    # An id with capitals is Hugging Face's, and so that of a server with prices of its own.
    if "/" in model_id and model_id.islower():
        yield ModelEntry(host="openrouter", model=model_id.removeprefix("openrouter/"))
    elif re.fullmatch(r"[a-z0-9.-]+", model_id) and (maker := maker_of(model_id)) in OTHER_MAKERS:
        url, key = OTHER_MAKERS[maker or ""]
        yield ModelEntry(base_url=url, api_key_env=key, model=model_id)


def offers() -> list[Offer]:
    """The catalog's general models whose end is not announced, the newest of each name first."""
    catalogs = {provider.id: provider.models for provider in providers}
    entries = (
        ModelEntry(host=host, model=model.id)
        for host, general in GENERAL_MODELS.items()
        for model in sorted(catalogs[HOSTS[host].catalog or ""], key=lambda one: one.id)[::-1]
        if re.fullmatch(general, model.id) and not model.deprecated and not retirement_of(model.id)
    )
    known = ((entry, price_of(entry), context_of(entry)) for entry in entries)
    return [Offer(entry, price, context) for entry, price, context in known if price and context]


def shortlist(costs: list[tuple[Offer, float]], usd: float) -> list[tuple[Offer, float]]:
    """Of each maker, its cheapest model and its dearest that still saves enough. Cheapest first."""
    chosen = {}
    for host in GENERAL_MODELS:
        own = _not_outdone([one for one in costs if one[0].entry.host == host])
        if cheaper := [one for one in own if one[1] <= usd * (1 - LEAST_SAVINGS)]:
            for pick in (min, max):
                offer, cost = pick(cheaper, key=lambda one: one[1])
                chosen[offer.name] = offer, cost
    return sorted(chosen.values(), key=lambda one: one[1])


def _not_outdone(costs: list[tuple[Offer, float]]) -> list[tuple[Offer, float]]:
    """Without each model that a newer one of its name matches in price. The newest come first."""
    lowest: dict[str, float] = {}
    kept = []
    for offer, cost in costs:
        name = re.sub(r"[\d.-]", "", offer.entry.model)
        if cost < lowest.get(name, float("inf")):
            lowest[name] = cost
            kept.append((offer, cost))
    return kept
