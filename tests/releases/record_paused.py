"""Records a home whose Run is paused among its judge calls, and how that release ends the Run.

    python -m tests.releases.record_paused

Run it once for each release, and never edit what it wrote. All its models are simulated.
"""

import json
import os
import tempfile
from importlib.metadata import version
from pathlib import Path

from tests.releases.record import PORT, cli, keep
from tests.runs.trouble import after
from tests.team import CANDIDATE, Host, Team, answering, error, number_in, traffic


def with_models(host):
    """The candidate is wrong on a third of the questions, and the control fails two."""
    host.script(CANDIDATE, answering("Sure:", lambda asked: number_in(asked) % 3 == 0))
    host.script("other-2026", answering("Well:"))
    host.fail("big-2026", error(400, "Filtered."), lambda body: number_in(body) in (5, 44))
    return host


def use(team):
    team.log(traffic(general=30, refunds=30)).set("run", sample_size=45)
    team.set("categories.refunds", label="refunds")
    team.set("contract", measure="net", critical=["refunds"], allowed_critical_loss=0.25)
    team.add_candidate("other", answering("Well:"))
    assert team.decide()["verdict"] == "hold"
    team.host.fail("j2-2026", error(402, "Out of credit."), after(60))
    assert team.run("--seed", "8").code == 4


def flow_in_the_manual():
    manual = (Path(__file__).parents[2] / "docs/extending.md").read_text()
    return manual.partition("## A flow of your own")[2].split("```")[1].removeprefix("python\n")


def main():
    release = Path(__file__).parent / f"{version('switchgate')}-paused"
    release.mkdir()
    with tempfile.TemporaryDirectory() as name, Host(PORT) as host:
        os.chdir(name)
        use(Team(name, with_models(host), cli))
        keep(Path(name), release)
        (release / "own_flow.txt").write_text(flow_in_the_manual())
        host.mend()
        ended = cli("resume", "latest", "--json").json
        (release / "ended.json").write_text(json.dumps(ended["candidates"], indent=1) + "\n")


if __name__ == "__main__":
    main()
