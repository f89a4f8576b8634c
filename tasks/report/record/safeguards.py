"""The five sections of governance together."""

from collections.abc import Sequence

from switchgate.schemas.governance.state import Governance
from switchgate.schemas.result import RunResult
from switchgate.store.governance.journal import open_journal
from switchgate.store.home import Home
from switchgate.tasks.report.record.alignment import alignment_section
from switchgate.tasks.report.record.calibration import calibration_section
from switchgate.tasks.report.record.drift import drift_section
from switchgate.tasks.report.record.regression import regression_section
from switchgate.tasks.report.record.sections import Block, Section, Table
from switchgate.tasks.report.record.staleness import staleness_section
from switchgate.tasks.report.record.words import ReasonsOnly, Words


def five_sections(
    governed: Governance, words: Words, choice: Sequence[Block] = (), results: Sequence[Table] = ()
) -> list[Section]:
    return [
        alignment_section(governed, words),
        calibration_section(governed, words, choice),
        drift_section(governed, words),
        regression_section(governed, words, results),
        staleness_section(governed, words),
    ]


def safeguards_of(result: RunResult, home: Home | None = None) -> list[Section]:
    """As they stood when the Run was approved. With a home, they give each withdrawal's note."""
    if not result.governance:
        return []
    words = ReasonsOnly(open_journal(home, result.monitor)) if home else Words()
    return five_sections(result.governance, words)
