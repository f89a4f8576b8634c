"""A simulated host on loopback, which speaks Chat Completions and keeps its own bill."""

import json
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from math import ceil
from typing import Self

from switchgate.schemas.base import Json

CHARACTERS_PER_TOKEN = 4


@dataclass(frozen=True)
class Response:
    status: int
    body: object
    headers: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Received:
    path: str
    headers: Mapping[str, str]
    body: Json


@dataclass(frozen=True)
class SimulatedModel:
    # From a request's body to the answer: its text, or a whole assistant message.
    answer: Callable[[Json], str | Json]
    input_price: float = 0.0
    output_price: float = 0.0


class SimulatedProvider:
    """Serves for as long as its `with` block lasts."""

    def __init__(self, models: Mapping[str, SimulatedModel], port: int = 0) -> None:
        self.models = dict(models)
        self.charges: list[float] = []
        self._server = _Server(("127.0.0.1", port), _Handler)
        self._server.provider = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_error: object) -> None:
        self._server.shutdown()
        self._server.server_close()

    def respond(self, request: Received) -> Response | None:
        """None drops the connection."""
        model = self.models.get(request.body["model"])
        if model is None:
            return Response(404, {"error": {"message": "No such simulated model."}})
        answer = model.answer(request.body)
        message: Json = {"content": answer} if isinstance(answer, str) else dict(answer)
        cap = request.body.get("max_tokens") or request.body["max_completion_tokens"]
        written = _tokens(message.get("content") or json.dumps(message.get("tool_calls")))
        if written > cap:
            message = {"content": (message.get("content") or "")[: cap * CHARACTERS_PER_TOKEN]}
        given = _tokens(json.dumps(request.body["messages"], ensure_ascii=False))
        usage = {"prompt_tokens": given, "completion_tokens": min(written, cap)}
        self.charges.append(
            (given * model.input_price + min(written, cap) * model.output_price) / 1e6
        )
        choice = {
            "message": {"role": "assistant"} | message,
            "finish_reason": "length" if written > cap else "stop",
        }
        return Response(200, {"model": request.body["model"], "choices": [choice], "usage": usage})


def _tokens(text: str) -> int:
    return ceil(len(text) / CHARACTERS_PER_TOKEN)


class _Server(ThreadingHTTPServer):
    provider: SimulatedProvider
    request_queue_size = 1024


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        # A client may leave at any moment, as a killed Run does.
        with suppress(ConnectionError):
            super().handle()

    def do_POST(self) -> None:
        length = int(self.headers["Content-Length"])
        sent = self.rfile.read(length)
        headers = {name.lower(): value for name, value in self.headers.items()}
        whole = len(sent) == length
        response = whole and self.server.provider.respond(
            Received(self.path, headers, json.loads(sent))
        )
        if not response:
            self.close_connection = True
            return
        body = (
            response.body
            if isinstance(response.body, bytes)
            else json.dumps(response.body).encode()
        )
        self.send_response(response.status)
        usual = {"Content-Type": "application/json", "Content-Length": str(len(body))}
        for name, value in {**usual, **response.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_arguments: object, **_named: object) -> None:
        """Requests are not logged."""
