"""What a team can add from a package of its own, and all that a Monitor's extensions add together.

A Monitor lists them under `extensions`. A change to their code is noticed by its hash.
"""

import pkgutil
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from switchgate.schemas.base import Json, digest
from switchgate.schemas.contract import Contract
from switchgate.schemas.errors import InputError
from switchgate.schemas.notice import Finding, Notice
from switchgate.schemas.outside_code import imported, name_of, source_of

if TYPE_CHECKING:
    import polars as pl

    from switchgate.schemas.monitor import Monitor
    from switchgate.schemas.plan import Plan
    from switchgate.schemas.result import RunResult
    from switchgate.schemas.snapshot import Snapshot
    from switchgate.store.home import Home
    from switchgate.store.runs import Run
    from switchgate.tasks.budget.proposal import Contribution
    from switchgate.tasks.erase.traces import Reached, Traces
    from switchgate.tasks.sample.strata import Drawn
    from switchgate.terms.term import Term

T = TypeVar("T")
# Our own extensions, which every Monitor has. Importing them takes time, so each is named here and
# loaded only when a hook that they fill is read.
BUILT_IN = ("switchgate.terms.catalog:extension", "switchgate.tasks.governance.extension:extension")

ADVICE = 'Write "package.module:name" of an Extension, in a package that is installed here.'

# From a record's log label and its last user turn to a category, or None to leave it to others.
Categorizer = Callable[[str | None, str | None], str | None]
# Whether an assistant message is an acceptable answer to a Chat Completions request.
AnswerCheck = Callable[[Json, Json], bool]
# From the records in scope, without their text, to whatever a person should look at.
AuditCheck = Callable[["pl.LazyFrame"], Iterable[Finding]]
# From a Run's plan to what speaks against it. A blocking finding refuses the Run.
PlanGate = Callable[["Plan"], Iterable[Finding]]
# From a completed Run's result to a section of its reports, or None to add none.
SectionWriter = Callable[["RunResult"], "ReportSection | None"]


@dataclass(frozen=True)
class LogFormat:
    # An entry that has all of these keys is of this format.
    keys: Collection[str]
    # The entry as a plain traffic line, or None when it is no model call.
    read: Callable[[Json], Json | None]


@dataclass(frozen=True)
class ExclusionRule:
    # Whether a Chat Completions request must not be replayed.
    applies: Callable[[Json], bool]
    # Readiness prints both: what such a record is, and what would make it replayable.
    means: str
    fix: str


@dataclass(frozen=True)
class ModelHost:
    """An API that is not Chat Completions. It only translates: the gateway makes each call."""

    # Follows the entry's base_url. "{model}" stands for the entry's model.
    path: str
    # From a Chat Completions request to the host's. It must keep the cap on output tokens.
    write: Callable[[Json], Json]
    # From the host's reply to a Chat Completions response, with its usage.
    read: Callable[[Json], Json]


@dataclass(frozen=True)
class ReportSection:
    """A titled list of facts. All of it is shown as plain text."""

    title: str
    facts: Mapping[str, str]


@dataclass(frozen=True)
class Internal:
    """Not public. It marks one of our own gates, report sections or audit checks.

    Such a function takes and yields the stage's own objects in place of the documented ones, and
    its errors are raised as they are.
    """

    call: Callable[[Any], Iterable[Any]]


@dataclass(frozen=True, kw_only=True)
class Extension:
    # Raise it when behaviour changes for a reason outside the functions' own modules.
    version: str = "1"
    formats: Mapping[str, LogFormat] = field(default_factory=dict)
    rules: Mapping[str, ExclusionRule] = field(default_factory=dict)
    categorizers: Sequence[Categorizer] = ()
    hosts: Mapping[str, ModelHost] = field(default_factory=dict)
    answer_checks: Sequence[AnswerCheck] = ()
    terms: Sequence["Term"] = ()
    gates: Sequence[PlanGate | Internal] = ()
    report_sections: Sequence[SectionWriter | Internal] = ()
    audit_checks: Sequence[AuditCheck | Internal] = ()


@dataclass(frozen=True, kw_only=True)
class BuiltInExtension(Extension):
    """Not public. One of our own extensions, with hooks that reach deeper than users' may."""

    # A sample in place of one drawn from the traffic with this seed, or None to leave it so.
    sample: "Callable[[Home, Monitor, int], Drawn | None] | None" = None
    # For judge_recall = "calibrated": that of each candidate whose panel has one.
    calibrated_recall: "Callable[[Home, Monitor], Mapping[str, float]] | None" = None
    # What it adds to a proposed Run: rules for the seats, further calls, and what is frozen.
    contribution: "Callable[[Home, Monitor], Contribution] | None" = None
    # Each cause for which an approved Run may no longer give a switch, as a sentence.
    outdated: "Callable[[Run, Snapshot], Iterable[str]] | None" = None
    # What stands beside each verdict of a Run.
    notices: "Callable[[Snapshot], Iterable[Notice]] | None" = None
    # Takes the copies of erased records out of what it stores.
    erase: "Callable[[Traces], Reached] | None" = None


class Extensions:
    def __init__(self, loaded: Sequence[Extension] = ()) -> None:
        self._loaded = loaded
        self.formats = _merged("format", (one.formats for one in loaded))
        self.rules = _merged("rule", (one.rules for one in loaded))
        self.hosts = _merged("host", (one.hosts for one in loaded))
        self.categorizers = [each for one in loaded for each in one.categorizers]
        self.answer_checks = [each for one in loaded for each in one.answer_checks]
        self.adds_to_reports = any(one.report_sections for one in loaded)

    @cached_property
    def _with_built_in(self) -> list[Extension]:
        return [*map(pkgutil.resolve_name, BUILT_IN), *self._loaded]

    @property
    def terms(self) -> list["Term"]:
        by_key = ({term.key: term} for one in self._with_built_in for term in one.terms)
        return list(_merged("term", by_key).values())

    @property
    def gates(self) -> list[PlanGate | Internal]:
        return [each for one in self._with_built_in for each in one.gates]

    @property
    def report_sections(self) -> list[SectionWriter | Internal]:
        return [each for one in self._with_built_in for each in one.report_sections]

    @property
    def audit_checks(self) -> list[AuditCheck | Internal]:
        return [each for one in self._with_built_in for each in one.audit_checks]

    @property
    def terms_by_contract_key(self) -> dict[str, "Term"]:
        return {term.contract_key: term for term in self.terms if term.contract_key}

    @cached_property
    def classifier_identity(self) -> list[str]:
        """Stands for what decides the stored rows. Like the others, it is empty without any."""
        keys = [(name, sorted(one.keys)) for name, one in self.formats.items()]
        return self._identity(
            lambda one: (
                [each.read for each in one.formats.values()]
                + [each.applies for each in one.rules.values()]
            ),
            keys,
            list(self.rules),
        )

    @cached_property
    def categorizer_identity(self) -> list[str]:
        return self._identity(lambda one: one.categorizers)

    def contract_identity(self, contract: Contract) -> list[str]:
        """Stands for the users' code that a verdict under this contract rests on."""

        def functions_of(one: Extension) -> list[Callable[..., Any]]:
            held = (term for term in one.terms if term.limit(contract) is not None)
            return [*one.answer_checks, *(function for term in held for function in term.code())]

        return self._identity(functions_of)

    def _identity(
        self, functions_of: Callable[[Extension], Iterable[Callable[..., Any]]], *names: object
    ) -> list[str]:
        return [
            digest(one.version, name_of(function), source_of(function), *names)
            for one in self._loaded
            for function in functions_of(one)
        ]


def built_in() -> list[BuiltInExtension]:
    """Those of our own extensions that fill the deeper hooks."""
    return [one for one in map(pkgutil.resolve_name, BUILT_IN) if isinstance(one, BuiltInExtension)]


def load_extensions(names: Iterable[str]) -> Extensions:
    return _load(tuple(names))


@cache
def _load(names: tuple[str, ...]) -> Extensions:
    loaded = [imported(name, "extension", ADVICE) for name in names]
    for name, found in zip(names, loaded, strict=True):
        if not isinstance(found, Extension):
            raise InputError(f'"{name}" is not an Extension. {ADVICE}')
    return Extensions(loaded)


def _merged(kind: str, mappings: Iterable[Mapping[str, T]]) -> dict[str, T]:
    merged: dict[str, T] = {}
    for name, value in (item for mapping in mappings for item in mapping.items()):
        if name in merged or not re.fullmatch(r"[a-z][a-z0-9_-]*", name):
            raise InputError(
                f'An extension has the {kind} "{name}". Give it a name that no other {kind} has, '
                "of small letters, digits, dashes and underscores."
            )
        merged[name] = value
    return merged
