"""Progress of long work, shown by whoever is watching. With no watcher it costs nothing."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

Advance = Callable[[int], None]
Watcher = Callable[[str, int | None], AbstractContextManager[Advance]]

watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)
listener: ContextVar[Callable[[str], None] | None] = ContextVar("listener", default=None)


def remark(message: str) -> None:
    """Say something that cannot wait until the work is done."""
    if tell := listener.get():
        tell(message)


@contextmanager
def watched(show: Watcher, tell: Callable[[str], None]) -> Iterator[None]:
    tokens = watcher.set(show), listener.set(tell)
    try:
        yield
    finally:
        watcher.reset(tokens[0])
        listener.reset(tokens[1])


@contextmanager
def progress(label: str, total: int | None = None) -> Iterator[Advance]:
    """Announce a piece of work, and yield the function that counts steps of it as done."""
    show = watcher.get()
    if show is None:
        yield lambda _steps: None
        return
    with show(label, total) as advance:
        yield advance
