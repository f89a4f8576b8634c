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

# A person who has pressed Run in the UI waits this long at most.
POLL_SECONDS = 2


class Served(NamedTuple):
    deployment: RunnerDeployment
    monitor_file: str


# They give no figure of the Monitor file, which each flow run reads afresh.
UP_TO_THE_CEILING = (
    "It spends up to the run_ceiling_usd that the Monitor file has at that moment. With plan_only, "
    "it shows that ceiling and the likely cost, and spends nothing."
)
DEPLOYED: dict[str, tuple[Flow[..., Any], str]] = {
    "audit": (
        deployed.audit,
        "Ingests what is new and compares it with the nights before. It calls no model.",
    ),
    "run": (
        deployed.run,
        f"Decides whether a candidate may replace the control. {UP_TO_THE_CEILING}",
    ),
    "search": (
        deployed.search,
        f"Finds the categories that can move, and tests that route. {UP_TO_THE_CEILING}",
    ),
    "verify": (
        deployed.verify,
        f"Judges an approved switch on its answers in production. {UP_TO_THE_CEILING}",
    ),
}


def deployments_of(monitor: Monitor) -> list[Served]:
    return [
        Served(_deployment(flow, monitor, kind, about), str(monitor.file))
        for kind, (flow, about) in DEPLOYED.items()
    ]


def _deployment(flow: Flow[..., Any], monitor: Monitor, kind: str, about: str) -> RunnerDeployment:
    return RunnerDeployment.from_flow(
        flow,
        name=f"{monitor.name}-{kind}",
        description=about,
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
