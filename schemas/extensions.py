"""All that a Monitor's extensions add, and the hashes by which a change to them is noticed."""

import pkgutil
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from switchgate.schemas.base import digest
from switchgate.schemas.contract import Contract
from switchgate.schemas.errors import InputError
from switchgate.schemas.extension import (
    AuditCheck,
    BuiltInExtension,
    Extension,
    Internal,
    PlanGate,
    SectionWriter,
)
from switchgate.schemas.outside_code import imported, name_of, source_of

if TYPE_CHECKING:
    from switchgate.terms.term import Term

T = TypeVar("T")
# Our own extensions, which every Monitor has. Importing them takes time, so each is named here and
# loaded only when a hook that they fill is read.
BUILT_IN = ("switchgate.terms.catalog:extension", "switchgate.tasks.governance.extension:extension")

ADVICE = 'Write "package.module:name" of an Extension, in a package that is installed here.'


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
