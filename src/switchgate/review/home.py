"""The home page of `serve`: where each Monitor stands, with links to its reports and its review.

It shows what is stored and changes none of it. Only the review queue behind it takes verdicts.
"""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated
from urllib.parse import quote, unquote, urlencode

from fastapi import FastAPI, HTTPException, Path, Request, Response
from fastapi.responses import HTMLResponse
from starlette.concurrency import run_in_threadpool
from starlette.types import Receive, Scope, Send
from upath import UPath

from switchgate.review.app import review_app
from switchgate.review.queue import Queue
from switchgate.review.server import TEMPLATES, Access, guarded_app
from switchgate.schemas import wording
from switchgate.schemas.audit import Audit
from switchgate.schemas.errors import InputError
from switchgate.schemas.result import RunResult
from switchgate.schemas.signoff import Signoff, in_force
from switchgate.store.audits import latest_audit
from switchgate.store.history import latest_verdict
from switchgate.store.home import Home
from switchgate.store.runs import Run, list_runs
from switchgate.store.signoffs import signoffs_of
from switchgate.tasks.audit import page as of_audit
from switchgate.tasks.audit.watch_words import since_approval
from switchgate.tasks.report import sentences
from switchgate.tasks.report.page import write_report
from switchgate.tasks.report.result import result_of

EARLIER_RUNS = 8
COOKIE = "switchgate_token"
POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; frame-ancestors 'none'"
HEADERS = {"Cache-Control": "no-store", "Referrer-Policy": "same-origin"}

PageName = Annotated[str, Path(pattern=r"^[\w-]+$")]


@dataclass(frozen=True)
class Standing:
    """Of one Monitor."""

    name: str
    latest: RunResult | None
    approval: Signoff | None
    # What the approved candidate is called.
    approved: str | None
    audit: Audit | None
    # Newest first, with searches.
    runs: list[Run]


def standing_of(home: Home, name: str) -> Standing:
    decided, approvals = latest_verdict(home, name), in_force(signoffs_of(home, name))
    last = approvals[-1] if approvals else None
    return Standing(
        name=name,
        latest=result_of(decided) if decided else None,
        approval=last,
        approved=Run(home, last.run_id).snapshot().route(last.candidate).title if last else None,
        audit=latest_audit(home, name),
        runs=list_runs(home, name, ["run", "search"])[:EARLIER_RUNS],
    )


def home_app(home: Home, monitors: Sequence[str], access: Access, pairs: int) -> FastAPI:
    app = guarded_app(access)
    queues = _Queues(home, monitors, access, pairs)
    app.mount("/review/{run_id}", queues)
    app.middleware("http")(_remember_token)

    @app.get("/")
    def front() -> HTMLResponse:
        return _page([standing_of(home, name) for name in monitors])

    @app.get("/reports/{run_id}.html")
    def report(run_id: PageName) -> HTMLResponse:
        run = _served_run(home, monitors, run_id)
        if run_id in queues.opened:
            # It should have the reviews that were given here since it was written.
            write_report(run)
        return _stored_page(run.report_path())

    @app.get("/reports/audits/{monitor}/{night}.html")
    def audit(monitor: str, night: PageName) -> HTMLResponse:
        if monitor not in monitors:
            raise HTTPException(404, "No Monitor of that name is served here.")
        return _stored_page(home.artifact("reports", "audits", monitor, f"{night}.html"))

    return app


class _Queues:
    """Each Run's review page, made when it is first asked for."""

    def __init__(self, home: Home, monitors: Sequence[str], access: Access, pairs: int) -> None:
        self._home, self._monitors, self._access, self._pairs = home, monitors, access, pairs
        self.opened: dict[str, FastAPI] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self._access.check(Request(scope))
        app = await run_in_threadpool(self._of, scope["path_params"]["run_id"])
        await app(scope, receive, send)

    def _of(self, run_id: str) -> FastAPI:
        if run_id not in self.opened:
            try:
                queue = Queue(_served_run(self._home, self._monitors, run_id))
            except InputError as error:
                raise HTTPException(404, str(error)) from None
            self.opened[run_id] = review_app(queue, self._pairs, self._access)
        return self.opened[run_id]


async def _remember_token(
    request: Request, answer: Callable[[Request], Awaitable[Response]]
) -> Response:
    """Links from Prefect must not hold the token, so the browser keeps it after the first visit."""
    given = request.query_params.get("token")
    if not given and (kept := request.cookies.get(COOKIE)):
        query = [*request.query_params.multi_items(), ("token", unquote(kept))]
        request.scope["query_string"] = urlencode(query).encode()
    response = await answer(request)
    if given and response.status_code == 200:
        response.set_cookie(COOKIE, quote(given), httponly=True, samesite="lax")
    return response


def _served_run(home: Home, monitors: Sequence[str], run_id: str) -> Run:
    runs = (run for name in monitors for run in list_runs(home, name, ["run", "search"]))
    if found := next((run for run in runs if run.id == run_id), None):
        return found
    raise HTTPException(404, "No Monitor that is served here has such a Run.")


def _stored_page(path: UPath) -> HTMLResponse:
    with suppress(FileNotFoundError):
        return HTMLResponse(path.read_bytes(), headers=HEADERS)
    raise HTTPException(404, "That page has not been written, or it was purged.")


def _page(standings: Sequence[Standing]) -> HTMLResponse:
    words = {"say": wording, "tell": sentences, "of_audit": of_audit, "since": since_approval}
    page = TEMPLATES.get_template("home.html.jinja").render(standings=standings, **words)
    return HTMLResponse(page, headers=HEADERS | {"Content-Security-Policy": POLICY})
