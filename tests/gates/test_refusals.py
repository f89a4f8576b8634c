"""Each refusal, as `run` gives it: its code, its figures, and not one model call."""

import pytest

from switchgate.tasks.budget.approval import pass_gate
from tests.runs.trouble import approved, sampled
from tests.team import logged, traffic

PHOTO = {"type": "image_url", "image_url": {"url": "https://shop.example/photo.jpg"}}


def refusals(team, *options):
    result = team.run(*options)
    assert (result.code, result.json["status"]) == (3, "refused"), result.out + result.err
    assert team.host.received == []
    return result.json["refusals"]


def only_refusal(team, code, *options):
    (refusal,) = refusals(team, *options)
    assert refusal["code"] == code
    return refusal["figures"], refusal["message"]


def is_ready(team, *options):
    result = team.plan(*options)
    return (result.code, result.json["status"], result.json["refusals"]) == (0, "ready", [])


def with_photo(number, category):
    content = [{"type": "text", "text": f"Question {number}?"}, PHOTO]
    return logged(number, category, messages=[{"role": "user", "content": content}])


def critical(team, *names):
    team.set("contract", critical=list(names))
    return team.set("", categories={name: {"label": name} for name in names})


def test_sample_too_small(team):
    figures, message = only_refusal(team, "sample_too_small", "--sample-size", 29)

    assert figures == {"sample_size": 29, "minimum": 30}
    assert "29 prompts" in message
    assert is_ready(team, "--sample-size", 30)


def test_corpus_too_small(team):
    team.log([*traffic(general=40), with_photo(40, "general")])

    figures, message = only_refusal(team, "corpus_too_small", "--sample-size", 41)

    assert figures == {"usable": 40, "sample_size": 41}
    assert "--sample-size 40" in message
    assert is_ready(team, "--sample-size", 40)


def test_a_plan_before_any_ingest_says_to_ingest(team):
    result = team.command("plan")

    assert result.code == 3
    assert "`switchgate ingest monitor.toml`" in result.out


def test_critical_evidence_that_the_category_cannot_fill(team):
    critical(team.log(traffic(general=100, refunds=29)), "refunds").set("run", sample_size=60)

    figures, message = only_refusal(team, "critical_evidence")

    assert (figures["category"], figures["required"], figures["available"]) == ("refunds", 30, 29)
    assert "needs 30 separate prompts and has 29" in message
    assert is_ready(team.log([logged(500, "refunds")], "more.jsonl"))


def test_critical_evidence_that_the_sample_cannot_fund(team):
    critical(team.log(traffic(general=5, refunds=40, legal=40)), "refunds", "legal")

    figures, message = only_refusal(team, "critical_evidence", "--sample-size", 60)

    assert figures == {"needed": 61, "sample_size": 60, "reserves": {"legal": 30, "refunds": 30}}
    assert "--sample-size 61" in message
    assert is_ready(team, "--sample-size", 61)


def test_category_not_active_until_a_person_activates_it(team):
    team.log(traffic(general=100, refunds=40)).set("contract", critical=["Refunds"])
    team.set("run", sample_size=60)

    figures, message = only_refusal(team, "category_not_active")

    assert figures == {"category": "refunds", "records": 40}
    assert "switchgate categories activate monitor.toml refunds --by NAME" in message
    assert team.command("categories activate", "refunds", "--by", "Ada").code == 0
    assert is_ready(team)


def test_a_mistyped_critical_category_names_the_nearest(team):
    team.set("contract", critical=["genral"])

    assert 'Did you mean "general"?' in refusals(team)[0]["message"]


def test_plan_allowance(team, home):
    pass_gate(*sampled(team.set("budget", monthly_prompts=59), home))

    figures, message = only_refusal(team, "plan_allowance")

    assert figures == {"sample_size": 30, "allowance": 59, "used": 30}
    assert "29 of this month's 59 are left" in message
    assert is_ready(team.set("budget", monthly_prompts=60))


def test_generation_ceiling(team):
    estimate = team.plan().json["estimate"]["cautious_usd"]
    team.set("budget", run_ceiling_usd=estimate - 0.0001)

    figures, message = only_refusal(team, "generation_ceiling")

    assert figures == {"estimate_usd": estimate, "ceiling_usd": estimate - 0.0001}
    assert f"${estimate:.2f}" in message
    assert is_ready(team.set("budget", run_ceiling_usd=estimate))


def test_the_cautious_estimate_counts_every_judge_call_at_its_cap_plus_a_quarter(team):
    for name in ("big", "small", "j1", "j2", "j3"):
        team.set(f"models.{name}", input_price=0)
    team.set("models.j3", max_output_tokens=100)

    estimate = team.plan().json["estimate"]

    judge_calls = 2 * (30 + 10) + 1
    answers, replies = 30 * 6 * (30.0 + 3.0), judge_calls * (1024 + 1024 + 100) * 2.0
    assert estimate["cautious_usd"] == pytest.approx(1.25 * (answers + replies) / 1e6)
    assert estimate["calls"] == 60 + 3 * judge_calls


def test_answers_of_unlogged_length_are_estimated_at_their_cap(team):
    team.log([logged(number, answered=False) for number in range(30)])
    team.set("models.small", input_price=0, max_output_tokens=500)

    by_model = team.plan().json["estimate"]["cautious_usd_by_model"]

    assert by_model["small"] == pytest.approx(1.25 * 30 * 500 * 3.0 / 1e6)


def test_unknown_price_and_a_declared_zero(team):
    team.set("models.small", output_price=None)

    assert only_refusal(team, "unknown_price")[0] == {"model": "small"}
    assert is_ready(team.set("models.small", input_price=0, output_price=0))


@pytest.mark.parametrize("name", ["big", "small", "j4"])
def test_unknown_vendor(team, name):
    team.set(f"models.{name}", vendor=None)

    figures, message = only_refusal(team, "unknown_vendor")

    assert figures == {"model": name}
    assert f'"{name}-2026"' in message


def test_missing_key(team, monkeypatch):
    team.set("models.j1", api_key_env="TEAM_KEY").set("models.small", api_key_env="TEAM_KEY")

    figures, _ = only_refusal(team, "missing_key")

    assert figures == {"variable": "TEAM_KEY", "models": ["small", "j1"]}
    monkeypatch.setenv("TEAM_KEY", "sk-0123456789")
    assert is_ready(team)


def test_panel_unseatable(team):
    team.set("models.j1", vendor="Maker Small").set("models.j2", vendor="maker-big")

    figures, message = only_refusal(team, "panel_unseatable")

    assert (figures["seated"], figures["missing"]) == (["j3", "j4"], 1)
    assert "Add 1 judge to run.judges from vendors other than maker-big and maker-small" in message
    assert "allow_control_vendor" in message


@pytest.mark.parametrize(
    ("table", "change"),
    [("run", {"judges": ["j2", "j1", "j3", "j4"]}), ("models.j4", {"model": "j4-2027"})],
)
def test_the_first_paid_run_freezes_the_judge_pool_until_it_is_frozen_anew(team, table, change):
    assert is_ready(team.set("run", judges=["j4", "j3", "j2"]))
    approved(team.set("run", judges=["j1", "j2", "j3", "j4"]))
    team.set(table, **change)

    figures, message = only_refusal(team, "judge_pool_changed")

    assert figures["frozen"] == [[f"j{n}", f"j{n}-2026"] for n in (1, 2, 3, 4)] != figures["file"]
    assert "frozen as j1 (j1-2026), j2 (j2-2026)," in message
    assert "`switchgate freeze monitor.toml`" in message
    assert team.command("freeze").code == 0
    assert is_ready(team)


@pytest.mark.parametrize(
    ("change", "variable"),
    [
        ({"parameters": {"temperature": 0}}, "parameters"),
        ({"extra_body": {"temperature": 0}}, "parameters"),
        ({"system_prompt_file": "prompt.txt"}, "system_prompt"),
    ],
)
def test_variable_mismatch(team, change, variable):
    (team.folder / "prompt.txt").write_text("Be brief.")
    team.set("models.small", **change)

    figures, _ = only_refusal(team, "variable_mismatch")

    assert figures == {"candidate": "small", "tested": ["model"], "differs": ["model", variable]}
    assert is_ready(team.set("contract", variable=["model", variable]))


def test_reingest_required_after_a_change_to_what_is_stored(team):
    assert is_ready(team)
    team.set("traffic", category_field=None)

    figures, message = only_refusal(team, "reingest_required")

    assert figures == {"records": 60}
    assert "`switchgate ingest monitor.toml --reingest`" in message
    assert team.command("ingest", "--reingest").code == 0
    assert is_ready(team)


def test_blind_spot(team):
    team.log(traffic(general=84) + [with_photo(100 + number, "damage") for number in range(16)])

    figures, message = only_refusal(team, "blind_spot")

    assert figures == {"category": "damage", "traffic_share": 0.16, "sample_share": 0}
    assert '"damage" is 16% of the traffic in scope but 0% of the sample' in message
    assert is_ready(team.set("traffic", exclude_categories=["damage"]))


@pytest.mark.parametrize(
    ("general", "replayable", "photos", "ready"),
    [(85, 0, 15, True), (95, 5, 20, True), (96, 4, 20, False)],
)
def test_blind_spot_at_its_thresholds(team, general, replayable, photos, ready):
    lines = traffic(general=general, damage=replayable)
    team.log(lines + [with_photo(200 + number, "damage") for number in range(photos)])

    assert is_ready(team, "--sample-size", len(lines)) == ready


def test_every_reason_comes_at_once_and_a_refused_run_leaves_nothing(team, cli, home):
    team.set("run", sample_size=20, judges=["j1"]).set("models.small", input_price=None)
    team.set("budget", run_ceiling_usd=0, monthly_prompts=5)

    assert {refusal["code"] for refusal in refusals(team)} == {
        "sample_too_small",
        "panel_unseatable",
        "unknown_price",
        "plan_allowance",
        "generation_ceiling",
    }
    assert cli("runs", "--json").json == []
    assert list(home.artifact("runs").iterdir()) == []
    assert "Traceback" not in "".join(vars(team.command("run")).get(one) for one in ("out", "err"))
