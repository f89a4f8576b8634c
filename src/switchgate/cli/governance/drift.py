"""Commands on label drift, and what they print."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from cyclopts import App
from rich.console import RenderableType
from rich.text import Text

from switchgate.cli.arguments import MonitorFile, Overwrite
from switchgate.cli.exits import DONE, HOLD
from switchgate.cli.governance.arguments import By, Named, opened, signer
from switchgate.cli.governance.record import findings_summary, tables_summary
from switchgate.cli.terminal import JsonFlag, Output, line, table
from switchgate.schemas.wording import counted

if TYPE_CHECKING:
    from switchgate.schemas.governance.benchmark import DriftResult
    from switchgate.schemas.notice import Finding

drift = App(name="drift", help="Set a fresh annotator's scores against the primary team's.")
SHOWN = 10


@drift.default
def check(
    scores: Path,
    /,
    *,
    fresh: str,
    agreement: str | None = None,
    scale: str | None = None,
    monitor: Path | None = None,
    benchmark: str | None = None,
    qualify: bool = False,
    disagreements: Path | None = None,
    overwrite: Overwrite = False,
    gate: bool = False,
    by: By = None,
    json: JsonFlag = False,
) -> int:
    """Set a fresh annotator's scores against the primary team's.

    Args:
        scores: A filled sheet, or a CSV file with the columns item, annotator, dimension, score.
        fresh: The fresh annotator's name.
        agreement: exact, within-one or pass:N. A benchmark's rubric has its own.
        scale: Refuse a score outside this, as in 1-5. A benchmark's rubric has its own.
        monitor: The Monitor file, for its thresholds and its benchmarks.
        benchmark: Compare with this benchmark's stored scores, and record the result.
        qualify: Try the rubric itself, against the benchmark's founding scores.
        disagreements: Write them all to this CSV file, to read.
        gate: Exit 10 on a drift signal, or if the rubric does not qualify.
    """
    from switchgate.schemas.errors import InputError
    from switchgate.schemas.policy import Policy
    from switchgate.tasks.governance.drift_sheets import DriftOptions, check_sheet, compare_sheet

    if (benchmark or qualify) and not (benchmark and monitor):
        raise InputError("To record a check or qualify a rubric, give --monitor and --benchmark.")
    asked = DriftOptions(scores, fresh, agreement, scale, disagreements, overwrite)
    loaded, journal = opened(monitor) if monitor else (None, None)
    if loaded and journal and benchmark:
        result, findings = check_sheet(asked, loaded, journal, benchmark, qualify, signer(by))
    else:
        result, findings = compare_sheet(asked, loaded.policy if loaded else Policy()), []
    Output(json).show(result, lambda: drift_summary(result, findings, disagreements))
    is_wanting = result.signal if result.qualified is None else not result.qualified
    return HOLD if gate and is_wanting else DONE


@drift.command
def sheet(
    monitor: MonitorFile,
    name: Named,
    file: Path,
    /,
    *,
    fresh: str | None = None,
    qualify: bool = False,
    overwrite: Overwrite = False,
    json: JsonFlag = False,
) -> None:
    """Draw a stratified 50 of the latest cycle's items, as a blind sheet.

    Args:
        file: The CSV file to write.
        fresh: Who will fill it in, to learn now whether they are fresh.
        qualify: Draw from the founding scores, to try the rubric itself.
    """
    from switchgate.tasks.governance.benchmark.versions import find_version
    from switchgate.tasks.governance.drift import DriftChecker
    from switchgate.tasks.governance.drift_sheets import export_drift_sheet

    loaded, journal = opened(monitor)
    next_check = DriftChecker(journal, find_version(journal, name), loaded.policy, qualify)
    count, rubric = export_drift_sheet(loaded, next_check, fresh, file, overwrite)
    options = ["--benchmark", next_check.version.label, "--fresh", fresh or "NAME"]
    back = loaded.command("drift --monitor", *options, *["--qualify"] * qualify, str(file))
    said = (
        f"Wrote {counted(count, 'item')} to {file}, and the rubric to {rubric}. Give both to "
        f"someone who has never scored this benchmark. Then run {back}."
    )
    Output(json).show(
        {"file": str(file), "items": count, "rubric": str(rubric)}, lambda: [line(said)]
    )


@drift.command
def reanchor(
    monitor: MonitorFile,
    name: Named,
    /,
    *,
    note: str,
    dimension: list[str] | None = None,
    by: By = None,
    json: JsonFlag = False,
) -> None:
    """Record that the team has gone back to the rubric, so that its scores count again.

    Args:
        note: What the team did.
        dimension: Only this one of those that drifted. Give it for each.
    """
    from switchgate.tasks.governance.benchmark.versions import find_version
    from switchgate.tasks.governance.drift import record_reanchoring, suspended_dimensions

    _, journal = opened(monitor)
    found = find_version(journal, name).benchmark
    journal = record_reanchoring(journal, found, dimension or [], note, signer(by))
    left = suspended_dimensions(journal, found)
    said = f"Still drifted: {', '.join(left)}." if left else f"All scores of {found} count again."
    Output(json).show({"benchmark": found, "suspended": left}, lambda: [line(f"Recorded. {said}")])


def drift_summary(
    result: DriftResult, findings: Sequence[Finding], file: Path | None
) -> Iterator[RenderableType]:
    from switchgate.tasks.governance.drift_sheets import by_annotator
    from switchgate.tasks.governance.record.benchmarks import agreement_table
    from switchgate.tasks.governance.record.layout import rate

    overall = result.overall_interval
    said = f" {result.fresh} agrees with {rate(overall)} of the scores"
    yield _verdict(result) + line(f"{said}, on {counted(overall.items, 'item')}.")
    yield from (*tables_summary(agreement_table(result)), line())
    if apart := result.disagreements:
        where = f"All are in {file}." if file else "--disagreements FILE.csv writes them all."
        yield line(f"{counted(len(apart), 'disagreement')}, the widest first. {where}")
        rows = [
            (one.item, one.dimension, f"{one.fresh:g}", by_annotator(one.primary)) for one in apart
        ]
        yield from (table(["Item", "Dimension", ">Fresh", "Primary"], rows[:SHOWN]), line())
    yield line(f"Recorded on {result.benchmark}." if result.benchmark else "Nothing was recorded.")
    yield from findings_summary(findings)


def _verdict(result: DriftResult) -> Text:
    if result.qualified is not None:
        word = "The rubric qualifies." if result.qualified else "The rubric does not qualify."
        return line(word, "bold green" if result.qualified else "bold red")
    if not result.signal:
        return line("No drift.", "bold green")
    return line(f"Drift in {', '.join(result.drifted) or 'the scores overall'}.", "bold red")
