"""What the commands on benchmarks print."""

from collections.abc import Iterator
from dataclasses import replace

from rich.console import RenderableType

from switchgate.cli.summaries.sections import block_summary, findings_summary, tables_summary
from switchgate.cli.terminal import Output, line
from switchgate.schemas.governance.state import BenchmarkState, Governance
from switchgate.schemas.monitor import Monitor
from switchgate.schemas.wording import counted
from switchgate.store.governance.benchmarks import find_version
from switchgate.store.governance.journal import Journal
from switchgate.tasks.governance.benchmark.alignment import (
    todays_traffic,
)
from switchgate.tasks.governance.benchmark.findings import older_gaps
from switchgate.tasks.governance.benchmark.state import as_of_version
from switchgate.tasks.governance.state import survey_governance
from switchgate.tasks.report.record.alignment import (
    NO_BENCHMARK,
    alignment_block,
    alignment_in_brief,
)
from switchgate.tasks.report.record.drift import drift_block
from switchgate.tasks.report.record.staleness import (
    score_tables,
    staleness_block,
    staleness_section,
)
from switchgate.tasks.report.record.words import Words


def tell_alignment(journal: Journal, monitor: Monitor, label: str, json: bool) -> BenchmarkState:
    """Of the version that is named, which need not be the newest."""
    version, state = find_version(journal, label), survey_governance(journal, monitor)
    one, findings = _named(state, version.benchmark), state.findings_on(version.benchmark)
    if version != one.current:
        one = as_of_version(one, version, todays_traffic(journal.home, monitor), monitor.policy)
        findings = older_gaps(one)

    def summary() -> Iterator[RenderableType]:
        yield from block_summary(alignment_block(one, Words(journal)))
        yield from (line(), line(alignment_in_brief(one)), *findings_summary(findings))

    found = {"benchmark": one.name, "version": version.version, "size": version.size}
    figures = {"blocked": bool(one.gaps), "alignment": one.alignment, "findings": findings}
    Output(json).show(found | figures, summary)
    return one


def tell_scores(
    journal: Journal, monitor: Monitor, label: str, counts: dict[str, int], json: bool
) -> None:
    state = survey_governance(journal, monitor)
    one = _named(state, find_version(journal, label).benchmark)
    findings = state.findings_on(one.name)

    def summary() -> Iterator[RenderableType]:
        yield line(
            f"Added {counted(counts['added'], 'score')}; {counts['unchanged']:,} stored before."
        )
        yield from (
            *tables_summary(score_tables(one)),
            line(),
            *findings_summary(findings),
        )

    scores = {"scores": one.scores, "jumps": one.jumps, "findings": findings}
    Output(json).show(counts | scores, summary)


def tell_benchmarks(journal: Journal, monitor: Monitor, label: str | None, json: bool) -> None:
    state, words = survey_governance(journal, monitor), Words(journal)
    shown = [_named(state, find_version(journal, label).benchmark)] if label else state.benchmarks
    findings = [finding for one in shown for finding in state.findings_on(one.name)]

    def summary() -> Iterator[RenderableType]:
        for one in shown:
            yield from block_summary(alignment_block(one, words))
            yield line()
            yield from block_summary(replace(drift_block(one, words), title="Label drift"))
            yield line()
            yield from block_summary(replace(staleness_block(one, words), title="Staleness"))
            yield line()
        yield from findings_summary(findings) if shown else [line(NO_BENCHMARK)]

    Output(json).show({"benchmarks": shown, "findings": findings}, summary)


def tell_reviews(journal: Journal, monitor: Monitor, json: bool) -> None:
    section = staleness_section(survey_governance(journal, monitor), Words())
    said = [line(" ".join(["Recorded.", *section.summary])), *findings_summary(section.findings)]
    Output(json).show({"findings": section.findings}, lambda: said)


def _named(state: Governance, name: str) -> BenchmarkState:
    return next(one for one in state.benchmarks if one.name == name)
