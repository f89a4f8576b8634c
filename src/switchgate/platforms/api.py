"""Requests to one platform: paced, retried within a bound, and never sent on to another address.

A failure says why the platform did not do as asked, and what would mend that.
"""

import json
import re
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import count
from typing import Any

import httpx
from pydantic import Field
from pydantic_settings import BaseSettings

from switchgate.network import proxy_for, retry_after, tls_context, without_secrets
from switchgate.schemas.base import Json
from switchgate.schemas.errors import InputError
from switchgate.schemas.platform import Platform
from switchgate.schemas.wording import printable

LONGEST_QUOTE = 200

ATTEMPTS = 6
LONGEST_WAIT_SECONDS = 120
MAX_REPLY_MIB = 256
PASSING = (408, 429, 500, 502, 503, 504)
# LangSmith refuses until its minute is over, and may not say so. The waits must add up to that.
RATE_LIMIT_WAITS = 8
# Langfuse allows 5 MB in a reply. It may say so, or fail as if the fault were its own.
TOO_LARGE = re.compile(r"too large|exceeds? .{0,40}(size|\d ?MB)|size limit", re.IGNORECASE)
MAY_BE_TOO_LARGE = (422, 500, 502, 504)
SHRINK = 4
TIMEOUT = httpx.Timeout(120, connect=10)

# The entries of one page, and what asks for the next. That is empty on the last page.
Page = tuple[list[Json], Any]


@dataclass(frozen=True)
class Credentials:
    variables: list[str]
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    secrets: list[str] = field(default_factory=list, repr=False)


class PlatformFailure(InputError):
    """Its message holds no key and no traffic, so it can be stored and shown."""

    retry_after: float | None = None


class Rejected(PlatformFailure):
    status = 0
    said = ""

    @property
    def is_too_large(self) -> bool:
        return self.status == 413 or (self.status != 429 and bool(TOO_LARGE.search(self.said)))


class _Backoff(BaseSettings, env_ignore_empty=True):
    switchgate_first_retry_seconds: float = Field(0.5, ge=0, le=60)


class PlatformApi:
    def __init__(self, platform: Platform, credentials: Credentials) -> None:
        self._platform, self._credentials = platform, credentials
        self._first_retry_seconds = _Backoff().switchgate_first_retry_seconds
        self._next_turn = 0.0
        # It shrinks when a page is more than the platform will send.
        self.page_size = platform.page_size
        self._client = httpx.Client(
            base_url=_address(platform),
            headers=credentials.headers,
            timeout=TIMEOUT,
            verify=tls_context(),
            follow_redirects=False,
            proxy=proxy_for(platform.url),
            trust_env=False,
        )

    def close(self) -> None:
        self._client.close()

    def get(self, path: str, **query: Any) -> Any:
        return self._request("GET", path, params=_given(query))

    def post(self, path: str, body: Json) -> Any:
        return self._request("POST", path, json=_given(body))

    def post_all(self, path: str, bodies: list[Json]) -> Any:
        return self._request("POST", path, json=list(map(_given, bodies)))

    def _request(self, method: str, path: str, **content: Any) -> Any:
        for attempt in count(1):
            wait = self._first_retry_seconds * 2 ** (attempt - 1)
            try:
                return self._attempt(method, path, content)
            except httpx.HTTPError as error:
                # Its own message may quote what was sent or received.
                failure: PlatformFailure = self._unreachable(type(error).__name__)
            except Rejected as rejected:
                failure = rejected
                if rejected.status not in PASSING or rejected.is_too_large:
                    raise
                if rejected.status == 429:
                    wait = min(RATE_LIMIT_WAITS * wait, LONGEST_WAIT_SECONDS)
            wait = failure.retry_after or wait
            if attempt == ATTEMPTS or wait > LONGEST_WAIT_SECONDS:
                break
            time.sleep(wait)
        raise failure

    def _attempt(self, method: str, path: str, content: Json) -> Any:
        keys = self._credentials
        self._wait_for_turn()
        with self._client.stream(method, path, **content) as response:
            text = without_secrets(self._text(response), keys.secrets)
        body = None
        with suppress(ValueError, RecursionError):
            body = json.loads(text)
        if not response.is_success:
            is_plain = response.headers.get("content-type", "").startswith("text/plain")
            message = text if is_plain and body is None else _message_in(body)
            said = without_secrets(message, keys.secrets, shortest=1)
            wait = retry_after(response.headers)
            raise _rejection(self._platform, keys.variables, response.status_code, said, wait)
        return body

    def _wait_for_turn(self) -> None:
        if per_minute := self._platform.requests_per_minute:
            time.sleep(max(0.0, self._next_turn - time.monotonic()))
            self._next_turn = time.monotonic() + 60 / per_minute

    def _text(self, response: httpx.Response) -> str:
        content = bytearray()
        for chunk in response.iter_bytes():
            content += chunk
            if len(content) > MAX_REPLY_MIB * 2**20:
                raise PlatformFailure(
                    f"{self._platform.url} sent a page of over {MAX_REPLY_MIB} MiB. "
                    f"Lower page_size under {self._platform.table}."
                )
        return content.decode(errors="replace")

    def _unreachable(self, kind: str) -> PlatformFailure:
        return PlatformFailure(
            f"{self._platform.url} gave no answer in {ATTEMPTS} attempts ({kind}). "
            f"Check that it is up, and the url under {self._platform.table}."
        )

    def objects(self, body: Any, name: str | None = None) -> list[Json]:
        """The list of objects that a reply is, or holds under this name."""
        found = body.get(name) if name and isinstance(body, dict) else body
        if not isinstance(found, list) or not all(isinstance(each, dict) for each in found):
            raise self.foreign()
        return found

    def foreign(self) -> PlatformFailure:
        return PlatformFailure(
            f"{self._platform.url} did not answer as {type(self._platform).__name__}'s API does. "
            f"Check the url under {self._platform.table}, and that no login page stands before it."
        )

    def paged(self, page_after: Callable[[Any], Page]) -> Iterator[Json]:
        """Every entry. A page may be empty though more follow, so only the cursor ends it."""
        cursor, followed = None, set()
        while True:
            entries, cursor = self._page_that_fits(page_after, cursor)
            yield from entries
            if not cursor:
                return
            if repr(cursor) in followed:
                raise PlatformFailure(
                    f"{self._platform.url} gives the same page again and again. "
                    "Check that no cache or proxy before it ignores the cursor."
                )
            followed.add(repr(cursor))

    def _page_that_fits(self, page_after: Callable[[Any], Page], cursor: Any) -> Page:
        while True:
            try:
                return page_after(cursor)
            except Rejected as rejected:
                may_help = rejected.is_too_large or rejected.status in MAY_BE_TOO_LARGE
                if not may_help or self.page_size == 1:
                    raise
                self.page_size = max(1, self.page_size // SHRINK)


def field_of(holder: Any, name: str) -> Any:
    """A field of what ought to be an object."""
    return holder.get(name) if isinstance(holder, dict) else None


def moment(time: datetime) -> str:
    return time.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _address(platform: Platform) -> httpx.URL:
    try:
        url = httpx.URL(platform.url)
        url.host.encode("idna")
    except (httpx.InvalidURL, UnicodeError):
        raise PlatformFailure(f"The url under {platform.table} is no address. Mend it.") from None
    return url


def _given(fields: Json) -> Json:
    return {name: value for name, value in fields.items() if value is not None}


def _rejection(
    platform: Platform, key_variables: list[str], status: int, said: str, wait: float | None
) -> Rejected:
    said = printable(" ".join(said.split())[:LONGEST_QUOTE])
    quoted = f' ("{said}")' if said else ""
    asked = f" and asked for a wait of {wait:,.0f} s" if wait and wait >= 1 else ""
    fix = _fix(platform, key_variables, status)
    rejected = Rejected(f"{platform.url} answered HTTP {status}{quoted}{asked}. {fix}")
    rejected.status, rejected.said, rejected.retry_after = status, said, wait
    return rejected


def _message_in(body: object) -> str:
    """Only a field meant for people. The rest of a body could be anything, traffic too."""
    fields = body if isinstance(body, dict) else {}
    texts = (fields.get(name) for name in ("message", "detail", "error"))
    return next((text for text in texts if isinstance(text, str)), "")


def _fix(platform: Platform, key_variables: list[str], status: int) -> str:
    if status < 400:
        return f"Redirects are not followed: put the final address in url under {platform.table}."
    if status in (401, 403):
        variables = " and ".join(key_variables)
        return f"Check {variables}, and that the url under {platform.table} is the key's own."
    if status == 429:
        return f"Try again later, or set requests_per_minute under {platform.table}."
    if status >= 500:
        return "The fault is the platform's. Try again later."
    return f"Check the url and the project under {platform.table}."
