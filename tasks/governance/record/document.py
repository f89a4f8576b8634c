"""The five sections, written from the journal: as the decision record, and in a Run's report."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from markupsafe import Markup
from upath import UPath

from switchgate.schemas.governance.state import Governance
from switchgate.schemas.monitor import Monitor
from switchgate.schemas.wording import day
from switchgate.store.files import whole_file
from switchgate.tasks.governance.journal import Journal, open_journal
from switchgate.tasks.governance.record.benchmarks import (
    alignment_section,
    drift_section,
    staleness_section,
)
from switchgate.tasks.governance.record.citations import with_citations
from switchgate.tasks.governance.record.decisions import Decisions, decisions_of
from switchgate.tasks.governance.record.judges import calibration_section, choice_of_judges
from switchgate.tasks.governance.record.layout import Block, ReasonsOnly, Section, Table, Words
from switchgate.tasks.governance.record.suite import (
    latest_results,
    regressed_examples,
    regression_section,
)
from switchgate.tasks.governance.state import is_governed, survey_governance
from switchgate.tasks.report.markup import html_templates, markdown_templates
from switchgate.tasks.report.sections import RenderedSection, SectionRequest
from switchgate.tasks.report.sentences import SIMULATED

TEMPLATES = {"html": html_templates(__package__), "md": markdown_templates(__package__)}


@dataclass(frozen=True)
class DecisionRecord:
    monitor: str
    decisions: Decisions
    governance: Governance
    is_governed: bool
    sections: list[Section]
    acts: int
    simulated: bool
    has_words: bool

    @property
    def date(self) -> str:
        return day(self.governance.at)

    @property
    def safeguards(self) -> str:
        if not self.is_governed:
            return f"The {len(self.sections)} safeguards are optional, and none is in use"
        sound = sum(section.state == "in order" for section in self.sections)
        verb = "is" if sound == 1 else "are"
        return f"{sound} of the {len(self.sections)} safeguards of {self.monitor} {verb} in order"

    @property
    def disclaimers(self) -> list[str]:
        said = {
            SIMULATED: self.simulated,
            "Notes and descriptions are left out, as report_text is off.": not self.has_words,
        }
        return [text for text, applies in said.items() if applies]

    def markdown(self) -> str:
        return TEMPLATES["md"].get_template("record.md.jinja").render(record=self)

    def html(self) -> str:
        return TEMPLATES["html"].get_template("record.html.jinja").render(record=self)


def record_of(journal: Journal, monitor: Monitor) -> DecisionRecord:
    governed = survey_governance(journal, monitor)
    words, run = Words(journal if monitor.report_text else None, monitor.privacy.mask), monitor.run
    choice, results = [choice_of_judges(governed, monitor)], latest_results(journal)
    models = map(monitor.entry, (run.control, *monitor.candidate_models(), *run.judges))
    return DecisionRecord(
        monitor=monitor.name,
        decisions=decisions_of(journal.home, monitor),
        governance=governed,
        is_governed=is_governed(journal, monitor),
        sections=[
            with_citations(one, journal, words)
            for one in five_sections(governed, words, choice, results)
        ],
        acts=len(journal.acts),
        simulated=any(model.simulated for model in models),
        has_words=monitor.report_text,
    )


def record_paths(journal: Journal) -> list[UPath]:
    return [journal.home.artifact("records", f"{journal.monitor}.{end}") for end in ("md", "html")]


def write_record(journal: Journal, record: DecisionRecord) -> tuple[UPath, UPath]:
    """As Markdown and as HTML. Like a report, it is derived and can be made anew."""
    paths = record_paths(journal)
    for path, text in zip(paths, (record.markdown(), record.html()), strict=True):
        with whole_file(path) as file:
            file.write(text.encode())
    return paths[0], paths[1]


def five_sections(
    governed: Governance, words: Words, choice: Sequence[Block] = (), results: Sequence[Table] = ()
) -> list[Section]:
    return [
        alignment_section(governed, words),
        calibration_section(governed, words, choice),
        drift_section(governed, words),
        regression_section(governed, words, results),
        staleness_section(governed, words),
    ]


def report_section(request: SectionRequest) -> Iterator[RenderedSection]:
    """The safeguards as they stood when the Run was approved, and the examples that it failed."""
    run, result, form, has_text = request
    if not result.governance:
        return
    journal = open_journal(run.home, result.monitor)
    words = ReasonsOnly(journal, run.snapshot().mask) if has_text else Words()
    body = (
        TEMPLATES[form]
        .get_template(f"governance.{form}.jinja")
        .render(
            result=result,
            safeguards=five_sections(result.governance, words),
            regressed=list(regressed_examples(run)) if has_text else [],
        )
    )
    style = TEMPLATES["html"].get_template("governance.css").render()
    yield RenderedSection("governance", "Governance", Markup(body), Markup(style))
