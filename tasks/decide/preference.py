"""Which way the judges leaned. Slight differences enter no gate, but users may notice them."""

from collections.abc import Iterator

from switchgate.schemas.decision import Preference
from switchgate.schemas.notice import Notice
from switchgate.schemas.rows import Pair
from switchgate.schemas.wording import percent
from switchgate.tasks.decide.findings import Findings


def preference_of(findings: Findings) -> Preference | None:
    if not any(pair.votes for pair in findings.pairs):
        return None
    control, neither, candidate = (
        findings.share_of(pair for pair in findings.pairs if _side(pair) == side)
        for side in (-1, 0, 1)
    )
    return Preference(control=control, candidate=candidate, neither=neither)


def lean_to_control(findings: Findings) -> Iterator[Notice]:
    preference = preference_of(findings)
    if preference and round(preference.control, 9) > 0.5 and findings.verdict != "hold":
        yield Notice(
            code="leans_to_control",
            message=f"The control's answer was preferred, if only slightly, on "
            f"{percent(preference.control)} of the traffic, and the candidate's on "
            f"{percent(preference.candidate)}. Slight differences enter no gate, but users may "
            "notice them.",
        )


def _side(pair: Pair) -> int:
    """Below zero for the control. A loss leans its way even where no judge was asked."""
    lean = {"loss": -1, "win": 1}.get(pair.outcome, pair.lean)
    return (lean > 0) - (lean < 0)
