"""The Python API, where data people work: in a script, in an event loop and in a notebook."""

import asyncio
import json
import sys
import threading
from pathlib import Path

import nbformat
import polars as pl
import pytest
from nbclient import NotebookClient

from switchgate import api
from tests.processes import hold_from
from tests.runs.trouble import after
from tests.team import CANDIDATE, answering, error, fact, number_in, traffic
from tests.test_docs import blocks, read

CELLS = [
    "from switchgate import api\nprint(api.check('logs').replayable)",
    "print(api.plan('monitor.toml').status)",
    "try:\n    api.run_flow('monitor.toml')\n"
    "except api.RunPaused as paused:\n    stopped = paused.run_id\n    print(paused.reason)",
    "result = api.resume_flow(stopped)\nprint(result.candidates[0].verdict)",
    "print(api.pairs(result)['outcome'].value_counts().rows())",
]


def as_json(document):
    return json.loads(document.model_dump_json())


def test_check_and_plan_say_what_their_commands_say(team, cli):
    planned = api.plan(team.write(), sample_size=40)

    assert as_json(api.check(Path("logs"))) == cli("check", "logs", "--json").json
    assert as_json(planned) == team.command("plan", "--json", "--sample-size", 40).json
    assert (planned.status, planned.sample.size, team.host.received) == ("ready", 40, [])
    assert api.plan(team.file, sample_size=29).refusals[0].code == "sample_too_small"


@pytest.mark.parametrize(
    ("call", "said"),
    [
        (api.check, "Name the logs"),
        (lambda: api.check("nowhere"), "nowhere"),
        (lambda: api.plan("monitor.toml", sample_sise=40), "sample_sise"),
        (api.pairs, "There is no Run"),
    ],
)
def test_bad_input_is_an_input_error(team, call, said):
    team.write()

    with pytest.raises(api.InputError, match=said):
        call()


def test_the_frame_of_pairs_gives_the_decisions_figures_and_each_pairs_text(team, cli):
    team.log(traffic(general=50, refunds=10)).set("run", sample_size=60)
    team.host.script(CANDIDATE, answering("Sure:", lambda asked: "refunds" in asked))
    team.host.fail(CANDIDATE, error(400, "Filtered."), lambda body: number_in(body) == 3)
    decision = team.decide()

    pairs = api.pairs()

    lost = pairs.filter(outcome="loss")
    assert (pairs.height, lost.height) == (60, 11)
    assert lost["weight"].sum() == pytest.approx(decision["gross_loss"])
    judged = lost.filter(basis="judges").row(0, named=True)
    assert (judged["category"], judged["votes"]) == ("refunds", ["loss"] * 3)
    assert judged["control_answer"] == f"Certainly: {fact(judged['question'])}."
    assert judged["candidate_answer"] == "Sure: nonsense."
    failed = lost.filter(basis="failed_call").select(
        "line", "candidate_answered", "candidate_answer"
    )
    assert failed.rows() == [(4, False, None)]

    cli("purge", "latest")
    assert api.pairs()["question"].null_count() == 60
    assert api.pairs(text=False).equals(pairs.drop("question", pl.selectors.ends_with("_answer")))


def test_a_paused_run_has_no_frame(team):
    team.host.fail(CANDIDATE, error(402), after(3))
    team.run()

    with pytest.raises(api.InputError, match="is paused"):
        api.pairs()


@pytest.mark.prefect
def test_the_manuals_notebook_works_inside_a_running_event_loop(team, capsys):
    async def cell():
        exec(blocks(read("docs/notebooks.md"), "python")[0], {})

    team.write()
    asyncio.run(cell())

    printed = capsys.readouterr().out
    assert "{'small': 'switch'}" in printed
    assert "general" in printed


@pytest.mark.slow
def test_a_notebook_goes_from_check_to_the_pairs_through_an_interrupt(team, tmp_path, monkeypatch):
    """On the embedded server, which Jupyter's interrupt reaches too."""
    team.write()
    monkeypatch.setenv("PREFECT_HOME", str(tmp_path / "prefect"))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    reached, release = hold_from(team.host, 100)
    book = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(one) for one in CELLS])

    def go_on(cell, cell_index):
        if "resume_flow" in cell.source:
            release.set()

    client = NotebookClient(book, timeout=180, on_cell_start=go_on)

    def interrupt():
        if reached.wait(180):
            asyncio.run(client.km.interrupt_kernel())

    threading.Thread(target=interrupt, daemon=True).start()
    client.execute()

    printed = [
        "".join(one.text for one in cell.outputs if one.get("name") == "stdout")
        for cell in book.cells
    ]
    assert [text.splitlines()[-1] for text in printed] == [
        "60",
        "ready",
        "It was interrupted.",
        "switch",
        "[('level', 30)]",
    ]
