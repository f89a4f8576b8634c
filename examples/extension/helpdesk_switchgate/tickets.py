"""The helpdesk's own log, and the tickets in it that must never be sent again."""

import json
import re
from typing import Any

from switchgate.extend import ExclusionRule, LogFormat


def read_ticket(entry: dict[str, Any]) -> dict[str, Any] | None:
    if entry["engine"] is None:
        # A person answered, so this is no model call.
        return None
    messages = [
        {"role": "system", "content": entry["instructions"]},
        {"role": "user", "content": entry["customer"]},
    ]
    reply = {"role": "assistant", "content": entry["reply"]}
    return {
        "id": entry["ticket"],
        "timestamp": entry["opened"],
        "latency_ms": entry["took_ms"],
        "request": {"model": entry["engine"], "messages": messages},
        "response": {"choices": [{"message": reply}]},
    }


def holds_card_number(request: dict[str, Any]) -> bool:
    return bool(re.search(r"\b(?:\d{4} ?){4}\b", json.dumps(request["messages"])))


FORMAT = LogFormat(keys={"ticket", "engine"}, read=read_ticket)
CARD_NUMBER = ExclusionRule(
    applies=holds_card_number,
    means="a card number stands in the conversation",
    fix="Mask card numbers before they reach the model.",
)
