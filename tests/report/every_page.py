"""One team's way from a survey to trouble in production, under names that are hard to draw."""

from contextlib import contextmanager
from pathlib import Path

from tests.operating.test_home_page import served
from tests.team import CANDIDATE, answering, logged

LONG, HEBREW, BROKEN = "a-category-" + "x" * 50, "החזרים (2)", "возвраты"
MODEL = "a-model-with-a-very-long-name-" + "y" * 60
RULES = "אתה עוזר. " + "z" * 90


def _calls(first, count, model, output=6):
    lines = [
        logged(first + number, (LONG, HEBREW, BROKEN)[number % 3], model=model)
        for number in range(count)
    ]
    for line in lines:
        line["request"]["messages"].insert(0, {"role": "system", "content": RULES})
        line["response"]["usage"]["completion_tokens"] = output
    return lines


@contextmanager
def every_page(team, home):
    """By name, the address of each page that is not the review's."""
    team.log(_calls(0, 300, "big-2026")).set("contract", compare="exact")
    team.settings["models"][MODEL] = team.settings["models"].pop("small")
    team.set("run", candidates=[MODEL], sample_size=60)
    team.host.script(CANDIDATE, answering("Certainly:", lambda asked: BROKEN in asked))
    found = team.command("search", "--confirm", "--json").json
    team.cli("approve", "latest", "--by", "דני")
    moved = [one for one in _calls(300, 300, CANDIDATE, 90) if BROKEN not in str(one["metadata"])]
    files = {
        "search": found["report"],
        "audit": team.log(moved, "after.jsonl").audit().json["report"],
        "report": team.cli("report", "latest", "--json").json["report"],
        "summary": team.cli("report", "latest", "--summary", "--json").json["summary"],
        "survey": team.folder / "survey.html",
    }
    team.cli("survey", "logs", "--html", "survey.html")
    with served(home) as url:
        yield {name: Path(file).as_uri() for name, file in files.items()} | {"home": url}
