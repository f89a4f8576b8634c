"""An audit in words, as an HTML page that needs no network, and as Markdown.

The words are written once for the terminal, the page and Prefect. They hold no message text.
"""

from jinja2 import PackageLoader

from switchgate.schemas import wording
from switchgate.schemas.audit import SINCE, Audit
from switchgate.schemas.wording import counted, moment, percent
from switchgate.store.files import whole_file
from switchgate.store.home import Home
from switchgate.tasks.audit import watch_words
from switchgate.tasks.report import markdown
from switchgate.tasks.report.markup import html_templates

HTML = html_templates("switchgate.tasks.audit")
MARKDOWN = markdown.TEMPLATES.overlay(loader=PackageLoader("switchgate.tasks.audit"))
# Macros that a template imports see only the globals.
HTML.globals.update(say=wording)

STANDINGS = {
    "current": "It still describes the traffic.",
    "outdated": "It no longer describes the traffic.",
    "superseded": "It is superseded.",
}


def write_page(home: Home, audit: Audit) -> Audit:
    """The audit, with the path of its page. `latest.html` beside it is one to bookmark."""
    page = HTML.get_template("audit.html.jinja").render(_context(audit)).encode()
    folder = home.artifact("reports", "audits", audit.monitor)
    own = folder / audit.trend[-1].page
    for path in (own, folder / "latest.html"):
        with whole_file(path) as file:
            file.write(page)
    return audit.model_copy(update={"report": str(own)})


def audit_markdown(audit: Audit) -> str:
    return MARKDOWN.get_template("audit.md.jinja").render(_context(audit))


def _context(audit: Audit) -> dict[str, object]:
    named = {
        "say": wording,
        "words": watch_words,
        "headline": headline,
        "facts": facts,
        "SINCE": SINCE,
    }
    return {"audit": audit, **named}


def trend_table(audit: Audit) -> list[dict[str, str]]:
    return [
        {
            "Audit": moment(night.at),
            "New records": f"{night.records:,}",
            "Replayable": percent(night.structural),
            "With an answer": percent(night.production_output),
        }
        for night in reversed(audit.trend)
    ]


def headline(audit: Audit) -> str:
    if not audit.findings:
        return "All quiet"
    blocking = sum(finding.severity == "blocking" for finding in audit.findings)
    return counted(len(audit.findings), "finding") + (f", {blocking} blocking" if blocking else "")


def facts(audit: Audit) -> list[tuple[str, str]]:
    return [
        *([("In production", watch_words.in_brief(audit.watch))] if audit.watch else []),
        (_stretch(audit), _new_traffic(audit)),
        ("Corpus", _corpus(audit)),
        *([("Retention", audit.erased.in_words())] if audit.erased else []),
        ("Expectations", _expectations(audit)),
        ("Observed control", _observed_control(audit)),
        ("Last verdict", _last_verdict(audit)),
    ]


def _stretch(audit: Audit) -> str:
    """Nothing is new to a first audit. It takes the last day, or all of a log without times."""
    if audit.number > 1:
        return "New traffic"
    return "The log's last day" if audit.position.logged_until else "The whole log"


def _new_traffic(audit: Audit) -> str:
    night = audit.trend[-1]
    if not night.records:
        return "None in scope."
    return (
        f"{counted(night.records, 'record')} in scope: {percent(night.structural)} can be "
        f"replayed, and {percent(night.production_output)} of those have a usable answer."
    )


def _corpus(audit: Audit) -> str:
    found = audit.readiness
    newest = f" The newest is from {moment(found.last_timestamp)}." if found.last_timestamp else ""
    return f"{found.replayable:,} of {counted(found.records, 'record')} can be replayed.{newest}"


def _expectations(audit: Audit) -> str:
    checked = audit.expectations
    said = f"Great Expectations checked the {counted(checked.records, 'record')} ingested last."
    misses = [f"{miss.unexpected:,} {miss.description}" for miss in checked.missed]
    return " ".join([said, *(misses or ["Every expectation was met."])])


def _observed_control(audit: Audit) -> str:
    if not (observed := audit.observed_control):
        return "Unknown, as no Run could be planned."
    if observed.available:
        return "Available: logged answers can stand as the control's."
    checks = (str(one.check).replace("_", " ") for one in observed.failed)
    return f"Not available, because of these checks: {', '.join(checks)}."


def _last_verdict(audit: Audit) -> str:
    if not (last := audit.last_verdict):
        return "None yet."
    verdicts = ", ".join(
        f"{verdict} for {last.titles.get(name, name)}" for name, verdict in last.verdicts.items()
    )
    why = last.reasons if last.standing == "superseded" else []
    said = f"Run {last.run_id} of {last.created_at:%Y-%m-%d}: {verdicts}."
    return " ".join([said, STANDINGS[last.standing], *why])
