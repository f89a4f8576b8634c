"""What Prefect adds: retries of stages and of whole flows, none of which buys anything twice."""

import pytest
from prefect import flow
from prefect.client.schemas.filters import FlowRunFilter

from switchgate.flows.run import run_flow
from switchgate.schemas.errors import InputError, RunRefused
from switchgate.schemas.monitor_file import load_monitor
from switchgate.store.runs import Run
from switchgate.tasks.budget.task import budget_gate
from switchgate.tasks.classify.task import classify
from switchgate.tasks.engine import panel, pricing
from switchgate.tasks.ingest.task import ingest
from switchgate.tasks.judge.task import check_panels, judge, try_judges
from switchgate.tasks.replay.task import replay
from switchgate.tasks.sample.task import sample
from tests.prefect_records import settled_task_runs
from tests.runs.trouble import bought_again

pytestmark = pytest.mark.prefect

STAGES = [
    "ingest",
    "classify",
    "sample",
    "budget gate",
    "check panels",
    "replay",
    "judge",
    "decide",
]
STAGES += ["report", "write back"]


def break_once(monkeypatch, owner, name, at_call):
    real, calls = getattr(owner, name), []

    def flaky(*arguments, **named):
        calls.append(arguments)
        if len(calls) == at_call:
            raise RuntimeError("a passing fault")
        return real(*arguments, **named)

    monkeypatch.setattr(owner, name, flaky)


def run_counts(state, last):
    """How often each task ran, as Prefect's server has it once it has heard of the last."""
    ours = FlowRunFilter(id={"any_": [state.state_details.flow_run_id]})
    return {run.name: run.run_count for run in settled_task_runs(last, flow_run_filter=ours)}


@pytest.mark.parametrize(
    ("owner", "name", "at_call", "task"),
    [
        (pricing, "answer_bytes", 25, "replay"),
        (panel, "read_verdict", 210, "judge"),
        (Run, "stage_json", 1, "budget gate"),
        (Run, "stage_json", 2, "decide"),
    ],
)
def test_a_task_that_fails_once_is_retried_and_buys_nothing_twice(
    team, monkeypatch, owner, name, at_call, task
):
    team.host.delay = 0.02
    break_once(monkeypatch, owner, name, at_call)

    state = run_flow(str(team.write()), return_state=True)

    assert run_counts(state, STAGES[-1]) == dict.fromkeys(STAGES, 1) | {task: 2}
    assert state.result().candidates[0].verdict == "switch"
    assert bought_again(team) == 0
    assert state.result().spend.usd == pytest.approx(team.host.bill)


def test_a_refusal_is_never_retried(team):
    state = run_flow(str(team.write()), sample_size=29, return_state=True)

    assert run_counts(state, "budget gate") == dict.fromkeys(STAGES[:4], 1)
    with pytest.raises(RunRefused, match="sample_too_small"):
        state.result()


def test_a_retried_flow_run_goes_on_with_its_own_run(team, cli, monkeypatch):
    team.set("run", seed=None).set("budget", monthly_prompts=30)
    failures = [RuntimeError("the worker's fault")]

    def replay_and_fail(run):
        replay(run)
        if failures:
            team.file.write_text("no longer a Monitor")
            raise failures.pop()

    monkeypatch.setattr("switchgate.flows.run.replay", replay_and_fail)

    result = run_flow.with_options(retries=1)(str(team.write()))

    assert (result.status, failures, bought_again(team)) == ("completed", [], 0)
    assert len(cli("runs", "--json").json) == 1


@pytest.mark.parametrize("paid_stage", [try_judges, check_panels, replay, judge])
def test_a_flow_that_skips_the_gate_reaches_no_model(team, home, paid_stage):
    @flow
    def impatient():
        monitor, run = load_monitor(team.write()), Run(home, "own")
        ingest(home, monitor)
        classify(home, monitor)
        sample(run, monitor)
        paid_stage(run)

    with pytest.raises(InputError, match="has not passed the budget gate"):
        impatient()
    assert team.host.received == []


def test_the_gate_approves_no_sample_that_was_drawn_under_other_terms(team, home):
    @flow
    def switched():
        monitor, run = load_monitor(team.write()), Run(home, "own")
        ingest(home, monitor)
        classify(home, monitor)
        budget_gate(run, monitor, sample(run, load_monitor(team.file, sample_size=60)))

    with pytest.raises(InputError, match="drawn under other settings"):
        switched()
