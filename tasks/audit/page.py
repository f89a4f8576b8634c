"""An audit as an HTML page that needs no network, and as Markdown. Neither holds message text."""

from jinja2 import PackageLoader

from switchgate.schemas import wording
from switchgate.schemas.audit import Audit
from switchgate.store.files import whole_file
from switchgate.store.home import Home
from switchgate.tasks.audit import sentences
from switchgate.tasks.report import markdown
from switchgate.tasks.report.markup import html_templates

HTML = html_templates("switchgate.tasks.audit")
MARKDOWN = markdown.TEMPLATES.overlay(loader=PackageLoader("switchgate.tasks.audit"))
HTML.globals.update(say=wording, tell=sentences)


def write_page(home: Home, audit: Audit) -> Audit:
    """The audit, with the path of its page. `latest.html` beside it is one to bookmark."""
    page = HTML.get_template("audit.html.jinja").render(audit=audit).encode()
    folder = home.artifact("reports", "audits", audit.monitor)
    own = folder / f"{audit.created_at:%Y-%m-%d}-{audit.number}.html"
    for path in (own, folder / "latest.html"):
        with whole_file(path) as file:
            file.write(page)
    return audit.model_copy(update={"report": str(own)})


def audit_markdown(audit: Audit) -> str:
    return MARKDOWN.get_template("audit.md.jinja").render(audit=audit, say=wording, tell=sentences)


def trend_table(audit: Audit) -> list[dict[str, str]]:
    return [
        {
            "Audit": wording.moment(night.at),
            "New records": f"{night.records:,}",
            "Replayable": wording.percent(night.structural),
            "With an answer": wording.percent(night.production_output),
        }
        for night in reversed(audit.trend)
    ]
