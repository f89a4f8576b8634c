"""Records a release: its public surface, and a small home as it writes one.

    python -m tests.releases.record

Run it once for each release, and never edit what it wrote. All its models are simulated, and its
reviews and scores are made up.
"""

import contextlib
import io
import json
import os
import shutil
import sqlite3
import tempfile
from importlib.metadata import version
from pathlib import Path

from switchgate.cli.main import run_command
from tests.conftest import Result
from tests.governance import steward as making
from tests.releases.surface import surface
from tests.review import reviewer
from tests.runs.trouble import after
from tests.team import CANDIDATE, Host, Team, error

# A paused Run has frozen its models' address, so the host that resumes it must have the same.
PORT = 18741
BY = ("--by", "support-lead")
# What a later release must say of the home, as this one did.
READINGS = (
    "runs",
    "readiness monitor.toml",
    "categories list monitor.toml",
    "benchmark show monitor.toml golden",
    "regression list monitor.toml",
    "incident list monitor.toml",
)


def cli(*arguments):
    with contextlib.redirect_stdout(io.StringIO()) as out:
        return Result(run_command([str(one) for one in arguments]), out.getvalue(), "")


def use(team):
    steward = making.Steward(team)
    team.set("regression", file="regressions.jsonl").set("policy", incident_examples=2)
    team.set("run", sample_size=30).log(reviewer_traffic())
    steward.does("ingest")
    steward.does("categories activate", "refunds", *BY)
    steward.does("incident add", "flattery", "--note", "It agreed with a wrong claim.", *BY)
    steward.does(
        "regression add", making.write_lines("in.jsonl", making.failures(2, "flattery")), *BY
    )
    steward.teaches_judges()
    assert steward.calibrates(making.gold_pairs(8, flattery=2), *BY).code == 0
    steward.does("benchmark draw", "golden", "--size", "20", "--rubric", "rubric.toml", *BY)
    steward.does("benchmark sheet", "golden", "sheet.csv")
    rows = [[row["item"], "support-lead", "accuracy", 4] for row in making.read_sheet("sheet.csv")]
    sheet = making.write_sheet("scores.csv", [making.LONG, *rows])
    steward.does("benchmark score", "golden", sheet, "--cycle", "one", *BY)
    reviewer.run_with_losses(team)
    sheet = reviewer.saved(reviewer.filled(reviewer.exported(cli), reviewer.truthful))
    assert reviewer.hand_in(cli, sheet, by="support-lead").code == 0
    steward.does("audit")
    team.host.fail(CANDIDATE, error(402, "Out of credit."), after(10))
    assert team.run("--seed", "8").code == 4


def reviewer_traffic():
    return [reviewer.logged(n, "refunds" if n < 10 else "general") for n in range(30)]


def keep(folder, release):
    with contextlib.closing(sqlite3.connect(folder / ".switchgate/switchgate.db")) as database:
        database.execute("VACUUM INTO ?", [str(folder / "packed.db")])
    derived = shutil.ignore_patterns("reports", "records", "switchgate.db*")
    shutil.copytree(folder / ".switchgate", release / "home", ignore=derived)
    shutil.copy(folder / "packed.db", release / "home/switchgate.db")
    shutil.copytree(folder / "logs", release / "logs")
    for file in (folder / "monitor.toml", *folder.glob("regressions.jsonl")):
        shutil.copy(file, release)


def main():
    release = Path(__file__).parent / version("switchgate")
    release.mkdir()
    (release / "surface.txt").write_text("".join(f"{line}\n" for line in sorted(surface())))
    with tempfile.TemporaryDirectory() as name, Host(PORT) as host:
        os.chdir(name)
        use(Team(name, host, cli))
        shutil.rmtree(".switchgate/reports")
        said = {command: cli(*command.split(), "--json").json for command in READINGS}
        (release / "record.json").write_text(cli("check", "logs", "--records").out.split("\n")[0])
        (release / "readings.json").write_text(json.dumps(said, indent=1) + "\n")
        keep(Path(name), release)


if __name__ == "__main__":
    main()
