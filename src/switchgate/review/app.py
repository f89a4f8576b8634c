"""The review page: what it shows and takes.

The reviewer's name is in a cookie, so a link that is passed on carries none. All other state is in
the address and the database, so a reload loses nothing.
"""

from typing import Annotated
from urllib.parse import parse_qs, quote, unquote

from fastapi import Cookie, Depends, FastAPI, Query, Request, Response
from fastapi.responses import RedirectResponse
from pydantic import BaseModel, Field

from switchgate.review.queue import Queue, QueueItem, require_unpurged
from switchgate.review.server import Access, address, guarded_app, page
from switchgate.schemas.errors import InputError
from switchgate.schemas.review import MAX_NAME, MAX_NOTE, Choice, Review, reviewer_id, reviewer_name
from switchgate.store.reviews import add_reviews, latest_reviews

COOKIE = "switchgate_reviewer"


class _ReviewForm(BaseModel):
    item: str
    verdict: Choice
    note: str = Field("", max_length=MAX_NOTE)


def review_app(queue: Queue, size: int, access: Access, opener: str | None = None) -> FastAPI:
    """The first browser on this machine whose link names `opener` is not asked for a name."""
    items, app = queue.draw(size), guarded_app(access)
    unclaimed = {opener} if opener else set()
    # Relative, since `serve` has each Run's page under a path of its own.
    start, naming = (address(path, token=access.token) for path in ("./", "name"))
    # A purge while the page is served must end both the showing of text and the taking of notes.
    app.router.dependencies.append(Depends(lambda: require_unpurged(queue.run)))

    def welcome(status: int = 200, fault: str | None = None) -> Response:
        return page("welcome", status, total=len(items), naming=naming, most=MAX_NAME, fault=fault)

    def start_as(name: str) -> Response:
        reply = RedirectResponse(start, 303)
        reply.set_cookie(COOKIE, quote(reviewer_name(name), safe=""), httponly=True)
        return reply

    @app.get("/")
    def show(
        request: Request,
        by: str = "",
        at: Annotated[int | None, Query(ge=1)] = None,
        name: Annotated[str, Cookie(alias=COOKIE)] = "",
    ) -> Response:
        if by in unclaimed and _is_from_here(request):
            unclaimed.clear()
            return start_as(by)
        return _pair_page(queue, items, unquote(name), at, naming) if name else welcome()

    @app.get("/name")
    def ask_name() -> Response:
        return welcome()

    @app.post("/name")
    async def take_name(request: Request) -> Response:
        form = parse_qs((await request.body()).decode(errors="replace"))
        try:
            return start_as(form.get("by", [""])[0])
        except InputError as error:
            return welcome(400, str(error))

    # The name is the one that the page showed, whatever another tab has since done to the cookie.
    @app.post("/", status_code=204)
    def record(by: str, ballot: _ReviewForm) -> None:
        if not (item := queue.items.get(ballot.item)):
            raise InputError("This pair is of another Run. Reload the page.")
        add_reviews(queue.run, [item.review(reviewer_name(by), ballot.verdict, ballot.note)])

    return app


def _is_from_here(request: Request) -> bool:
    return request.client is not None and request.client.host == request.scope["server"][0]


def _pair_page(
    queue: Queue, items: list[QueueItem], name: str, at: int | None, naming: str
) -> Response:
    """The pair at this place, or else the first that the reviewer has not dealt with."""
    reviewer = reviewer_id(name)
    own = {one.pair: one for one in latest_reviews(queue.run) if one.reviewer_id == reviewer}
    said = [own.get((item.pair.draw, item.pair.candidate)) for item in items]
    at = min(at or [*said, None].index(None) + 1, len(items) + 1)
    progress = {"reviewer": name, "naming": naming, "at": at, "total": len(items)} | _counts(said)
    if at > len(items):
        return page("done", **progress)
    pair = queue.blind(items[at - 1])
    return page("item", pair=pair, review=said[at - 1], max_note=MAX_NOTE, **progress)


def _counts(said: list[Review | None]) -> dict[str, int]:
    verdicts = [review.verdict for review in said if review]
    return {"done": len(verdicts), "skipped": verdicts.count("skip")}
