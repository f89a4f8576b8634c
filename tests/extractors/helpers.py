import json

from tests.team import logged, number_in


def says(value):
    return {"content": value if isinstance(value, str) else json.dumps(value)}


def calling(*calls, text=None):
    """Each call is a tool's name and its arguments."""
    functions = [{"name": name, "arguments": says(given)["content"]} for name, given in calls]
    listed = [{"id": "c1", "type": "function", "function": one} for one in functions]
    return {"content": text, "tool_calls": listed}


def by_number(answer):
    """A model that answers by the number of the question."""
    return lambda body: says(answer(number_in(body)))["content"]


def line(number, answer=None, truth=None, category="general", **more):
    entry = logged(number, category, answered=answer is not None, **more)
    if answer is not None:
        entry["response"]["choices"][0]["message"] |= says(answer)
    if truth is not None:
        entry["metadata"]["expected"] = truth
    return entry


def reports(team):
    """The Markdown report, and the HTML one up to its list of pairs."""
    markdown = team.cli("report", "latest", "--markdown")
    assert markdown.code == 0, markdown.err
    return markdown.out, team.stored().report_path().read_text().partition('id="pairs"')[0]
