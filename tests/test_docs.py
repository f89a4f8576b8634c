"""The manual agrees with the product."""

import re
import shlex
import tomllib
from pathlib import Path
from typing import get_args

import pytest

from switchgate.cli.main import app
from switchgate.providers.retirements import retirement_of
from switchgate.schemas.contract import Contract
from switchgate.schemas.monitor import Budget, ModelEntry, Monitor, RunSettings, Traffic
from switchgate.schemas.monitor_file import load_monitor
from switchgate.schemas.notice import RefusalCode
from tests.test_packaging import ROOT

PAGES = [
    ROOT / "README.md",
    *(page for one in ("docs", "deployments", "examples") for page in (ROOT / one).rglob("*.md")),
]


def read(name):
    return (ROOT / name).read_text()


def blocks(text, language):
    return [
        body
        for kind, body in re.findall(r"```(\w*)\n(.*?)```", text, re.DOTALL)
        if kind == language
    ]


def test_the_demo_goes_from_the_bill_to_a_hold_to_a_route_as_the_readme_shows(cli):
    demo = cli("demo")

    printed = [line.rstrip() for line in demo.out.splitlines()]
    shown = blocks(read("README.md"), "")[0].splitlines()
    assert len(shown) > 10
    assert [line for line in shown if line not in printed] == []
    confirmed, result = cli("runs", "--json").json
    assert confirmed["candidates"][0]["route"]["categories"]["refunds"] == "sim-medium"
    medium, small = result["candidates"]
    assert (demo.code, result["simulated"]) == (0, True)
    assert (medium["verdict"], small["verdict"]) == ("switch", "hold")
    assert small["gates"]["overall"]["status"] == "pass"
    assert small["gates"]["critical"]["refunds"]["status"] == "fail"
    assert small["gates"]["savings"]["lower"] > medium["gates"]["savings"]["upper"]
    assert "simulated" in cli("show", "latest").out


def test_the_reference_monitor_loads_and_every_key_is_described(tmp_path):
    page = read("docs/monitor.md")
    (tmp_path / "monitor.toml").write_text(blocks(page, "toml")[0])

    assert load_monitor(tmp_path / "monitor.toml").contract.critical == ["refunds"]
    shapes = (Monitor, Traffic, ModelEntry, RunSettings, Contract, Budget)
    keys = {key for shape in shapes for key in shape.model_fields} - {"file"}
    assert [key for key in keys if not re.search(rf"`\[?{key}\b", page)] == []


def test_no_example_names_a_model_with_an_announced_shutdown():
    copied = ("sh", "toml", "json", "python")
    shown = (one for page in PAGES for kind in copied for one in blocks(page.read_text(), kind))
    named = {id_ for block in shown for id_ in re.findall(r"(?:gpt|claude|gemini)-[\w.-]+", block)}

    assert len(named) > 5
    assert sorted(filter(retirement_of, named)) == []


def test_every_refusal_code_is_described():
    assert [
        code for code in get_args(RefusalCode) if f"`{code}`" not in read("docs/spending.md")
    ] == []


@pytest.mark.parametrize("number", [1, 2])
@pytest.mark.prefect
def test_the_python_examples_run(team, capsys, number):
    team.write()

    exec(blocks(read("docs/extending.md"), "python")[number].replace("200", "40"), {})

    assert "{'small': 'switch'}" in capsys.readouterr().out


@pytest.mark.parametrize("page", sorted(PAGES), ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere_and_toml_parses(page):
    text = page.read_text()

    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings
            ]
    assert all(tomllib.loads(block) for block in blocks(text, "toml"))


def test_the_quickstart_leads_from_a_log_to_the_watch(team, cli):
    commands = re.findall(r"^switchgate (.+)", read("docs/quickstart.md"), re.MULTILINE)
    for command in map(shlex.split, commands):
        if command[:2] == ["review", "import"]:
            sheet = Path("sheet.csv").read_text(encoding="utf-8-sig")
            Path("sheet.csv").write_text(re.sub(r",(,?)$", r",A=B\1", sheet, flags=re.MULTILINE))
        result = cli(*command)
        assert result.code == 0, (command, result.out, result.err)
        if command[0] == "init":
            assert load_monitor("monitor.toml").run.candidates == ["openai:gpt-6-luna"]
            # No test calls a hosted model, so simulated ones take their place.
            team.write()
        if command[0] == "doctor":
            assert "No check failed" in result.out

    assert "support-lead approved small" in " ".join(result.out.split())


@pytest.mark.parametrize("page", sorted(PAGES), ids=lambda page: str(page.relative_to(ROOT)))
def test_every_command_in_the_manual_parses(page):
    shown = "\n".join(blocks(page.read_text(), "sh"))

    for command in re.findall(r"^switchgate (.+)", shown, re.MULTILINE):
        words = shlex.split(re.split(" [>|] ", command)[0], comments=True)
        assert app.parse_args(words, exit_on_error=False, print_error=False)[
            0
        ].__module__.startswith("switchgate")
