"""Copies the examples to a folder, with generated traffic, and serves their simulated models.

python examples/sandbox.py FOLDER
"""

import argparse
import json
import re
import shutil
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from switchgate.sandbox import demo, shop
from switchgate.sandbox.provider import Received, Response, SimulatedModel, SimulatedProvider
from switchgate.schemas.base import Json

EXAMPLES = (
    "cheaper-model",
    "prompt-change",
    "agent",
    "json-extractor",
    "invoice-extractor",
    "labeller",
    "extension",
)
PLACEHOLDER = "http://127.0.0.1:8080/v1"
RECORDS = 2000
FIELDS = {"item": {"type": "string"}, "order": {"type": "integer"}}
SCHEMA = {"type": "object", "properties": FIELDS, "required": list(FIELDS)}


def by_its_prompt(request: Json) -> str:
    """Gives away refunds unless its system prompt holds the rule."""
    system_prompt = request["messages"][0]["content"]
    knows_rule = "within 30 days" in system_prompt
    return shop.assistant(system_prompt, {} if knows_rule else {"refunds": 0.8})(request)


def extracted(request: Json) -> Json:
    text = request["messages"][-1]["content"]
    item, order = next((one for one in shop.ITEMS if one in text), ""), re.search(r"\d{5}", text)
    return {"item": item, "order": int(order[0]) if order else 0}


def sloppily_extracted(request: Json) -> Json:
    """Writes one order number in five as a string."""
    fields = extracted(request)
    return fields if fields["order"] % 5 else fields | {"order": str(fields["order"])}


def agent(request: Json, is_hasty: bool = False) -> Json:
    """Reads an order's pages, and then cancels it. A hasty one mistakes a third of the numbers."""
    order, page = int(request["messages"][0]["content"][-5:]), len(request["messages"]) // 2
    name, given = "read_order", {"order": order, "page": page}
    if request["messages"][-1]["content"] == "This is the last page.":
        name, given = "cancel_order", {"order": order + (is_hasty and order % 3 == 0)}
    function = {"name": name, "arguments": json.dumps(given)}
    call = {"id": f"call-{page}", "type": "function", "function": function}
    return {"role": "assistant", "content": None, "tool_calls": [call]}


def invoice(request: Json, *, wording: str = "A bill for {}.", off_by: float = 0) -> Json:
    item, order = extracted(request).values()
    lines = [{"name": item, "count": 1}, {"name": "delivery", "count": 1}]
    amount = round(order / 700, 2) + off_by
    return {"order": order, "amount": amount, "lines": lines, "summary": wording.format(item)}


def reworded_invoice(request: Json) -> Json:
    """Another summary, another order of lines, and a rounding error."""
    fields = invoice(request, wording="The customer was charged for {}.", off_by=0.001)
    return fields | {"lines": fields["lines"][::-1]}


def misread_invoice(request: Json) -> Json:
    """Gets two amounts in five wrong."""
    return invoice(request, off_by=10 * (extracted(request)["order"] % 5 < 2))


def labelling(slips: int, mistakes: dict[str, str]) -> SimulatedModel:
    """Beside its own mistakes, it calls one message in twenty, by order number, "other"."""

    def label(request: Json) -> str:
        right = TOPIC_OF[request["messages"][-1]["content"]]
        return "other" if extracted(request)["order"] % 20 == slips else mistakes.get(right, right)

    return SimulatedModel(label)


TOPIC_OF = {
    asked: line["metadata"]["category"]
    for line in shop.traffic(RECORDS, "sim-large")
    if isinstance(asked := line["request"]["messages"][-1]["content"], str)
}
MODELS = demo.MODELS | {
    "sim-invoice-small": SimulatedModel(lambda request: json.dumps(reworded_invoice(request))),
    "sim-invoice-tiny": SimulatedModel(lambda request: json.dumps(misread_invoice(request))),
    "sim-labeller-large": labelling(0, {}),
    "sim-labeller-small": labelling(1, {}),
    "sim-labeller-tiny": labelling(0, {"shipping": "refunds"}),
    "sim-agent-small": SimulatedModel(agent),
    "sim-agent-hasty": SimulatedModel(lambda request: agent(request, is_hasty=True)),
    "sim-large": SimulatedModel(by_its_prompt),
    "sim-eager": SimulatedModel(lambda request: f"{by_its_prompt(request)} We guarantee it!"),
    "sim-extractor-small": SimulatedModel(
        lambda request: json.dumps(dict(reversed(extracted(request).items())), indent=1)
    ),
    "sim-extractor-tiny": SimulatedModel(lambda request: json.dumps(sloppily_extracted(request))),
}


class Provider(SimulatedProvider):
    """It also answers in the API of the extension example's gateway."""

    def respond(self, request: Received) -> Response | None:
        if not (route := re.search(r"/models/(.+)/generate", request.path)):
            return super().respond(request)
        sent = request.body
        body = {"model": route[1], "messages": sent["turns"], "max_tokens": sent["limit"]}
        reply = super().respond(Received(request.path, request.headers, body)).body
        (choice,), usage = reply["choices"], reply["usage"]
        counts = {"read": usage["prompt_tokens"], "written": usage["completion_tokens"]}
        is_cut = choice["finish_reason"] == "length"
        return Response(200, {"text": choice["message"]["content"], "cut": is_cut} | counts)


def support_traffic() -> Iterator[Json]:
    return shop.traffic(RECORDS, "sim-large")


def extractor_traffic() -> Iterator[Json]:
    wanted = {"type": "json_schema", "json_schema": {"name": "fields", "schema": SCHEMA}}
    instructions, model = "Extract the item and order.", "sim-extractor-large"
    for line in _asked_to(instructions, model, lambda one: json.dumps(extracted(one))):
        yield line | {"request": line["request"] | {"response_format": wanted}}


def _asked_to(instructions: str, model: str, answer: Callable[[Json], str]) -> Iterator[Json]:
    """The shop's messages, as another use of a model would have logged them."""
    for line in support_traffic():
        asked = line["request"]["messages"][-1]
        if isinstance(asked["content"], str):
            messages = [{"role": "system", "content": instructions}, asked]
            request = {"model": model, "messages": messages}
            message = {"role": "assistant", "content": answer(request)}
            response = {"choices": [{"message": message, "finish_reason": "stop"}]}
            yield line | {"request": request, "response": response}


def invoice_traffic() -> Iterator[Json]:
    instructions = "Give the order, amount, lines and summary of the invoice, as JSON."
    return _asked_to(instructions, "sim-invoice-large", lambda one: json.dumps(invoice(one)))


def labeller_traffic() -> Iterator[Json]:
    """Staff have confirmed the topic of nine messages in ten."""
    instructions = f"Answer with one of: {', '.join(sorted(shop.TOPICS))}, other."
    lines = _asked_to(instructions, "sim-labeller-large", MODELS["sim-labeller-large"].answer)
    for number, line in enumerate(lines):
        yield line | {
            "metadata": {"confirmed": line["metadata"]["category"]} if number % 10 else {}
        }


def agent_traffic() -> Iterator[Json]:
    functions = ({"name": name, "parameters": {}} for name in ("read_order", "cancel_order"))
    tools = [{"type": "function", "function": one} for one in functions]
    for order in range(10_000, 10_120):
        messages, steps = (
            [{"role": "user", "content": f"Please cancel order {order}"}],
            4 + order % 4,
        )
        for step in range(steps):
            request = {"model": "sim-agent-large", "messages": messages, "tools": tools}
            response = {"choices": [{"message": agent(request)}]}
            yield {"trace_id": f"task-{order}", "request": request, "response": response}
            page = "This is the last page." if step == steps - 2 else "There are more pages."
            result = {"role": "tool", "tool_call_id": f"call-{step}", "content": page}
            messages = [*messages, agent(request), result]


def helpdesk_traffic() -> Iterator[Json]:
    for number, line in enumerate(support_traffic()):
        instructions, asked = (message["content"] for message in line["request"]["messages"])
        if isinstance(asked, str):
            yield {
                "ticket": line["id"],
                "opened": line["timestamp"],
                "engine": None if number % 100 == 1 else "sim-large",
                "instructions": instructions,
                "customer": asked + " My card is 4111 1111 1111 1111." * (number % 100 == 2),
                "reply": line["response"]["choices"][0]["message"]["content"],
                "took_ms": 9000 if number > RECORDS - 50 else 900,
            }


@contextmanager
def sandbox(folder: Path) -> Iterator[None]:
    """The models answer for as long as the block lasts."""
    with Provider(MODELS) as provider:
        for name in EXAMPLES:
            shutil.copytree(Path(__file__).parent / name, folder / name, dirs_exist_ok=True)
            monitor = folder / name / "monitor.toml"
            monitor.write_text(monitor.read_text().replace(PLACEHOLDER, provider.url))
        _write(folder / "support.jsonl", support_traffic())
        _write(folder / "extractor.jsonl", extractor_traffic())
        _write(folder / "agent.jsonl", agent_traffic())
        _write(folder / "invoices.jsonl", invoice_traffic())
        _write(folder / "labels.jsonl", labeller_traffic())
        _write(folder / "helpdesk.jsonl", helpdesk_traffic())
        yield


def _write(path: Path, lines: Iterable[Json]) -> None:
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description="Copies the examples, and serves simulated models."
    )
    parser.add_argument("folder", type=Path, help="where the copy goes")
    folder = parser.parse_args().folder
    if folder.resolve() == Path(__file__).parent.resolve():
        parser.error("give another folder than the one that holds the examples")
    with sandbox(folder), suppress(KeyboardInterrupt):
        print(f"The examples are in {folder}. Their models answer until you press Ctrl-C.")
        threading.Event().wait()
