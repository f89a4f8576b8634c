"""Models retire and prices move."""

from datetime import date

import pytest

from switchgate.providers.catalog import next_price_change
from switchgate.providers.retirements import answered_by, retirement_of
from tests.hosts.models import model_of
from tests.team import answering

VERTEX = {"host": "vertex", "region": "global", "project": "shop"}


@pytest.mark.parametrize(
    ("model_id", "day"),
    [
        ("gpt-4o-mini", date(2027, 1, 14)),
        ("gpt-4o-2024-08-06", date(2027, 1, 14)),
        ("gpt-4o-2024-05-13", date(2026, 10, 23)),
        ("openai/gpt-4.1", date(2027, 1, 14)),
        ("anthropic/claude-opus-4.5", date(2027, 1, 22)),
        ("eu.anthropic.claude-opus-4-5-20251101-v1:0", date(2027, 1, 22)),
        ("claude-opus-4-5@20251101", date(2027, 1, 22)),
        ("models/gemini-2.5-pro", date(2026, 12, 1)),
        ("gemini-2.5-flash-lite", None),
        ("gpt-5.4-mini", None),
    ],
)
def test_a_retirement_is_found_however_a_host_writes_the_id(model_id, day):
    found = retirement_of(model_id)

    assert (found and found.on) == day


def test_an_id_is_rerouted_from_its_day_on_and_only_at_the_makers_own_api(today):
    own, cloud = model_of("gemini:gemini-2.5-pro"), model_of(model="gemini-2.5-pro", **VERTEX)

    today(2026, 12, 1)
    assert answered_by(own.entry) == "gemini-3.8-flash"
    assert answered_by(cloud.entry) == "gemini-2.5-pro"
    today(2026, 11, 30)
    assert answered_by(own.entry) == "gemini-2.5-pro"


def test_the_next_price_is_known_until_it_is_the_price(today):
    flash = model_of("gemini:gemini-3.8-flash")
    change = next_price_change(flash.entry)

    assert change.on == date(2027, 1, 1)
    assert (flash.price.tiers[0].output, change.price.tiers[0].output) == (3.75, 7.5)
    today(2027, 1, 1)
    assert next_price_change(flash.entry) is None
    assert model_of("gemini:gemini-3.8-flash").price == change.price


@pytest.mark.parametrize(
    "entry",
    [
        {"host": "gemini", "model": "gemini-3.8-flash", "input_price": 1, "output_price": 2},
        {"model": "gemini-2.5-pro", **VERTEX},
        {"host": "openai", "model": "gpt-unheard-of"},
    ],
    ids=["declared", "not rerouted on this host", "unknown"],
)
def test_other_prices_stay(entry):
    assert next_price_change(model_of(**entry).entry) is None


def notes(found, code):
    return " ".join(one["message"] for one in found if one["code"] == code)


@pytest.mark.parametrize(
    ("entry", "code", "said"),
    [
        (
            {"host": "openai", "model": "gpt-4o-mini"},
            "model_shutdown",
            "shuts down on 2027-01-14. ",
        ),
        ({"host": "openai", "model": "o3"}, "model_shutdown", "was shut down on 2026-12-11, so"),
        ({"model": "prod", "aliases": ["gpt-4.1"]}, "model_shutdown", "at its maker's own API"),
        (
            {"host": "gemini", "model": "gemini-2.5-pro"},
            "model_rerouted",
            '"gemini-3.8-flash" from',
        ),
    ],
)
def test_the_plan_warns_of_a_retirement_with_its_source(team, entry, code, said):
    told = notes(team.set("models.small", **entry).plan().json["warnings"], code)

    assert said in told
    assert "read on 2026-12-28" in told


def test_the_plan_and_the_verdict_give_the_savings_at_the_later_price_too(team, today):
    team.host.script("gemini-3.8-flash", answering("Certainly:"))
    team.set("models.big", input_price=1.5, output_price=7.5).set("contract", compare="exact")
    team.set(
        "models.small", host="gemini", model="gemini-3.8-flash", input_price=None, output_price=None
    )

    planned = notes(team.plan().json["warnings"], "price_change")
    small = team.decide()

    assert "On 2027-01-01 the price of small goes from $0.75 in and $3.75 out to $1.50" in planned
    assert "saves 50% today and 0% from then on" in planned
    assert small["gates"]["savings"]["estimate"] == pytest.approx(0.5)
    assert "about 0%, short of the 20% required" in notes(small["notices"], "price_change")
    today(2026, 10, 2)
    assert notes(team.plan().json["warnings"], "price_change") == ""
