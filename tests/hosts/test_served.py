"""Whether the model that a reply names is the one that was asked."""

import pytest

from switchgate.providers.served import ServedIds, is_same_model
from tests.hosts.models import model_of

AZURE = {"host": "azure", "base_url": "http://127.0.0.1:9", "vendor": "openai"}


@pytest.mark.parametrize(
    ("asked", "served"),
    [
        ("gpt-4o", "gpt-4o-2024-08-06"),
        ("gpt-4o-2024-08-06", "gpt-4o"),
        ("gpt-35-turbo", "gpt-3.5-turbo-0125"),
        ("claude-sonnet-4-0", "claude-sonnet-4-20250514"),
        ("claude-3-5-haiku-latest", "claude-3-5-haiku-20241022"),
        ("eu.anthropic.claude-haiku-4-5-20251001-v1:0", "claude-haiku-4-5-20251001"),
        ("claude-haiku-4-5@20251001", "claude-haiku-4-5-20251001"),
        ("anthropic/claude-haiku-4.5", "anthropic/claude-4.5-haiku-20251001"),
        ("meta-llama/llama-3.3-70b-instruct:nitro", "meta-llama/Llama-3.3-70B-Instruct"),
        ("models/gemini-2.0-flash", "gemini-2.0-flash-001"),
        ("gemini-flash-latest", "gemini-3.8-flash"),
        ("llama3.3", "llama3.3:latest"),
        ("granite", "/models/granite.gguf"),
    ],
)
def test_a_date_or_a_hosts_spelling_makes_no_other_model(asked, served):
    assert is_same_model(asked, served)


@pytest.mark.parametrize(
    ("asked", "served"),
    [
        ("gpt-4o", "gpt-4o-mini-2024-07-18"),
        ("gpt-4o-mini", "gpt-4o-2024-08-06"),
        ("gpt-4o-2024-05-13", "gpt-4o-2024-08-06"),
        ("gpt-5", "gpt-5.4"),
        ("claude-sonnet-4-5", "claude-sonnet-4-5-madeup"),
        ("claude-sonnet-4-5", "claude-sonnet-5-4"),
        ("gemini-2.5-pro", "gemini-3.8-flash"),
        ("gemini-flash-latest", "gemini-3.5-flash-lite"),
        ("llama3.1:8b", "llama3.1:70b"),
        ("small-1", "small-2"),
        ("gpt-4o-mini", "ft:gpt-4o-mini-2024-07-18:shop::a1"),
    ],
)
def test_any_other_difference_does(asked, served):
    assert not is_same_model(asked, served)


def test_an_alias_is_the_model_but_the_other_sides_own_id_never_is():
    control = model_of("big", host="openai", model="gpt-4o")
    newer = model_of("new", host="openai", model="gpt-4o-2024-11-20", aliases=["house-blend"])
    served = ServedIds([control, newer], [])

    assert served.is_own(newer, "house-blend-20261201")
    assert not served.is_own(newer, "gpt-4o")
    assert not served.is_own(control, "gpt-4o-2024-11-20")


def test_two_entries_of_one_model_share_its_dated_id():
    control = model_of("big", host="openai", model="gpt-4o", aliases=["gpt-4o-2024-08-06"])
    cooler = model_of("cooler", host="openai", model="gpt-4o", parameters={"temperature": 0})

    assert ServedIds([control, cooler], []).is_own(cooler, "gpt-4o-2024-08-06")


def test_a_deployment_keeps_the_model_of_its_first_reply_and_shares_it_with_no_other():
    big, small = (model_of(name, model=f"prod-{name}", **AZURE) for name in ("big", "small"))
    served = ServedIds([big, small], [])

    assert served.is_own(big, "gpt-5.4-2026-03-05")
    assert not served.is_own(big, "gpt-5.4-mini")
    assert not served.is_own(small, "gpt-5.4")
    assert not served.is_own(small, "llama-3.3-70b")
    assert served.is_own(small, "gpt-5.4-mini")


@pytest.mark.parametrize(
    "entry", [{"model": "gpt-5.4-mini"}, {"model": "prod", "aliases": ["gpt-5.4-mini"]}]
)
def test_a_deployment_that_says_which_model_it_is_must_be_that_one(entry):
    model = model_of(**AZURE | entry)

    assert not ServedIds([model], []).is_own(model, "gpt-5.4")
