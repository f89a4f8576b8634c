"""Commands that give a benchmark to people, and take in their scores."""

from pathlib import Path
from typing import TYPE_CHECKING

from switchgate.cli.arguments import MonitorFile, Overwrite
from switchgate.cli.governance.arguments import Named, opened, signer
from switchgate.cli.terminal import JsonFlag, Output, line
from switchgate.schemas.wording import counted

if TYPE_CHECKING:
    pass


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
    from switchgate.review.sheets.blank_scores import export_items
    from switchgate.store.governance.benchmarks import find_version
    from switchgate.store.runs import find_run
    from switchgate.tasks.governance.benchmark.items import Items

    loaded, journal = opened(monitor)
    items = Items(journal, find_version(journal, name))
    chosen = items.every(find_run(journal.home, run) if run else None)
    count, rubric = export_items(loaded, items, chosen, file, overwrite)
    back = loaded.command("benchmark score", items.version.label, str(file), "--by", "NAME")
    said = f"Wrote {counted(count, 'item')} to {file}, and the rubric to {rubric}. Then run {back}."
    Output(json).show(
        {"file": str(file), "items": count, "rubric": str(rubric)}, lambda: [line(said)]
    )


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
    from switchgate.cli.summaries.benchmark import tell_scores
    from switchgate.review.sheets.filled_scores import ScoreReader
    from switchgate.schemas.governance.benchmarked import cycle_id
    from switchgate.store.governance.benchmarks import find_version
    from switchgate.tasks.governance.benchmark.items import Items
    from switchgate.tasks.governance.benchmark.scoring import record_scores

    loaded, journal = opened(monitor)
    version, person = find_version(journal, name), signer(by)
    scores = ScoreReader.of(Items(journal, version), by).read(file)
    journal, added = record_scores(journal, version, cycle_id(cycle), scores, loaded.policy, person)
    tell_scores(journal, loaded, name, {"added": added, "unchanged": len(scores) - added}, json)
