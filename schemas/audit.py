"""One night's audit of a Monitor's traffic. It holds figures and names, and no message text."""

from datetime import datetime
from typing import Literal

from switchgate.schemas.base import Shape
from switchgate.schemas.notice import Finding, Refusal
from switchgate.schemas.privacy import Erased
from switchgate.schemas.readiness import Miss, Readiness
from switchgate.schemas.versioned import Versioned
from switchgate.schemas.watch import Watch

# Among the figures of a finding that stands until it is over: the audit that first found it.
SINCE = "since_audit"


class Position(Shape):
    """How far an audit has read. The next one takes what lies past it as new."""

    generation: int
    stored_until: datetime
    # The time of the newest record; None when the logs give no times.
    logged_until: datetime | None


class Night(Shape):
    """The records in scope that were new to one audit."""

    number: int
    at: datetime
    records: int
    # Each is None when there is nothing to measure.
    structural: float | None
    production_output: float | None

    @property
    def page(self) -> str:
        """Its file's name, in the folder of its Monitor's audits."""
        return f"{self.at:%Y-%m-%d}-{self.number}.html"


class Expectations(Shape):
    """What Great Expectations said of the newest parts. A part that counts met every invariant."""

    parts: int
    records: int
    missed: list[Miss]


class Share(Shape):
    """One category, model or system prompt. A share is None when its stretch has no records."""

    id: str
    new: float | None
    before: float | None
    last_sample: float | None


class ObservedControl(Shape):
    available: bool
    failed: list[Refusal]


class LastVerdict(Shape):
    run_id: str
    created_at: datetime
    verdicts: dict[str, str]
    # What those candidates that are routes are called in a sentence.
    titles: dict[str, str] = {}
    # superseded: the Monitor has another control by now, or the traffic went to a candidate.
    standing: Literal["current", "outdated", "superseded"]
    reasons: list[str]


class Audit(Versioned):
    monitor: str
    number: int
    created_at: datetime
    # All that stand tonight, blocking ones first, and the ids of those that did not last night.
    findings: list[Finding]
    raised: list[str]
    # Oldest first, and ending with this audit's own.
    trend: list[Night]
    readiness: Readiness
    expectations: Expectations
    categories: list[Share]
    models: list[Share]
    system_prompts: list[Share]
    # None when the Monitor could not be planned, which is a finding.
    observed_control: ObservedControl | None
    last_verdict: LastVerdict | None
    # Set while a switch is approved.
    watch: Watch | None = None
    position: Position
    # What retain erased tonight.
    erased: Erased | None = None
    report: str | None = None

    @property
    def is_blocking(self) -> bool:
        return any(finding.severity == "blocking" for finding in self.findings)
