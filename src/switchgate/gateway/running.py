"""A Run's one gateway, on an event loop in a thread of its own.

Stages hand it work from their own threads, so they can run side by side, and none of them needs
an event loop or minds being called from one. It opens only for what the budget gate has approved.
"""

import asyncio
import threading
from collections.abc import Callable, Coroutine, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar, copy_context
from functools import partial
from itertools import islice
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

from switchgate.gateway import pauses
from switchgate.gateway.gateway import Gateway
from switchgate.providers.hosts import unusable_variables
from switchgate.providers.network_path import network_path_of
from switchgate.schemas.errors import InputError, RunPaused
from switchgate.store.lease import lease
from switchgate.store.runs import Run
from switchgate.store.status import INTERRUPTED, marked_running, require_current

# Each piece of work has a call to make, unless it is waiting to retry one. With twice as many
# pieces as slots, a call is ready for every slot that comes free, and memory stays bounded.
PIECES_PER_SLOT = 2
WAKE_SECONDS = 0.2
OTHER_FAILED = "Another stage of the Run failed."

T = TypeVar("T")
R = TypeVar("R")

_shared: ContextVar["GatewayThread | None"] = ContextVar("gateway", default=None)


class Brake:
    """Lets another thread pause the Run that is under way, and any that would follow it."""

    def __init__(self) -> None:
        self._reason: Future[str] = Future()

    def pull(self, reason: str) -> None:
        self._reason.set_result(reason)

    def holds(self, thread: "GatewayThread") -> None:
        def pause(pulled: Future[str]) -> None:
            # Its loop is closed if that Run has ended since.
            with suppress(RuntimeError):
                thread.end(RunPaused(thread.run.id, pulled.result()))

        self._reason.add_done_callback(pause)


_brake: ContextVar[Brake | None] = ContextVar("brake", default=None)


@contextmanager
def braked_by(brake: Brake) -> Iterator[None]:
    token = _brake.set(brake)
    try:
        yield
    finally:
        _brake.reset(token)


def run_under_way() -> Run | None:
    return thread.run if (thread := _shared.get()) else None


@contextmanager
def running(run: Run) -> Iterator[None]:
    """Hold an approved Run, with one gateway for all the stages in this block.

    Whatever stops the block early leaves the Run paused, with the reason.
    """
    with marked_running(run), _thread_of(run):
        yield


@contextmanager
def paid_stage(run: Run) -> Iterator["Dispatcher"]:
    """One stage's use of the gateway. Outside `running`, the stage has a gateway to itself."""
    run.approved()
    if run.row().status == "completed":
        raise InputError(f"Run {run.id} is completed, and a completed Run never changes.")
    require_current(run)
    with _thread_of(run) as thread, thread.stage() as dispatcher:
        yield dispatcher


def side_by_side(run: Run, first: Callable[[Run], object], second: Callable[[Run], object]) -> None:
    """Run two paid stages at once. If either fails for good, the other buys nothing more.

    A task runner might send one to another process, so they share this one by a plain thread.
    """
    with _thread_of(run) as thread, ThreadPoolExecutor(1) as beside:

        def stage(function: Callable[[Run], object]) -> None:
            try:
                function(run)
            except BaseException as error:
                thread.end(error)

        # The context holds the lease, this gateway and Prefect's flow run.
        started = beside.submit(copy_context().run, stage, first)
        stage(second)
        stage(lambda _: _result_of(started))
    if thread.ended_by:
        raise thread.ended_by


@contextmanager
def _thread_of(run: Run) -> Iterator["GatewayThread"]:
    if (shared := _shared.get()) and shared.run.id == run.id:
        yield shared
        return
    with lease(run) as owner:
        thread = GatewayThread(run, owner)
        token = _shared.set(thread)
        if brake := _brake.get():
            brake.holds(thread)
        try:
            yield thread
        except BaseException as error:
            thread.end(error)
            raise
        finally:
            _shared.reset(token)
            thread.close()


class Dispatcher:
    """Runs a stage's coroutines on the gateway's loop, and gives the stage their results."""

    def __init__(self, gateway: Gateway, loop: asyncio.AbstractEventLoop) -> None:
        self.gateway, self._loop = gateway, loop
        self._under_way: set[Future[Any]] = set()
        # Work that has ended, and errands that work has sent back to the stage.
        self._inbox: SimpleQueue[Future[Any] | Callable[[], None]] = SimpleQueue()

    def wait(self, work: Coroutine[Any, Any, R]) -> R:
        (result,) = self.each(lambda _: work, [None])
        return result

    def each(self, work: Callable[[T], Coroutine[Any, Any, R]], items: Iterable[T]) -> Iterator[R]:
        """The results as they come, so that a slow one holds up no other."""
        return self.as_needed(work, partial(islice, iter(items)))

    def as_needed(
        self, work: Callable[[T], Coroutine[Any, Any, R]], take: Callable[[int], Iterable[T]]
    ) -> Iterator[R]:
        """`take` is asked for up to so many items after each result, which may decide on them."""
        while True:
            for item in take(PIECES_PER_SLOT * self.gateway.slots - len(self._under_way)):
                future = asyncio.run_coroutine_threadsafe(work(item), self._loop)
                self._under_way.add(future)
                future.add_done_callback(self._inbox.put)
            if not self._under_way:
                return
            yield self._next_result()

    async def in_stage(self, function: Callable[[], R]) -> R:
        """Call it in the stage's own thread. On the loop, slow code would time calls out."""
        future: Future[R] = Future()

        def errand() -> None:
            if future.set_running_or_notify_cancel():
                future.set_result(function())

        self._inbox.put(errand)
        return await asyncio.wrap_future(future)

    def abandon(self) -> bool:
        """Whether any work was left. Calls that it has asked for still end, and are stored."""
        for future in self._under_way:
            future.cancel()
        return bool(self._under_way)

    def _next_result(self) -> Any:
        while not isinstance(arrived := _next_in(self._inbox), Future):
            arrived()
        self._under_way.remove(arrived)
        return arrived.result()


class GatewayThread:
    def __init__(self, run: Run, lease_owner: str) -> None:
        self.run, self._owner = run, lease_owner
        # Once it is set, no stage may start.
        self.ended_by: BaseException | None = None
        self._gateway: Gateway | None = None
        # The threads whose stage has been told why the gateway stopped.
        self._told: set[int] = set()
        self._opening = threading.Lock()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    @contextmanager
    def stage(self) -> Iterator[Dispatcher]:
        dispatcher = Dispatcher(self._open(), self._loop)
        try:
            yield dispatcher
        except Exception as error:
            self._told.add(threading.get_ident())
            # Every call fails once the gateway has stopped, and only the first knows why.
            if (cause := dispatcher.gateway.stopped_by) and cause is not error:
                raise cause from cause.__cause__
            raise
        except BaseException as error:
            self.end(error)
            raise
        finally:
            stopped_early = dispatcher.abandon()
        if stopped_early:
            # The Run may be completed next, and no answer may arrive after that.
            self._wait(dispatcher.gateway.drain())

    def end(self, error: BaseException) -> None:
        """Send nothing more. Calls in flight are paid for, so only an interrupt drops them."""
        is_interrupt = not isinstance(error, Exception)
        if is_interrupt or not self.ended_by:
            self.ended_by = error
        if gateway := self._gateway:
            self._loop.call_soon_threadsafe(gateway.pause, _reason_of(error))
        if is_interrupt:
            self._loop.call_soon_threadsafe(_cancel_others)

    def close(self) -> None:
        try:
            if self._gateway:
                self._wait(self._gateway.close())
        finally:
            self._wait(_wind_down())
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()

    def _open(self) -> Gateway:
        """A stage that knows why the gateway stopped and comes again is a retry, and reopens it."""
        with self._opening:
            if self._gateway and self._gateway.stopped_by and threading.get_ident() in self._told:
                self._wait(self._gateway.close())
                self._gateway, self._told = None, set()
            if not self._gateway:
                _require_keys(self.run)
                self._gateway = Gateway(self.run, self._owner)
            # Asked last, as `end` takes no lock and may have come before there was a gateway.
            if self.ended_by:
                raise RunPaused(self.run.id, _reason_of(self.ended_by))
            return self._gateway

    def _wait(self, work: Coroutine[Any, Any, None]) -> None:
        _result_of(asyncio.run_coroutine_threadsafe(work, self._loop))


def _reason_of(ending: BaseException) -> str:
    if isinstance(ending, RunPaused):
        return ending.reason
    return OTHER_FAILED if isinstance(ending, Exception) else INTERRUPTED


def _next_in(inbox: SimpleQueue[T]) -> T:
    """It wakes now and then. Under polars' signal handler, Ctrl-C does not end an endless wait."""
    while True:
        with suppress(Empty):
            return inbox.get(timeout=WAKE_SECONDS)


def _result_of(future: Future[R]) -> R:
    ended: SimpleQueue[Future[R]] = SimpleQueue()
    future.add_done_callback(ended.put)
    return _next_in(ended).result()


def _require_keys(run: Run) -> None:
    """The gate checked them too, but a Run may be resumed in another shell."""
    for model in run.approved().called:
        for variable in unusable_variables(model):
            raise RunPaused(run.id, pauses.for_missing_key(model, variable))
        network_path_of(model)


def _cancel_others() -> set[asyncio.Task[Any]]:
    others = asyncio.all_tasks() - {asyncio.current_task()}
    for task in others:
        task.cancel()
    return others


async def _wind_down() -> None:
    await asyncio.gather(*_cancel_others(), return_exceptions=True)
    await asyncio.get_running_loop().shutdown_default_executor()
