"""The review page: who may reach it, what it shows and takes, and how it is served.

All its state is in the address and the database, so a reload loses nothing.
"""

import secrets
import socket
from dataclasses import dataclass
from typing import Annotated
from urllib.parse import urlencode

import uvicorn
from fastapi import Depends, FastAPI, HTTPException, Query, Request
from fastapi.responses import HTMLResponse, PlainTextResponse
from pydantic import BaseModel, Field

from switchgate.review.queue import Queue, QueueItem, require_unpurged
from switchgate.schemas.errors import InputError
from switchgate.schemas.review import MAX_NAME, MAX_NOTE, Choice, Review, reviewer_id
from switchgate.store.reviews import add_reviews, latest_reviews
from switchgate.tasks.report.markup import html_templates

LOOPBACK = ("127.0.0.1", "localhost")
EVERY_ADDRESS = "0.0.0.0"
TOKEN_VARIABLE = "SWITCHGATE_REVIEW_TOKEN"
MIN_TOKEN = 16

TEMPLATES = html_templates("switchgate.review")
POLICY = (
    "default-src 'none'; connect-src 'self'; img-src data:; style-src 'unsafe-inline'; "
    "script-src 'nonce-{}'; form-action 'self'; frame-ancestors 'none'"
)


@dataclass(frozen=True)
class Access:
    host: str
    token: str | None

    def __post_init__(self) -> None:
        if (self.token or self.host not in LOOPBACK) and len(self.token or "") < MIN_TOKEN:
            raise InputError(
                f'Serving on "{self.host}" needs a token: set {TOKEN_VARIABLE} to a secret of at '
                f"least {MIN_TOKEN} characters."
            )

    def url(self, port: int, reviewer: str | None) -> str:
        query = {name: one for name, one in {"token": self.token, "by": reviewer}.items() if one}
        return f"http://{self.host}:{port}/?{urlencode(query)}".removesuffix("?")

    def check(self, request: Request) -> None:
        # Another site can point a name of its own at this address, and so pass for this page.
        names = LOOPBACK if self.host in LOOPBACK else (self.host.lower(),)
        if self.host != EVERY_ADDRESS and request.url.hostname not in names:
            raise HTTPException(403, "This page is not served under that host name.")
        origin = request.headers.get("origin", "").partition("://")[2]
        if request.method != "GET" and origin != request.url.netloc:
            raise HTTPException(403, "Reviews are taken from the review page only.")
        given = request.query_params.get("token", "")
        if self.token and not secrets.compare_digest(given.encode(), self.token.encode()):
            raise HTTPException(403, "Open the whole address that you were given, with its token.")


class _ReviewForm(BaseModel):
    item: str
    verdict: Choice
    note: str = Field("", max_length=MAX_NOTE)


def review_app(queue: Queue, size: int, access: Access) -> FastAPI:
    items = queue.draw(size)
    # A purge while the page is served must end both the showing of text and the taking of notes.
    guards = [Depends(access.check), Depends(lambda: require_unpurged(queue.run))]
    app = FastAPI(dependencies=guards, openapi_url=None)

    @app.exception_handler(InputError)
    def explain(_request: Request, error: InputError) -> PlainTextResponse:
        return PlainTextResponse(str(error), 400)

    @app.exception_handler(HTTPException)
    def refuse(_request: Request, error: HTTPException) -> PlainTextResponse:
        return PlainTextResponse(error.detail, error.status_code)

    @app.get("/")
    def show(by: str = "", at: Annotated[int | None, Query(ge=1)] = None) -> HTMLResponse:
        if not by.strip():
            return _page("welcome", total=len(items), token=access.token, max_name=MAX_NAME)
        return _pair_page(queue, items, reviewer_id(by), at)

    @app.post("/", status_code=204)
    def record(by: str, ballot: _ReviewForm) -> None:
        if not (item := queue.items.get(ballot.item)):
            raise InputError("This pair is of another Run. Reload the page.")
        add_reviews(queue.run, [item.review(reviewer_id(by), ballot.verdict, ballot.note)])

    return app


def _pair_page(queue: Queue, items: list[QueueItem], reviewer: str, at: int | None) -> HTMLResponse:
    """The pair at this place, or else the first that the reviewer has not dealt with."""
    own = {one.pair: one for one in latest_reviews(queue.run) if one.reviewer == reviewer}
    said = [own.get((item.pair.draw, item.pair.candidate)) for item in items]
    at = min(at or [*said, None].index(None) + 1, len(items) + 1)
    progress = {"reviewer": reviewer, "at": at, "total": len(items)} | _counts(said)
    if at > len(items):
        return _page("done", **progress)
    pair = queue.blind(items[at - 1])
    return _page("item", pair=pair, review=said[at - 1], max_note=MAX_NOTE, **progress)


def _counts(said: list[Review | None]) -> dict[str, int]:
    verdicts = [review.verdict for review in said if review]
    return {"done": len(verdicts), "skipped": verdicts.count("skip")}


def _page(name: str, **facts: object) -> HTMLResponse:
    nonce = secrets.token_urlsafe()
    headers = {"Content-Security-Policy": POLICY.format(nonce), "Cache-Control": "no-store"}
    page = TEMPLATES.get_template(f"{name}.html.jinja").render(nonce=nonce, **facts)
    return HTMLResponse(page, headers=headers)


def listen(host: str, port: int) -> socket.socket:
    """Bound before the address is printed, so that it can be opened at once."""
    try:
        return socket.create_server((host, port))
    except (OSError, OverflowError) as error:
        raise InputError(
            f"Cannot listen on {host}:{port}: {error}. Give another --port or --host."
        ) from None


def serve(app: FastAPI, listener: socket.socket) -> None:
    # The access log would hold the token.
    config = uvicorn.Config(app, log_level="warning", access_log=False)
    uvicorn.Server(config).run([listener])
