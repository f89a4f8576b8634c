"""HTML and Markdown from templates, in which whatever is filled in stays text."""

import re

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from switchgate.schemas import wording
from switchgate.tasks.report.direction import as_code, as_prose

# An underscore between letters is no markup, and is common in names.
MARKUP = re.compile(r"[\\`*~\[\]<>|&#$]|(?<![^\W_])_|_(?![^\W_])")
# What GitHub turns into a mention, a reference or a link, even when it is escaped.
LINKED = re.compile(r"@(?=\w)|#(?=\d)|:(?=//)|(?<=www)(?=\.)", re.IGNORECASE)
WORD_JOINER = "\u2060"


def html_templates(*packages: str) -> Environment:
    """The templates of these packages and of the report, whose styles and macros all share."""
    templates = Environment(
        loader=_loader(packages),
        autoescape=True,
        finalize=_as_text,
        undefined=StrictUndefined,
    )
    templates.filters.update(prose=as_prose, code=as_code)
    return templates


def markdown_templates(*packages: str) -> Environment:
    return Environment(
        loader=_loader(packages),
        finalize=lambda value: value if isinstance(value, Markup) else as_markdown(value),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def _loader(packages: tuple[str, ...]) -> ChoiceLoader:
    return ChoiceLoader([PackageLoader(one) for one in (*packages, "switchgate.tasks.report")])


def _as_text(value: object) -> object:
    return wording.readable(value) if type(value) is str else value


def as_markdown(value: object) -> str:
    """Text that Markdown shows as it is, when it follows other text on its line."""
    text = LINKED.sub(rf"\g<0>{WORD_JOINER}", wording.printable(str(value), keep=""))
    return MARKUP.sub(r"\\\g<0>", text)
