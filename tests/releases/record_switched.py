"""Records a home that went from a search to a watched switch, and erased one user on the way.

    python -m tests.releases.record_switched

Run it once for each release, and never edit what it wrote. All its models are simulated.
"""

import json
import os
import tempfile
from importlib.metadata import version
from pathlib import Path

from tests.releases.record import PORT, cli, keep
from tests.team import CANDIDATE, Host, Team, answering, logged, number_in, traffic

ERASED_USER = "ann"
# What a later release must say of the home, as this one did.
READINGS = ("runs", "show latest", "readiness monitor.toml", "rollout latest --format json")


def rated(line):
    line["metadata"]["liked"] = number_in(line["request"]) % 9 > 0
    return line


def use(team):
    hers = logged(9000, "billing", user=ERASED_USER)
    team.log(map(rated, [*traffic(billing=150, legal=150), hers]))
    team.set("traffic", feedback_field="metadata.liked").set("run", sample_size=120)
    team.set("contract", compare="exact", design="sequential").ingest()
    assert team.command("erase", "--user", ERASED_USER, "--json").json["records"] == 1
    team.host.script(CANDIDATE, answering("Certainly:", lambda asked: "legal" in asked))
    found = team.command("search", "--confirm", "--json").json
    assert cli("approve", found["run"]["run_id"], "--by", "support-lead").code == 0
    assert team.command("audit", "--json").json["watch"]
    return found["search_id"]


def main():
    release = Path(__file__).parent / f"{version('switchgate')}-switched"
    release.mkdir()
    with tempfile.TemporaryDirectory() as name, Host(PORT) as host:
        os.chdir(name)
        commands = (*READINGS, f"show {use(Team(name, host, cli))}")
        said = {command: cli(*command.split(), "--json").json for command in commands}
        (release / "readings.json").write_text(json.dumps(said, indent=1).replace(name, ".") + "\n")
        keep(Path(name), release)


if __name__ == "__main__":
    main()
