"""The five sections of governance together."""

from collections.abc import Sequence

from switchgate.schemas.governance import Governance
from switchgate.schemas.result import RunResult
from switchgate.tasks.report.benchmark_sections import (
    alignment_section,
    drift_section,
    staleness_section,
)
from switchgate.tasks.report.judge_section import judge_section
from switchgate.tasks.report.sections import Block, Section, Table
from switchgate.tasks.report.suite_section import suite_section
from switchgate.tasks.report.words import Words


def five_sections(
    governed: Governance, words: Words, choice: Sequence[Block] = (), results: Sequence[Table] = ()
) -> list[Section]:
    return [
        alignment_section(governed, words),
        judge_section(governed, choice),
        drift_section(governed, words),
        suite_section(governed, words, results),
        staleness_section(governed, words),
    ]


def safeguards_of(result: RunResult) -> list[Section]:
    """As they stood when the Run was approved, and without anyone's notes."""
    return five_sections(result.governance, Words()) if result.governance else []
