"""The sections that extensions add to a Run's reports."""

from typing import Literal, NamedTuple

from markupsafe import Markup

from switchgate.progress import remark
from switchgate.schemas.errors import InputError
from switchgate.schemas.extension import Internal, ReportSection, SectionWriter, load_extensions
from switchgate.schemas.outside_code import call_outside, name_of
from switchgate.schemas.result import RunResult
from switchgate.store.runs import Run
from switchgate.tasks.report.markup import html_templates, markdown_templates

TEMPLATES = {"html": html_templates(), "md": markdown_templates()}


class SectionRequest(NamedTuple):
    """What one of our own extensions is given to write its sections from."""

    run: Run
    result: RunResult
    form: Literal["html", "md"]
    # Whether the report may hold prompts, answers and people's notes.
    has_text: bool = False


class RenderedSection(NamedTuple):
    """A section in the form that was asked for, with all its text escaped."""

    anchor: str
    title: str
    body: Markup
    style: Markup = Markup()


def added_sections(request: SectionRequest) -> list[RenderedSection]:
    """A user's extension that is broken or gone must not keep a paid Run from its report."""
    try:
        extended, faults = load_extensions(request.run.snapshot().extensions), []
    except InputError as error:
        extended, faults = load_extensions(()), [_left_out(error)]
    sections: list[RenderedSection] = []
    for writer in extended.report_sections:
        if isinstance(writer, Internal):
            sections += writer.call(request)
        elif written := _written(writer, request.result):
            sections.append(_rendered(written, request, len(sections)))
    return sections + [_rendered(one, request, len(sections)) for one in faults]


def _written(writer: SectionWriter, result: RunResult) -> ReportSection | None:
    def as_text() -> ReportSection | None:
        if (section := writer(result.model_copy(deep=True))) is None:
            return None
        # This makes plain text even of a string that is marked as safe markup.
        facts = {f" {name}".strip(): f" {said}".strip() for name, said in section.facts.items()}
        return ReportSection(f" {section.title}".strip(), facts)

    try:
        return call_outside(f"The report section {name_of(writer)}", as_text)
    except InputError as error:
        return _left_out(error)


def _left_out(error: InputError) -> ReportSection:
    """A report travels, so the cause, which may name the author's folders, is told apart."""
    remark(f"The report lacks a section. {error}")
    return ReportSection(
        "Left out",
        {"An extension's section": "It could not be written. Writing this report anew tells why."},
    )


def _rendered(section: ReportSection, request: SectionRequest, earlier: int) -> RenderedSection:
    anchor = f"section-{earlier + 1}"
    template = TEMPLATES[request.form].get_template(f"section.{request.form}.jinja")
    body = template.render(section=section, anchor=anchor)
    return RenderedSection(anchor, section.title, Markup(body))
