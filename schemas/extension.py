"""What a team can add from a package of its own. A Monitor lists it under `extensions`."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from switchgate.schemas.base import Json
from switchgate.schemas.finding import Finding

if TYPE_CHECKING:
    import polars as pl

    from switchgate.terms.term import Term

# From a record's log label and its last user turn to a category, or None to leave it to others.
Categorizer = Callable[[str | None, str | None], str | None]
# Whether an assistant message is an acceptable answer to a Chat Completions request.
AnswerCheck = Callable[[Json, Json], bool]
# From the records in scope, without their text, to whatever a person should look at.
AuditCheck = Callable[["pl.LazyFrame"], Iterable[Finding]]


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
    audit_checks: Sequence[AuditCheck] = ()
