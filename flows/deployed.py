"""The flows that deployments run.

Whoever can open Prefect's UI can fill in their forms. So the Monitor is named by the deployment and
not by the form, and no field can raise its ceiling or send its traffic to another model.
"""

import json
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Annotated, Any, Literal

from prefect import get_client
from prefect.client.schemas.objects import State
from prefect.context import FlowRunContext
from prefect.runtime import flow_run
from prefect.states import Completed
from pydantic import Field

from switchgate.flows.attending import obeying_the_ui, one_at_a_time
from switchgate.flows.audit import whole_audit
from switchgate.flows.progress import shown_in_prefect
from switchgate.flows.run import monitor_to_verify, run_name, whole_run
from switchgate.flows.search import confirmed, search_name, whole_search
from switchgate.flows.states import flow_with_named_stops
from switchgate.schemas.base import Json
from switchgate.schemas.errors import InputError, RunRefused, suggest
from switchgate.schemas.monitor import MAX_SAMPLE, Monitor
from switchgate.schemas.monitor_file import load_monitor
from switchgate.schemas.plan import Plan
from switchgate.schemas.result import RunResult
from switchgate.schemas.run_modes import Searching
from switchgate.schemas.wording import dollars, printable
from switchgate.store.home import Home, require_lasting_state
from switchgate.store.runs import find_run
from switchgate.tasks.audit.page import headline
from switchgate.tasks.budget.gates.extending import monitor_to_extend
from switchgate.tasks.budget.planning import plan_run
from switchgate.tasks.classify.task import classify
from switchgate.tasks.ingest.task import ingest
from switchgate.tasks.report import sentences as of_run
from switchgate.tasks.report.plan import plan_markdown
from switchgate.tasks.report.refusal import for_a_form, refusal_markdown
from switchgate.tasks.rollout.verification import MOST_DAYS, USUAL_DAYS, approved_run
from switchgate.tasks.search import sentences as of_search
from switchgate.tasks.search.task import report_search
from switchgate.tasks.stage import artifact_key, publish, stage

MONITOR_VARIABLE = "SWITCHGATE_MONITOR"
# Served deployments have no job variables, so `serve` hands its children each one's file here.
SERVED_VARIABLE = "SWITCHGATE_SERVED"


# No field takes None, for which the UI would show a choice of types in place of a plain input.


def _named(name: Callable[[], str]) -> Callable[[], str]:
    """A plan makes no Run, so it must not bear the name of one."""
    return lambda: "plan" if flow_run.parameters.get("plan_only") else name()


@flow_with_named_stops("switchgate-run", _named(run_name))
def run(
    candidates: Sequence[str] = (),
    sample_size: Annotated[int, Field(ge=0, le=MAX_SAMPLE)] = 0,
    control_mode: Literal["as in the file", "replayed", "observed"] = "as in the file",
    plan_only: bool = False,
    design: Literal["as in the file", "fixed", "sequential"] = "as in the file",
    extend_run: str = "",
    seed: Annotated[int, Field(ge=-1)] = -1,
    critical_sample: Mapping[str, int] = {},
) -> State[Any]:
    """Decide whether a candidate may replace the control. This spends money.

    Args:
        candidates: Models to try, by their names in the Monitor file. If empty, the file's own.
        sample_size: Prompts to replay, 30 or more. With 0, the file's own number.
        control_mode: "replayed" asks the control afresh; "observed" takes its logged answers.
        plan_only: Show the gates, sample, panel and cost, and call no model.
        design: A "sequential" Run stops as soon as it knows, and uses at most sample_size prompts.
        extend_run: The id of an inconclusive sequential Run, to carry it on to sample_size.
        seed: The same seed draws the same sample. With -1, the file's own, or else a new one.
        critical_sample: More prompts for a critical category, such as {"refunds": 90}.
    """
    file = _deployed_monitor()

    def monitor() -> Monitor:
        chosen = {"control_mode": control_mode, "design": design}
        keys: Json = {key: value for key, value in chosen.items() if value != "as in the file"}
        keys |= {"seed": seed} if seed >= 0 else {}
        keys |= {"critical_sample": dict(critical_sample)} if critical_sample else {}
        if not extend_run.strip():
            named = _named_in(file, candidates)
            return load_monitor(file, candidates=named, sample_size=sample_size or None, **keys)
        if candidates or keys:
            raise InputError("An extension keeps its Run's settings, so give only its sample_size.")
        return monitor_to_extend(find_run(Home(), extend_run.strip()), sample_size, file)

    with _from_the_form(file, spends=not plan_only):
        return _plan_only(monitor()) if plan_only else _decided(whole_run(monitor))


@contextmanager
def _from_the_form(file: str, *, spends: bool) -> Iterator[None]:
    name = load_monitor(file).name
    try:
        with one_at_a_time(name) if spends else nullcontext(), obeying_the_ui(), shown_in_prefect():
            yield
    except RunRefused as refused:
        told = refusal_markdown(refused.refusals, flow_run.parameters.keys())
        publish(told, artifact_key(name, "refusal"), "Refused")
        raise RunRefused([*map(for_a_form, refused.refusals)]) from None


def _decided(result: RunResult) -> State[Any]:
    said = [f"{of_run.headline(result)}.", *of_run.disclaimers(result), f"Report: {result.report}"]
    return _done(" ".join(said))


@flow_with_named_stops("switchgate-search", _named(search_name))
def search(
    candidates: Sequence[str] = (),
    sample_size: Annotated[int, Field(ge=0, le=MAX_SAMPLE)] = 0,
    confirm: bool = True,
    confirm_size: Annotated[int, Field(ge=0, le=MAX_SAMPLE)] = 0,
    plan_only: bool = False,
) -> State[Any]:
    """Find the categories that can move to a candidate, and test that route. This spends money.

    Args:
        candidates: Models to try, by their names in the Monitor file. If empty, the file's own.
        sample_size: Prompts to search with, 30 or more. With 0, the file's own number.
        confirm: Test the route on other records, which alone can give a verdict.
        confirm_size: The most prompts for that. With 0, as many as the search has.
        plan_only: Show the gates, sample, panel and cost, and call no model.
    """
    file, size = _deployed_monitor(), confirm_size or None

    def monitor() -> Monitor:
        named = _named_in(file, candidates)
        return Searching.load(
            file, confirm, size, candidates=named, sample_size=sample_size or None
        )

    with _from_the_form(file, spends=not plan_only):
        if plan_only:
            return _plan_only(monitor())
        searched = whole_search(monitor)
        result = confirmed(searched, file, size) if confirm else report_search(searched)
    simulated = f" {of_run.SIMULATED}" * result.simulated
    return _done(f"{of_search.headline(result)}.{simulated} Page: {result.report}")


@flow_with_named_stops("switchgate-verify", _named(run_name))
def verify(
    run_id: str = "",
    sample_size: Annotated[int, Field(ge=0, le=MAX_SAMPLE)] = 0,
    days: Annotated[int, Field(ge=1, le=MOST_DAYS)] = USUAL_DAYS,
    plan_only: bool = False,
) -> State[Any]:
    """Check that a switch still holds, on the answers that production logged. This spends money.

    Args:
        run_id: The Run that gave the switch. If empty, the one that was approved last.
        sample_size: Answers to judge, 30 or more. With 0, as many as that Run had.
        days: How many of the new model's last days to draw on.
        plan_only: Show the gates, sample, panel and cost, and call no model.
    """
    file, id_ = _deployed_monitor(), run_id.strip()

    def monitor() -> Monitor:
        switched = find_run(Home(), id_) if id_ else approved_run(Home(), load_monitor(file).name)
        return monitor_to_verify(switched, None, sample_size or None, days, file)

    with _from_the_form(file, spends=not plan_only):
        return _plan_only(monitor()) if plan_only else _decided(whole_run(monitor))


@flow_with_named_stops("switchgate-audit")
def audit() -> State[Any]:
    """Ingest what is new, and compare it with the nights before. This calls no model."""
    with shown_in_prefect():
        audited = whole_audit(_deployed_monitor())
    return _done(f"{headline(audited)}. Page: {audited.report}")


def _done(message: str) -> State[Any]:
    return Completed(message=printable(message))


def _deployed_monitor() -> str:
    context = FlowRunContext.get()
    own = context.flow_run if context else None
    if not own or not own.deployment_id:
        raise InputError("This flow is for deployments. From Python, call switchgate.api.run_flow.")
    with get_client(sync_client=True) as client:
        deployment = client.read_deployment(own.deployment_id)
    if own.work_pool_name:
        require_lasting_state(os.environ)
        # Not from the environment, which a form can override for its one flow run.
        file = deployment.job_variables.get("env", {}).get(MONITOR_VARIABLE)
    else:
        file = json.loads(os.environ.get(SERVED_VARIABLE, "{}")).get(deployment.name)
    if not Path(file or "").is_absolute():
        raise InputError(
            f"The deployment {deployment.name} needs the whole path of its Monitor file. Set "
            f"{MONITOR_VARIABLE} under job_variables.env, and deploy it again."
        )
    return str(file)


def _named_in(file: str, candidates: Sequence[str]) -> list[str] | None:
    monitor = load_monitor(file)
    known = {*monitor.run.candidates, *monitor.models, *monitor.routes} - {monitor.run.control}
    for name in candidates:
        if name not in known:
            raise InputError(
                f'The Monitor file names no candidate "{name}". {suggest(name, known)}'
            )
    return [*candidates] or None


def _plan_only(monitor: Monitor) -> State[Any]:
    """A plan on today's traffic, told on the flow run's page. It calls no model."""
    home = Home()
    ingest(home, monitor)
    classify(home, monitor)
    planned = plan(home, monitor)
    if planned.refusals:
        raise RunRefused(planned.refusals)
    cost = dollars(planned.estimate.expected_usd)
    return _done(f"Plan only. Every gate passes, and the Run would cost about {cost}.")


@stage
def plan(home: Home, monitor: Monitor) -> Plan:
    planned = plan_run(home, monitor)
    publish(plan_markdown(planned), artifact_key(monitor.name, "plan"), "Plan")
    return planned
