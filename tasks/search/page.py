"""A search's page: one file that needs no network, and holds no prompt and no answer."""

from collections.abc import Iterator
from itertools import cycle
from string import ascii_uppercase
from typing import NamedTuple

from upath import UPath

from switchgate.schemas import wording
from switchgate.schemas.errors import InputError
from switchgate.schemas.search import SearchResult
from switchgate.store.files import whole_file
from switchgate.store.runs import Run
from switchgate.tasks.report import sentences as of_run
from switchgate.tasks.report.markup import html_templates, markdown_templates
from switchgate.tasks.report.page import Axis
from switchgate.tasks.search import sentences
from switchgate.tasks.search.result import search_result

PACKAGE = "switchgate.tasks.search"
HTML, MARKDOWN = html_templates(PACKAGE), markdown_templates(PACKAGE)


class Point(NamedTuple):
    """A route on the plot of savings against loss."""

    name: str
    # What stands in its dot.
    mark: str
    kind: str
    loss: float
    savings: float


def write_page(search: Run) -> UPath:
    result = search_result(search)
    if result.status != "completed":
        raise InputError(
            f"Search {search.id} is {result.status}. See `switchgate show {search.id}`."
        )
    contract, points = search.snapshot().contract, list(_points(result))
    losses, savings = [one.loss for one in points], [one.savings for one in points]
    page = HTML.get_template("search.html.jinja").render(
        result=result,
        contract=contract,
        cells={(one.category, one.candidate): one for one in result.cells},
        points=points,
        across=Axis.around(min([0, *losses]), max([2 * contract.allowed_loss, *losses])),
        up=Axis.around(min([0, contract.min_savings or 0, *savings]), 1),
        say=wording,
        tell=of_run,
        found=sentences,
    )
    with whole_file(search.report_path()) as file:
        file.write(page.encode())
    return search.report_path()


def search_markdown(result: SearchResult) -> str:
    template = MARKDOWN.get_template("search.md.jinja")
    return template.render(result=result, tell=of_run, found=sentences)


def _points(result: SearchResult) -> Iterator[Point]:
    """Each candidate as a whole, and each rung. All are the search's expectations."""
    for name, letter in zip(result.candidates, cycle(ascii_uppercase)):
        cells = [
            (one, result.categories[one.category]) for one in result.cells if one.candidate == name
        ]
        share, cost = (
            sum(getattr(part, key) for _, part in cells) for key in ("share", "cost_share")
        )
        if share and cost and all(one.savings is not None for one, _ in cells):
            loss = sum(one.expected_loss * part.share for one, part in cells) / share
            saved = sum((one.savings or 0) * part.cost_share for one, part in cells) / cost
            yield Point(f"everything to {name}", letter, "whole", min(1, loss), max(-1, saved))
    for number, rung in enumerate(result.ladder, 1):
        if rung.expected_savings is not None:
            kind = "proposed" if rung == result.proposed else "rung"
            yield Point(rung.name, str(number), kind, rung.expected_loss, rung.expected_savings)
