"""Reads a Monitor file, and words its faults by line, cause and fix."""

import re
import tomllib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from types import UnionType
from typing import Any, get_args

from pydantic import BaseModel, TypeAdapter, ValidationError
from pydantic_core import ErrorDetails

from switchgate.schemas.base import Json
from switchgate.schemas.contract import Contract, DesignName
from switchgate.schemas.errors import InputError, suggest
from switchgate.schemas.extension import load_extensions
from switchgate.schemas.fields import Names
from switchgate.schemas.monitor import ADDRESSED_HOSTS, CLOUDS, HOST_NAMES, Monitor, RunSettings

MAX_BYTES = 1_000_000
SHARES = ("allowed_loss", "allowed_critical_loss", "min_savings", "alpha")

Keys = Sequence[str | int]
Fault = tuple[Keys, str]


def load_monitor(
    path: Path | str, *, design: object = None, routes: Any = None, **run_overrides: object
) -> Monitor:
    """The Monitor in this file. An override that is not None replaces that key of [run].

    So does `design` in [contract], as it is no part of the question that a Run asks. `routes`
    are added to the file's.
    """
    path = Path(path)
    text = read_text_file(path, "Monitor file", "Write one with `switchgate init YOUR_LOG`.")
    settings = _parse(path, text)
    if isinstance(settings.get("run"), dict):
        settings["run"] |= _checked_overrides(run_overrides)
    if design not in (None, *get_args(DesignName)):
        raise InputError('The given design should be "fixed" or "sequential".')
    if design and isinstance(settings.get("contract"), dict):
        settings["contract"]["design"] = design
    if routes and isinstance(settings.setdefault("routes", {}), dict):
        settings["routes"] |= routes
    faults: list[Fault] = [(["file"], "is not a known key.")] if "file" in settings else []
    faults += _term_faults(settings)
    try:
        monitor = Monitor.model_validate(settings | {"file": path.absolute()})
    except ValidationError as error:
        faults += [(detail["loc"], _cause(detail)) for detail in error.errors()]
    else:
        faults += _extension_faults(monitor) or [*_unreachable(monitor), *_dangling_names(monitor)]
        if not faults:
            return monitor
    raise InputError("\n".join(_located(path, text, keys, cause) for keys, cause in faults))


def read_text_file(path: Path, what: str, advice: str = "", max_bytes: int = MAX_BYTES) -> str:
    """The text of a small file that a person wrote."""
    try:
        if path.stat().st_size > max_bytes:
            raise InputError(f"{path}: a {what} may hold {max_bytes:,} bytes at most. {advice}")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"{path}: cannot read the {what}: {error.strerror}. {advice}") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}:{line}: this is not UTF-8 text. Save it as UTF-8.") from None


def _parse(path: Path, text: str) -> Json:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"{path}: not valid TOML: {error}. Put text in straight quotes, "
            "and a regular expression or a Windows path in single ones."
        ) from None
    except RecursionError:
        raise InputError(f"{path}: values are nested too deeply. Flatten them.") from None


def _checked_overrides(overrides: dict[str, object]) -> Json:
    given = {key: value for key, value in overrides.items() if value is not None}
    try:
        RunSettings.model_validate({"control": ""} | given)
    except ValidationError as error:
        detail = error.errors()[0]
        raise InputError(f"The given {detail['loc'][0]} {_cause(detail)}") from None
    return given


def _term_faults(settings: Json) -> Iterator[Fault]:
    """A key that `Contract` does not declare must be the limit of some term."""
    contract = settings.get("contract")
    keys = (
        [key for key in contract if key not in Contract.model_fields]
        if isinstance(contract, dict)
        else []
    )
    # Extensions that cannot be loaded have a fault of their own.
    with suppress(InputError, ValidationError):
        names = TypeAdapter(Names).validate_python(settings.get("extensions", []))
        terms = load_extensions(names).terms_by_contract_key if keys else {}
        for key in keys:
            if key not in terms:
                yield (
                    ["contract", key],
                    f"is not a known key. {_right_key(key, ['contract'], terms)}",
                )
            elif fault := terms[key].limit_fault(settings["contract"][key]):
                yield ["contract", key], fault


def _extension_faults(monitor: Monitor) -> list[Fault]:
    try:
        taken = monitor.extended().hosts.keys() & (set(HOST_NAMES) - set(CLOUDS))
        if monitor.extensions:
            # Reading them finds two that share a key.
            _ = monitor.extended().terms
    except InputError as error:
        return [(["extensions"], f"cannot be used. {error}")]
    return [(["extensions"], f'add the host "{name}", which exists. Rename it.') for name in taken]


def _unreachable(monitor: Monitor) -> Iterator[Fault]:
    hosts = monitor.host_names()
    for name, entry in monitor.models.items():
        if entry.host not in hosts:
            yield ["models", name, "host"], f"is not a known host. {suggest(entry.host, hosts)}"
        elif entry.host in CLOUDS and entry.host not in monitor.extended().hosts:
            for key in ("region", "project") if entry.host == "vertex" else ("region",):
                if not getattr(entry, key):
                    yield ["models", name], f'needs a {key}, since its host is "{entry.host}".'
        elif entry.host not in ADDRESSED_HOSTS and not entry.base_url:
            yield ["models", name], f'needs a base_url, since its host is "{entry.host}".'


def _dangling_names(monitor: Monitor) -> Iterator[Fault]:
    run = monitor.run
    lone = [name for name in run.candidates if name not in monitor.routes]
    roles = {"control": [run.control], "candidates": lone, "judges": run.judges}
    for role, names in roles.items():
        yield from _unknown_models(monitor, ["run", role], names)
    for name, route in monitor.routes.items():
        named = dict.fromkeys([route.default, *route.categories.values()])
        yield from _unknown_models(monitor, ["routes", name], named)
        if name in monitor.models or name == run.control:
            yield ["routes", name], "has the name of a model. Rename one of them."
        if [*named] == [run.control]:
            yield ["routes", name], "leaves everything on the control. Name another model in it."
        for id_ in route.categories.keys() & monitor.categories.keys():
            if monitor.categories[id_].tools:
                yield (
                    ["routes", name],
                    f'names "{id_}", which goes by the tools that the answer calls. Production '
                    "cannot know that before the call. Route by a label or a match rule.",
                )
    for id_, rule in monitor.categories.items():
        if rule.tools and monitor.zero_retention:
            cause = "needs the logged answers, which zero_retention does not keep. Use a label."
            yield ["categories", id_, "tools"], cause
    for name in run.critical_sample.keys() - set(monitor.contract.critical):
        advice = suggest(name, monitor.contract.critical)
        yield ["run", "critical_sample"], f'names "{name}", which is not critical. {advice}'


def _unknown_models(monitor: Monitor, keys: Keys, names: Iterable[str]) -> Iterator[Fault]:
    for name in names:
        try:
            monitor.entry(name)
        except ValueError as error:
            is_route = name in monitor.routes
            yield keys, f'names the route "{name}". Name a model.' if is_route else str(error)


def _cause(detail: ErrorDetails) -> str:
    """What is wrong with a key. Values are never repeated, as one might be a secret."""
    *table, key = detail["loc"]
    match detail["type"]:
        case "extra_forbidden":
            return f"is not a known key. {_right_key(str(key), table)}"
        case "missing":
            return "is required. Add it."
        case "value_error":
            return f"{detail['ctx']['error']}."
        case "model_type" | "dict_type":
            return "should be a table."
    advice = " Write a share as a fraction: 0.1 for 10%." if key in SHARES else ""
    return f"{re.sub(r'^(Input|List|String) ', '', detail['msg'])}.{advice}"


def _right_key(key: str, table: Keys, further: Iterable[str] = ()) -> str:
    if key.lower() in ("api_key", "key", "token"):
        return "Keys never stand in this file: put it in a variable, and name that in api_key_env."
    for name in ("traffic", "run", "contract", "budget"):
        if key in _keys_of([name]):
            return f"It belongs under [{name}]."
    if table and key in _keys_of([]):
        return "It belongs at the top of the file, above the first table."
    return suggest(key, {*_keys_of(table), *further})


def _keys_of(table: Keys) -> list[str]:
    shape: Any = Monitor
    for key in table:
        is_shape = isinstance(shape, type) and issubclass(shape, BaseModel)
        shape = shape.model_fields[key].annotation if is_shape else get_args(shape)[-1]
        # A table that may be left out is declared as `Shape | None`.
        shape = get_args(shape)[0] if isinstance(shape, UnionType) else shape
    return [name for name in shape.model_fields if name != "file"]


def _located(path: Path, text: str, keys: Keys, cause: str) -> str:
    line = _line_of(text.split("\n"), keys)
    name = ".".join(key for key in keys if isinstance(key, str))
    return f"{path}{f':{line}' if line else ''}: {name} {cause}"


def _line_of(lines: list[str], keys: Keys) -> int | None:
    """The line of the deepest of these keys that the file names, as TOML's parser keeps none."""
    found = None
    for key in keys:
        named = re.compile(rf"""^[^#]*?(?:^|[\s\[.{{,"']){re.escape(str(key))}["']?\s*[\].=]""")
        later = range(found or 1, len(lines) + 1)
        found = next((number for number in later if named.match(lines[number - 1])), found)
    return found
