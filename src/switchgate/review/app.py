"""The review page. All its state is in the address and the database, so a reload loses nothing."""

import secrets
from typing import Annotated

from fastapi import Depends, FastAPI, HTTPException, Query, Request
from fastapi.responses import HTMLResponse, PlainTextResponse
from pydantic import BaseModel, Field

from switchgate.review.access import Access
from switchgate.review.queue import Item, Queue, require_unpurged
from switchgate.schemas.errors import InputError
from switchgate.schemas.review import MAX_NAME, MAX_NOTE, Choice, Review, reviewer_id
from switchgate.store.reviews import add_reviews, latest_reviews
from switchgate.tasks.report.markup import html_templates

TEMPLATES = html_templates("switchgate.review")
POLICY = (
    "default-src 'none'; connect-src 'self'; img-src data:; style-src 'unsafe-inline'; "
    "script-src 'nonce-{}'; form-action 'self'; frame-ancestors 'none'"
)


class Ballot(BaseModel):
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
    def record(by: str, ballot: Ballot) -> None:
        if not (item := queue.items.get(ballot.item)):
            raise InputError("This pair is of another Run. Reload the page.")
        add_reviews(queue.run, [item.review(reviewer_id(by), ballot.verdict, ballot.note)])

    return app


def _pair_page(queue: Queue, items: list[Item], reviewer: str, at: int | None) -> HTMLResponse:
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
