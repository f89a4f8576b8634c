"""The new model's logged answers, judged against the old one's."""

import pytest

from switchgate.schemas.rows import Draw
from tests.agents.agent import as_agent, tasks
from tests.rollout.production import Production
from tests.team import CANDIDATE, CONTROL, JUDGES, always, logged, number_in, traffic


def answers(count, model=CANDIDATE, **settings):
    return [logged(1000 + number, model=model, **settings) for number in range(count)]


def test_a_model_that_has_become_worse_is_held_and_the_audit_tells(team, cli, host):
    live = Production(team).approved()
    first = team.stored().id
    assert "0 answers of small" in cli("verify", "latest").err

    def worse(line, is_new):
        for choice in line["response"].get("choices", []) if live.dice.random() < 0.5 else ():
            choice["message"]["content"] = "Nonsense."

    live.log(100)
    host.received.clear()
    sound = cli("verify", "latest", "--gate", "--json")
    assert (sound.code, sound.json["verifies"], live.audit()) == (0, first, [])
    assert sound.json["spend"]["usd"] == pytest.approx(sum(host.charges[-len(host.received) :]))

    # The contract is the Run's, and only the last days count.
    team.set("contract", allowed_loss=0.9).write()
    live.day += 8
    live.log(100, edit=worse)
    held = cli("verify", "latest", "--gate", "--json")

    assert (held.code, held.json["contract_hash"]) == (10, sound.json["contract_hash"])
    assert f"rollout {first} --format litellm --share 0" in held.json["candidates"][0]["next_step"]
    assert host.bodies(CANDIDATE) == []
    assert "no longer meets" in cli("report", "latest", "--markdown").out
    assert "verify_held" in live.audit()
    assert "is a verification" in cli("approve", held.json["run_id"], "--by", "Bo").err

    for judge in JUDGES:
        host.script(judge, always("A=B"))
    assert cli("verify", first, "--json").json["candidates"][0]["verdict"] == "inconclusive"
    assert "verify_held" in live.audit()
    team.command("acknowledge", "verify_held", "--by", "Bo")
    assert "verify_held" not in live.audit()


@pytest.mark.prefect
def test_a_route_is_verified_on_what_it_moved(team, cli, host):
    team.log(traffic(general=80, refunds=20)).set("traffic", model=CONTROL)
    team.set("routes.mixed", default="small", categories={"refunds": "big"})
    team.set("run", candidates=["mixed"], sample_size=60).set("contract", design="sequential")
    promised = team.decide()
    team.log(answers(70), "after.jsonl").ingest()
    host.received.clear()

    assert cli("verify", "latest", "--plan-only", "--json").json["status"] == "ready"
    assert host.received == []
    (found,) = cli("verify", "latest", "--json").json["candidates"]

    assert (found["verdict"], found["route"]) == ("switch", promised["route"])
    assert min(map(number_in, host.bodies(CONTROL))) >= 1000


def with_prompt(lines, text):
    for line in lines:
        line["request"]["messages"].insert(0, {"role": "system", "content": text})
    return lines


@pytest.mark.parametrize("whole_file", [True, False])
def test_the_old_model_is_given_its_old_prompt_and_parameters(team, cli, host, whole_file):
    (team.folder / "prompt.txt").write_text("Be brief.\n")
    edits = {"system_prompt_edits": [{"find": "thorough", "replace": "brief"}]}
    changed = {"system_prompt_file": "prompt.txt"} if whole_file else edits
    parameters = {"temperature": 0.0, "top_p": 0.5}
    team.settings["models"]["small"] = team.entry(CONTROL) | changed | {"parameters": parameters}
    team.set("contract", variable=["system_prompt", "parameters"], min_savings="none")
    team.log(with_prompt([logged(n, temperature=0.7) for n in range(40)], "Be thorough.")).decide()
    team.log(with_prompt(answers(40, model=CONTROL, **parameters), "Be brief."), "after.jsonl")
    host.received.clear()

    verified = cli("verify", "latest", "--json")

    assert verified.code == 0, verified.out
    sent = {
        (one["messages"][0]["content"], one["temperature"], "top_p" in one, number_in(one) >= 1000)
        for one in host.bodies(CONTROL)
    }
    assert sent == {("Be thorough.", 0.7, False, True)}


@pytest.mark.parametrize("replace", ["14 days", ""])
def test_an_edit_that_cannot_be_undone_is_refused(team, cli, replace):
    old, edit = "Returns: 30 days. Delivery: 14 days.", {"find": "30 days", "replace": replace}
    team.settings["models"]["small"] = team.entry(CONTROL) | {"system_prompt_edits": [edit]}
    team.set("contract", variable=["system_prompt"], min_savings="none")
    team.log(with_prompt(traffic(general=40), old)).decide()
    new = with_prompt(answers(40, model=CONTROL), old.replace("30 days", replace))
    team.log(new, "after.jsonl").ingest()

    assert "cannot be undone" in cli("verify", "latest", "--plan-only").err


def test_tasks_move_and_are_verified_whole(team, cli):
    assert as_agent(team, tasks(60, steps=3)).decide()["verdict"] == "switch"
    lines = tasks(80, start=1000, steps=3)
    # Forty tasks moved whole, and the last step of forty more.
    for line in lines[:120] + lines[122::3]:
        line["response"]["model"] = CANDIDATE
    team.log(lines, "after.jsonl")

    assert cli("rollout", "latest", "--share", "0.1").json["unit"] == "task"
    assert "whole tasks" in cli("rollout", "latest", "--share", "0.1", "--format", "litellm").err
    verified = team.stored(cli("verify", "latest", "--json").json["run_id"])
    assert {one.steps for one in verified.rows(Draw)} == {3}


def test_a_new_prompt_is_undone_in_a_masked_corpus(team, cli, host):
    new = "Be brief. Refer to help@example.org."
    (team.folder / "prompt.txt").write_text(new)
    team.settings["models"]["small"] = team.entry(CONTROL) | {"system_prompt_file": "prompt.txt"}
    team.set("contract", variable=["system_prompt"], min_savings="none")
    team.set("privacy", mask=["corpus"])
    team.log(with_prompt(traffic(general=40), "Be thorough.")).decide()
    team.log(with_prompt(answers(40, model=CONTROL), new), "after.jsonl")
    host.received.clear()

    assert cli("verify", "latest", "--json").code == 0
    assert {one["messages"][0]["content"] for one in host.bodies(CONTROL)} == {"Be thorough."}
