"""What the gate says of a Monitor that is valid, and may not be what its author meant."""

from datetime import UTC, datetime

import pytest
from genai_prices import Usage, calc_price

from switchgate.providers.catalog import price_of
from switchgate.schemas.monitor import ModelEntry
from tests.team import CONTROL, logged


def warnings(team):
    return {one["code"]: one["message"] for one in team.plan().json["warnings"]}


def refusals(team, *options):
    return {one["code"]: one["message"] for one in team.plan(*options).json["refusals"]}


def test_a_host_written_as_the_vendor_hides_no_maker(team):
    team.set("models.small", model="gpt-4o-mini", vendor="Azure")
    team.set("models.j1", model="gpt-4o", vendor=None)

    assert team.plan().json["panels"] == {"small": ["j2", "j3", "j4"]}


def test_judges_that_look_related_are_named(team):
    assert "related_judges" not in warnings(team)
    team.set("", name="other").set("models.small", model="gpt-4o-mini")
    team.set("models.j1", model="gpt-4o").set("models.j2", model="gpt-4o")

    said = warnings(team)["related_judges"]

    assert "j1 seems to share its maker with small" in said
    assert "one model has more than one seat" in said


def test_an_observed_control_may_not_change_the_logged_requests(team):
    team.log([logged(number, temperature=0.5) for number in range(40)])
    for name in ("big", "small"):
        team.set(f"models.{name}", parameters={"temperature": 0.5})
    assert refusals(team, "--control-mode", "observed") == {}
    for name in ("big", "small"):
        team.set(f"models.{name}", parameters={"temperature": 0})

    assert "30 of 30" in refusals(team, "--control-mode", "observed")["variable_mismatch"]


def test_a_sampling_setting_in_extra_body_is_a_parameter(team):
    team.set("models.small", extra_body={"chat_template_kwargs": {"enable_thinking": True}})

    assert "in parameters" in refusals(team)["variable_mismatch"]


def test_the_same_model_at_another_address(team):
    team.set("contract", variable="parameters")
    team.set("models.small", model=CONTROL, base_url="http://127.0.0.1:9/v1")

    assert "another address" in warnings(team)["other_server"]


def test_prompts_past_a_context_window(team):
    assert (
        "30 of 30 prompts" in warnings(team.set("models.big", context_tokens=5))["context_window"]
    )


def test_a_control_that_costs_nothing(team):
    team.set("models.big", input_price=0, output_price=0)

    assert "costs nothing" in warnings(team)["cannot_pass"]


def test_a_mistyped_exclusion(team):
    team.set("traffic", exclude_categories=["genrl"])

    assert 'Did you mean "general"' in refusals(team)["category_not_active"]


def test_records_that_a_host_cannot_take_are_not_spoken_for(team):
    call = {"id": "c", "type": "function", "function": {"name": "f", "arguments": "[1]"}}
    odd = [
        {"role": "user", "content": "Go."},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c", "content": "Done."},
    ]
    team.log([logged(number, messages=odd if number % 2 else None) for number in range(60)])

    coverage = team.set("models.small", host="anthropic").plan().json["coverage"]

    assert (coverage["replayable"], coverage["set_aside"]) == (60, 30)


def test_a_dearer_tier_needs_its_own_prices(team):
    team.set("models.small", extra_body={"service_tier": "priority"}, input_price=None)

    assert "sets service_tier" in team.command("plan").err


def test_a_price_that_varies_over_the_day_is_taken_at_its_peak():
    entry = ModelEntry(model="deepseek-reasoner", base_url="https://api.deepseek.com")
    hourly = {
        calc_price(
            Usage(output_tokens=1_000_000),
            entry.model,
            provider_id="deepseek",
            genai_request_timestamp=datetime.now(UTC).replace(hour=hour),
        ).total_price
        for hour in range(24)
    }

    assert len(hourly) > 1
    assert price_of(entry).tiers[0].output == pytest.approx(float(max(hourly)))


def test_a_fee_for_each_request_leaves_the_price_unknown():
    assert price_of(ModelEntry(model="sonar", base_url="https://api.perplexity.ai")) is None


@pytest.mark.parametrize(("deployment", "refused"), [("prod", True), ("trial", False)])
def test_two_models_on_one_azure_deployment(team, monkeypatch, deployment, refused):
    monkeypatch.setenv("TEAM_KEY", "sk-0123456789")
    for name, place in (("big", "prod"), ("small", deployment)):
        url = f"http://127.0.0.1:9/openai/deployments/{place}"
        team.set(f"models.{name}", host="azure", base_url=url, api_key_env="TEAM_KEY")

    assert ('go to the deployment "prod"' in "".join(refusals(team).values())) == refused


@pytest.mark.parametrize(
    ("model", "refused"), [("gemini-3.6-flash", True), ("gemini-3.5-flash", False)]
)
def test_a_parameter_that_the_model_ignores_tests_nothing(team, model, refused):
    team.set("contract", variable="parameters").set("models.big", host="gemini", model=model)
    team.set("models.small", host="gemini", model=model, parameters={"temperature": 1})

    assert ("variable_mismatch" in refusals(team)) == refused
