"""An in-house model gateway that does not speak Chat Completions."""

from typing import Any

from switchgate.extend import ModelHost


def write(request: dict[str, Any]) -> dict[str, Any]:
    return {"turns": request["messages"], "limit": request["max_tokens"]}


def read(reply: dict[str, Any]) -> dict[str, Any]:
    message = {"role": "assistant", "content": reply["text"]}
    return {
        "choices": [{"message": message, "finish_reason": "length" if reply["cut"] else "stop"}],
        "usage": {"prompt_tokens": reply["read"], "completion_tokens": reply["written"]},
    }


HOST = ModelHost(path="models/{model}/generate", write=write, read=read)
