"""Finding, calling and recognising functions that users wrote."""

import inspect
import pkgutil
import traceback
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, TypeVar

from switchgate.schemas.errors import InputError
from switchgate.schemas.notice import Finding, Severity

R = TypeVar("R")


def imported(name: str, kind: str, advice: str) -> Any:
    """What "package.module:name" stands for."""
    try:
        return pkgutil.resolve_name(name)
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        if own := [frame for frame in frames if frame.name == "<module>"]:
            advice = f"Mend {own[0].filename}:{own[0].lineno}."
        raise InputError(f'Cannot load the {kind} "{name}": {error}. {advice}') from None


def call_outside(culprit: str, function: Callable[..., R], *arguments: object) -> R:
    try:
        return function(*arguments)
    except Exception as error:
        # The error's own words may quote users' text, even the text that was to be removed.
        frame = traceback.extract_tb(error.__traceback__)[-1]
        fault = f"raised {type(error).__name__} at {frame.filename}:{frame.lineno}"
        raise InputError(f"{culprit} {fault}. Mend it, and try again.") from None


def findings_from(
    kind: str, check: Callable[[R], Iterable[Finding]], given: R, *, if_broken: Severity
) -> list[Finding]:
    """A check that breaks is a finding, and keeps none of the others from being heard."""

    def found() -> list[Finding]:
        return [Finding.model_validate(finding) for finding in check(given) or ()]

    name = name_of(check)
    try:
        return call_outside(f"The {kind} {name}", found)
    except InputError as error:
        return [Finding(code="check_failed", severity=if_broken, message=str(error), subject=name)]


def name_of(function: Callable[..., Any]) -> str:
    inner = function.func if isinstance(function, partial) else function
    return getattr(inner, "__qualname__", type(inner).__qualname__)


def source_of(function: Callable[..., Any]) -> str:
    """Its whole module's, as a function's behaviour also lies in the constants beside it."""
    module = inspect.getmodule(function.func if isinstance(function, partial) else function)
    try:
        return inspect.getsource(module) if module else ""
    except (OSError, TypeError):
        # Compiled code has no source. The extension's version stands for it.
        return ""
