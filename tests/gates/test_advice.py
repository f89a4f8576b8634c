"""A refusal names one cause, and the change that it advises clears it."""

import random

import pytest

from tests.team import logged


def talk(**categories):
    """For each category, the number of turns of each of its conversations."""
    chats = [(name, turns) for name, lengths in categories.items() for turns in lengths]
    turns = [(name, chat) for chat, (name, count) in enumerate(chats) for _ in range(count)]
    return [
        logged(number, name) | {"conversation_id": f"chat-{chat}"}
        for number, (name, chat) in enumerate(turns)
    ]


def with_critical(team, *names):
    for name in names:
        team.set(f"categories.{name}")
    return team.set("contract", critical=list(names), compare="exact")


def follow(team, remedy):
    for key, value in remedy.items():
        table, name = key.split(".")
        team.set(table, **{name: value})


def test_a_few_long_conversations_give_one_refusal_that_names_tasks_as_the_cure(team):
    team.log(talk(refunds=[1] * 200 + [100] * 4, legal=[1] * 200 + [100] * 4, chat=[1] * 800))
    with_critical(team, "refunds", "legal").set("run", sample_size=150)

    plan = team.plan().json

    (refusal,) = plan["refusals"]
    assert 'unit = "task"' in refusal["message"] and '"legal"' in refusal["message"]
    assert plan["sample"]["size"] == 150
    follow(team, refusal["remedy"])
    assert team.plan().json["status"] == "ready"


def test_a_sample_that_its_reserves_have_swollen_is_priced_as_it_is(team):
    with_critical(team.log(talk(refunds=[10] * 40, chat=[1] * 1000)), "refunds")

    refused = team.plan("--sample-size", 60).json

    (refusal,) = refused["refusals"]
    assert refused["sample"]["size"] > 65
    per_prompt = refused["estimate"]["expected_usd"] / refused["sample"]["size"]
    follow(team, refusal["remedy"])
    ready = team.plan().json
    prompts = ready["sample"].get("steps") or ready["sample"]["size"]
    assert ready["estimate"]["expected_usd"] / prompts == pytest.approx(per_prompt, rel=0.03)


def test_with_five_conversations_no_larger_sample_is_advised(team):
    plan = team.log(talk(chat=[60] * 5)).plan("--sample-size", 150).json

    (said,) = [one["message"] for one in plan["warnings"] if one["code"] == "cannot_pass"]
    assert "5 conversations" in said and "Ingest more conversations" in said
    assert "larger sample" not in said and "unit" not in said


@pytest.mark.parametrize("seed", range(10))
def test_following_any_refusals_advice_clears_that_refusal(team, seed):
    dice = random.Random(seed)

    def lengths():
        return [1] * dice.choice([5, 40, 150]) + [dice.choice([3, 10, 40])] * dice.choice(
            [0, 4, 20]
        )

    team.log(talk(refunds=lengths(), legal=lengths(), chat=lengths()))
    with_critical(team, *dice.sample(["refunds", "legal"], dice.randint(0, 2)))
    team.set(
        "contract", design=dice.choice(["fixed", "sequential"]), unit=dice.choice(["call", "task"])
    )
    team.set("run", sample_size=dice.choice([10, 30, 60, 600]), seed=seed)
    team.set(
        "budget", monthly_prompts=dice.choice([20, 9000]), run_ceiling_usd=dice.choice([0.001, 25])
    )

    def refusals():
        found = team.plan().json["refusals"]
        return {(one["code"], one["figures"].get("category")): one for one in found}

    found = refusals()
    for step in range(8):
        if not found:
            return
        cause, refusal = next(iter(found.items()))
        if remedy := refusal.get("remedy"):
            assert all(str(value).strip("[]'") in refusal["message"] for value in remedy.values())
            follow(team, remedy)
        else:
            assert "Ingest more" in refusal["message"]
            names = [cause[1]] if cause[1] else ["refunds", "legal", "chat"]
            more = [logged(f"{step}{name}{n}", name) for name in names for n in range(300)]
            team.log(more, f"more-{step}.jsonl")
        found = refusals()
        assert cause not in found or not remedy
    pytest.fail(f"The advice leads nowhere: {found}")
