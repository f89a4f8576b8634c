"""A benchmark that has a gap, is due for a check, or keeps answers that it may not."""

from collections.abc import Iterator

from switchgate.schemas.finding import Finding
from switchgate.schemas.governance.state import BenchmarkState, Governance
from switchgate.schemas.monitor import Monitor
from switchgate.schemas.wording import counted, day
from switchgate.tasks.governance.benchmark.alignment import gap_in_words
from switchgate.tasks.governance.warning import warning


def alignment_findings(
    one: BenchmarkState, state: Governance, monitor: Monitor
) -> Iterator[Finding]:
    for gap in one.gaps:
        yield Finding(
            code="benchmark_gap",
            severity="blocking",
            subject=f"{one.name}: {gap.category}",
            message=f"{gap_in_words(gap, one.current)} It may not back a decision until you run "
            f"{monitor.command('benchmark top-up', one.name)}.",
            figures=gap.model_dump(exclude={"blocking"}),
        )
    if state.at >= one.alignment_due:
        yield warning(
            "alignment_due",
            one.name,
            f"The alignment check of the benchmark {one.name} has been due since "
            f"{day(one.alignment_due)}. Run {monitor.command('benchmark align', one.name)}.",
        )


def older_gaps(one: BenchmarkState) -> list[Finding]:
    """They come without a cure, as only the newest version can be topped up."""
    return [
        Finding(code="benchmark_gap", severity="blocking", message=gap_in_words(gap, one.current))
        for gap in one.gaps
    ]


def retention_findings(one: BenchmarkState, _: Governance, monitor: Monitor) -> Iterator[Finding]:
    for version in one.versions if monitor.zero_retention else []:
        if version.answers and version.version not in one.purged:
            yield warning(
                "benchmark_keeps_answers",
                version.label,
                f"The benchmark {version.label} was made before zero retention, and keeps "
                f"{counted(version.answers, 'answer')}. Delete its text with "
                f"{monitor.command('benchmark purge', version.label)}.",
            )
