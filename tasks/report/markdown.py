"""The result as Markdown, for a pull request or Prefect. It holds no prompt and no answer."""

from switchgate.schemas.result import RunResult
from switchgate.store.runs import Run
from switchgate.tasks.report import answers, sentences
from switchgate.tasks.report.markup import as_markdown, markdown_templates
from switchgate.tasks.report.sections import SectionRequest, added_sections
from switchgate.terms.verdict import readings_of

TEMPLATES = markdown_templates()


def markdown_report(run: Run, result: RunResult) -> str:
    sections = added_sections(SectionRequest(run, result, "md"))
    template = TEMPLATES.get_template("report.md.jinja")
    return template.render(
        result=result, tell=sentences, answers=answers, readings_of=readings_of, sections=sections
    )


def terms_table(result: RunResult) -> list[dict[str, str]]:
    """A row for each candidate and term. Prefect reads the cells of a table as Markdown."""
    rows = [
        {"Candidate": candidate.name, "Verdict": sentences.verdict(candidate)} | term.cells()
        for candidate in result.ranked
        for term in readings_of(candidate)
    ]
    return [{heading: as_markdown(cell) for heading, cell in row.items()} for row in rows]
