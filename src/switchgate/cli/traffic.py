"""Commands about traffic and the corpus."""

import json
import os
import shlex
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter, validators

from switchgate.cli.arguments import MonitorFile
from switchgate.cli.terminal import JsonFlag, Output, line

if TYPE_CHECKING:
    from switchgate.tasks.ingest.corpus.workers import Workers

Names = Annotated[tuple[str, ...], Parameter(consume_multiple=False)]
MOST_FILES_REPEATED = 4
MOST_SHOWN = 100

Encoding = Annotated[str, Parameter(help="That of text files, such as cp1252 or utf-16.")]


def check(
    files: Annotated[list[str], Parameter(name="FILE")],
    /,
    *,
    records: bool = False,
    show: Annotated[int, Parameter(validator=validators.Number(gte=0, lte=MOST_SHOWN))] = 0,
    extension: Names = (),
    encoding: Encoding = "utf-8",
    as_json: JsonFlag = False,
) -> None:
    """Show how much of some logs can be replayed. Needs no Monitor and stores nothing.

    Args:
        files: Log files, folders or globs. Formats are recognised by themselves.
        records: Print a JSON line for each record instead.
        show: Also print this many records as the conversations that a replay would send.
        extension: An extension whose formats and rules apply, as MODULE:NAME. Repeat it for more.
    """
    from switchgate.cli.summaries.readiness import check_summary
    from switchgate.tasks.ingest.check import LogCheck, record_line

    checked = LogCheck(files, extension, encoding)
    if records:
        _print_lines(map(record_line, checked.records()))
        return
    found = checked.readiness(show)
    Output(as_json).show(found, lambda: check_summary(found))


def _print_lines(documents: Iterable[object]) -> None:
    try:
        for document in documents:
            print(json.dumps(document, default=datetime.isoformat), flush=True)
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would flush again on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def survey(
    files: Annotated[list[str], Parameter(name="FILE")],
    /,
    *,
    html: Path | None = None,
    extension: Names = (),
    encoding: Encoding = "utf-8",
    as_json: JsonFlag = False,
) -> None:
    """Show where the money in some logs goes, use by use. Needs no Monitor and no key.

    Args:
        files: Log files, folders or globs. Formats are recognised by themselves.
        html: Also write the survey to this file, as a page with charts.
        extension: An extension whose formats and rules apply, as MODULE:NAME. Repeat it for more.
    """
    from switchgate.cli.summaries.survey import survey_summary
    from switchgate.tasks.survey.page import write_page
    from switchgate.tasks.survey.surveying import survey_logs

    found = survey_logs(files, extension, encoding)
    if html:
        write_page(found, html)
    options = [word for name in extension for word in ("--extension", name)]
    options += ["--encoding", encoding] * (encoding != "utf-8")
    named = files if len(files) <= MOST_FILES_REPEATED else ["FILE..."]
    command = shlex.join(["switchgate", "init", *named, *options, "--use", "1"])
    said = ["", *([f"Wrote {html}."] if html else []), f"To write a Monitor for a use: {command}"]
    Output(as_json).show(found, lambda: [*survey_summary(found), *map(line, said)])


def init(
    *files: str,
    use: int | None = None,
    every_use: Annotated[bool, Parameter(name="--all")] = False,
    output: Path = Path("monitor.toml"),
    candidate: Names = (),
    judge: Names = (),
    extension: Names = (),
    encoding: Encoding = "utf-8",
    force: bool = False,
    as_json: JsonFlag = False,
) -> None:
    """Write a commented Monitor file for one use of a model in the traffic given.

    Args:
        files: Log files, folders or globs.
        use: The use's number in the survey. By default, the dearest.
        every_use: Write a file for each use, with its number after the name.
        output: The file to write.
        candidate: A model to test, as HOST:MODEL. Repeat it for more.
        judge: A model for the judge pool, as HOST:MODEL. Repeat it for more.
        extension: An extension whose formats and rules apply, as MODULE:NAME. Repeat it for more.
        force: Overwrite the file if it exists.
    """
    from switchgate.cli.summaries.survey import starters_summary
    from switchgate.schemas.errors import InputError
    from switchgate.tasks.survey.page import write_text
    from switchgate.tasks.survey.starter import Starters

    if every_use and use is not None:
        raise InputError("Give either --use or --all.")
    if (every_use or use is not None) and not files:
        raise InputError("Uses are found in logs. Name them, as in `switchgate init logs/ --all`.")
    if output.is_dir():
        raise InputError(f"{output} is a folder. Name a file, such as {output / 'monitor.toml'}.")
    _refuse_existing([] if force or every_use else [output])
    found = Starters(list(files), list(candidate), list(judge), list(extension), encoding)
    starters = found.each(output) if every_use else [found.one(output, use)]
    _refuse_existing([] if force else [one.file for one in starters])
    for starter in starters:
        write_text(starter.file, starter.text)
    written = [
        {"monitor": str(one.file), "use": one.use and one.use.number, "to_do": one.to_do}
        for one in starters
    ]
    document = {"monitor": written[0]["monitor"], "monitors": written, "uses": len(found.uses)}
    Output(as_json).show(document, lambda: starters_summary(starters, len(found.uses)))


def _refuse_existing(files: list[Path]) -> None:
    from switchgate.schemas.errors import InputError

    if file := next(filter(Path.exists, files), None):
        raise InputError(f"{file} exists already. Choose another with --output, or add --force.")


def ingest(
    monitor: MonitorFile,
    /,
    *,
    reingest: bool = False,
    drop_missing: bool = False,
    as_json: JsonFlag = False,
) -> None:
    """Add what is new in a Monitor's traffic to its corpus, and show its readiness.

    Args:
        reingest: Build the corpus anew from its sources, and swap it in whole.
        drop_missing: With --reingest, give up the records whose source is gone.
    """
    from switchgate.schemas.errors import InputError
    from switchgate.schemas.monitor_file import load_monitor
    from switchgate.store.home import Home
    from switchgate.tasks.ingest.corpus.update import ingest_traffic

    if drop_missing and not reingest:
        raise InputError("Only a reingest drops records. Add --reingest.")
    loaded = load_monitor(monitor)
    with _workers() as workers:
        ingest_traffic(
            Home(), loaded, reingest=reingest, drop_missing=drop_missing, workers=workers
        )
    readiness(monitor, as_json=as_json)


@contextmanager
def _workers() -> Iterator["Workers"]:
    """Prefect takes seconds to import, and only Dask needs it."""
    from switchgate.tasks.ingest.corpus.workers import WorkerSettings, on_this_machine

    if not WorkerSettings.read().dask_address:
        yield on_this_machine
        return
    from switchgate.cli.prefect_session import prefect_session
    from switchgate.tasks.ingest.task import chosen_workers

    workers = chosen_workers()
    with prefect_session():
        yield workers


def readiness(monitor: MonitorFile, /, *, as_json: JsonFlag = False) -> None:
    """Show how much of a Monitor's stored corpus can be replayed, and what would raise that."""
    from switchgate.cli.summaries.readiness import readiness_summary
    from switchgate.schemas.monitor_file import load_monitor
    from switchgate.store.home import Home
    from switchgate.store.scope import in_scope
    from switchgate.tasks.classify.categories import classify_corpus
    from switchgate.tasks.ingest.corpus.readiness import corpus_readiness

    loaded = load_monitor(monitor)
    corpus = classify_corpus(Home(), loaded)
    found = corpus_readiness(corpus, loaded, in_scope(corpus, loaded))
    Output(as_json).show(found, lambda: readiness_summary(found))


COMMANDS: tuple[Callable[..., None], ...] = (survey, check, init, ingest, readiness)
