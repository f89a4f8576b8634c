"""Serving pages: who may reach them, how a fault is told, and how the server starts and stops."""

import secrets
import signal
import socket
from dataclasses import dataclass
from urllib.parse import urlencode

import uvicorn
from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, PlainTextResponse
from starlette.exceptions import HTTPException

from switchgate.schemas.errors import InputError
from switchgate.tasks.report.markup import html_templates

LOOPBACK = ("127.0.0.1", "localhost")
EVERY_ADDRESS = "0.0.0.0"
TOKEN_VARIABLE = "SWITCHGATE_REVIEW_TOKEN"
MIN_TOKEN = 16

NO_SUCH_PAGE = "There is no page at this address. It may have been mistyped, or cut short."
BROKEN = "The server could not do this. The terminal in which it runs tells why."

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

    def url(self, port: int, reviewer: str | None = None) -> str:
        return f"http://{self.host}:{port}{address('/', token=self.token, by=reviewer)}"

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
            raise HTTPException(
                403,
                "The token in this address is missing or wrong. Open the whole link that you were "
                "given, or ask for a new one.",
            )


def address(path: str, **query: str | None) -> str:
    given = {name: one for name, one in query.items() if one}
    return f"{path}?{urlencode(given)}".removesuffix("?")


def guarded_app(access: Access) -> FastAPI:
    """An app with no routes yet. Each will check access, and tell any fault in plain words."""
    app = FastAPI(dependencies=[Depends(access.check)], openapi_url=None)
    for kind in (InputError, HTTPException, RequestValidationError, Exception):
        app.add_exception_handler(kind, _explain)
    return app


def _explain(request: Request, error: Exception) -> Response:
    status, cause = _cause_of(error)
    if "text/html" not in request.headers.get("accept", ""):
        return PlainTextResponse(cause, status)
    # The token is the visitor's own, as this page is shown to anyone.
    start = address("/", token=request.query_params.get("token"))
    return page("fault", status, cause=cause, start=start if status in (404, 405, 422) else None)


def _cause_of(error: Exception) -> tuple[int, str]:
    match error:
        case InputError():
            return 400, str(error)
        case HTTPException(detail="Not Found" | "Method Not Allowed"):
            return error.status_code, NO_SUCH_PAGE
        case HTTPException():
            return error.status_code, error.detail
        case RequestValidationError():
            fault = error.errors()[0]
            return 422, f'The value of "{fault["loc"][-1]}" cannot be used. {fault["msg"]}.'
    return 500, BROKEN


def page(name: str, status: int = 200, /, **facts: object) -> HTMLResponse:
    nonce = secrets.token_urlsafe()
    headers = {"Content-Security-Policy": POLICY.format(nonce), "Cache-Control": "no-store"}
    html = TEMPLATES.get_template(f"{name}.html.jinja").render(nonce=nonce, **facts)
    return HTMLResponse(html, status, headers)


def listen(host: str, port: int) -> socket.socket:
    """Bound before the address is printed, so that it can be opened at once."""
    try:
        return socket.create_server((host, port))
    except (OSError, OverflowError) as error:
        raise InputError(
            f"Cannot listen on {host}:{port}: {error}. Give another --port or --host."
        ) from None


def server_of(app: FastAPI) -> uvicorn.Server:
    # The access log would hold the token.
    config = uvicorn.Config(app, log_level="warning", access_log=False, timeout_graceful_shutdown=5)
    return uvicorn.Server(config)


def serve(app: FastAPI, listener: socket.socket) -> None:
    """Returns on Ctrl-C, on SIGTERM and when the terminal closes, so the caller can finish."""
    server = server_of(app)
    for stop in (signal.SIGTERM, signal.SIGHUP):
        # `nohup` has asked that a signal be ignored.
        if signal.getsignal(stop) != signal.SIG_IGN:
            signal.signal(stop, server.handle_exit)
    server.run([listener])
