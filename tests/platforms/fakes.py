"""Tracing platforms on loopback. Each refuses what its API's specification does not allow."""

import json
import threading
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit
from uuid import UUID

from switchgate.sandbox.provider import Response
from tests.team import CONTROL, answering

SECRET = "sk-test-0123456789/abcdef"


@dataclass
class Call:
    """A model call, as no platform in particular holds it."""

    number: int
    age: timedelta = timedelta(hours=1)
    finished: bool = True
    trace: int | None = None
    parent: int | None = None
    text: str = ""
    model: str = CONTROL
    metadata: dict = field(default_factory=dict)

    def __post_init__(self):
        self.start = (datetime.now(UTC) - self.age).replace(microsecond=0)
        self.trace = self.number if self.trace is None else self.trace
        self.messages = [{"role": "user", "content": f"Question {self.number}?{self.text}"}]

    @property
    def end(self):
        return (self.start + timedelta(seconds=2)).isoformat() if self.finished else None

    @property
    def answer(self):
        said = answering("Logged:")({"messages": self.messages})
        return {"role": "assistant", "content": said} if self.finished else None


def calls(count, first=0, **facts):
    return [Call(number, **facts) for number in range(first, first + count)]


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: dict
    body: dict


class Refusal(Exception):
    pass


def require(condition, status=400, message="Invalid request data"):
    if not condition:
        raise Refusal(status, message)


def only(fields, allowed):
    require(set(fields) <= set(allowed.split()), 422, f"Unknown among {sorted(fields)}")


def between(call, start, end):
    return datetime.fromisoformat(start) <= call.start < datetime.fromisoformat(end)


class Fake:
    """`intercept(request, answer)` may reply in the platform's place. None drops the line."""

    NAME = ""
    KEYS = {}

    def __init__(self):
        self.calls, self.received = [], []
        # What was written, by the key under which the platform stores it.
        self.written = {}
        # Users' scores, each as its call, its name and its value.
        self.scores = []
        self.today = 0
        self.empty_first_page = False
        self.mend()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.fake = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_error):
        self._server.shutdown()
        self._server.server_close()

    def mend(self):
        self.intercept = lambda request, answer: answer()

    def fail(self, response, when=lambda request: True, times=float("inf"), done=False):
        """With `done`, the request takes effect, and only its reply is replaced."""
        left = [times]

        def intercept(request, answer):
            if not (left[0] and when(request)):
                return answer()
            left[0] -= 1
            if done:
                answer()
            return response

        self.intercept = intercept

    def respond(self, request):
        self.received.append(request)
        return self.intercept(request, lambda: self._answer(request))

    def _answer(self, request):
        try:
            require(self.is_authorized(request.headers), 401, "Invalid credentials")
            return Response(200, self.route(request))
        except Refusal as refusal:
            return self.refusal(*refusal.args)

    def refusal(self, status, message):
        return Response(status, {"message": message})

    def page(self, found, cursor, limit):
        """Newest first. A cursor names the last call given, so it holds as others arrive."""
        found = sorted(found, key=_order, reverse=True)
        if found and not cursor and self.empty_first_page:
            return [], json.dumps([float("inf"), 0])
        rest = [call for call in found if not cursor or _order(call) < json.loads(cursor)]
        return rest[:limit], json.dumps(_order(rest[limit - 1])) if rest[limit:] else None

    def trace_id(self, call):
        return f"{call.trace + 1:032x}"

    def span_id(self, number):
        return None if number is None else f"{number + 1:016x}"


class UuidIds:
    def trace_id(self, call):
        return self.span_id(call.trace)

    def span_id(self, number):
        return None if number is None else str(UUID(int=number + 1))


def _order(call):
    return [call.start.timestamp(), call.number]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        url = urlsplit(self.path)
        query = {name: ",".join(values) for name, values in parse_qs(url.query).items()}
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(self.command, unquote(url.path), query, headers, json.loads(sent or "{}"))
        if response := self.server.fake.respond(request):
            self._send(response)
        else:
            self.close_connection = True

    do_POST = do_GET

    def _send(self, response):
        is_text = isinstance(response.body, str)
        body = (response.body if is_text else json.dumps(response.body)).encode()
        kind = "text/plain; charset=utf-8" if is_text else "application/json"
        self.send_response(response.status)
        for name, value in {"Content-Type": kind, **response.headers}.items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_arguments):
        """Requests are kept in `received`."""


def completion(call):
    return call.answer and {"model": call.model, "choices": [{"message": call.answer}]}
