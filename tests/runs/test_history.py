"""Completed Runs never change, and later ones know of them."""

from tests.decisions.helpers import notices
from tests.shortcuts import unjudged
from tests.team import CANDIDATE, answering, logged, traffic


def test_a_version_1_part_blocks_runs_until_reingest_and_earlier_runs_stay_the_same(team, cli):
    earlier = unjudged(team).run().json
    folder = team.stored().path()
    files = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}

    def codes():
        return [refusal["code"] for refusal in team.run().json["refusals"]]

    team.age_first_part()
    team.host.received.clear()
    assert team.run().json["refusals"][0]["figures"] == {"version": 1, "required": 2}

    appended = team.log([logged(100)], "next.jsonl").command("ingest", "--json").json
    assert (appended["records"], codes()) == (61, ["reingest_required"])
    recounted = team.command("readiness", "--json").json
    assert (recounted["classifier_version"], codes()) == (1, ["reingest_required"])
    assert team.host.received == []

    assert team.command("ingest", "--reingest", "--json").json["classifier_version"] == 2
    assert team.set("models.small", input_price=2.0).decide()["verdict"] == "switch"
    assert cli("resume", earlier["run_id"], "--json").json == earlier
    assert {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()} == files
    assert len(files) >= 8


def test_a_switch_after_a_hold_is_a_repeat_and_does_not_pass_the_gate(team):
    team.set("contract", compare="exact").host.script(CANDIDATE, answering("Otherwise:"))
    held = team.run("--fail-on-hold")
    team.host.script(CANDIDATE, answering("Certainly:"))
    team.set("contract", monthly_volume=5).set("run", seed=8)

    again = team.run("--gate")

    small = again.json["candidates"][0]
    assert (held.code, again.code, small["verdict"], small["repeat"]) == (10, 10, "switch", True)
    assert "repeat" in notices(small)
    assert small["earlier_runs"] == [
        {"run_id": held.json["run_id"], "verdict": "hold", "sample_size": 30}
    ]
    assert "repeat" in [warning["code"] for warning in team.plan().json["warnings"]]
    assert team.run("--gate", "--accept-repeat").code == 0
    looser = team.set("contract", allowed_loss=0.2).decide()
    assert (looser["repeat"], looser["earlier_runs"][-1]["verdict"]) == (False, "hold")
    assert looser["earlier_runs"][-1]["differences"] == ["allowed_loss changed from 0.1 to 0.2"]
    assert "follows a hold under other terms" in notices(looser)["held_before"]
    assert team.set("models.small", extra_body={"provider": "b"}).decide()["earlier_runs"] == []


def test_only_twice_the_sample_follows_an_inconclusive_run_without_being_a_repeat(team):
    unjudged(team).set("contract", compare="exact", allowed_loss=0.06).log(traffic(general=70))

    decisions = [team.decide("--sample-size", size) for size in (30, 35, 70)]

    assert [(one["verdict"], one["repeat"]) for one in decisions] == [
        ("inconclusive", False),
        ("inconclusive", True),
        ("switch", False),
    ]
    assert "A sample of 70 or more would not be." in str(team.plan("--sample-size", 69).json)
    assert team.run("--fail-on-hold").code == 0


def test_a_changed_file_of_a_run_is_noticed(team, cli):
    unjudged(team).set("contract", compare="exact").decide()
    decision = team.stored().path("decision.json")
    decision.write_text(decision.read_text().replace('"switch"', '"hold"'))

    result = cli("show", "latest")

    assert (result.code, "was changed or removed" in result.err) == (2, True)
