"""A simulated host that answers after a fixed wait, and spends next to no CPU doing so.

Its judges disagree on every real pair, so that no judge call can be left out.
"""

import asyncio
import json
import re
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import NamedTuple

WAIT_SECONDS = 0.2
FILLER = "The order is on its way, and the tracking link follows by mail. " * 6
HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n"


class Served(NamedTuple):
    came: float
    ended: float
    model: str
    # The order that its prompt asks about.
    order: str


@dataclass
class Host:
    # Every hundredth reply takes this long instead.
    straggler_seconds: float = WAIT_SECONDS
    url: str = ""
    calls: list[Served] = field(default_factory=list)
    received: int = 0

    async def converse(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while True:
                head = await reader.readuntil(b"\r\n\r\n")
                length = int(re.search(rb"content-length: (\d+)", head.lower())[1])
                request, came = json.loads(await reader.readexactly(length)), time.monotonic()
                self.received += 1
                await asyncio.sleep(WAIT_SECONDS if self.received % 100 else self.straggler_seconds)
                text = json.dumps(request["messages"])
                body = json.dumps(completion(request["model"], text)).encode()
                writer.write(HEAD % len(body) + body)
                self.calls.append(Served(came, time.monotonic(), request["model"], order_in(text)))
        writer.close()


def order_in(text: str) -> str:
    found = re.search(r"my order (\d+)", text)
    return found[1] if found else "0"


def completion(model: str, text: str) -> dict:
    order = order_in(text)
    content = verdict(model, order, text) if "judge" in model else f"<{model} {order}> {FILLER}"
    choice = {"index": 0, "message": {"role": "assistant", "content": content}}
    tokens = {"prompt_tokens": len(text) // 4, "completion_tokens": len(content) // 4}
    return {
        **{"id": "call", "object": "chat.completion", "created": 0, "model": model},
        "choices": [choice | {"finish_reason": "stop"}],
        "usage": tokens | {"total_tokens": sum(tokens.values())},
    }


def verdict(judge: str, order: str, text: str) -> str:
    answers = re.findall(r"<(control|candidate) (\d+)>", text)
    grades = [(about == order, judge == "judge-1" and by == "control") for by, about in answers]
    said = "A>B" if len(set(grades)) < 2 else "A>>B" if grades[0] > grades[1] else "B>>A"
    # promptfoo reads the last two keys.
    return json.dumps({"reason": "It is closer.", "verdict": said, "pass": True, "score": 1})


@contextmanager
def slow_host(straggler_seconds: float = WAIT_SECONDS) -> Iterator[Host]:
    host, loop = Host(straggler_seconds), asyncio.new_event_loop()
    server = loop.run_until_complete(asyncio.start_server(host.converse, "127.0.0.1", backlog=2048))
    host.url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1"
    threading.Thread(target=loop.run_forever, daemon=True).start()
    try:
        yield host
    finally:
        loop.call_soon_threadsafe(server.close)
