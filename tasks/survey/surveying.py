"""From logs to each use of a model in them, dearest first."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from math import fsum
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir

import polars as pl

from switchgate.providers import retirements
from switchgate.providers.catalog import price_of
from switchgate.providers.makers import maker_of
from switchgate.schemas.errors import InputError
from switchgate.schemas.fields import UTF8
from switchgate.schemas.model import Price
from switchgate.schemas.monitor import ModelEntry
from switchgate.schemas.notice import Notice
from switchgate.schemas.survey import Alternative, Survey, Use, Week
from switchgate.schemas.wording import counted, first_few
from switchgate.tasks.ingest.check import LogCheck
from switchgate.tasks.ingest.readiness import MAX_LISTED, malformed_lines
from switchgate.tasks.survey.prices import Offer, likely_entry, offers, shortlist
from switchgate.tasks.survey.prompts import Family, find_families
from switchgate.tasks.survey.reading import read_chunks
from switchgate.tasks.survey.totals import UseTotals, use_totals

MONTH = timedelta(days=30)
# A shorter stretch of traffic says little about a month.
MIN_SPAN = timedelta(hours=12)
MOST_UNDATED_SPEND = 0.01
# A use is taken for an agent where this share of its calls follow an earlier call of a tool.
AGENT_SHARE = 0.25
# A Monitor keeps the calls that name no model by assuming a name for them.
UNNAMED = "your-model-id"


def survey_logs(
    patterns: Iterable[str], extensions: Iterable[str] = (), encoding: str = UTF8
) -> Survey:
    """Survey these files, folders or globs. It calls no model and keeps nothing."""
    return survey_of(LogCheck(list(patterns), extensions, encoding))


def survey_of(logs: LogCheck, known: Sequence[ModelEntry] = ()) -> Survey:
    """The entries in `known` give the prices of models that the catalog lacks."""
    families, totals = _read(logs)
    sums = pl.concat(one.sums for one in totals)
    first, last = sums.select(pl.col("first").min(), pl.col("last").max()).row(0)
    on_offer, months = offers(), _months(first, last)
    found = (_use(one, families[one.family], months, on_offer, known) for one in totals)
    ranked = enumerate(sorted(found, key=_rank), 1)
    uses = [use.model_copy(update={"number": number}) for number, use in ranked]
    return Survey(
        calls=sum(use.calls for use in uses),
        usd=_known_sum(use.usd for use in uses),
        monthly_usd=_monthly_total(uses),
        first_timestamp=first,
        last_timestamp=last,
        priced_on=retirements.today(),
        uses=uses,
        warnings=[*_about_figures(uses, sums, months), *_about_lines(logs)],
    )


def _read(logs: LogCheck) -> tuple[list[Family], list[UseTotals]]:
    try:
        with TemporaryDirectory(prefix="switchgate-survey-") as folder:
            chunks = read_chunks(logs, Path(folder))
            families = find_families(chunks)
            return families.listed, list(use_totals(chunks, families))
    except OSError as error:
        raise InputError(
            f"The survey cannot keep its working files in {gettempdir()}: "
            f"{error.strerror or error}. Make room there, or name another folder in TMPDIR."
        ) from None


def _months(first: datetime | None, last: datetime | None) -> float | None:
    return (last - first) / MONTH if first and last and last - first >= MIN_SPAN else None


def _rank(use: Use) -> tuple[object, ...]:
    size = use.input_tokens + use.output_tokens
    return use.usd is None, -(use.usd or 0), -size, sorted(use.filter.items()), use.model or ""


def _known_sum(amounts: Iterable[float | None]) -> float | None:
    known = [amount for amount in amounts if amount is not None]
    return sum(known) if known else None


def _monthly_total(uses: list[Use]) -> float | None:
    undated = sum(use.usd or 0 for use in uses if use.monthly_usd is None)
    is_whole = undated <= MOST_UNDATED_SPEND * sum(use.usd or 0 for use in uses)
    return _known_sum(use.monthly_usd for use in uses) if is_whole else None


def _host_name(entry: ModelEntry) -> str | None:
    return maker_of(entry.model) if entry.base_url else entry.host


def _use(
    totals: UseTotals,
    family: Family,
    months: float | None,
    on_offer: list[Offer],
    known: Sequence[ModelEntry],
) -> Use:
    model, sums, calls = totals.model, totals.sums, totals.total("calls")
    entry = next((one for one in known if one.model == model), None)
    entry = entry or (likely_entry(model) if model else None)
    price = price_of(entry) if entry else None
    usd = _cost(sums, price) if price else None
    # Calls without a time may be of any months at all.
    months = months if 2 * sums.drop_nulls("week")["calls"].sum() > calls else None
    retirement = retirements.retirement_of(model or "")
    by_model = {"model": totals.filter_name} if totals.filter_name else {}
    return Use(
        number=0,
        model=model,
        requested_as=sorted(set(sums["requested"].drop_nulls()) - {model})[:MAX_LISTED],
        system_prompt=family.described(totals.versions),
        calls=calls,
        replayable=totals.total("replayable"),
        replayable_share=totals.total("replayable") / calls,
        input_tokens=totals.total("input"),
        output_tokens=totals.total("output"),
        cached_share=totals.total("cached") / max(1, totals.total("input")),
        estimated_calls=totals.total("estimated"),
        most_tokens=max(sums["most_tokens"]),
        uses_tools=totals.total("tools") > 0,
        is_agent=totals.total("later_steps") >= AGENT_SHARE * calls,
        usd=usd,
        priced_at=_host_name(entry) if entry and price else None,
        monthly_calls=max(1, round(calls / months)) if months else None,
        monthly_usd=usd / months if usd is not None and months else None,
        median_latency_ms=totals.latency(0.5),
        p95_latency_ms=totals.latency(0.95),
        shutdown=retirement.on if retirement else None,
        rerouted_to=retirement.rerouted_to if retirement else None,
        shortlist=_alternatives(totals, usd, months, on_offer) if usd else [],
        weeks=_weeks(sums, price),
        filter=(by_model or {"assume_model": UNNAMED, "model": UNNAMED})
        | family.filter(totals.versions),
        filter_also_keeps=totals.also_kept,
    )


def _cost(sums: pl.DataFrame, price: Price) -> float:
    """The calls of a row lie in one tier of the price, so their mean stands for them all."""
    rows = sums.select("calls", "input", "cached", "output").iter_rows()
    # The rows come in no fixed order, which would show in the last digits of a plain sum.
    return fsum(
        calls * price.at_cache_share(given / calls, written / calls, cached / max(1, given))
        for calls, given, cached, written in rows
    )


def _weeks(sums: pl.DataFrame, price: Price | None) -> list[Week]:
    weeks = sums.drop_nulls("week").sort("week").group_by("week", maintain_order=True)
    return [
        Week(start=start, calls=int(own["calls"].sum()), usd=_cost(own, price) if price else None)
        for (start,), own in weeks
    ]


def _alternatives(
    totals: UseTotals, usd: float, months: float | None, on_offer: list[Offer]
) -> list[Alternative]:
    longest = max(totals.sums["most_tokens"])
    able = [offer for offer in on_offer if offer.context_tokens >= longest]
    if totals.total("custom_tools"):
        # Only OpenAI's API has tools that are no functions.
        able = [offer for offer in able if offer.entry.host == "openai"]
    bands = totals.sums.group_by("band").agg(pl.col("calls", "input", "cached", "output").sum())
    return [
        Alternative(
            name=offer.name,
            model=offer.entry.model,
            usd=cost,
            monthly_usd=cost / months if months else None,
            savings=1 - cost / usd,
            context_tokens=offer.context_tokens,
            dearer_from=offer.dearer_from,
        )
        for offer, cost in shortlist([(one, _cost(bands, one.price)) for one in able], usd)
    ]


def _about_figures(uses: list[Use], sums: pl.DataFrame, months: float | None) -> Iterator[Notice]:
    if unpriced := [use for use in uses if use.usd is None]:
        models = first_few(
            list(dict.fromkeys(use.model or "a model not named" for use in unpriced))
        )
        yield Notice(
            code="unknown_price",
            message=f"The total leaves out {counted(sum(use.calls for use in unpriced), 'call')}, "
            f"as no price is known for {models}.",
        )
    if estimated := int(sums["estimated"].sum()):
        message = (
            f"The log gives no token counts for {counted(estimated, 'call')}. Figures with ~ "
            "rest on estimates from their text, which leave out any reasoning, media and cache."
        )
        if unanswered := int(sums["unanswered"].sum()):
            message += f" For {unanswered:,} of them it has no answer, so only input is counted."
        yield Notice(code="estimated_usage", message=message)
    if not months:
        message = "The logs have no times, or span under 12 hours, so nothing is given for a month."
        yield Notice(code="no_month", message=message)
    elif undated := int(sums.filter(pl.col("week").is_null())["calls"].sum()):
        message = f"The weeks leave out {counted(undated, 'call')} without a time."
        yield Notice(code="undated", message=message)


def _about_lines(logs: LogCheck) -> Iterator[Notice]:
    sources = [reading.source for reading in logs.readings]
    if examples := malformed_lines(sources):
        count, first = sum(source.tally.malformed for source in sources), examples[0]
        yield Notice(
            code="malformed_lines",
            message=f"{counted(count, 'line')} could not be read. The first is {first.source}: "
            f"{first.cause}.",
        )
    for fate, said in (
        ("duplicates", "repeating a call"),
        ("not_model_calls", "without a chat call"),
    ):
        if count := sum(getattr(source.tally, fate) for source in sources):
            message = f"The survey leaves out {counted(count, 'entry', 'entries')} {said}."
            yield Notice(code=fate, message=message)
    yield from logs.callless()
