"""Commands that make, check, show and purge a benchmark's versions."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import App, Parameter

from switchgate.cli.arguments import MonitorFile
from switchgate.cli.exits import DONE, HOLD
from switchgate.cli.governance.arguments import By, Named, opened, signer
from switchgate.cli.governance.scores import score, sheet
from switchgate.cli.governance.staleness import change, review
from switchgate.cli.terminal import JsonFlag, Output, line

if TYPE_CHECKING:
    from switchgate.tasks.governance.benchmark.curating import Curator

NewName = Annotated[str, Parameter(help="The new benchmark's name.")]
RubricFile = Annotated[Path, Parameter(help="A TOML file with scale, agreement and [dimensions].")]

benchmark = App(name="benchmark", help="Keep a versioned test set that resembles production.")
for command in (sheet, score, change, review):
    benchmark.command(command)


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
    from switchgate.cli.summaries.benchmark import tell_alignment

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
    from switchgate.cli.summaries.benchmark import tell_alignment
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
    from switchgate.cli.summaries.benchmark import tell_alignment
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
    from switchgate.cli.summaries.benchmark import tell_alignment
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
    from switchgate.cli.summaries.benchmark import tell_alignment

    curator = _curator(monitor, by)
    journal = curator.refresh(name, size, rubric, population)
    tell_alignment(journal, curator.monitor, name.partition("@")[0], json)


@benchmark.command
def show(monitor: MonitorFile, name: Named | None = None, /, *, json: JsonFlag = False) -> None:
    """Show one benchmark or all: versions, alignment, scores by cycle, drift and what is due."""
    from switchgate.cli.summaries.benchmark import tell_benchmarks

    loaded, journal = opened(monitor)
    tell_benchmarks(journal, loaded, name, json)


@benchmark.command
def purge(monitor: MonitorFile, name: Named, /, *, by: By = None, json: JsonFlag = False) -> None:
    """Delete the text of NAME@VERSION, or of every version of NAME. Figures and scores stay."""
    from switchgate.store.governance.benchmarks import find_version, purged_versions
    from switchgate.tasks.governance.benchmark.purging import purge_benchmark

    _, journal = opened(monitor)
    journal = purge_benchmark(journal, name, signer(by))
    found = find_version(journal, name).benchmark
    gone = purged_versions(journal, found)
    labels = ", ".join(f"{found}@{number}" for number in gone)
    said = f"The text of {labels} is deleted. Runs on it keep their own until they are purged."
    Output(json).show({"benchmark": found, "purged": gone}, lambda: [line(said)])


def _curator(monitor: Path, by: str | None) -> "Curator":
    from switchgate.tasks.governance.benchmark.curating import Curator

    loaded, journal = opened(monitor)
    return Curator(journal, loaded, signer(by))
