"""Commands about traffic and the corpus."""

from collections.abc import Callable

COMMANDS: tuple[Callable[..., None], ...] = ()
