"""From a name in the Monitor file to a model with its address, its maker and its price.

Prices come from the bundled genai-prices catalog, under the user's own. Nothing is fetched.
"""

import os
import re
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

from genai_prices import Usage, calc_price
from genai_prices.types import ModelPrice, PriceCalculation, StartDateConstraint, TieredPrices

from switchgate.providers import clouds, retirements
from switchgate.providers.hosts import BEDROCK_KEY, host_for
from switchgate.providers.makers import maker_of, vendor_id
from switchgate.providers.premiums import regional_factor, tier_of
from switchgate.schemas.model import Model, Price, PriceChange, PriceTier
from switchgate.schemas.monitor import ModelEntry, Monitor
from switchgate.schemas.monitor_file import read_text_file

# Written as a vendor, these would hide the maker.
ONLY_HOSTS = {"azure", "azure-openai", "bedrock", "openrouter", "ollama", "vertex", "vertex-ai"}

Listed = Decimal | TieredPrices | None
# Ollama's smallest default, whatever the model could take. It cuts a longer prompt in silence.
OLLAMA_CONTEXT = 4096
SOON = timedelta(days=90)
FILES = ("ca_bundle", "client_cert", "client_key")


def resolve(monitor: Monitor, name: str) -> Model:
    entry, control = monitor.entry(name), monitor.entry(monitor.run.control)
    file, change = entry.system_prompt_file, next_price_change(entry)
    # A Run may be resumed from another folder.
    paths = {key: str(monitor.locate(path)) for key in FILES if (path := getattr(entry, key))}
    return Model(
        name=name,
        entry=entry.model_copy(update=paths),
        base_url=_address(entry),
        is_new_host=_address(entry) != _address(control),
        is_alternative=entry != control,
        key_env=entry.api_key_env or _usual_key(entry),
        vendor=_maker(entry),
        price=price_of(entry),
        price_change=change if change and change.on <= retirements.today() + SOON else None,
        context_tokens=context_of(entry),
        system_prompt=read_text_file(monitor.locate(file), "system prompt") if file else None,
        extensions=monitor.extensions if entry.host in monitor.extended().hosts else [],
    )


def _address(entry: ModelEntry) -> str:
    return entry.base_url or (clouds.address_of(entry) if entry.cloud else host_for(entry).base_url)


def _maker(entry: ModelEntry) -> str | None:
    declared = vendor_id(entry.vendor or "")
    return declared if declared and declared not in ONLY_HOSTS else maker_of(entry.model)


def _usual_key(entry: ModelEntry) -> str | None:
    """A host's usual key goes to that host alone, never to another address put in its place."""
    host = host_for(entry)
    is_elsewhere = host.base_url and entry.base_url not in (None, host.base_url)
    if is_elsewhere or entry.brings_authorization or entry.auth or entry.api_key_block:
        return None
    # As in AWS's own SDKs, a Bedrock key comes before any other credentials.
    return BEDROCK_KEY if entry.cloud == "bedrock" and os.environ.get(BEDROCK_KEY) else host.key_env


def price_of(entry: ModelEntry, day: date | None = None) -> Price | None:
    """None when it is unknown. The catalog's zeros often mean "not by token", so they are too."""
    found = _look_up(entry.model, entry)
    listed = _at_peak(found, entry, day or retirements.today()) if found else ModelPrice()
    declared = (entry.input_price, entry.output_price)
    if None in declared and listed.requests_kcount:
        # A fee for each request has no place among rates by the token.
        return None
    steps = {0, *_steps(listed.input_mtok), *_steps(listed.output_mtok)}
    tiers = [_rates(entry, listed, above) for above in sorted(steps if None in declared else {0})]
    known = [rates for rates in tiers if rates]
    if len(known) < len(tiers):
        return None
    return Price(tiers=known, source="catalog" if declared == (None, None) else "declared")


def next_price_change(entry: ModelEntry) -> PriceChange | None:
    """The first day to come on which the entry's price differs. A declared price never does."""
    found = _look_up(entry.model, entry)
    dated = found.model.prices if found and isinstance(found.model.prices, list) else []
    starts = (one.constraint for one in dated)
    days = {one.start_date for one in starts if isinstance(one, StartDateConstraint)}
    for day in sorted(day for day in days if day > retirements.today()):
        if (price := price_of(entry, day)) and price != price_of(entry):
            return PriceChange(on=day, price=price)
    return None


def context_of(entry: ModelEntry) -> int | None:
    """The context window in tokens: the user's own figure, or else the catalog's."""
    if entry.context_tokens or entry.host == "ollama":
        return entry.context_tokens or OLLAMA_CONTEXT
    found = _look_up(entry.model, entry)
    return found.model.context_window if found else None


def catalog_name(model_id: str, entry: ModelEntry | None = None) -> str | None:
    """The model that the catalog takes this id for, at the entry's host or else at its maker."""
    # A cloud lists one model several times, by its regions, so the maker's name comes first.
    plain = clouds.plain_id(model_id)
    is_clouds = plain != model_id or (entry and entry.cloud)
    at_maker = _look_up(plain, None) if is_clouds else None
    found = at_maker or _look_up(model_id, entry) or _look_up(model_id, None)
    return clouds.plain_id(found.model.id.rpartition("/")[2]) if found else None


def _look_up(model_id: str, entry: ModelEntry | None) -> PriceCalculation | None:
    try:
        if entry is None:
            return calc_price(Usage(), model_id)
        if catalog := host_for(entry).catalog:
            name = re.sub(r"^(.*publishers/\w+/)?models/", "", model_id)
            return calc_price(Usage(), name, provider_id=catalog)
        # A compatible server charges its own rates, whatever the model's maker does.
        return calc_price(Usage(), model_id, provider_api_url=entry.base_url or "none")
    except LookupError:
        return None


def _at_peak(found: PriceCalculation, entry: ModelEntry, on: date) -> ModelPrice:
    """Some hosts charge less at night. Runs and production go on at any hour."""
    retired = retirements.retirement_of(found.model.id)
    if entry.cloud and retired and retired.rerouted_to:
        # The catalog then gives the price of the model that answers at the maker's own API.
        on = min(on, retired.on - timedelta(days=1))
    day, tier = datetime.combine(on, time(), UTC), tier_of(entry)
    standard = found.model.get_prices(day)
    if any(found.model.get_prices(day, dict([asked])) == standard for asked in tier.items()):
        # The catalog gives the standard price for a tier that it does not know.
        return ModelPrice()
    prices = (found.model.get_prices(day.replace(hour=hour), tier) for hour in range(24))
    return max(prices, key=lambda price: _at(price.output_mtok, 0) or 0)


def _rates(entry: ModelEntry, listed: ModelPrice, above: int) -> PriceTier | None:
    factor = regional_factor(entry)
    input_rate = _first(entry.input_price, _at(listed.input_mtok, above), factor)
    output_rate = _first(entry.output_price, _at(listed.output_mtok, above), factor)
    if input_rate is None or output_rate is None:
        return None
    # Cache rates are set relative to the input rate, so they follow a price that the user gives.
    scale = input_rate / (_at(listed.input_mtok, above) or float("inf"))

    def cache_rate(price: Listed) -> float:
        rate = _at(price, above)
        return rate * scale if rate and scale else input_rate

    cached, written = entry.cached_input_price, entry.cache_write_price
    return PriceTier(
        above=above,
        input=input_rate,
        output=output_rate,
        cached_input=cache_rate(listed.cache_read_mtok) if cached is None else cached,
        cache_write=cache_rate(listed.cache_write_mtok) if written is None else written,
    )


def _steps(price: Listed) -> list[int]:
    return [tier.start for tier in price.tiers] if isinstance(price, TieredPrices) else []


def _at(price: Listed, above: int) -> float | None:
    if isinstance(price, TieredPrices):
        price = [price.base, *(tier.price for tier in price.tiers if tier.start <= above)][-1]
    return float(price) if price else None


def _first(declared: float | None, listed: float | None, factor: float | None) -> float | None:
    """A declared price is what the user pays, so no premium is added to it."""
    if declared is not None:
        return declared
    return listed * factor if listed and factor else None
