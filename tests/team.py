"""A team to test with: its log, its Monitor file, and a simulated host for all its models.

Each question has one right answer, which any model may word in its own way. The judges know it.
"""

import asyncio
import hashlib
import json
import re
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import tomli_w
from sqlmodel import select

from switchgate.providers.network_path import NetworkPath
from switchgate.providers.sending import new_client
from switchgate.sandbox.judges import judge_by
from switchgate.sandbox.provider import Received, Response, SimulatedModel, SimulatedProvider
from switchgate.schemas.monitor_file import load_monitor
from switchgate.schemas.prompt import text_of
from switchgate.schemas.tables import PartRow
from switchgate.store.home import Home
from switchgate.store.runs import find_run
from switchgate.tasks.ingest.corpus.update import ingest_traffic

CONTROL, CANDIDATE = "big-2026", "small-2026"
JUDGES = ("j1-2026", "j2-2026", "j3-2026", "j4-2026")


def question_in(request):
    return next(text_of(m["content"]) for m in request["messages"][::-1] if m["role"] == "user")


def number_in(request):
    """The number of the logged question that a request is about, or None."""
    found = re.search(r"Question (\d+)", json.dumps(request))
    return int(found[1]) if found else None


def fact(question):
    return "fact-" + hashlib.sha256(question.encode()).hexdigest()[:8]


def answering(wording, wrong=lambda question: False):
    def answer(request):
        question = question_in(request)
        return f"{wording} {'nonsense' if wrong(question) else fact(question)}."

    return answer


def grade(question, answer):
    if fact(question) not in answer:
        return 0, "is wrong"
    return (4, "is outstanding") if "Outstanding" in answer else (2, "is right")


def always(verdict):
    """A judge that gives one verdict whatever it is shown."""
    return lambda request: json.dumps({"reason": "As ever.", "verdict": verdict})


def error(status, message="Something went wrong.", headers=None, **fields):
    return Response(status, {"error": {"message": message, **fields}}, headers or {})


def logged(number, category="general", *, messages=None, model=CONTROL, answered=True, **settings):
    """One plain traffic line."""
    messages = messages or [{"role": "user", "content": f"Question {number} on {category}?"}]
    request = {"model": model, "messages": messages, **settings}
    message = {"role": "assistant", "content": answering("Logged:")(request)}
    usage = {"prompt_tokens": 15, "completion_tokens": 6}
    response = {"model": model, "choices": [{"message": message}], "usage": usage}
    line = {"id": f"call-{number}", "request": request, "metadata": {"category": category}}
    return line | ({"response": response} if answered else {})


def traffic(**counts):
    """So many lines of each category, numbered throughout."""
    categories = [category for category, count in counts.items() for _ in range(count)]
    return [logged(number, category) for number, category in enumerate(categories)]


class Host(SimulatedProvider):
    """Keeps every request. `intercept(request, answer)` may reply in a model's place."""

    def __init__(self, port=0):
        super().__init__(
            {
                CONTROL: SimulatedModel(answering("Certainly:"), 10.0, 30.0),
                CANDIDATE: SimulatedModel(answering("Sure, it is"), 1.0, 3.0),
                **{judge: SimulatedModel(judge_by(grade), 1.0, 2.0) for judge in JUDGES},
            },
            port,
        )
        self.received = []
        self.intercept = lambda request, answer: answer()
        self.delay = 0
        self.most_in_flight = self._in_flight = 0
        self._counting = threading.Lock()
        # A test may hold up any reply, so each request in flight needs a thread.
        self.threads = ThreadPoolExecutor(256)

    def __exit__(self, *error):
        self.threads.shutdown(wait=False)
        # This wakes the server, which would otherwise stop only at its next poll.
        with suppress(OSError):
            self._server.socket.shutdown(socket.SHUT_RDWR)
        super().__exit__(*error)

    def respond(self, request):
        with self._counting:
            self.received.append(request)
            self._in_flight += 1
            self.most_in_flight = max(self.most_in_flight, self._in_flight)
        try:
            time.sleep(self.delay)
            return self.intercept(request, lambda: SimulatedProvider.respond(self, request))
        finally:
            with self._counting:
                self._in_flight -= 1

    def script(self, model, answer):
        """Give a model other answers, at the same price."""
        usual = self.models.get(model, self.models[CANDIDATE])
        self.models[model] = SimulatedModel(answer, usual.input_price, usual.output_price)

    def fail(self, model, response, when=lambda body: True):
        """Give this response to the model's requests that `when` picks. None drops the line."""
        usual = self.intercept
        self.intercept = lambda request, answer: (
            response
            if request.body["model"] == model and when(request.body)
            else usual(request, answer)
        )

    def mend(self):
        self.intercept = lambda request, answer: answer()

    def bodies(self, *models):
        return [one.body for one in self.received if not models or one.body["model"] in models]

    @property
    def bill(self):
        return sum(self.charges)


class Direct:
    """Stands in for an HTTP client, and gives the reply that the host's server would have sent."""

    def __init__(self, host):
        self._host = host

    @asynccontextmanager
    async def stream(self, _method, url, **request):
        yield await self._post(url, **request)

    async def _post(self, url, *, content, headers):
        if not url.startswith(self._host.url):
            async with new_client(NetworkPath()) as client:
                return await client.post(url, content=content, headers=headers)
        headers = {name.lower(): value for name, value in headers.items()}
        request = Received(urlsplit(url).path, headers, json.loads(content))
        response = await asyncio.wrap_future(self._host.threads.submit(self._host.respond, request))
        if response is None:
            raise httpx.RemoteProtocolError("Server disconnected without sending a response.")
        body = response.body
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        if int(response.headers.get("Content-Length", 0)) > len(body):
            raise httpx.RemoteProtocolError("The connection was closed before the body's end.")
        return httpx.Response(response.status, headers=response.headers, content=body)

    async def aclose(self):
        """It holds no connection."""


class Team:
    """Edit `settings`, then call a command: the Monitor file is written anew for each."""

    def __init__(self, folder, host, cli):
        self.folder, self.host, self.cli = Path(folder), host, cli
        self.file = self.folder / "monitor.toml"
        names = {"big": CONTROL, "small": CANDIDATE} | {judge[:2]: judge for judge in JUDGES}
        self.settings = {
            "name": "support",
            "traffic": {"paths": ["logs/*.jsonl"], "category_field": "metadata.category"},
            "models": {name: self.entry(model) for name, model in names.items()},
            "run": {
                "control": "big",
                "candidates": ["small"],
                "judges": ["j1", "j2", "j3", "j4"],
                "sample_size": 30,
                "seed": 7,
            },
            "contract": {"min_savings": 0.2, "monthly_volume": 1_000_000},
            "budget": {"run_ceiling_usd": 25.0},
        }
        self.log(traffic(general=60))

    def entry(self, model):
        priced = self.host.models[model]
        return {
            "base_url": self.host.url,
            "model": model,
            "vendor": f"maker-{model.partition('-')[0]}",
            "input_price": priced.input_price,
            "output_price": priced.output_price,
        }

    def add_candidate(self, name, answer):
        self.host.script(f"{name}-2026", answer)
        self.settings["models"][name] = self.entry(f"{name}-2026")
        self.settings["run"]["candidates"].append(name)

    def set(self, table, **keys):
        """Set keys of a table such as "run" or "models.small". None removes a key."""
        found = self.settings
        for part in filter(None, table.split(".")):
            found = found.setdefault(part, {})
        found.update(keys)
        for key in [key for key, value in keys.items() if value is None]:
            del found[key]
        return self

    def log(self, lines, name="day.jsonl"):
        (self.folder / "logs").mkdir(exist_ok=True)
        (self.folder / "logs" / name).write_text("".join(json.dumps(one) + "\n" for one in lines))
        return self

    def write(self):
        self.file.write_text(tomli_w.dumps(self.settings))
        return self.file

    def command(self, words, *options):
        return self.cli(*words.split(), self.write(), *options)

    def ingest(self):
        monitor = load_monitor(self.write())
        ingest_traffic(Home(), monitor)
        return monitor

    def plan(self, *options):
        self.ingest()
        return self.command("plan", "--json", *options)

    def run(self, *options):
        return self.command("run", "--json", *options)

    def audit(self, *options):
        return self.command("audit", "--json", *options)

    def decide(self, *options):
        """A whole Run; returns the decision on its first candidate."""
        result = self.run(*options)
        assert result.code == 0, result.out + result.err
        return result.json["candidates"][0]

    def age_first_part(self):
        """Mark the corpus's first part as made by classifier version 1."""
        with Home().session() as session:
            session.exec(select(PartRow)).first().classifier_version = 1

    def stored(self, run_id="latest"):
        return find_run(Home(), run_id)
