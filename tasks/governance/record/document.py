"""The evaluation decision record: five sections, written from the journal."""

from collections.abc import Sequence
from dataclasses import dataclass

from upath import UPath

from switchgate.schemas.governance.state import Governance
from switchgate.schemas.monitor import Monitor
from switchgate.schemas.result import RunResult
from switchgate.schemas.wording import day
from switchgate.store.files import whole_file
from switchgate.store.governance.journal import Journal, open_journal
from switchgate.store.home import Home
from switchgate.tasks.governance.record.benchmarks import (
    alignment_section,
    drift_section,
    staleness_section,
)
from switchgate.tasks.governance.record.judges import calibration_section, choice_of_judges
from switchgate.tasks.governance.record.layout import Block, ReasonsOnly, Section, Table, Words
from switchgate.tasks.governance.record.suite import latest_results, regression_section
from switchgate.tasks.governance.state import survey_governance
from switchgate.tasks.report import markdown
from switchgate.tasks.report.markup import html_templates
from switchgate.tasks.report.sentences import SIMULATED

PAGES = html_templates()


@dataclass(frozen=True)
class DecisionRecord:
    monitor: str
    governance: Governance
    sections: list[Section]
    acts: int
    simulated: bool
    has_words: bool

    @property
    def date(self) -> str:
        return day(self.governance.at)

    @property
    def headline(self) -> str:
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
        return markdown.TEMPLATES.get_template("record.md.jinja").render(record=self)

    def html(self) -> str:
        return PAGES.get_template("record.html.jinja").render(record=self)


def record_of(journal: Journal, monitor: Monitor) -> DecisionRecord:
    governed = survey_governance(journal, monitor)
    words, run = Words(journal if monitor.report_text else None), monitor.run
    choice, results = [choice_of_judges(governed, monitor)], latest_results(journal)
    models = map(monitor.entry, (run.control, *run.candidates, *run.judges))
    return DecisionRecord(
        monitor=monitor.name,
        governance=governed,
        sections=five_sections(governed, words, choice, results),
        acts=len(journal.acts),
        simulated=any(model.simulated for model in models),
        has_words=monitor.report_text,
    )


def write_record(journal: Journal, record: DecisionRecord) -> tuple[UPath, UPath]:
    """As Markdown and as HTML. Like a report, it is derived and can be made anew."""
    paths = [journal.home.artifact("records", f"{record.monitor}.{end}") for end in ("md", "html")]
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


def safeguards_of(result: RunResult, home: Home | None = None) -> list[Section]:
    """As they stood when the Run was approved. With a home, they give each withdrawal's note."""
    if not result.governance:
        return []
    words = ReasonsOnly(open_journal(home, result.monitor)) if home else Words()
    return five_sections(result.governance, words)
