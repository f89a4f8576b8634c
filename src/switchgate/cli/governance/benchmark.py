"""Commands that make, check, score, review and purge a benchmark, and what they print."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import App, Parameter
from rich.console import RenderableType

from switchgate.cli.arguments import MonitorFile, Overwrite
from switchgate.cli.exits import DONE, HOLD
from switchgate.cli.governance.arguments import By, Named, opened, signer
from switchgate.cli.governance.record import block_summary, findings_summary, tables_summary
from switchgate.cli.terminal import JsonFlag, Output, line
from switchgate.schemas.wording import counted

if TYPE_CHECKING:
    from switchgate.schemas.governance.state import BenchmarkState, Governance
    from switchgate.schemas.monitor import Monitor
    from switchgate.tasks.governance.benchmark.curation import Curator
    from switchgate.tasks.governance.journal import Journal

NewName = Annotated[str, Parameter(help="The new benchmark's name.")]
RubricFile = Annotated[Path, Parameter(help="A TOML file with scale, agreement and [dimensions].")]

benchmark = App(name="benchmark", help="Keep a versioned test set that resembles production.")


@benchmark.command
def draw(
    monitor: MonitorFile,
    name: NewName,
    /,
    *,
    rubric: RubricFile,
    size: int = 200,
    population: str | None = None,
    by: By = None,
    json: JsonFlag = False,
) -> None:
    """Draw a benchmark from today's traffic, each category by its share.

    Args:
        size: How many examples.
        population: Whose requests it stands for.
    """

    curator = _curator(monitor, by)
    tell_alignment(curator.draw(name, size, rubric, population), curator.monitor, name, json)


@benchmark.command(name="import")
def import_(
    monitor: MonitorFile,
    name: NewName,
    file: Path,
    /,
    *,
    rubric: RubricFile,
    population: str,
    sources: str,
    method: str,
    by: By = None,
    json: JsonFlag = False,
) -> None:
    """Take in a benchmark of your own.

    Args:
        file: JSON lines with messages, and optionally id, category and answer.
        population: Whose requests it stands for.
        sources: Where its examples come from.
        method: How they were chosen.
    """
    from switchgate.schemas.governance.benchmark import Description

    curator = _curator(monitor, by)
    about = Description(population=population, sources=sources, method=method)
    tell_alignment(curator.take_in(name, file, rubric, about), curator.monitor, name, json)


@benchmark.command
def align(
    monitor: MonitorFile,
    name: Named,
    /,
    *,
    gate: bool = False,
    by: By = None,
    json: JsonFlag = False,
) -> int:
    """Compare a benchmark with today's traffic, and record that it was done.

    Args:
        gate: Exit 10 on a blocking gap.
    """
    from switchgate.tasks.governance.benchmark.alignment import record_alignment

    loaded, journal = opened(monitor)
    state = tell_alignment(record_alignment(journal, loaded, name, signer(by)), loaded, name, json)
    return HOLD if gate and state.gaps else DONE


@benchmark.command
def top_up(
    monitor: MonitorFile,
    name: Named,
    /,
    *,
    add: int | None = None,
    file: Path | None = None,
    by: By = None,
    json: JsonFlag = False,
) -> None:
    """Make a version that keeps every example, and adds what production has more of.

    Args:
        add: How many to add. By default, enough to bring each short category to its share.
        file: Add these examples of your own instead.
    """
    from switchgate.schemas.errors import InputError

    if add is not None and (file or add < 1):
        raise InputError("Give --add a number above 0, or give --file, but not both.")
    curator = _curator(monitor, by)
    journal = curator.top_up(name, add, file)
    tell_alignment(journal, curator.monitor, name.partition("@")[0], json)


@benchmark.command
def refresh(
    monitor: MonitorFile,
    name: Named,
    /,
    *,
    size: int | None = None,
    rubric: Path | None = None,
    population: str | None = None,
    by: By = None,
    json: JsonFlag = False,
) -> None:
    """Draw a new edition from today's traffic. The old one is kept, to be scored beside it.

    Args:
        size: How many examples. By default, as many as now.
        rubric: A new rubric. By default, the same.
        population: Whose requests it stands for.
    """

    curator = _curator(monitor, by)
    journal = curator.refresh(name, size, rubric, population)
    tell_alignment(journal, curator.monitor, name.partition("@")[0], json)


@benchmark.command
def show(monitor: MonitorFile, name: Named | None = None, /, *, json: JsonFlag = False) -> None:
    """Show one benchmark or all: versions, alignment, scores by cycle, drift and what is due."""

    loaded, journal = opened(monitor, to_read=True)
    tell_benchmarks(journal, loaded, name, json)


@benchmark.command
def purge(monitor: MonitorFile, name: Named, /, *, by: By = None, json: JsonFlag = False) -> None:
    """Delete the text of NAME@VERSION, or of every version of NAME. Figures and scores stay."""
    from switchgate.tasks.governance.benchmark.versions import (
        find_version,
        purge_benchmark,
        purged_versions,
    )

    _, journal = opened(monitor)
    journal = purge_benchmark(journal, name, signer(by))
    found = find_version(journal, name).benchmark
    gone = purged_versions(journal, found)
    labels = ", ".join(f"{found}@{number}" for number in gone)
    said = f"The text of {labels} is deleted. Runs on it keep their own until they are purged."
    Output(json).show({"benchmark": found, "purged": gone}, lambda: [line(said)])


def _curator(monitor: Path, by: str | None) -> Curator:
    from switchgate.tasks.governance.benchmark.curation import Curator

    loaded, journal = opened(monitor)
    return Curator(journal, loaded, signer(by))


@benchmark.command
def sheet(
    monitor: MonitorFile,
    name: Named,
    file: Path,
    /,
    *,
    run: str | None = None,
    overwrite: Overwrite = False,
    json: JsonFlag = False,
) -> None:
    """Write a benchmark as a sheet for people to score.

    Args:
        file: The CSV file to write.
        run: Show the control's answers from this Run on the benchmark, not the stored ones.
    """
    from switchgate.store.runs import find_run
    from switchgate.tasks.governance.benchmark.scores import Items
    from switchgate.tasks.governance.benchmark.sheets import export_items
    from switchgate.tasks.governance.benchmark.versions import find_version

    loaded, journal = opened(monitor)
    items = Items(journal, find_version(journal, name))
    chosen = items.every(find_run(journal.home, run) if run else None)
    count, rubric = export_items(loaded, items, chosen, file, overwrite)
    back = loaded.command("benchmark score", items.version.label, str(file), "--by", "NAME")
    said = f"Wrote {counted(count, 'item')} to {file}, and the rubric to {rubric}. Then run {back}."
    Output(json).show(
        {"file": str(file), "items": count, "rubric": str(rubric)}, lambda: [line(said)]
    )


@benchmark.command
def score(
    monitor: MonitorFile,
    name: Named,
    file: Path,
    /,
    *,
    cycle: str | None = None,
    by: str | None = None,
    json: JsonFlag = False,
) -> None:
    """Take in a filled sheet as a cycle's scores. Empty cells are passed over.

    Args:
        file: The sheet, as CSV UTF-8.
        cycle: Any name. By default, this calendar quarter.
        by: Who this is recorded as, and the annotator of a sheet that has no such column.
    """
    from switchgate.schemas.run_modes import cycle_id
    from switchgate.tasks.governance.benchmark.scores import Items
    from switchgate.tasks.governance.benchmark.sheets import ScoreReader, record_scores
    from switchgate.tasks.governance.benchmark.versions import find_version

    loaded, journal = opened(monitor)
    version, person = find_version(journal, name), signer(by)
    scores = ScoreReader.of(Items(journal, version), by).read(file)
    journal, added = record_scores(journal, version, cycle_id(cycle), scores, loaded.policy, person)
    tell_scores(journal, loaded, name, {"added": added, "unchanged": len(scores) - added}, json)


@benchmark.command
def change(
    monitor: MonitorFile,
    of: Literal["model", "product"],
    /,
    *,
    note: str,
    by: By = None,
    json: JsonFlag = False,
) -> None:
    """Record a change that makes every benchmark due for review.

    Args:
        of: What changed: the model's capabilities, or the product.
        note: How it changed.
    """
    from switchgate.tasks.governance.staleness import record_change

    loaded, journal = opened(monitor)
    tell_reviews(record_change(journal, of, note, signer(by)), loaded, json)


@benchmark.command
def review(
    monitor: MonitorFile, name: Named, /, *, note: str, by: By = None, json: JsonFlag = False
) -> None:
    """Record that a benchmark was reviewed, and is kept as it is.

    Args:
        note: What was looked at, and why it can stay.
    """
    from switchgate.tasks.governance.staleness import record_review

    loaded, journal = opened(monitor)
    tell_reviews(record_review(journal, name, note, signer(by)), loaded, json)


def tell_alignment(journal: Journal, monitor: Monitor, label: str, json: bool) -> BenchmarkState:
    """Of the version that is named, which need not be the newest."""
    from switchgate.tasks.governance.benchmark.alignment import older_gaps, todays_traffic
    from switchgate.tasks.governance.benchmark.versions import find_version
    from switchgate.tasks.governance.record.benchmarks import alignment_block, alignment_in_brief
    from switchgate.tasks.governance.record.layout import Words
    from switchgate.tasks.governance.state import as_of_version, survey_governance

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
    from switchgate.tasks.governance.benchmark.versions import find_version
    from switchgate.tasks.governance.record.benchmarks import score_tables
    from switchgate.tasks.governance.state import survey_governance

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
    from switchgate.tasks.governance.benchmark.versions import find_version
    from switchgate.tasks.governance.record.benchmarks import (
        NO_BENCHMARK,
        alignment_block,
        drift_block,
        staleness_block,
    )
    from switchgate.tasks.governance.record.layout import Words
    from switchgate.tasks.governance.state import survey_governance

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
    from switchgate.tasks.governance.record.benchmarks import staleness_section
    from switchgate.tasks.governance.record.layout import Words
    from switchgate.tasks.governance.state import survey_governance

    section = staleness_section(survey_governance(journal, monitor), Words())
    said = [line(" ".join(["Recorded.", *section.summary])), *findings_summary(section.findings)]
    Output(json).show({"findings": section.findings}, lambda: said)


def _named(state: Governance, name: str) -> BenchmarkState:
    return next(one for one in state.benchmarks if one.name == name)
