"""Flows that stop in a named state, which says why and what to do."""

import logging
import threading
from collections.abc import Callable
from contextlib import ExitStack
from contextvars import ContextVar
from functools import partial, wraps
from typing import Any, ParamSpec, TypeVar

import httpx
from prefect import Flow
from prefect.client.schemas.objects import State
from prefect.states import Cancelled, Failed

from switchgate.flows.attending import CANCELLED
from switchgate.flows.server import start_embedded_server
from switchgate.progress import remark
from switchgate.schemas.errors import Busy, RunPaused, RunRefused, SwitchgateError
from switchgate.schemas.notice import is_midway
from switchgate.schemas.wording import printable
from switchgate.store.home import Home
from switchgate.tasks.stage import has_lost_server, without_retries

P = ParamSpec("P")
R = TypeVar("R")

LOST = (
    "Prefect's server went away, so its UI will not show how this flow run ended. The work was "
    "finished without it, and everything is stored."
)
# Prefect would spend minutes at exit on sending its last log lines there.
server_lost = threading.Event()


class InterruptibleFlow(Flow[P, R]):
    """Called from Python, it starts the embedded server in the way that a command does.

    Where the server is lost on the way, the caller still gets the outcome.
    """

    def __call__(self, *given: Any, **named: Any) -> Any:
        start_embedded_server()
        with _Call() as call:
            call.callback(_call.reset, _call.set(call))
            try:
                return super().__call__(*given, **named)
            except httpx.TransportError:
                if not call.unreported:
                    raise
        server_lost.set()
        remark(LOST)
        if isinstance(outcome := call.unreported[0], State):
            return outcome.result() if outcome.is_failed() else outcome
        return outcome


class _Call(ExitStack):
    def __init__(self) -> None:
        super().__init__()
        self.unreported: list[object] = []

    def ends_with(self, outcome: object) -> None:
        if has_lost_server():
            self.unreported.append(outcome)
            self.enter_context(without_retries())


_call: ContextVar[_Call | None] = ContextVar("call", default=None)


def flow_with_named_stops(
    name: str, run_name: Callable[[], str] | None = None
) -> Callable[[Callable[P, R]], Flow[P, R]]:
    """Like `@flow`. A caller still gets the function's own result or error."""

    def decorate(function: Callable[P, R]) -> Flow[P, R]:
        @wraps(function)
        def with_named_stops(*given: P.args, **named: P.kwargs) -> Any:
            # Dask pickles this closure with all that it names, and no ContextVar can be pickled.
            return _outcome_of(partial(function, *given, **named))

        # No retries, whatever the team's default: a refusal would only come again.
        return InterruptibleFlow(
            with_named_stops, name=name, flow_run_name=run_name, retries=0, persist_result=False
        )

    return decorate


def _outcome_of(work: Callable[[], object]) -> object:
    try:
        outcome = work()
    except SwitchgateError as stop:
        outcome = _stopped(stop)
    Home().checkpoint()
    if call := _call.get():
        call.ends_with(outcome)
    return outcome


def _stopped(stop: SwitchgateError) -> State[Any]:
    name, message = "BadInput", str(stop)
    if isinstance(stop, RunRefused):
        spent = (
            "What it had spent stays spent." if is_midway(stop.refusals) else "Nothing was spent."
        )
        name, message = "Refused", f"{spent}\n{stop}"
    elif isinstance(stop, Busy):
        return Cancelled(name="Busy", message=printable(message), data=stop)
    elif isinstance(stop, RunPaused) and stop.reason == CANCELLED:
        return Cancelled(
            message=f"To go on, retry it or run `switchgate resume {stop.run_id}`.", data=stop
        )
    elif isinstance(stop, RunPaused):
        # "Paused" is taken: Prefect's own means a flow that waits for input.
        name = "RunPaused"
        message = f"{stop} To go on, retry this flow run or run `switchgate resume {stop.run_id}`."
    return Failed(name=name, message=printable(message), data=stop)


def _without_traceback(record: logging.LogRecord) -> bool:
    """Prefect logs every error with its traceback, which makes an expected stop look like a bug."""
    if record.exc_info and isinstance(stop := record.exc_info[1], SwitchgateError):
        record.msg, record.args, record.exc_info = printable(str(stop)), (), None
    return True


for _name in ("prefect.flow_runs", "prefect.task_runs"):
    logging.getLogger(_name).addFilter(_without_traceback)
