"""All that programs may rely on, as lines of text: Python names, flags, keys and routes."""

import inspect
from typing import get_args

from cyclopts import App
from pydantic import BaseModel

from switchgate import api, extend
from switchgate.cli.main import app
from switchgate.schemas.monitor import Monitor
from switchgate.schemas.plan import Plan
from switchgate.schemas.readiness import Readiness
from switchgate.schemas.refusal import RefusalCode

DOCUMENTS = (api.RunResult, api.Audit, Plan, Readiness, Monitor)


def surface():
    lines = {*_python(), *_commands(app, "switchgate")}
    lines |= {f"refusal {code}" for code in get_args(RefusalCode)}
    return lines | {f"key {key}" for one in DOCUMENTS for key in _keys(one, one.__name__)}


def _python():
    for module in (api, extend):
        for name in module.__all__:
            thing, named = getattr(module, name), f"python {module.__name__}.{name}"
            yield named
            if not (inspect.isclass(thing) and issubclass(thing, (BaseModel, Exception))):
                yield from _arguments(named, getattr(thing, "fn", thing))


def _arguments(named, function):
    for place, one in enumerate(inspect.signature(function).parameters.values()):
        at = f" at {place}" if one.kind is one.POSITIONAL_OR_KEYWORD else ""
        yield f"{named}({one.name}{at})"
        if one.default is not one.empty:
            yield f"{named}({one.name}) is optional"


def _commands(group: App, words):
    if group.default_command:
        yield f"command {words}"
        for argument in group.assemble_argument_collection():
            yield from (f"flag {words} {name}" for name in argument.names if name.startswith("--"))
    for name in group:
        if not name.startswith("-"):
            yield from _commands(group[name], f"{words} {name}")


def _keys(annotation, path):
    if inspect.isclass(annotation) and issubclass(annotation, BaseModel):
        annotation.model_rebuild()
        for name, field in annotation.model_fields.items():
            if not field.exclude:
                yield f"{path}.{name}"
                yield from _keys(field.annotation, f"{path}.{name}")
    for inner in get_args(annotation):
        yield from _keys(inner, path)
