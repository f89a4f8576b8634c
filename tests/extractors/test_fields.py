"""Runs under field rules."""

import json
import re
import tomllib

import pytest

from switchgate.sandbox.judges import judge_by, shown_in
from switchgate.schemas.errors import InputError
from switchgate.schemas.monitor_file import load_monitor
from tests.decisions.helpers import bases, script_judges
from tests.extractors.helpers import by_number, calling, line, reports
from tests.team import CANDIDATE, CONTROL, JUDGES, always, number_in

RULES = {"summary": "ignore", "amount": {"tolerance": 0.01}}


def invoice(number, wording="A bill for order", off_by=0):
    return {"id": number, "amount": 100 + number + off_by, "summary": f"{wording} {number}."}


@pytest.fixture
def extractor(team):
    team.log([line(number, invoice(number)) for number in range(30)])
    team.host.script(CONTROL, by_number(invoice))
    team.host.script(CANDIDATE, by_number(lambda n: invoice(n, "We charged for order", 0.001)))
    return team.set("contract", compare="json", fields=RULES)


def test_rewording_and_rounding_switch_and_wrong_amounts_hold_by_name(extractor):
    misread = by_number(lambda n: invoice(n, "Billed for order", 10 if n % 5 < 2 else 0.001))
    extractor.add_candidate("tiny", misread)

    small, tiny = extractor.set("contract", allowed_loss=0.15).run().json["candidates"]

    assert (small["verdict"], tiny["verdict"], tiny["pairs"]["loss"]) == ("switch", "hold", 12)
    assert [(one["name"], one["differs"]) for one in tiny["fields"]["listed"]] == [
        ("amount", 12),
        ("id", 0),
    ]
    for report in reports(extractor):
        assert "amount (12)" in report
        assert re.search(r"amount.*within 0.01.*12 \(40%\)", report, re.DOTALL)
    assert extractor.host.bodies(*JUDGES) == []


def test_judges_see_only_pairs_and_differences_that_are_theirs(extractor):
    def answer(number):
        wording = ["A bill for order", "We charged for order", "Nonsense", "Nonsense"][number % 4]
        return invoice(number, wording, 10 if number % 4 == 3 else 0.001)

    def grade(question, text):
        return (2, "fits") if f"order {number_in(question)}." in text else (0, "does not")

    extractor.host.script(CANDIDATE, by_number(answer))
    script_judges(extractor, judge_by(grade))

    extractor.set("contract", fields=RULES | {"summary": "judge"}).decide()

    assert bases(extractor) == {
        ("level", "fields_agree"): 8,
        ("level", "judges"): 8,
        ("loss", "judges"): 7,
        ("loss", "differs"): 7,
    }
    shown = [shown_in(body) for body in extractor.host.bodies(*JUDGES)]
    assert not any(".001" in one.answer_a + one.answer_b for one in shown)


@pytest.mark.parametrize("command", ["run", "search"])
def test_a_failed_panel_check_advises_no_setting_that_is_set_already(extractor, command):
    extractor.log([line(n, invoice(n), category="ab"[n % 2]) for n in range(120)])
    extractor.host.script(CANDIDATE, by_number(lambda n: invoice(n, "A bill for order")))
    script_judges(extractor, always("A=B"))
    extractor.set("contract", compare="json", fields=RULES | {"summary": "judge"})

    said = " ".join(extractor.command(command).out.split())

    assert 'have the rule "judge" another rule' in said and "set compare" not in said


def test_equal_calls_need_no_judge_and_rules_reach_their_arguments(team):
    def ours(body):
        number = number_in(body)
        given = {"sum": number + (number % 3 == 1) / 1000, "to": "Ann"}
        return calling(("pay", json.dumps(given, indent=1)), text="Wait." * (number % 3 == 2))

    team.log([line(number) for number in range(30)])
    team.host.script(CONTROL, lambda body: calling(("pay", {"to": "Ann", "sum": number_in(body)})))
    team.host.script(CANDIDATE, ours)
    script_judges(
        team,
        judge_by(
            lambda asked, said: (2 * bool(re.search(rf"\b{number_in(asked)}\b[.}}]", said)), "")
        ),
    )

    team.set("contract", fields={"sum": {"tolerance": 0.01}}).decide()

    assert bases(team) == {
        ("level", basis): 10 for basis in ("identical", "fields_agree", "judges")
    }


def test_an_ignored_field_must_still_fit_the_schema(extractor):
    wanted = {"type": "json_schema", "json_schema": {"schema": {"required": ["summary"]}}}
    extractor.log([line(n, invoice(n), response_format=wanted) for n in range(30)])
    extractor.host.script(CANDIDATE, by_number(lambda n: {"id": n, "amount": 100 + n}))

    extractor.decide()

    assert bases(extractor) == {("loss", "broke_schema"): 30}


def test_a_rule_that_names_no_field_stops_the_run_before_any_call(extractor, home):
    extractor.set("contract", fields={"sumary": "ignore", "Amount": "exact", "zzz": "casefold"})

    for result in (extractor.command("run"), extractor.command("plan")):
        said = " ".join(result.err.split())
        assert result.code == 2
        assert 'Did you mean "summary"?' in said
        assert 'Did you mean "amount"?' in said
        assert "Known: amount, id, summary." in said
    assert (extractor.host.received, list(home.artifact("runs").glob("*/*"))) == ([], [])


def test_a_rare_field_anywhere_in_the_logs_bears_out_its_rule(extractor):
    lines = [line(n, invoice(n) | ({"tip": 1} if n == 299 else {})) for n in range(300)]

    extractor.log(lines).set("contract", fields=RULES | {"tip": "casefold"})

    assert extractor.decide()["verdict"] == "switch"


def test_a_rule_that_the_logs_cannot_bear_out_is_checked_on_the_answers(extractor):
    extractor.host.script(CANDIDATE, by_number(lambda n: invoice(n) | {"confidence": 1}))
    extractor.log([line(number) for number in range(30)])
    extractor.set("contract", fields={"confidence": "ignore", "amout": {"tolerance": 1}})

    assert "unconfirmed_rule" in [one["code"] for one in extractor.plan().json["warnings"]]
    small = extractor.decide()

    assert small["verdict"] == "inconclusive"
    assert small["reasons"] == [
        'The rule for "amout" names no field of any answer. Did you mean "amount"?'
    ]


def test_a_pilot_suggests_rules_that_quiet_the_control_but_excuse_no_error(extractor):
    def noisy(number):
        return invoice(number, "We charged for order", 0.004) | {
            "id": number + (number == 7),
            "city": "OSLO",
            "box": {"tags": ["b", "a"]},
        }

    usual = {"city": "Oslo", "box": {"tags": ["a", "b"]}}
    extractor.log([line(number, invoice(number) | usual) for number in range(30)])
    extractor.host.script(CONTROL, by_number(noisy))
    extractor.set("contract", fields=None).set("run", control_mode="observed")

    step = extractor.command("pilot", "--json").json["candidates"][0]["next_step"]

    suggested = tomllib.loads("\n".join(step.split("`")[1::2]))
    assert suggested == {
        "amount": {"tolerance": 0.01},
        "summary": "judge",
        "city": "casefold",
        "box.tags": "unordered",
    }
    extractor.set("contract", fields=suggested | {"summary": "ignore"})
    assert extractor.command("pilot", "--json").json["candidates"][0]["pairs"]["loss"] == 1


@pytest.mark.parametrize("zero_retention", [False, True])
def test_keys_that_are_data_stay_out_of_all_that_outlives_the_text(extractor, home, zero_retention):
    def answer(number, age):
        many = {f"<b>|{at}": age for at in range(40)}
        return {"amount": 1, "ages": {f"canary{number}": age, "\ud800": age}, "more": many}

    system = [{"role": "system", "content": "Give the amount and the ages."}]
    lines = [line(number, answer(number, 1)) for number in range(30)]
    for one in lines:
        one["request"]["messages"][:0] = system
    extractor.log(lines).set("", zero_retention=zero_retention).set("contract", fields=None)
    extractor.host.script(CONTROL, by_number(lambda n: answer(n, 1)))
    extractor.host.script(CANDIDATE, by_number(lambda n: answer(n, 2)))

    fields = extractor.decide()["fields"]

    names = [one["name"] for one in fields["listed"]]
    if zero_retention:
        assert names == ["*.*", "ages.*", "amount"]
    else:
        assert (names[0], len(names), fields["left_out"]) == ("ages.*", 30, 12)
    for kept in (*reports(extractor), extractor.stored().path("decision.json").read_text()):
        assert "canary" not in kept
    assert not any("<b>|" in report for report in reports(extractor))


@pytest.mark.parametrize(
    ("contract", "said"),
    [
        ({"fields": {"a": "ignored"}}, 'no known rule for "a". Did you mean "ignore"?'),
        ({"fields": {"a": {"tolerence": 1}}}, "write { tolerance = 0.01 }"),
        ({"fields": {"a": {"tolerance": -1}}}, "0 or more"),
        ({"fields": {"a[0].b": "ignore"}}, "is no path"),
        ({"fields": {"a.b": "ignore", "a": {"b": "exact"}}}, "two rules"),
        ({"fields": ["a"]}, "should be a table"),
        ({"fields": {f"f{n}": "ignore" for n in range(201)}}, "200 rules at most"),
        ({"compare": "exact"}, 'Set compare = "json"'),
    ],
)
def test_a_faulty_rule_is_named_with_its_line(extractor, contract, said):
    with pytest.raises(InputError, match=r"monitor.toml:\d+: contract.fields ") as raised:
        load_monitor(extractor.set("contract", **contract).write())

    assert said in str(raised.value)
