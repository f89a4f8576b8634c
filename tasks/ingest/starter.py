"""Writes a first Monitor file from what the traffic shows."""

import os
import re
from collections import Counter
from dataclasses import dataclass, field
from datetime import timedelta
from difflib import get_close_matches
from itertools import islice
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from switchgate.providers.makers import host_of, maker_of
from switchgate.schemas.errors import InputError
from switchgate.schemas.monitor import ADDRESSED_HOSTS
from switchgate.schemas.readiness import Readiness
from switchgate.schemas.wording import counted, printable
from switchgate.tasks.ingest.check import LogCheck
from switchgate.tasks.ingest.readiness import toml_string
from switchgate.tasks.ingest.values import as_name, at

MONTH = timedelta(days=30)
# A shorter stretch of traffic says little about a month.
MIN_SPAN = timedelta(hours=12)
LABEL_FIELDS = [
    f"{holder}{name}"
    for name in ("category", "intent", "topic", "use_case", "feature", "task")
    for holder in ("metadata.", "", "extra.metadata.", "request.metadata.", "request_properties.")
]
LABEL_SAMPLE = 1000
MAX_CATEGORIES = 100


@dataclass(frozen=True)
class _Entry:
    name: str
    model: str
    aliases: list[str] = field(default_factory=list)

    @property
    def host(self) -> str | None:
        return host_of(self.model)

    @property
    def maker(self) -> str | None:
        return maker_of(self.model)


def starter_monitor(
    file: Path, patterns: list[str], candidates: list[str], judges: list[str], extensions: list[str]
) -> str:
    """The text of a commented Monitor that is to be saved as `file`."""
    for name in candidates + judges:
        _refuse_mistyped_host(name)
    check = LogCheck(patterns, extensions) if patterns else None
    readiness = check.readiness() if check else None
    models = readiness.models if readiness else []
    control = next((_Entry("production", m.model, m.requested_as) for m in models if m.model), None)
    own = [_Entry(name, name) for name in dict.fromkeys(candidates + judges) if not _has_host(name)]
    template = _environment().get_template("monitor.toml.jinja")
    return template.render(
        name=_name(file),
        extensions=extensions,
        paths=[_relative(pattern, file.parent) for pattern in patterns] or ["logs/"],
        category_field=check and _category_field(check),
        models=models,
        prompts=readiness.system_prompts if readiness else [],
        control_is_logged=control is not None,
        entries=[control or _Entry("production", "your-model-id"), *own],
        candidates=list(dict.fromkeys(candidates)),
        judges=list(dict.fromkeys(judges)),
        monthly_volume=readiness and _monthly_volume(readiness),
    )


def _has_host(name: str) -> bool:
    return name.partition(":")[0] in ADDRESSED_HOSTS


def _refuse_mistyped_host(name: str) -> None:
    """A colon is also part of ids such as llama3:8b, which get an entry of their own."""
    host, colon, _ = name.partition(":")
    nearest = get_close_matches(host.lower(), ADDRESSED_HOSTS, n=1, cutoff=0.8)
    if colon and nearest and not _has_host(name) and not _is_model(host):
        raise InputError(f'"{name}" names the host "{host}". Did you mean "{nearest[0]}"?')


def _is_model(word: str) -> bool:
    return word.lower() not in ADDRESSED_HOSTS and maker_of(word) is not None


def _name(file: Path) -> str:
    """Monitors that share a name share a corpus, so the default file is named for its folder."""
    given = file.absolute().parent.name if file.stem == "monitor" else file.stem
    return "-".join(re.findall(r"\w+", given[:64])) or "monitor"


def _relative(pattern: str, folder: Path) -> str:
    path = Path(pattern).expanduser()
    return (path if path.is_absolute() else Path(os.path.relpath(path, folder))).as_posix()


def _category_field(check: LogCheck) -> str | None:
    """The first of the usual fields that most entries have, with a few distinct values."""
    every = (entry for log in check.logs for _, entry in check.reader.entries(log))
    entries = list(islice(every, LABEL_SAMPLE))
    for path in LABEL_FIELDS:
        labels = Counter(filter(None, (as_name(at(entry, path)) for entry in entries)))
        if 2 * labels.total() > len(entries) and len(labels) <= MAX_CATEGORIES:
            return path
    return None


def _monthly_volume(readiness: Readiness) -> int | None:
    start, end = readiness.first_timestamp, readiness.last_timestamp
    if not start or not end or end - start < MIN_SPAN:
        return None
    return max(1, int(float(f"{readiness.records * (MONTH / (end - start)):.2g}")))


def _environment() -> Environment:
    loader = PackageLoader("switchgate.tasks.ingest")
    environment = Environment(
        loader=loader, undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True
    )
    environment.filters |= {
        "toml": _toml,
        "key": lambda name: name if re.fullmatch(r"[\w-]+", name, re.ASCII) else toml_string(name),
        "remark": lambda text: printable(text).replace("\n", " "),
        "records": lambda count: counted(count, "record"),
    }
    return environment


def _toml(value: str | list[str]) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(toml_string, value))}]"
    return toml_string(value)
