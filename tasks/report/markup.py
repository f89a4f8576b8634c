"""HTML from templates, in which whatever is filled in stays text."""

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from switchgate.schemas import wording


def html_templates(*packages: str) -> Environment:
    """The templates of these packages and of the report, whose styles and macros all share."""
    return Environment(
        loader=ChoiceLoader([PackageLoader(one) for one in (*packages, "switchgate.tasks.report")]),
        autoescape=True,
        finalize=_as_text,
        undefined=StrictUndefined,
    )


def _as_text(value: object) -> object:
    return wording.printable(value, keep="\t\r\n") if type(value) is str else value
