"""What Switchgate promises about code that is not its own."""

import importlib
import sys
from textwrap import dedent

import pytest

from switchgate import api, extend
from switchgate.schemas import extension
from tests.shortcuts import unjudged
from tests.team import CANDIDATE, answering, error
from tests.test_docs import blocks, read

RULE = """
def applies(request):
    return "Question {} " in request["messages"][0]["content"]

extension = Extension(rules=dict(secret=ExclusionRule(applies=applies, means="A secret.", fix="")))
"""


@pytest.fixture
def install(team, tmp_path, monkeypatch):
    """Gives the team a package with this code, as a new process would find it."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    team.set("", extensions=["ours:extension"])

    def forget():
        sys.modules.pop("ours", None)
        extension._load.cache_clear()
        importlib.invalidate_caches()

    def with_code(code):
        (tmp_path / "ours.py").write_text("from switchgate.extend import *\n" + dedent(code))
        forget()

    yield with_code
    forget()


def test_a_changed_rule_blocks_runs_until_the_corpus_is_reingested(team, install):
    install(RULE.format(1))
    assert team.command("ingest", "--json").json["excluded"] == {"secret": 1}

    install(RULE.format(99))
    assert [one["code"] for one in team.plan().json["refusals"]] == ["reingest_required"]
    assert "reingest_required" in [one["code"] for one in team.audit().json["findings"]]

    assert team.command("ingest", "--reingest", "--json").json["excluded"] == {}
    assert team.plan().json["status"] == "ready"


def test_a_changed_categorizer_needs_no_reingest(team, install):
    for name in ("first", "changed"):
        install(f"extension = Extension(categorizers=[lambda label, text: '{name}'])")
        assert team.plan().json["sample"]["strata"] == {name: 30}


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("", 'Cannot load the extension "ours:extension"'),
        ("extension = Extension(rule=3)", "ours.py:2."),
        ("extension = 3", "is not an Extension"),
        (RULE.replace("secret=", "media="), "media"),
        (RULE.replace('"Question {} " in', "1 / 0 in"), "raised ZeroDivisionError at"),
    ],
)
def test_a_broken_extension_is_bad_input_that_names_its_place(team, install, code, said):
    install(code)

    result = team.command("ingest")

    assert (result.code, "Traceback" in result.err) == (2, False)
    assert said in result.err


def test_an_audit_check_that_breaks_is_a_finding_and_the_others_are_heard(team, install):
    install("""
        def broken(records):
            raise KeyError("a customer's words")

        def columns(records):
            names = " ".join(records.collect_schema().names())
            yield Finding(code="columns", severity="blocking", message=names)

        extension = Extension(audit_checks=[broken, columns])
    """)

    result = team.audit("--gate")

    columns, failed = result.json["findings"]
    assert (result.code, failed["code"], "customer" in result.out) == (10, "check_failed", False)
    assert {"new", "category", "model"} <= set(columns["message"].split())
    assert not {"prompt", "output", "last_user", "system_prompt"} & set(columns["message"].split())


def test_a_host_of_an_extension_stays_under_the_gate_and_the_ledger(team, install):
    install("""
        host = ModelHost(path="chat/completions", write=dict, read=dict)
        extension = Extension(hosts={"own": host})
    """)
    team.set("models.small", host="own").set("budget", run_ceiling_usd=0.0001)
    assert (team.run().code, team.host.received) == (3, [])

    result = unjudged(team).set("budget", run_ceiling_usd=5).run().json

    assert result["spend"]["usd"] == pytest.approx(team.host.bill)


def test_a_run_goes_on_only_with_the_answer_checks_that_it_began_with(team, install, cli):
    install("extension = Extension(answer_checks=[lambda request, answer: True])")
    team.host.fail("small-2026", error(401))
    assert team.run().code == 4
    team.host.mend()

    install("extension = Extension(answer_checks=[lambda request, answer: False])")
    result = cli("resume", "latest")

    assert (result.code, "have changed since this Run" in result.err) == (2, True)


def in_the_manual(hook):
    return next(one for one in blocks(read("docs/extending.md"), "python") if f"({hook}=" in one)


def test_a_gate_refuses_before_any_call_and_warns_in_the_plan(team, install, home):
    install(in_the_manual("gates"))

    plan, refused = team.plan().json, team.run()

    (refusal,) = plan["refusals"]
    assert (refusal["code"], refusal["figures"]) == ("extension", {"code": "unencrypted"})
    assert refusal["message"] == f"Text would go to {team.host.url} unencrypted."
    assert {"code": "small", "message": "We decide on 100 prompts or more."} in plan["warnings"]
    assert (refused.code, refused.json["refusals"], team.host.received) == (3, [refusal], [])
    assert list(home.artifact("runs").iterdir()) == []


@pytest.mark.parametrize("body", ['raise KeyError("a customer")', 'return ["no finding"]'])
def test_a_gate_that_breaks_refuses_the_run(team, install, body):
    install(f"def ours(plan):\n    {body}\n\nextension = Extension(gates=[ours])")

    result = team.plan()

    (refusal,) = result.json["refusals"]
    assert (result.code, refusal["figures"]) == (3, {"code": "check_failed"})
    assert "The gate ours raised" in refusal["message"] and "customer" not in result.out


def test_a_section_is_in_both_reports_and_the_run_outlives_its_extension(team, install, cli):
    def reports():
        page, markdown = cli("report", "latest"), cli("report", "latest", "--markdown")
        assert (page.code, markdown.code) == (0, 0)
        return team.stored().report_path().read_text(), markdown.out, page.err

    install(in_the_manual("report_sections"))
    team.set("contract", compare="exact").host.script(CANDIDATE, answering("Certainly:"))
    team.host.fail(CANDIDATE, error(401))
    assert team.run().code == 4
    team.host.mend()

    install("")
    assert cli("resume", "latest").code == 0
    page, markdown, told = reports()
    assert "<h2>Left out</h2>" in page and "### Left out" in markdown
    assert 'Cannot load the extension "ours:extension"' in " ".join(told.split())

    install(in_the_manual("report_sections"))
    page, markdown, _ = reports()
    assert '<a href="#section-1">Sign-off</a>' in page and "Open one for small.</dd>" in page
    assert "\n\n### Sign-off\n\n- **Ticket:** Open one for small.\n- **Owner:**" in markdown

    install("""
        from markupsafe import Markup

        def marked_up(result):
            said = Markup("<img src=x>\\n# *b*")
            return ReportSection(said, {said: said})

        extension = Extension(report_sections=[lambda result: None, lambda result: 1, marked_up])
    """)
    page, markdown, told = reports()
    assert ("<img" in page, page.count("&lt;img src=x&gt;")) == (False, 4)
    assert (markdown.count(r"\<img src=x\>"), markdown.count(r"\# \*b\*")) == (3, 3)
    assert "Left out" in markdown and "raised AttributeError" in " ".join(told.split())


def test_every_public_name_is_in_the_manual():
    page = read("docs/extending.md")

    assert [name for name in (*api.__all__, *extend.__all__) if f"`{name}" not in page] == []
