"""The HTML report: one file that needs no network."""

from jinja2 import Environment, PackageLoader, StrictUndefined
from upath import UPath

from switchgate.schemas import wording
from switchgate.schemas.errors import InputError
from switchgate.store.files import whole_file
from switchgate.store.runs import Run
from switchgate.tasks.report import terms
from switchgate.tasks.report.result import result_of


def write_report(run: Run) -> UPath:
    result = result_of(run)
    if result.status != "completed":
        raise InputError(
            f"Run {run.id} is {result.status}, so it has no report. See `switchgate show {run.id}`."
        )
    pages = Environment(
        loader=PackageLoader("switchgate.tasks.report"), autoescape=True, undefined=StrictUndefined
    )
    page = pages.get_template("report.html.jinja").render(result=result, terms=terms, say=wording)
    with whole_file(run.report_path()) as file:
        file.write(page.encode())
    return run.report_path()
