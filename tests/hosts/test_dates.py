"""Models retire and prices move."""

from datetime import date

import pytest

from switchgate.providers.catalog import next_price_change
from switchgate.providers.retirements import answered_by, retirement_of
from tests.hosts.models import model_of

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
