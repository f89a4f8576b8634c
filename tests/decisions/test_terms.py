"""A term is one entry in a list, and every view of a Run reads that list."""

import sys
from pathlib import Path

import pytest

from switchgate.extend import ShareTerm
from switchgate.schemas.errors import InputError
from switchgate.schemas.extension import _load
from switchgate.schemas.monitor_file import load_monitor
from switchgate.stats.tally import Tally
from switchgate.tasks.budget.approval import pass_gate
from switchgate.tasks.replay.replays import replay_sample
from switchgate.terms import catalog
from switchgate.terms.term import Observed
from tests.runs.trouble import sampled
from tests.stats.figures import contract, pair
from tests.team import CANDIDATE, answering

LONG = ShareTerm(
    key="long",
    contract_key="allowed_long",
    name="Long answers",
    counts=lambda pair: pair.candidate_output_tokens > 20,
)
OWN_PACKAGE = """
from switchgate.extend import Extension, ShareTerm

def is_long(pair):
    return pair.candidate_output_tokens > 20

term = ShareTerm(key="long", contract_key="allowed_long", name="Long answers", counts=is_long)
extension = Extension(terms=[term])
"""


@pytest.fixture
def listed():
    catalog.TERMS.append(LONG)
    yield
    catalog.TERMS.remove(LONG)


def test_a_term_added_to_the_list_shows_in_every_view(team, cli, listed):
    team.set("contract", allowed_long=0.2).host.script(CANDIDATE, answering("Well, " * 20))

    planned = team.plan().json
    assert {"key": "long", "name": "Long answers", "asks": "at most 20%"} in planned["terms"]
    assert "Long answers: at most 20%" in team.command("plan").out

    decision = team.decide()
    assert (decision["verdict"], decision["gates"]["long"]["status"]) == ("hold", "fail")
    assert decision["reasons"] == [
        "The share of long answers is at least 88.4%, above the 20% allowed."
    ]
    page = Path(cli("report", "latest").out.strip()).read_text()
    assert "<b>Long answers</b>" in page
    assert (
        "| Long answers | 100% | 88.4% to 100% | at most 20% | failed |"
        in cli("report", "latest", "--markdown").out
    )
    assert "Long answers" in cli("show", "latest").out


def test_a_plan_counts_a_listed_term_in_its_chances(team, listed):
    without = team.plan().json
    strict = team.set("contract", allowed_long=0.01).plan().json

    assert without["chances"][0]["switch"] > 0.5
    assert "long" not in [term["key"] for term in without["terms"]]
    assert strict["chances"][0]["switch"] == 0
    (warning,) = [one for one in strict["warnings"] if one["code"] == "cannot_pass"]
    assert "long answers to 9.5%, and 1% is allowed" in warning["message"]


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"allowed_long": 20}, "contract.allowed_long must lie between 0 and 1"),
        ({"allowed_long": "few"}, "contract.allowed_long must lie between 0 and 1"),
        ({"alowed_long": 0.2}, 'is not a known key. Did you mean "allowed_long"'),
    ],
)
def test_the_limit_of_a_listed_term_is_checked_on_loading(team, listed, keys, said):
    with pytest.raises(InputError, match=rf"monitor.toml:\d+: .*{said}"):
        load_monitor(team.set("contract", **keys).write())


def test_a_missing_answer_counts_against_a_switch_and_not_toward_a_hold():
    figures = [pair(candidate_output_tokens=5)] * 50 + [pair("failed")] * 50

    gate = LONG.measure(Observed(contract(allowed_long=0.2), 1, [Tally("all", 1, 1, figures)]))

    assert (gate.status, gate.lower, gate.upper > 0.5) == ("uncertain", 0, True)


def test_a_decision_on_an_extensions_term_reads_without_the_extension(team, cli, monkeypatch):
    Path("long_answers.py").write_text(OWN_PACKAGE)
    monkeypatch.syspath_prepend(team.folder)
    unheld = team.plan().json["contract_hash"]
    team.set("", extensions=["long_answers:extension"])
    assert team.plan().json["contract_hash"] == unheld

    assert team.set("contract", allowed_long=0.2).decide()["gates"]["long"]["status"] == "pass"
    Path("long_answers.py").unlink()
    del sys.modules["long_answers"]
    _load.cache_clear()

    assert "Long answers" in cli("show", "latest").out
    assert "Long answers" in Path(cli("report", "latest").out.strip()).read_text()


def test_a_run_does_not_go_on_without_a_term_that_it_froze(team, home, monkeypatch):
    with monkeypatch.context() as listing:
        listing.setitem(vars(catalog.extension), "terms", [*catalog.TERMS, LONG])
        run, *terms = sampled(team.set("contract", allowed_long=0.2), home)
        pass_gate(run, *terms)

    with pytest.raises(InputError, match='sets "allowed_long", which no term here knows'):
        replay_sample(run)
    assert team.host.received == []
