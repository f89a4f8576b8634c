"""A conversation as turns of blocks: Anthropic's form, which Converse and Gemini follow closely."""

from collections.abc import Iterator

import msgspec

from switchgate.providers.draft import Draft, Unsendable
from switchgate.schemas.base import Json
from switchgate.schemas.prompt import text_of


def system_texts(draft: Draft) -> list[str]:
    """This takes the system messages out of the draft, so it comes before `turns_of`."""
    return [block["text"] for one in draft.take_system_messages() for block in _text_blocks(one)]


def turns_of(draft: Draft) -> list[Json]:
    """Tool results are blocks of a user turn, and neighbours of one role are one turn."""
    turns: list[Json] = []
    for message in draft.messages:
        role = "assistant" if message["role"] == "assistant" else "user"
        if message.get("phase"):
            draft.note("dropped phase from messages")
        if message.get("name") and message["role"] != "tool":
            draft.note("dropped name from messages")
        if not (blocks := list(_blocks(message))):
            draft.note("dropped empty turns")
        elif turns and turns[-1]["role"] == role:
            turns[-1]["content"] += blocks
        else:
            turns.append({"role": role, "content": blocks})
    if not turns:
        raise Unsendable("has only empty turns")
    return turns


def _blocks(message: Json) -> Iterator[Json]:
    if message["role"] == "tool":
        result = text_of(message.get("content"))
        yield {"type": "tool_result", "tool_use_id": message["tool_call_id"], "content": result}
        return
    yield from _text_blocks(message)
    for call in message.get("tool_calls") or []:
        name, given = call["function"]["name"], _input(call["function"].get("arguments"))
        yield {"type": "tool_use", "id": call["id"], "name": name, "input": given}


def _text_blocks(message: Json) -> list[Json]:
    content = message.get("content") or message.get("refusal")
    texts = [text_of([part]) for part in content] if isinstance(content, list) else [content]
    return [{"type": "text", "text": text} for text in texts if text and text.strip()]


def _input(arguments: object) -> Json:
    if isinstance(arguments, dict):
        return arguments
    try:
        return msgspec.json.decode(str(arguments or "{}"), type=Json)
    except msgspec.DecodeError:
        raise Unsendable("has tool arguments that are not a JSON object") from None
