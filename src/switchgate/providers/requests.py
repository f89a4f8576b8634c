"""Writes a prompt as a host's request, changing only what that host forces us to.

No table keeps up with what each model refuses. But hosts name the field, and rejections are free,
so a call can go again without the setting that its rejection blames.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Protocol
from urllib.parse import quote

import msgspec

from switchgate.providers.apis import chat, converse, generate_content, messages, responses
from switchgate.providers.draft import Draft, Unsendable
from switchgate.providers.hosts import always_sent
from switchgate.providers.quirks import drop_refused_settings, needs_responses
from switchgate.providers.replies import Fault, Reply
from switchgate.providers.thinking import logged_thinking
from switchgate.schemas.base import Json
from switchgate.schemas.extension import ModelHost, load_extensions
from switchgate.schemas.model import Model, Usage
from switchgate.schemas.outside_code import call_outside
from switchgate.schemas.prompt import FEWEST_BYTES_PER_TOKEN, Prompt, prompt_bytes

ANSWER_CAP = 4096
THINKING_ROOM = 4096
# Tokens that a host may add to any request, and further to one with tools or a schema.
TEMPLATE_ROOM, PREAMBLE_ROOM = 256, 1024
MADE_ROOM = "raised the output cap for thinking"
CAP_FIELDS = ("max_tokens", "max_completion_tokens")
NEVER_SENT = (
    # Each could take the bill past a call's reservation, or leave users' text stored at the host.
    *("n", "best_of", "prediction", "service_tier", "store", "plugins", "speed"),
    *("n_predict", "num_predict", "max_new_tokens", "max_output_tokens"),
    # With these, a router may let another model answer.
    *("models", "route", "fallbacks"),
)
# These tell who the end user is, and shape no answer. Only the host that had them is sent them.
END_USER = re.compile(
    r"(end_?)?user(_?id)?|(session|conversation|customer)_?id|safety_identifier|prompt_cache_key"
    r"|\w*metadata|labels|trace",
    re.IGNORECASE,
)
# Tables that we write into as well, so an entry's extra_body adds to them and replaces none.
SHARED_TABLES = ("provider", "generationConfig", "inferenceConfig", "outputConfig", "output_config")

# A setting's name and its value as JSON.
Setting = tuple[str, bytes]

BLAME = re.compile(
    r"unsupported|not support|unknown|unrecogni[sz]ed|deprecated|not permitted|not allowed"
    r"|unavailable|cannot both|only supported|extra inputs|invalid reasoning.(value|effort)"
    r"|only works in|doesn.t support",
    re.IGNORECASE,
)
# These say what the answer must be. A model that cannot do them would fail in production too.
ESSENTIAL = frozenset({"response_format", "tool_choice", "functions", "function_call"})
# How the other APIs, Gemini and Ollama call them.
OTHER_NAMES = {
    "reasoning_effort": "effort|support thinking|(think|reasoning) value|[Tt]hinking.(level|mode)",
    "response_format": r"json_schema|format|outputConfig|textFormat",
    "stop": "stop_sequences|stopSequences",
    "thinking_budget": "[Tt]hinking.?[Bb]udget",
    "top_p": "topP",
}


class HostApi(Protocol):
    """What each module of the apis package offers."""

    def url(self, model: Model) -> str: ...
    def write(self, draft: Draft) -> Json: ...
    def read(self, body: Json) -> Reply | Fault: ...
    def usage(self, counts: object) -> Usage | None: ...


NAMED_APIS: dict[str, HostApi] = {"chat": chat, "responses": responses, "converse": converse}


@dataclass(frozen=True)
class Request:
    api: HostApi
    url: str
    body: bytes
    # The prompt's settings that were sent, under their Chat Completions names.
    settings: Json
    changes: list[str]
    cap: int
    cap_is_ours: bool
    # No host counts more input tokens than this.
    input_bound: int
    # Whether an answer counts that the server has put in its field for reasoning.
    takes_misplaced: bool = False


def write_request(
    model: Model,
    prompt: Prompt,
    default_cap: int = ANSWER_CAP,
    refused: Collection[Setting] = (),
    *,
    thinks: bool = False,
) -> Request:
    """`refused` holds settings that this model has turned down. Raises Unsendable."""
    cap = (cap_for_thinking if thinks else output_cap)(model, prompt, default_cap)
    draft, logged_cap = _start(model, prompt, cap)
    if refused:
        draft.drop([name for name in draft.settings if _setting(name, draft.settings) in refused])
    api = _api_for(draft)
    try:
        fields = api.write(draft)
    except (KeyError, TypeError, AttributeError):
        raise Unsendable("has a message, tool or setting of a shape that no API takes") from None
    entry = model.entry
    is_in_url = isinstance(api, _OutsideApi) or (entry.cloud and api not in (chat, responses))
    named = {} if is_in_url else {"model": entry.model}
    whole = _overlaid(_overlaid(named | fields, always_sent(model)), entry.extra_body)
    body = msgspec.json.encode(whole)
    return Request(
        api=api,
        url=api.url(model),
        body=body,
        settings=draft.settings,
        changes=draft.changes,
        cap=draft.cap,
        cap_is_ours=cap != logged_cap,
        input_bound=_input_bound(body, draft),
    )


def output_cap(model: Model, prompt: Prompt, default_cap: int = ANSWER_CAP) -> int:
    """The lower of the request's own cap and the entry's. Without one, no ceiling could hold."""
    caps = (_logged_cap(prompt)[0], model.entry.max_output_tokens)
    return min(filter(None, caps), default=default_cap)


def cap_for_thinking(model: Model, prompt: Prompt, default_cap: int = ANSWER_CAP) -> int:
    """The output cap with room to think, as far as the entry and the context window allow it."""
    usual = output_cap(model, prompt, default_cap)
    if _logged_cap(prompt)[0] and not model.is_alternative:
        # The logged cap was set for this very model, and is how production runs it.
        return usual
    roomy = model.entry.max_output_tokens or min(usual, default_cap) + THINKING_ROOM
    if model.context_tokens:
        roomy = min(roomy, model.context_tokens - prompt_bytes(prompt) // FEWEST_BYTES_PER_TOKEN)
    return max(usual, roomy)


def blamed_settings(fault: Fault, request: Request, keep: Collection[str]) -> set[Setting]:
    """The settings that a rejection names as its cause, other than those to keep."""
    if fault.kind != "rejected" or not BLAME.search(fault.host_said):
        return set()
    return {
        _setting(name, request.settings)
        for name in request.settings
        if name not in keep and _is_named(name, fault.host_said)
    }


def _overlaid(fields: Json, above: Json) -> Json:
    shared = (name for name in SHARED_TABLES if isinstance(fields.get(name), dict))
    both = [name for name in shared if isinstance(above.get(name), dict)]
    return fields | above | {name: fields[name] | above[name] for name in both}


def _setting(name: str, settings: Json) -> Setting:
    return name, msgspec.json.encode(settings[name])


def _start(model: Model, prompt: Prompt, cap: int) -> tuple[Draft, int | None]:
    # Streaming changes how an answer travels, not what it is.
    left_to_us = ("stream", "stream_options", "model", *CAP_FIELDS)
    settings = {name: value for name, value in prompt.settings.items() if name not in left_to_us}
    kept = logged_thinking(model, prompt)
    settings = kept | settings
    logged_cap, cap_field = _logged_cap(prompt)
    draft = Draft(model, list(prompt.messages), prompt.tools, settings, cap, cap_field)
    if logged_cap and cap < logged_cap:
        draft.note(f"lowered the output cap to {cap}")
    elif logged_cap and cap > logged_cap:
        draft.note(MADE_ROOM)
    for name in (name for name in prompt.left_out if name not in kept):
        draft.note(f"dropped {name}")
    if settings.get("n") == 1:
        del settings["n"]
    draft.drop(name for name in NEVER_SENT if settings.get(name) is not False)
    if model.is_new_host:
        draft.drop(filter(END_USER.fullmatch, settings))
    drop_refused_settings(draft)
    return draft, logged_cap


def _logged_cap(prompt: Prompt) -> tuple[int, str] | tuple[None, None]:
    caps = ((prompt.settings.get(name), name) for name in CAP_FIELDS)
    given = [(int(cap), name) for cap, name in caps if isinstance(cap, int | float) and cap >= 1]
    return min(given) if given else (None, None)


def _api_for(draft: Draft) -> HostApi:
    entry = draft.model.entry
    if draft.model.extensions:
        return _OutsideApi(entry.host, load_extensions(draft.model.extensions).hosts[entry.host])
    if entry.host == "anthropic":
        return messages
    if entry.api:
        return NAMED_APIS[entry.api]
    if entry.cloud and "claude" in entry.model:
        return messages
    if entry.cloud:
        return converse if entry.cloud == "bedrock" else generate_content
    return responses if needs_responses(draft) else chat


def _input_bound(body: bytes, draft: Draft) -> int:
    """A token is at least a byte. The rest covers the templates and preambles that hosts add."""
    has_preamble = draft.tools or "response_format" in draft.settings
    return len(body) + 16 * len(draft.messages) + TEMPLATE_ROOM + PREAMBLE_ROOM * bool(has_preamble)


def _is_named(name: str, detail: str) -> bool:
    return bool(re.search(rf"\b({re.escape(name)}|{OTHER_NAMES.get(name, '(?!)')})\b", detail))


@dataclass(frozen=True)
class _OutsideApi:
    """A host that an extension adds: Chat Completions, translated on the way out and back."""

    name: str
    host: ModelHost

    def url(self, model: Model) -> str:
        path = self.host.path.replace("{model}", quote(model.entry.model, safe=""))
        return f"{model.base_url}/{path.lstrip('/')}"

    def write(self, draft: Draft) -> Json:
        # One name for the cap, so that a translation cannot miss it.
        draft.logged_cap_field = None
        request = {"model": draft.model.entry.model} | chat.write(draft)
        return call_outside(f'The host "{self.name}"', self.host.write, request)

    def read(self, body: Json) -> Reply | Fault:
        return chat.read(call_outside(f'The host "{self.name}"', self.host.read, body))

    def usage(self, counts: object) -> Usage | None:
        """The host's own counts mean nothing until `read` has translated them."""
        return None
