"""Commands about traffic and the corpus."""

import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from switchgate.cli.arguments import MonitorFile
from switchgate.cli.terminal import JsonFlag, Output, line

if TYPE_CHECKING:
    from switchgate.tasks.ingest.corpus.workers import Workers

Names = Annotated[tuple[str, ...], Parameter(consume_multiple=False)]


def check(
    files: Annotated[list[str], Parameter(name="FILE")],
    /,
    *,
    records: bool = False,
    extension: Names = (),
    as_json: JsonFlag = False,
) -> None:
    """Show how much of some logs can be replayed. Needs no Monitor and stores nothing.

    Args:
        files: Log files, folders or globs. Formats are recognised by themselves.
        records: Print a JSON line for each record instead.
        extension: An extension whose formats and rules apply, as MODULE:NAME. Repeat it for more.
    """
    from switchgate.cli.summaries.readiness import readiness_summary
    from switchgate.tasks.ingest.check import LogCheck, record_line

    checked = LogCheck(files, extension)
    if records:
        _print_lines(map(record_line, checked.records()))
        return
    found = checked.readiness()
    Output(as_json).show(found, lambda: readiness_summary(found))


def _print_lines(documents: Iterable[object]) -> None:
    try:
        for document in documents:
            print(json.dumps(document, default=datetime.isoformat), flush=True)
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would flush again on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def init(
    *files: str,
    output: Path = Path("monitor.toml"),
    candidate: Names = (),
    judge: Names = (),
    extension: Names = (),
    force: bool = False,
    as_json: JsonFlag = False,
) -> None:
    """Write a commented Monitor file, filled in from the traffic given.

    Args:
        files: Log files, folders or globs.
        output: The file to write.
        candidate: A model to test, as HOST:MODEL. Repeat it for more.
        judge: A model for the judge pool, as HOST:MODEL. Repeat it for more.
        extension: An extension whose formats and rules apply, as MODULE:NAME. Repeat it for more.
        force: Overwrite the file if it exists.
    """
    from shlex import quote

    from switchgate.schemas.errors import InputError
    from switchgate.tasks.ingest.starter import starter_monitor

    if output.exists() and not force:
        raise InputError(f"{output} exists already. Choose another with --output, or add --force.")
    text = starter_monitor(output, list(files), list(candidate), list(judge), list(extension))
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        output.write_text(text, encoding="utf-8", errors="replace")
    except OSError as error:
        raise InputError(f"{output}: cannot write it: {error.strerror}.") from None
    to_do = "Check its terms" if candidate and judge else "Name its candidates and judges"
    steps = (f"  switchgate {command} {quote(str(output))}" for command in ("ingest", "plan"))
    said = [f"Wrote {output}. {to_do}, then:", *steps]
    Output(as_json).show({"monitor": str(output)}, lambda: map(line, said))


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


COMMANDS: tuple[Callable[..., None], ...] = (check, init, ingest, readiness)
