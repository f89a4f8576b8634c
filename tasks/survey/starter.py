"""Writes a first Monitor file for one use of a model, or one for each."""

import os
import re
from collections import Counter
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import islice
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from switchgate.providers.catalog import price_of
from switchgate.providers.makers import host_of, maker_of
from switchgate.schemas.errors import InputError
from switchgate.schemas.fields import UTF8
from switchgate.schemas.monitor import ADDRESSED_HOSTS, USUAL_SAMPLE, ModelEntry
from switchgate.schemas.sample import MIN_SAMPLE
from switchgate.schemas.survey import Survey, Use
from switchgate.schemas.wording import counted, percent, printable
from switchgate.tasks.ingest.check import LogCheck
from switchgate.tasks.ingest.readiness import toml_string
from switchgate.tasks.ingest.values import as_name, at
from switchgate.tasks.survey import sentences
from switchgate.tasks.survey.prices import LEAST_SAVINGS, likely_entry
from switchgate.tasks.survey.roles import first_candidate, judges_for, unset_key
from switchgate.tasks.survey.sentences import AGENT
from switchgate.tasks.survey.sizing import ceiling_for, sample_size_for
from switchgate.tasks.survey.surveying import UNNAMED, survey_of

LABEL_FIELDS = [
    f"{holder}{name}"
    for name in ("category", "intent", "topic", "use_case", "feature", "task")
    for holder in ("metadata.", "", "extra.metadata.", "request.metadata.", "request_properties.")
]
LABEL_SAMPLE = 1000
MAX_CATEGORIES = 100


@dataclass(frozen=True)
class Starter:
    """A Monitor file that is yet to be saved."""

    file: Path
    use: Use | None
    text: str
    ceiling_usd: int
    # What must be done before it can pass `plan`, in sentences.
    to_do: list[str]


class Starters:
    """The Monitors that some logs call for. Without logs, there is one to fill in by hand."""

    def __init__(
        self,
        patterns: list[str],
        candidates: list[str],
        judges: list[str],
        extensions: list[str],
        encoding: str = UTF8,
    ) -> None:
        for name in candidates + judges:
            _refuse_mistyped_host(name)
        self.patterns, self.extensions = patterns, extensions
        self.candidates, self.judges = list(dict.fromkeys(candidates)), list(dict.fromkeys(judges))
        logs = LogCheck(patterns, extensions, encoding) if patterns else None
        self.encoding = logs.encoding if logs and logs.encoding != UTF8 else None
        self.survey: Survey | None = survey_of(logs) if logs else None
        self.uses = self.survey.uses if self.survey else []
        self.category_field = _category_field(logs) if logs else None

    def one(self, file: Path, number: int | None) -> Starter:
        """For the use of this number, or else for the dearest."""
        if number is not None and not 1 <= number <= len(self.uses):
            raise InputError(
                f"There is no use {number}: these logs hold {counted(len(self.uses), 'use')}. "
                "`switchgate survey` lists them."
            )
        # Monitors that share a name share their judges and their history.
        name = _name(file, number if file.stem == "monitor" and number != 1 else None)
        return self._starter(file, name, self.uses[(number or 1) - 1] if self.uses else None)

    def each(self, file: Path) -> list[Starter]:
        return [
            self._starter(file.with_stem(f"{file.stem}-{use.number}"), _name(file, use.number), use)
            for use in self.uses
        ]

    def _starter(self, file: Path, name: str, use: Use | None) -> Starter:
        model = use.model if use and use.model else UNNAMED
        entry = likely_entry(model) or ModelEntry(model=model)
        aliases = [one for one in (model, *(use.requested_as if use else [])) if one != entry.model]
        control = entry.model_copy(update={"aliases": aliases})
        shortlist = {one.name: one for one in use.shortlist} if use else {}
        candidates = self.candidates or list(filter(None, [first_candidate(use) if use else None]))
        judges = self.judges or (judges_for(model, candidates, list(shortlist)) if use else [])
        own = {one: _own_entry(one) for one in candidates + judges if not _has_host(one)}
        ceiling = ceiling_for(use, control, candidates, judges)
        short = f"{control.host}:{model}" if host_of(model) and not aliases else None
        text = _TEMPLATES.get_template("monitor.toml.jinja").render(
            name=name,
            extensions=self.extensions,
            paths=[_relative(pattern, file.parent) for pattern in self.patterns] or ["logs/"],
            encoding=self.encoding,
            category_field=self.category_field,
            survey=self.survey,
            use=use,
            control=short or "production",
            entries=own if short else {"production": control} | own,
            candidates=candidates,
            shortlist=shortlist,
            judges=judges,
            sample_size=sample_size_for(use),
            monthly_volume=use and use.monthly_calls and int(float(f"{use.monthly_calls:.2g}")),
            ceiling=ceiling,
        )
        return Starter(file, use, text, ceiling, _to_do(use, control, candidates, judges))


def _own_entry(model: str) -> ModelEntry:
    return ModelEntry(host=host_of(model) or "openai-compatible", model=model)


def _to_do(
    use: Use | None,
    control: ModelEntry,
    candidates: list[str],
    judges: list[str],
) -> list[str]:
    called = [f"{control.host}:{control.model}", *candidates, *judges]
    keys = ", ".join(sorted(set(filter(None, map(unset_key, called)))))
    steps = {
        "Give its control the model's id, host and price.": not price_of(control),
        f"Check the host of its control, which was told from the id {control.model}.": (
            price_of(control) and not host_of(use.model or "" if use else "")
        ),
        "Name its candidates.": not candidates,
        "Name its judges.": not judges,
        AGENT: use and use.is_agent,
        f"Set {keys}, or name models for which you have keys.": keys,
    }
    to_do = [step for step, is_needed in steps.items() if is_needed]
    if use and use.replayable < MIN_SAMPLE:
        replayable = counted(use.replayable, "call")
        to_do.append(f"Log more traffic: {replayable} can be replayed, of {MIN_SAMPLE} needed.")
    if use and use.filter_also_keeps:
        to_do.append(
            f"Its filter also keeps {counted(use.filter_also_keeps, 'call')} that asked for this "
            "model and were served by another. Narrow it with `where` if they should stay out."
        )
    return to_do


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


def _name(file: Path, number: int | None) -> str:
    """Monitors that share a name share a corpus, so the default file is named for its folder."""
    given = file.absolute().parent.name if file.stem == "monitor" else file.stem
    ending = f"-{number}" if number else ""
    return ("-".join(re.findall(r"\w+", given[: 64 - len(ending)])) or "monitor") + ending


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


def _toml(value: str | list[str]) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_toml, value))}]"
    # A literal string spares a regular expression the doubling of its backslashes.
    is_literal = "\\" in value and "'" not in value and value.isprintable()
    return f"'{value}'" if is_literal else toml_string(value)


_TEMPLATES = Environment(
    loader=PackageLoader("switchgate.tasks.survey"),
    undefined=StrictUndefined,
    trim_blocks=True,
    keep_trailing_newline=True,
)
_TEMPLATES.filters |= {
    "toml": _toml,
    "key": lambda name: name if re.fullmatch(r"[\w-]+", name, re.ASCII) else toml_string(name),
    "remark": lambda text: printable(text, keep=""),
    "percent": percent,
    "maker": maker_of,
}
_TEMPLATES.globals.update(
    tell=sentences, unnamed=UNNAMED, usual_sample=USUAL_SAMPLE, min_savings=LEAST_SAVINGS
)
