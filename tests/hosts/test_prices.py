"""Prices, and savings that compare like with like."""

import pyarrow.parquet as pq
import pytest

from switchgate.schemas.model import Usage
from switchgate.schemas.rows import Replay
from switchgate.schemas.snapshot import Coverage, Snapshot
from switchgate.store.corpus import open_corpus
from switchgate.tasks.engine.pricing import cost_on
from switchgate.tasks.ingest.corpus.parts import without_keys
from tests.hosts.models import model_of
from tests.team import logged

MILLION = 1_000_000
LOCAL = "http://127.0.0.1:8080/v1"


def test_the_catalog_prices_input_cache_and_output():
    price = model_of("openai:gpt-4o").price

    assert price.source == "catalog"
    assert price.billed(Usage(MILLION, MILLION, cached=400_000)) == pytest.approx(1.5 + 0.5 + 10)


def test_a_declared_price_overrides_the_catalog_and_its_cache_rate_follows():
    price = model_of(host="openai", model="gpt-4o", input_price=1.0).price

    assert price.billed(Usage(MILLION, MILLION, cached=MILLION)) == pytest.approx(0.5 + 10)


def test_a_long_prompt_reprices_the_whole_call():
    price = model_of("anthropic:claude-haiku-5-5").price

    assert price.billed(Usage(100_001, 10)) == pytest.approx(
        5 * price.billed(Usage(100_000, 10)), rel=1e-3
    )


def test_the_worst_case_is_a_cache_write_at_the_dearest_tier_within_reach():
    price = model_of("anthropic:claude-haiku-5-5").price

    assert price.at_worst(90_000, 0) == pytest.approx(0.09 * 0.125)
    assert price.at_worst(110_000, 0) == pytest.approx(0.11 * 0.125 * 5)


@pytest.mark.parametrize(
    "entry",
    [
        {"host": "openai", "model": "gpt-unheard-of"},
        {"host": "azure", "model": "prod", "base_url": LOCAL},
        {"model": "gpt-4o", "base_url": LOCAL},
        {"host": "openrouter", "model": "deepseek/deepseek-r1:free"},
    ],
    ids=["unknown", "deployment", "a maker's name on another server", "an unconfirmed zero"],
)
def test_prices_that_are_not_known(entry):
    assert model_of(**entry).price is None


AZURE = {"host": "azure", "base_url": LOCAL, "model": "gpt-5.4"}
OPUS = {"host": "anthropic", "model": "claude-opus-5"}
GPT = {"host": "openai", "model": "gpt-5.4"}
VERTEX = {"host": "vertex", "project": "shop", "region": "global", "model": "claude-haiku-4-5"}
BEDROCK = {"host": "bedrock", "region": "us-east-1", "model": "amazon.nova-pro-v1:0"}


@pytest.mark.parametrize(
    ("entry", "more", "factor"),
    [
        (GPT, {"base_url": "https://eu.api.openai.com/v1"}, 1.1),
        (GPT | {"model": "gpt-4o"}, {"base_url": "https://eu.api.openai.com/v1"}, 1),
        (GPT, {"extra_body": {"service_tier": "fast"}}, 2),
        (GPT, {"parameters": {"service_tier": "priority"}}, 2),
        (OPUS, {"extra_body": {"speed": "fast"}}, 2),
        (OPUS, {"extra_body": {"speed": "fast", "inference_geo": "us"}}, 2.2),
        (AZURE, {"region": "eu"}, 1.1),
        (VERTEX, {"region": "europe-west1"}, 1.1),
        (VERTEX | {"model": "gemini-3.5-flash"}, {"region": "eu"}, 1.1),
        (VERTEX | {"model": "claude-sonnet-4@20250514"}, {"region": "us-east5"}, 1),
        (VERTEX | {"input_price": 1, "output_price": 5}, {"region": "eu"}, 1),
    ],
)
def test_a_region_or_a_fast_tier_raises_the_bill_and_the_reservation(entry, more, factor):
    usual, dearer = model_of(**entry).price, model_of(**entry | more).price
    usage = Usage(1000, 100, cached=300)

    assert dearer.billed(usage) == pytest.approx(factor * usual.billed(usage))
    assert dearer.at_worst(1000, 100) == pytest.approx(factor * usual.at_worst(1000, 100))


@pytest.mark.parametrize(
    "entry",
    [
        GPT | {"extra_body": {"service_tier": "auto"}},
        OPUS | {"model": "claude-haiku-4-5", "extra_body": {"speed": "fast"}},
        BEDROCK | {"region": "us-gov-west-1"},
    ],
)
def test_a_tier_or_a_region_that_the_catalog_lacks_is_never_given_the_list_price(entry):
    assert model_of(**entry).price is None


def with_usage(number, **usage):
    line = logged(number)
    line["response"]["usage"] = usage or None
    return line


@pytest.mark.usefixtures("same_answers")
def test_a_well_cached_control_can_be_cheaper_than_a_lower_list_price(team):
    cached = {
        "prompt_tokens": 15,
        "completion_tokens": 6,
        "prompt_tokens_details": {"cached_tokens": 12},
    }
    team.set("models.big", input_price=10.0, cached_input_price=1.0, output_price=0)
    team.set("models.small", input_price=5.0, output_price=0)
    assert team.decide()["gates"]["savings"]["estimate"] == pytest.approx(0.5)

    small = team.set("", name="cached").log([with_usage(n, **cached) for n in range(60)]).decide()

    assert small["gates"]["savings"]["estimate"] == pytest.approx(
        1 - 5.0 / (0.8 * 1.0 + 0.2 * 10.0)
    )
    assert small["verdict"] == "hold"
    assert "80% of their input cached" in small["notices"][0]["message"]


def test_an_observed_controls_cost_comes_from_the_logs_or_is_marked_as_estimated(team):
    team.set("run", control_mode="observed")
    cost = team.decide()["cost"]
    assert (cost["control_usd"], cost["estimated"]) == (
        pytest.approx((15 * 10 + 6 * 30) / MILLION),
        False,
    )

    small = team.set("", name="bare").log([with_usage(n) for n in range(60)]).decide()

    assert small["cost"]["estimated"]
    assert [notice["code"] for notice in small["notices"]] == ["cost_estimated"]
    assert small["gates"]["savings"]["estimate"] == pytest.approx(0.9, abs=0.02)


@pytest.mark.usefixtures("same_answers")
def test_a_billed_retry_counts_against_the_savings(team):
    asked, usual = set(), team.host.models["small-2026"].answer

    def blank_at_first(body):
        is_new = str(body) not in asked
        asked.add(str(body))
        return " " if is_new else usual(body)

    team.host.script("small-2026", blank_at_first)
    team.set("models.small", output_price=0).set("models.big", output_price=0)

    savings = team.decide()["gates"]["savings"]["estimate"]

    assert savings == pytest.approx(0.8, abs=0.005)
    assert {one.ending for one in team.stored().rows(Replay)} == {"complete"}


@pytest.mark.parametrize(
    ("hits", "logged_writes", "control_writes", "usage", "rate"),
    [
        (0.0, 0.0, 2.0, Usage(1000, 0), 1.0),
        (0.0, 0.0, 2.0, Usage(1000, 0, cache_written=1000), 1.25),
        (0.0, 0.0, 2.0, Usage(1000, 0, cached=600, cache_written=200), 1.125),
        (0.8, 0.0, 2.0, Usage(1000, 0), 0.08 + 0.2 * 1.25),
        (0.8, 0.5, 2.5, Usage(1000, 0), 0.08 + 0.2 * 1.125),
        (0.8, 0.0, 2.5, Usage(1000, 0), 0.08 + 0.2),
    ],
    ids=[
        *("no cache", "written unasked", "half of the misses written"),
        *("hits at a host that writes for free", "logged writes", "logs that show no write"),
    ],
)
def test_savings_count_the_writes_to_a_cache(hits, logged_writes, control_writes, usage, rate):
    control = model_of(
        model="big", base_url=LOCAL, input_price=2, output_price=0, cache_write_price=control_writes
    )
    coverage = Coverage(
        records=1, in_scope=1, replayable=1, cache_share=hits, cache_write_share=logged_writes
    )
    snapshot = Snapshot.model_construct(control=control, coverage=coverage)

    usd = cost_on(None, model_of("anthropic:claude-haiku-4-5"), [usage], snapshot)

    assert usd == pytest.approx(1000 * rate / MILLION)


def test_the_logs_give_the_share_of_the_misses_that_is_written(team):
    usage = {
        "input_tokens": 10,
        "cache_read_input_tokens": 60,
        "cache_creation_input_tokens": 30,
        "output_tokens": 5,
    }
    reply = {"type": "message", "content": [{"type": "text", "text": "Yes."}], "usage": usage}

    coverage = (
        team.log([logged(n) | {"response": reply} for n in range(30)]).plan().json["coverage"]
    )

    assert (coverage["cache_share"], coverage["cache_write_share"]) == (0.6, 0.75)


def test_a_part_without_the_column_of_writes_is_read_beside_newer_ones_and_copied(team, home):
    monitor = team.ingest()
    (old,) = open_corpus(home, "support").parts
    path = home.artifact(old.path)
    pq.write_table(pq.read_table(path).drop_columns("cache_written_tokens"), path)
    team.log([logged(60)], "next.jsonl").ingest()

    records = open_corpus(home, "support").scan().collect()
    (copy,) = without_keys(home, monitor, 1, old, {records["key"][0]})

    assert (records["cache_written_tokens"].null_count(), copy.rows) == (61, 59)
