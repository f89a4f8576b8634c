"""What a team can add from a package of its own. A Monitor lists it under `extensions`."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from switchgate.schemas.base import Json
from switchgate.schemas.finding import Finding

if TYPE_CHECKING:
    import polars as pl

    from switchgate.schemas.monitor import Monitor
    from switchgate.schemas.notice import Notice
    from switchgate.schemas.plan import Plan
    from switchgate.schemas.result import RunResult
    from switchgate.schemas.snapshot import Snapshot
    from switchgate.store.home import Home
    from switchgate.store.runs import Run
    from switchgate.tasks.budget.proposal import Contribution
    from switchgate.tasks.sample.strata import Drawn
    from switchgate.terms.term import Term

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
    # What it adds to a proposed Run: rules for the seats, further calls, and what is frozen.
    contribution: "Callable[[Home, Monitor], Contribution] | None" = None
    # Each cause for which an approved Run may no longer give a switch, as a sentence.
    outdated: "Callable[[Run, Snapshot], Iterable[str]] | None" = None
    # What stands beside each verdict of a Run.
    notices: "Callable[[Snapshot], Iterable[Notice]] | None" = None
