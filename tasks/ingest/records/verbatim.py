"""Recognises a text-only Chat Completions request, which is kept exactly as it was logged."""

from typing import Literal

import msgspec

from switchgate.schemas.base import Json

# With one of these, a request is in another dialect or is more than text in and text out.
_OTHER_FIELDS = frozenset(
    {"system", "instructions", "stop_sequences", "anthropic_version", "output_config"}
    | {"modelId", "inferenceConfig", "toolConfig", "web_search_options", "audio"}
    | {"images", "audios", "videos", "image", "video"}
)


class _Text(msgspec.Struct, tag="text"):
    text: str


class _Refusal(msgspec.Struct, tag="refusal"):
    refusal: str


class _Named(msgspec.Struct):
    name: str


class _Function(_Named):
    arguments: str


class _Tool(msgspec.Struct):
    function: _Named | None = None
    custom: _Named | None = None

    def __post_init__(self) -> None:
        if not (self.function or self.custom):
            raise ValueError("a tool of another dialect")


class _Call(_Tool, kw_only=True):
    id: str
    function: _Function | None = None


class _Message(msgspec.Struct):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: str | list[_Text | _Refusal] | None = None
    name: str | None = None
    tool_calls: list[_Call] | None = None
    tool_call_id: str | None = None
    function_call: _Function | None = None
    # Other dialects and media show as one of these.
    parts: None = None
    additional_kwargs: None = None
    audio: None = None
    images: None = None

    def __post_init__(self) -> None:
        if self.role == "user" and self.content is None:
            raise ValueError("a turn whose text was not logged")


class _Body(msgspec.Struct):
    messages: list[_Message]
    tools: list[_Tool] | None = None
    functions: list[_Named] | None = None
    modalities: list[Literal["text"]] | None = None


def is_chat(body: Json) -> bool:
    try:
        msgspec.convert(body, _Body)
    except msgspec.ValidationError:
        return False
    return _OTHER_FIELDS.isdisjoint(body)
