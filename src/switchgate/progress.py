"""Progress of long work, shown by whoever is watching. With no watcher it costs nothing."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

Advance = Callable[[int], None]
Watcher = Callable[[str, int | None], AbstractContextManager[Advance]]

watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


@contextmanager
def progress(label: str, total: int | None = None) -> Iterator[Advance]:
    """Announce a piece of work, and yield the function that counts steps of it as done."""
    show = watcher.get()
    if show is None:
        yield lambda _steps: None
        return
    with show(label, total) as advance:
        yield advance
