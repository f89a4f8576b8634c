"""The gateway opens only for a Run or a calibration that the budget gate has approved."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

from pydantic import Field
from pydantic_settings import BaseSettings, SettingsConfigDict

from switchgate.gateway import pauses
from switchgate.gateway.ceiling import Ceiling
from switchgate.gateway.gateway import Gateway
from switchgate.gateway.ledger import Ledger
from switchgate.gateway.wire import Wire
from switchgate.providers.hosts import unusable_variables
from switchgate.schemas.errors import InputError, RunPaused
from switchgate.schemas.model import Model
from switchgate.store.lease import lease
from switchgate.store.outdated import require_current
from switchgate.store.runs import Run
from switchgate.store.spend import spend_of

T = TypeVar("T")


class Retries(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="SWITCHGATE_", env_ignore_empty=True)

    # The wait before a call's second attempt. Each later wait is twice the one before.
    first_retry_seconds: float = Field(0.5, ge=0, le=60)


def through_gateway(run: Run, work: Callable[[Gateway], Awaitable[T]]) -> T:
    """Do a stage's paid work, under the Run's lease and ceiling."""
    approved = run.approved()
    if run.row().status == "completed":
        raise InputError(f"Run {run.id} is completed, and a completed Run never changes.")
    require_current(run)
    models = approved.called
    _require_keys(run, models)
    with lease(run) as owner:
        return asyncio.run(_open(run, owner, models, approved.concurrency, work))


def _require_keys(run: Run, models: Sequence[Model]) -> None:
    """The gate checked them too, but a Run may be resumed in another shell."""
    for model in models:
        for variable in unusable_variables(model):
            raise RunPaused(run.id, pauses.for_missing_key(model, variable))


async def _open(
    run: Run,
    owner: str,
    models: Sequence[Model],
    slots: int,
    work: Callable[[Gateway], Awaitable[T]],
) -> T:
    # Reservations that an earlier process never settled are part of this figure.
    spend = spend_of(run)
    ledger = Ledger(run, owner)
    wire = Wire(run.id, ledger, Ceiling(spend.ceilings[-1].usd, spend.usd), models, slots)
    try:
        return await work(Gateway(ledger, wire, Retries().first_retry_seconds))
    finally:
        await wire.close()
