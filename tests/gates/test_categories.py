from tests.team import logged, traffic


def listed(team):
    team.ingest()
    return {one["id"]: one for one in team.command("categories list", "--json").json["categories"]}


def counts(team):
    return {id_: one["records"] for id_, one in listed(team).items()}


def asking(number, text, category):
    earlier = [{"role": "user", "content": "My lawyer"}, {"role": "assistant", "content": "Yes?"}]
    return logged(number, category, messages=[*earlier, {"role": "user", "content": text}])


def test_declared_rules_come_first_and_critical_ones_before_the_others(team):
    team.log(
        [
            asking(1, "A refund, or I call my lawyer", "billing"),
            asking(2, "A refund, please", "billing"),
            asking(3, "Hello", "billing"),
            asking(4, "Hello", None),
        ]
    )
    team.set("categories.refunds", match="refund").set("categories.legal", match="lawyer")

    assert counts(team) == {"refunds": 2, "billing": 1, "uncategorized": 1, "legal": 0}
    team.set("contract", critical=["legal"])
    assert counts(team) == {"refunds": 1, "billing": 1, "uncategorized": 1, "legal": 1}


def test_spellings_of_one_label_are_one_category(team):
    team.log([logged(n, label) for n, label in enumerate(["Refund", " refund ", "REFUND", "Tax"])])

    assert counts(team) == {"refund": 3, "tax": 1}
    assert counts(team.set("categories.money-back", label="reFund")) == {"money-back": 3, "tax": 1}


def test_an_accent_typed_either_way_is_one_category(team):
    assert counts(team.log([logged(1, "Caf\u00e9"), logged(2, "cafe\u0301")])) == {"caf\u00e9": 2}


def test_activation_records_who_and_when_and_outlasts_a_reingest(team):
    team.log(traffic(general=5, refunds=3, tax=2)).set("categories.tax", label="tax")
    before = listed(team)

    team.command("categories activate", "Refunds", "--by", "Ada")
    team.command("categories activate", "refunds", "--by", "Bo")
    assert team.command("ingest", "--reingest").code == 0

    after = listed(team)
    assert [before[id_]["status"] for id_ in ("refunds", "tax")] == ["proposed", "active"]
    assert (after["refunds"]["status"], after["refunds"]["activated_by"]) == ("active", "Ada")
    assert after["refunds"]["activated_at"]
    assert after["general"] == before["general"]


def test_activation_needs_a_real_category_and_a_name(team):
    listed(team)

    unknown = team.command("categories activate", "genral", "--by", "Ada")
    nameless = team.command("categories activate", "general", "--by", " ")

    assert (unknown.code, nameless.code) == (2, 2)
    assert 'Did you mean "general"?' in unknown.err
    assert listed(team)["general"]["status"] == "proposed"


def test_a_label_cannot_drive_the_terminal(team):
    listed(team.log([logged(1, "\x1b[2j[bold]x")]))

    assert r"\x1b[2j[bold]x" in team.command("categories list").out
