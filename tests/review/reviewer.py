"""A simulated reviewer's tools: sheets, and the review page."""

import csv
import json
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import uvicorn
from sqlmodel import select

from switchgate.review.app import review_app
from switchgate.review.queue import Queue
from switchgate.review.server import Access, listen
from switchgate.schemas.tables import ReviewRow
from switchgate.store.home import Home
from tests.team import CANDIDATE, answering, logged


def run_with_losses(team, *, lost=10, size=30):
    """A Run on the whole log, whose candidate is wrong on the category "refunds"."""
    team.log([logged(n, "refunds" if n < lost else "general") for n in range(size)])
    team.host.script(CANDIDATE, answering("Sure:", wrong=lambda question: "refunds" in question))
    return team.set("run", sample_size=size).decide()


def truthful(row):
    if "nonsense" in row["answer_a"]:
        return "B>>A"
    return "A>>B" if "nonsense" in row["answer_b"] else "A=B"


def contrary(row):
    """Passes every wrong answer, and fails every right one of the candidate's."""
    if "nonsense" in row["answer_a"] + row["answer_b"]:
        return "A=B"
    return "A>>B" if row["answer_a"].startswith("Certainly") else "B>>A"


def exported(cli, *options):
    result = cli("review", "export", "latest", "blank.csv", "--overwrite", *options)
    assert result.code == 0, result.err
    with Path("blank.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def saved(rows, *, encoding="utf-8", **dialect):
    with Path("filled.csv").open("w", encoding=encoding, newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), **dialect)
        writer.writeheader()
        writer.writerows(rows)
    return Path("filled.csv")


def filled(rows, verdict):
    return [row | {"verdict": verdict(row)} for row in rows]


def hand_in(cli, sheet, *options, by="first"):
    return cli("review", "import", "latest", sheet, "--by", by, "--json", *options)


def stored_rows():
    with Home().session() as session:
        return session.exec(select(ReviewRow).order_by(ReviewRow.id)).all()


@contextmanager
def review_open(*options, stop=signal.SIGINT, **environment):
    """The address of `review open`, which is stopped when the block ends."""
    command = [Path(sys.executable).with_name("switchgate"), "review", "open", "latest"]
    command += ["--port", "0", "--json", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | environment) as server:
        try:
            yield json.loads(b"".join(server.stdout.readline() for _ in range(3)))["url"]
        finally:
            server.send_signal(stop)
    assert server.returncode == 0


@contextmanager
def serving(team, by=None, token=None):
    """The address of the same page, served by this process, which spares the command's imports."""
    access = Access("127.0.0.1", token)
    app = review_app(Queue(team.stored()), 50, access, by)
    server = uvicorn.Server(uvicorn.Config(app, log_config=None))
    with listen(access.host, 0) as listener, ThreadPoolExecutor(1) as thread:
        served = thread.submit(server.run, [listener])
        try:
            yield access.url(listener.getsockname()[1], by)
        finally:
            server.should_exit = True
        served.result()
