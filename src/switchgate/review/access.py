"""Who may reach the review page. It shows users' text, and takes writes."""

import secrets
from dataclasses import dataclass
from urllib.parse import urlencode

from fastapi import HTTPException, Request

from switchgate.schemas.errors import InputError

LOOPBACK = ("127.0.0.1", "localhost")
EVERY_ADDRESS = "0.0.0.0"
TOKEN_VARIABLE = "SWITCHGATE_REVIEW_TOKEN"
MIN_TOKEN = 16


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
