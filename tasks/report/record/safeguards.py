"""The five sections of governance together."""

from collections.abc import Sequence

from switchgate.schemas.governance.state import Governance
from switchgate.schemas.result import RunResult
from switchgate.tasks.report.record.alignment import alignment_section
from switchgate.tasks.report.record.calibration import calibration_section
from switchgate.tasks.report.record.drift import drift_section
from switchgate.tasks.report.record.regression import regression_section
from switchgate.tasks.report.record.sections import Block, Section, Table
from switchgate.tasks.report.record.staleness import staleness_section
from switchgate.tasks.report.record.words import Words


def five_sections(
    governed: Governance, words: Words, choice: Sequence[Block] = (), results: Sequence[Table] = ()
) -> list[Section]:
    return [
        alignment_section(governed, words),
        calibration_section(governed, choice),
        drift_section(governed, words),
        regression_section(governed, words, results),
        staleness_section(governed, words),
    ]


def safeguards_of(result: RunResult) -> list[Section]:
    """As they stood when the Run was approved, and without anyone's notes."""
    return five_sections(result.governance, Words()) if result.governance else []
