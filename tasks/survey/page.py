"""A survey as one HTML page that needs no network."""

from datetime import date, timedelta
from pathlib import Path
from typing import NamedTuple

from switchgate.schemas import wording
from switchgate.schemas.errors import InputError
from switchgate.schemas.survey import Survey
from switchgate.tasks.report.markup import html_templates
from switchgate.tasks.survey import sentences

HTML = html_templates("switchgate.tasks.survey")
# Macros that a template imports see only the globals.
HTML.globals.update(say=wording, tell=sentences)

# The first few uses have a colour each, and the others share one.
COLOURED = 5
MOST_WEEKS = 26
MOST_USES = 50


class WeekBar(NamedTuple):
    start: date
    # For each colour, the week's dollars, or its calls where no price is known at all.
    amounts: list[float]
    is_partial: bool


def write_page(survey: Survey, file: Path) -> None:
    page = HTML.get_template("survey.html.jinja").render(
        survey=survey, uses=survey.uses[:MOST_USES], weeks=_weeks(survey), coloured=COLOURED
    )
    if file.is_file() and file.suffix.lower() not in (".html", ".htm"):
        # As after `--html logs/*.jsonl`, where a log would be taken for the page's name.
        raise InputError(f"{file} exists and is no HTML file. Name the page, as in survey.html.")
    write_text(file, page)


def write_text(file: Path, text: str) -> None:
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8", errors="replace")
    except OSError as error:
        raise InputError(f"{file}: cannot write it: {error.strerror}.") from None


def _weeks(survey: Survey) -> list[WeekBar]:
    """The last weeks of the logs, with those in which nothing was logged."""
    amounts: dict[date, list[float]] = {}
    for use in survey.uses:
        for week in use.weeks:
            own = amounts.setdefault(week.start, [0.0] * (COLOURED + 1))
            own[min(use.number - 1, COLOURED)] += (week.usd or 0) if survey.usd else week.calls
    if not (survey.first_timestamp and survey.last_timestamp):
        return []
    first, last = survey.first_timestamp.date(), survey.last_timestamp.date()
    count = min(MOST_WEEKS, (max(amounts) - min(amounts)).days // 7 + 1)
    starts = [max(amounts) - timedelta(weeks=back) for back in reversed(range(count))]
    return [
        WeekBar(start, amounts.get(start, []), start < first or (last - start).days < 6)
        for start in starts
    ]
