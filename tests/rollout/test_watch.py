"""The nightly audit, once a switch is approved."""

from datetime import timedelta
from pathlib import Path

import pytest

from switchgate.providers.retirements import _announced
from tests.agents.agent import as_agent, tasks
from tests.governance.test_record import is_wider_than_its_screen
from tests.platforms.conftest import connect  # noqa: F401
from tests.platforms.fakes import calls
from tests.platforms.helpers import on_every_api
from tests.report.browser import browsing
from tests.rollout.production import Production
from tests.shortcuts import unjudged
from tests.team import CANDIDATE, CONTROL, answering


@pytest.fixture
def live(team):
    return Production(team)


@pytest.mark.parametrize(
    ("trouble", "code"),
    [
        ({"output": 15}, "savings_shortfall"),
        ({"disliked": 0.35}, "feedback_worse"),
        ({"errors": 0.1, "moved": 0.5}, "errors_up"),
    ],
)
def test_each_trouble_gives_its_finding_and_no_other(live, trouble, code):
    assert live.approved().log(800, **trouble).audit() == [code]

    gated = live.team.audit("--gate")
    assert gated.code == 10 and "--format litellm --share 0" in gated.json["findings"][0]["message"]


def test_many_good_nights_hide_no_bad_ones(live):
    live.approved()
    for _ in range(8):
        live.log(200)
    assert live.audit() == []

    assert live.log(200, output=15).log(200, output=15).audit() == ["savings_shortfall"]
    assert live.last.watch.saving > 0.6
    assert live.audit() == ["savings_shortfall"]


@pytest.mark.parametrize("dated", [True, False])
def test_a_good_rollout_is_no_finding_and_shows_its_saving(team, dated):
    team.set("traffic", model=CONTROL).set("run", control_mode="observed")
    team.set("contract", compare="judges")
    live = Production(team, dated).approved()
    assert (live.audit(), live.last.watch.calls) == ([], 0)

    assert live.log(moved=0.1).audit() == []
    assert live.last.watch.same_nights == 1
    assert "cut" not in live.last.watch.measures
    assert live.last.watch.share_moved == pytest.approx(0.1, abs=0.04)
    assert live.log(cut=0.1).audit() == []

    watch = live.last.watch
    assert watch.saving == pytest.approx(0.9, abs=0.015)
    # A call of the old model costs 15 tokens at $10 a million, and about 36 at $30.
    assert watch.saved_usd == pytest.approx(0.9 * watch.calls * 1230e-6, rel=0.12)
    assert watch.measures["cut"].new == pytest.approx(0.09, abs=0.04)
    assert watch.measures["median_ms"].old == pytest.approx(600, rel=0.05)


@pytest.mark.parametrize("only", ["easy", "hard"])
def test_moving_one_category_alone_is_compared_with_that_category(live, only):
    """The hard one has ten times the output, and four times the dislikes."""
    assert live.approved().log(2000, only=only).audit() == []
    assert live.last.watch.saving == pytest.approx(0.9, abs=0.015)
    assert [one.id for one in live.last.watch.categories] == [only]


def test_a_route_is_watched_where_it_moves_and_a_stray_call_is_told_of(live, team):
    team.set("routes.mixed", default="small", categories={"hard": "big"})
    team.set("run", candidates=["mixed"]).set("contract", min_savings=0.05)

    assert live.approved().log(only="easy").audit() == []
    assert live.log().audit() == ["unapproved_move"]


def test_a_tasks_steps_move_with_it_whatever_their_own_category(live, team, cli):
    as_agent(team, tasks(60, steps=2) + tasks(20, start=60, steps=2, category="refunds"))
    team.set("routes.mixed", default="small", categories={"refunds": "big"})
    team.set("run", candidates=["mixed"], sample_size=60).set("contract", min_savings=0.05)
    assert team.decide()["verdict"] == "switch"
    cli("approve", "latest", "--by", "Ana")

    steps = tasks(10, start=100, steps=2)
    for step in steps:
        step["response"]["model"] = CANDIDATE
    for last in steps[1::2]:
        last["metadata"]["category"] = "refunds"
    team.log(steps, "after.jsonl")

    assert "unapproved_move" not in live.audit()
    assert live.last.watch.calls == 20


def test_an_approved_prompt_is_told_from_the_old_one(live, team):
    def prompted(line, is_new):
        text = "Be brief." if is_new else "Be thorough."
        line["request"]["messages"].insert(0, {"role": "system", "content": text})
        line["request"]["model"] = line["response"]["model"] = CONTROL

    edits = [{"find": "thorough", "replace": "brief"}]
    team.settings["models"]["small"] = team.entry(CONTROL) | {"system_prompt_edits": edits}
    team.set("contract", variable="system_prompt", min_savings="none")

    live.approved(edit=prompted)

    assert live.log(moved=0.5, disliked=0.4, edit=prompted).audit() == ["feedback_worse"]
    assert live.last.watch.share_moved == pytest.approx(0.5, abs=0.08)
    assert "--format json --share 0" in live.last.findings[0].message


@pytest.mark.parametrize("how", ["a file", "an edit"])
def test_a_prompt_is_known_in_a_masked_corpus(live, team, how):
    old, new = "Be thorough.", "Refer to help@shop.com."

    def prompted(line, is_new):
        text = f"You work for boss@shop.com. {new if is_new else old}"
        line["request"]["messages"].insert(0, {"role": "system", "content": text})
        line["request"]["model"] = line["response"]["model"] = CONTROL

    (team.folder / "new.txt").write_text(f"You work for boss@shop.com. {new}")
    edits = {"system_prompt_edits": [{"find": old, "replace": new}]}
    change = {"system_prompt_file": "new.txt"} if how == "a file" else edits
    team.settings["models"]["small"] = team.entry(CONTROL) | change
    team.set("contract", variable="system_prompt", min_savings="none")
    team.set("privacy", mask=["corpus"])

    assert live.approved(edit=prompted).log(moved=0.5, edit=prompted).audit() == []
    assert live.last.watch.share_moved == pytest.approx(0.5, abs=0.08)


@pytest.mark.parametrize("asked", [CONTROL, "a-gateways-own-name"])
def test_a_failure_that_names_no_model_is_not_charged_to_the_old_one(live, asked):
    def through_gateway(line, is_new):
        line["request"]["model"] = asked

    assert live.approved(edit=through_gateway).log(moved=0.5, edit=through_gateway).audit() == []
    assert live.log(800, moved=0.5, errors=0.3, edit=through_gateway).audit() == ["errors_up"]
    watch = live.last.watch
    assert watch.failures_pooled and watch.measures["errors"].old < 0.03
    assert watch.share_moved < 0.5 and "than before the move" in live.last.findings[0].message

    # That nothing is answered any more is no move back.
    assert "errors_up" in live.log(errors=1, edit=through_gateway).audit()


@pytest.mark.parametrize("likes_logged", [0, 0.001])
def test_where_only_dislikes_are_logged_silence_is_no_dislike(live, likes_logged):
    def complaints(line, is_new):
        if line["metadata"]["liked"] and live.dice.random() >= likes_logged:
            del line["metadata"]["liked"]

    assert live.approved(edit=complaints).log(edit=complaints).audit() == []
    assert live.log(disliked=0.35, edit=complaints).audit() == ["feedback_worse"]


@pytest.mark.parametrize(("logged", "found"), [(False, []), (True, ["only_likes"])])
def test_one_sided_ratings_that_begin_with_the_move_are_no_decline(live, logged, found):
    def one_sided(line, is_new):
        if line["metadata"]["liked"] != logged:
            del line["metadata"]["liked"]

    assert live.approved(rated=False).log(edit=one_sided).audit() == found


def test_a_finding_outlasts_the_calls_that_it_was_compared_with(live, team):
    live.approved().day += 2
    assert live.log(200, output=15).log(200, output=15).audit() == ["savings_shortfall"]
    raised = live.last.watch.checks["savings_shortfall"]

    team.set("traffic", retain="11d")
    assert {"savings_shortfall", "no_baseline"} <= {
        one["code"] for one in team.audit().json["findings"]
    }
    assert live.log(200, output=15).audit() == ["savings_shortfall", "no_baseline"]
    assert live.last.watch.checks["savings_shortfall"] == raised
    team.command("acknowledge", "savings_shortfall", "--by", "Bo")
    assert live.audit() == ["no_baseline"]

    live.day += 3
    assert live.log(200, moved=0).audit() == []
    team.set("traffic", retain="5d")
    watch = team.audit().json["watch"]
    assert (watch["calls"], watch["is_moved_back"]) == (0, True)


@pytest.mark.parametrize("how", ["own lines", "a table", "edited lines"])
def test_feedback_that_comes_days_later_still_counts(live, team, how):
    assert live.approved().log(disliked=0.4, rated=False).audit() == []
    early = live.lines
    assert live.log(rated=False).audit() == []

    words = {True: "Thumbs-Up", False: " FALSE "}
    if how == "own lines":
        late = [{"id": one["id"], "metadata": {"liked": words[one["late"]]}} for one in early]
        team.log(late, "feedback.jsonl")
    elif how == "a table":
        rows = ["id;metadata.liked", *(f"{one['id']};{words[one['late']]}" for one in early)]
        (team.folder / "logs" / "thumbs.csv").write_text("\r\n".join(rows), "utf-8-sig")
        team.set("traffic", paths=["logs"])
    else:
        for one in early:
            one["metadata"]["liked"] = int(one["late"])
        team.log(early, "day-01.jsonl")

    assert (live.audit(), live.last.watch.ratings) == (["feedback_worse"], 400)


def test_stars_count_though_their_field_is_named_after_the_ingest(live, team):
    def starred(line, is_new):
        line["stars"] = live.dice.choice([2, 3, 4] if is_new else [3, 4, 5])

    assert live.approved(edit=starred).log(edit=starred).audit() == []
    team.set("traffic", feedback_field="stars")

    assert live.audit() == ["feedback_worse"]
    assert live.last.watch.measures["feedback"].new == pytest.approx(3, abs=0.15)


def test_a_finding_stands_until_it_is_over_or_acknowledged(live, team, cli):
    assert live.approved().log(errors=0.3).audit() == ["errors_up"]
    assert (live.audit(), live.last.watch.checks["errors_up"].looks) == (["errors_up"], 1)
    assert live.log(errors=0).audit() == []
    assert live.log(errors=0).audit() == []

    assert live.log(errors=0.3).audit() == ["errors_up"]
    assert "It has errors_up" in team.command("acknowledge", "errors", "--by", "Bo").err
    assert team.command("acknowledge", "errors_up", "--by", "Bo").code == 0
    assert live.log(errors=0.3, output=99).audit() == ["savings_shortfall", "answers_missing"]
    assert "errors_up acknowledged by Bo" in cli("runs").out

    assert (live.log(moved=0).audit(), live.last.watch.is_moved_back) == ([], True)
    assert live.log(moved=0.5).audit() == []
    cli("approve", "latest", "--by", "Ana", "--withdraw")
    live.audit()
    assert live.last.watch is None


def test_a_shutdown_is_told_of_when_it_is_near(live, team, host, today):
    id_, ends = next((id_, one.on) for id_, one in _announced().items() if not one.rerouted_to)
    team.set("models.small", aliases=[id_])
    live.approved().log()

    today(*(ends - timedelta(days=120)).timetuple()[:3])
    assert live.audit() == []
    today(*(ends - timedelta(days=30)).timetuple()[:3])
    assert live.audit() == ["model_shutdown"]


def test_a_price_change_is_told_of_when_it_is_near(live, team, today):
    def renamed(line, is_new):
        if is_new:
            line["request"]["model"] = line["response"]["model"] = "gemini-3.8-flash"

    team.host.script("gemini-3.8-flash", answering("Certainly:"))
    listed = {"input_price": None, "output_price": None}
    team.set("models.small", host="gemini", model="gemini-3.8-flash", **listed)
    today(2026, 6, 1)
    assert live.approved().log(edit=renamed).audit() == []

    today(2026, 12, 28)

    assert live.audit() == ["price_change"]
    assert "On 2027-01-01 the price of small" in live.last.findings[0].message


@on_every_api
def test_a_platforms_scores_are_feedback_however_late(team, connect, kind):  # noqa: F811
    fake = connect(kind, calls(60, age=timedelta(days=9)), feedback_score="thumbs", page_size=50)
    unjudged(team).decide()
    team.cli("approve", "latest", "--by", "Ana")
    moved = calls(60, first=60, age=timedelta(days=5), model=CANDIDATE)
    fake.calls += moved
    live = Production.__new__(Production)
    live.team = team
    assert "feedback_worse" not in live.audit()

    fake.scores = [(one, "thumbs", int(one not in moved or one.number % 2)) for one in fake.calls]
    fake.scores += [(one, "toxicity", 0) for one in fake.calls]

    assert "feedback_worse" in live.audit()
    assert dict(live.last.watch.measures["feedback"]) == {"new": 0.5, "old": 1}
    fake.fail(fake.refusal(403, "No."))
    assert {"feedback_worse", "pull_failed"} <= set(live.audit())


def test_the_page_draws_each_night_and_keeps_text_as_text(live, team):
    def hostile(line, is_new):
        if line["metadata"]["category"] == "hard":
            line["metadata"]["category"] = "<img src=x onerror=alert(1)>" + "long" * 40

    live.approved(edit=hostile).log(moved=0.2, edit=hostile).log(output=30, edit=hostile)

    with browsing(
        Path(team.audit().json["report"]).as_uri(), viewport={"width": 375, "height": 800}
    ) as page:
        drawn = [page.locator(f".savings svg .{one}").count() for one in ("realised", "lost")]
        assert (drawn, page.locator(".savings line.promised").count()) == ([1, 1], 2)
        assert "not randomized" in (text := page.inner_text("#watch")) and "<img src=x" in text
        assert not is_wider_than_its_screen(page)


def test_litellm_names_the_group_in_a_reply_but_its_deployment_served(live):
    def as_payload(line, is_new):
        request = line.pop("request")
        line["response"]["model"] = line["model_group"] = CONTROL
        line |= {"call_type": "acompletion", "custom_llm_provider": "openai"}
        line |= {"model": f"openai/{request['model']}", "messages": request["messages"]}
        line["startTime"] = line["timestamp"]

    assert live.approved().log(moved=0.5, edit=as_payload).audit() == []
    assert live.last.watch.share_moved == pytest.approx(0.5, abs=0.08)


def test_show_and_rollout_tell_of_a_finding_until_it_is_acknowledged(live, team, cli):
    def told():
        printed = (cli(*words, "latest").out for words in (["show"], ["rollout"]))
        return ["users rate small worse" in " ".join(one.split()) for one in printed]

    assert live.approved().log(disliked=0.35).audit() == ["feedback_worse"]
    assert told() == [True, True]
    team.command("acknowledge", "feedback_worse", "--by", "Bo")
    assert told() == [False, False]


def test_a_finding_reaches_the_summary_and_outlasts_a_mistyped_feedback_field(live, team, cli):
    assert live.approved().log(disliked=0.35).audit() == ["feedback_worse"]
    cli("report", "latest", "--summary")
    assert "users like its answers less" in team.stored().summary_path().read_text()

    team.set("traffic", feedback_field="metadata.likd")

    assert live.audit() == ["feedback_worse", "no_feedback"]
