"""Serves each Monitor's deployments from this process, until it is stopped."""

import asyncio
import json
import os
import signal
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple
from uuid import UUID

from prefect import Flow
from prefect.client.schemas.schedules import CronSchedule
from prefect.deployments.runner import RunnerDeployment
from prefect.runner import Runner
from prefect.types.entrypoint import EntrypointType
from pydantic import ValidationError

from switchgate.flows import deployed
from switchgate.schemas.errors import InputError
from switchgate.schemas.monitor import Monitor
from switchgate.schemas.wording import dollars
from switchgate.tasks.report.markup import as_markdown

# A person who has pressed Run in the UI waits this long at most.
POLL_SECONDS = 2


class Served(NamedTuple):
    deployment: RunnerDeployment
    monitor_file: str


def deployments_of(monitor: Monitor) -> list[Served]:
    run = monitor.run
    about_run = (
        f"Decides whether a candidate may replace {run.control}. The file's candidates are "
        f"{', '.join(run.candidates) or 'none'}, and its sample is {run.sample_size}"
        f" prompts. Each Run spends up to {dollars(monitor.budget.run_ceiling_usd)}."
    )
    about_audit = "Ingests what is new and compares it with the nights before. It calls no model."
    about_search = (
        f"Finds the categories that can move from {run.control} to a candidate, and tests that "
        f"route. Both together spend up to {dollars(monitor.budget.run_ceiling_usd)}."
    )
    about_verify = (
        "Judges the answers of an approved switch in production against the old model's. Each "
        f"verification spends up to {dollars(monitor.budget.run_ceiling_usd)}."
    )
    deployments = [
        _deployment(deployed.audit, monitor, "audit", about_audit),
        _deployment(deployed.run, monitor, "run", about_run),
        _deployment(deployed.search, monitor, "search", about_search),
        _deployment(deployed.verify, monitor, "verify", about_verify),
    ]
    return [Served(one, str(monitor.file)) for one in deployments]


def _deployment(flow: Flow[..., Any], monitor: Monitor, kind: str, about: str) -> RunnerDeployment:
    return RunnerDeployment.from_flow(
        flow,
        name=f"{monitor.name}-{kind}",
        description=as_markdown(about),
        tags=["switchgate"],
        schedules=_schedules(monitor, kind),
        entrypoint_type=EntrypointType.MODULE_PATH,
    )


def _schedules(monitor: Monitor, kind: str) -> list[CronSchedule]:
    cron = dict(monitor.schedule).get(kind)
    try:
        return [CronSchedule(cron=cron, timezone=monitor.schedule.timezone)] if cron else []
    except ValidationError:
        raise InputError(
            f'{monitor.file}: schedule.{kind} is "{cron}", which is no cron expression. Write '
            'minute, hour, day, month and weekday, as in "0 3 * * *", or "never".'
        ) from None


def serve_deployments(served: Sequence[Served], ready: Callable[[dict[str, UUID]], None]) -> None:
    """Stopping pauses the schedules, and cancels the flow runs under way, which can be resumed."""
    files = {one.deployment.name: one.monitor_file for one in served}
    os.environ[deployed.SERVED_VARIABLE] = json.dumps(files)
    asyncio.run(_serve([one.deployment for one in served], ready))


async def _serve(
    deployments: Sequence[RunnerDeployment], ready: Callable[[dict[str, UUID]], None]
) -> None:
    runner = Runner(name="switchgate", query_seconds=POLL_SECONDS)
    ids = {one.name: await runner.aadd_deployment(one) for one in deployments}
    # The runner ends its children in good order only on SIGTERM.
    for stop in (signal.SIGINT, signal.SIGHUP):
        signal.signal(stop, runner.handle_sigterm)
    ready(ids)
    await runner.start()
