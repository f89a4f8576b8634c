"""All that programs may rely on, as lines of text: Python names, flags, keys and routes."""

import inspect
from typing import get_args

from cyclopts import App
from pydantic import BaseModel

from switchgate import api, extend
from switchgate.cli.main import app
from switchgate.flows import deployed
from switchgate.schemas.category import Category, Discovery
from switchgate.schemas.checkup import Checkup
from switchgate.schemas.governance.benchmark import DriftResult
from switchgate.schemas.governance.calibration_run import CalibrationResult
from switchgate.schemas.monitor import Monitor
from switchgate.schemas.notice import RefusalCode
from switchgate.schemas.plan import Plan
from switchgate.schemas.privacy import Erased
from switchgate.schemas.readiness import CheckedLogs, Readiness
from switchgate.schemas.rollout import Rollout
from switchgate.schemas.signoff import Signoff
from switchgate.schemas.writeback import WriteBack
from switchgate.store.home import Home
from switchgate.store.runs import Run

DOCUMENTS = (api.RunResult, api.Audit, Plan, Readiness, Monitor, Category, Discovery, WriteBack)
DOCUMENTS += (CalibrationResult, DriftResult, api.SearchResult, api.Survey, CheckedLogs)
DOCUMENTS += (Checkup, Erased, Rollout, Signoff)
# Where the next audit goes on from. The manual calls it opaque.
OPAQUE = "Audit.position."


def surface():
    lines = {*_python(), *_attributes(), *_deployments(), *_commands(app, "switchgate")}
    lines |= {f"refusal {code}" for code in get_args(RefusalCode)}
    keys = {key for one in DOCUMENTS for key in _keys(one, one.__name__)}
    return lines | {f"key {key}" for key in keys if not key.startswith(OPAQUE)}


def _python():
    for module in (api, extend):
        for name in module.__all__:
            thing, named = getattr(module, name), f"python {module.__name__}.{name}"
            yield named
            if not (inspect.isclass(thing) and issubclass(thing, (BaseModel, Exception))):
                yield from _arguments(named, getattr(thing, "fn", thing))


def _attributes():
    for thing in (api.RunRefused([]), api.RunPaused("id", "reason"), Run(Home(), "id")):
        yield from (f"python {type(thing).__name__}.{name}" for name in vars(thing))


def _deployments():
    """A team's Prefect server stores these entry points, and their parameters."""
    for flow in (deployed.run, deployed.audit, deployed.search, deployed.verify):
        named = f"deployment {flow.fn.__module__}.{flow.fn.__name__}"
        yield named
        yield from _arguments(named, flow.fn)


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
