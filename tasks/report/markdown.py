"""The result as Markdown, for a pull request or Prefect. It holds no prompt and no answer."""

import re

from jinja2 import Environment, PackageLoader, StrictUndefined

from switchgate.schemas.result import RunResult
from switchgate.schemas.wording import printable
from switchgate.tasks.governance.record.document import safeguards_of
from switchgate.tasks.report import sentences
from switchgate.terms.verdict import readings_of

# An underscore between letters is no markup, and is common in names.
MARKUP = re.compile(r"[\\`*~\[\]<>|&#$]|(?<![^\W_])_|_(?![^\W_])")
# What GitHub turns into a mention, a reference or a link, even when it is escaped.
LINKED = re.compile(r"@(?=\w)|#(?=\d)|:(?=//)|(?<=www)(?=\.)", re.IGNORECASE)
WORD_JOINER = "\u2060"


def as_markdown(value: object) -> str:
    """Text that Markdown shows as it is, when it follows other text on its line."""
    text = LINKED.sub(rf"\g<0>{WORD_JOINER}", printable(str(value), keep=""))
    return MARKUP.sub(r"\\\g<0>", text)


TEMPLATES = Environment(
    loader=PackageLoader("switchgate.tasks.report"),
    finalize=as_markdown,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def markdown_report(result: RunResult) -> str:
    template = TEMPLATES.get_template("report.md.jinja")
    return template.render(
        result=result, tell=sentences, readings_of=readings_of, safeguards=safeguards_of(result)
    )


def terms_table(result: RunResult) -> list[dict[str, str]]:
    """A row for each candidate and term. Prefect reads the cells of a table as Markdown."""
    rows = [
        {"Candidate": candidate.name, "Verdict": sentences.verdict(candidate)} | term.cells()
        for candidate in result.ranked
        for term in readings_of(candidate)
    ]
    return [{heading: as_markdown(cell) for heading, cell in row.items()} for row in rows]
