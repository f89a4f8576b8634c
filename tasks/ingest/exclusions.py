"""Why a record cannot be replayed."""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import NamedTuple

import msgspec
from ahocorasick_rs import BytesAhoCorasick, MatchKind

from switchgate.schemas.base import Json
from switchgate.schemas.corpus import LoggedRequest, Record
from switchgate.schemas.errors import InputError
from switchgate.schemas.extension import ExclusionRule
from switchgate.schemas.outside_code import call_outside
from switchgate.schemas.prompt import SYSTEM_ROLES, calls_of, chat_request, text_of
from switchgate.tasks.ingest.values import is_cut

_TALKING = frozenset({*SYSTEM_ROLES, "user", "assistant"})
ROLES = _TALKING | {"tool", "function"}


class Rule(NamedTuple):
    means: str
    # The change in logging that would make such records replayable.
    fix: str
    # None for a reason that only shows while the log is read.
    applies: Callable[[LoggedRequest], bool] | None = None


def _unpaired(messages: list[Json]) -> tuple[bool, bool]:
    """Whether a call lacks its result, and whether a result lacks its call."""
    waiting: Counter[object] = Counter()
    orphan = False
    for message in messages:
        waiting.update(call["id"] for call in message.get("tool_calls") or [])
        if old_style := message.get("function_call"):
            waiting[old_style["name"]] += 1
        if message["role"] in ("tool", "function"):
            call = message.get("tool_call_id" if message["role"] == "tool" else "name")
            orphan |= not waiting[call]
            waiting[call] = max(waiting[call] - 1, 0)
    return waiting.total() > 0, orphan


def _has_unresolved_call(request: LoggedRequest) -> bool:
    calls = any("tool_calls" in turn or "function_call" in turn for turn in request.messages)
    return calls and _unpaired(request.messages)[0]


def _has_orphan_result(request: LoggedRequest) -> bool:
    results = any(message["role"] in ("tool", "function") for message in request.messages)
    return results and _unpaired(request.messages)[1]


def _is_flattened(request: LoggedRequest) -> bool:
    return len(request.messages) == 1 and is_transcript(text_of(request.messages[0].get("content")))


def _has_no_input(request: LoggedRequest) -> bool:
    """Other findings already say why there is nothing to read."""
    turns = (turn for turn in request.messages if turn["role"] not in SYSTEM_ROLES)
    if request.reasons or any(text_of(t.get("content")).strip() or calls_of(t) for t in turns):
        return False
    return not request.messages or request.messages[-1]["role"] not in SYSTEM_ROLES


def _has_no_user_turn(request: LoggedRequest) -> bool:
    if request.reasons & {"server_state", "flattened", "unstructured", "truncated"}:
        return False
    return bool(request.messages) and all(turn["role"] != "user" for turn in request.messages)


def _has_unknown_role(request: LoggedRequest) -> bool:
    return any(message["role"] not in ROLES for message in request.messages)


# A record with several reasons is counted under the first.
RULES: dict[str, Rule] = {
    "media": Rule(
        "the request holds an image, audio, video or a file",
        "Only text is replayed, so no verdict covers these calls. No logging change helps.",
    ),
    "media_output": Rule(
        "the request asks for audio or an image",
        "Only text answers are judged. Keep these calls out with [traffic] where.",
    ),
    "unresolved_tool_call": Rule(
        "a tool call in the history has no result",
        "Log every tool result as a message, with the id of its call.",
        _has_unresolved_call,
    ),
    "orphan_tool_result": Rule(
        "a tool result matches no earlier call",
        "Log the assistant turn that made the call, with the same id as its result.",
        _has_orphan_result,
    ),
    "server_state": Rule(
        "the provider holds the history or the prompt",
        "Log the whole history with each call, not previous_response_id or a stored prompt's id.",
    ),
    "builtin_tool": Rule(
        "a tool that the vendor runs or defines is offered or used",
        "No other model has that tool. Offer your own function in its place.",
    ),
    "flattened": Rule(
        "the turns were logged as prose or as printed objects",
        "Log the list of messages as JSON, not str(messages).",
        _is_flattened,
    ),
    "unstructured": Rule(
        "the input is not a model request",
        "Trace the model client's own call, not the function around it.",
    ),
    "truncated": Rule(
        "the logger cut the request, or left part of it out",
        "Raise its limits on length and attributes, such as OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT or "
        "LiteLLM's MAX_STRING_LENGTH_PROMPT_IN_DB.",
    ),
    "redacted": Rule(
        "the logger masked the request",
        "Turn masking off for a share of calls, and scrub them with [traffic] transforms.",
    ),
    "no_input": Rule(
        "the request, or what one of its turns said, was not logged",
        "Turn on content capture: OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT, LiteLLM's "
        "store_prompts_in_spend_logs or Helicone's --include-body. For a batch, add its input.",
        _has_no_input,
    ),
    "no_user_turn": Rule(
        "no turn is the user's",
        "Log the whole conversation, not only its last step.",
        _has_no_user_turn,
    ),
    "unknown_role": Rule(
        "a message has no role, or one that no API takes",
        "Log the roles as they were sent: system, user, assistant or tool.",
        _has_unknown_role,
    ),
}


def _is_ordinary(request: LoggedRequest) -> bool:
    """Turns of text that end in a user's question. Most requests are, and no rule applies."""
    if request.reasons or len(messages := request.messages) < 2:
        return False
    for message in messages:
        if len(message) != 2 or "content" not in message or message["role"] not in _TALKING:
            return False
    return messages[-1]["role"] == "user" and bool(text_of(messages[-1]["content"]).strip())


def reasons_for(request: LoggedRequest) -> list[str]:
    if _is_ordinary(request):
        return []
    return [
        name
        for name, (_, _, applies) in RULES.items()
        if name in request.reasons or (applies and applies(request))
    ]


def outside_reasons(record: Record, rules: Mapping[str, ExclusionRule]) -> list[str]:
    request, place = record.request, f"{record.source}:{record.line}"
    body = chat_request(request.messages, request.tools, request.settings)
    return [
        name
        for name, rule in rules.items()
        if call_outside(f'{place}: the rule "{name}"', rule.applies, body)
    ]


def every_rule(outside: Mapping[str, ExclusionRule]) -> dict[str, Rule]:
    """Ours, and after them the extensions'."""
    for name in outside.keys() & RULES:
        raise InputError(f'An extension adds the rule "{name}", which exists. Rename it.')
    return RULES | {name: Rule(rule.means, rule.fix) for name, rule in outside.items()}


# Tells a conversation that was flattened into text from a prompt that only quotes one.

_SPEAKER = r"(system|developer|user|human|assistant|ai|tool)(?::|\|?>|\n)"
_TURN = re.compile(rf"^(?:<\|im_start\|>|<\||#+ )?{_SPEAKER}", re.IGNORECASE | re.MULTILINE)
# How Python prints an SDK's object, or a list or a dict of messages or of their parts.
_PRINTED = re.compile(
    r"""[(\[]*(\w+\()?(role|content)=['"<]|\[*\{'(role|content|messages|choices)':"""
    r"""|\[\{'(type': '\w+', '(text|id|tool_use_id|image_url)|text|toolUse|toolResult)':"""
    r"""|\[*(?=[A-Z])\w{0,40}(Response|Message|Completion|Block|ToolCall|Content|Part|Generation)"""
    r"""\w{0,40}\(\s*\w+=|\[*<[\w. <>]{1,200} at 0x[0-9a-f]+>"""
)


def is_printed(text: str) -> bool:
    opening = text[:100]
    may_be = opening.startswith(("[", "{", "<")) or "=" in opening
    return may_be and _PRINTED.match(text) is not None


def fault_of_text(text: str) -> str | None:
    """Why text that stands in place of a list of messages is not simply one prompt."""
    if is_cut(text):
        return "truncated"
    is_printed_body = text.startswith(("{'", "[{'")) and "'role':" in text
    if _TURN.match(text.lstrip()) or is_printed(text) or is_printed_body:
        return "flattened"
    return min(marked_loss(text), default=None)


def is_transcript(text: str) -> bool:
    """Whether a lone message is nothing but turns, which wait for the assistant's next.

    A prompt that quotes a dialogue has words of its own, before the turns or after them.
    """
    if not _TURN.match(text := text.strip()):
        return False
    *_, speaker, said = pieces = _TURN.split(text)
    speakers = {name.lower() for name in pieces[1::2]}
    awaits_answer = (
        not said.strip() if speaker.lower() in ("assistant", "ai") else "\n\n" not in said
    )
    return len(speakers) > 1 and awaits_answer


# The marks that loggers leave where they cut, masked or moved content.

# Matched against JSON, so a quote pins a mark to the start or the end of its text. That keeps a
# question about such a mark from being taken for one.
MARKERS = {
    b'...[truncated]"': "truncated",
    b"[TRUNCATED: Field exceeded size limit]": "truncated",
    b"(litellm_truncated ": "truncated",
    b"...truncated by litellm": "truncated",
    b"|source=field_size_limit@@@": "truncated",
    b"[base64_data truncated": "media",
    b"@@@langfuseMedia:type=": "media",
    b'"redacted-by-litellm"': "redacted",
    b'"__REDACTED__"': "redacted",
    b"<fully masked due to failed mask function>": "redacted",
    b"<not serializable ": "redacted",
    b"[redacted]": "redacted",
    b"[SECRET_DETECTED]": "redacted",
    b'"[Scrubbed due to ': "redacted",
    b'"<max depth exceeded>"': "truncated",
    b'"<circular reference>"': "redacted",
    b'"<non-serializable: ': "redacted",
    b'"<non-sanitizable: ': "redacted",
    b'"[object Object]"': "flattened",
    b'"[Object]"': "flattened",
    b'"[Array]"': "flattened",
    b'"<omitted_due_to_size_': "truncated",
    b"[input-attachment-": "media",
    b'"mlflow-attachment://': "media",
    b'"braintrust_attachment"': "media",
    b'"external_attachment"': "media",
}
# Loggers that we do not know leave such a word too, as all that a turn says.
_PLACEHOLDER = re.compile(
    rb'(?:"content":|"text":|"arguments":|^)"(?:REDACTED|\*{3,}|[\[<(*_]{1,3}(?i:(?:\w+[ _]){0,2}'
    rb"(?:redacted|masked|scrubbed|filtered|hidden|omitted|removed|elided|suppressed|withheld"
    rb'|not[ _](?:captured|logged|recorded)|(truncated|too[ _]large)))[^"\]>)]{0,60}[\]>)*_]{1,3})"'
)
_OPEN_PLACEHOLDERS = [b'"[', b'"<', b'"(', b'"*', b'"__', b'"REDACTED']
# They also end a text that they cut with such a word, and perhaps say how much is missing.
_ENDS_CUT = re.compile(
    r"[\[<(](\w+ ){0,3}([Tt]runcated|TRUNCATED)([\w :,]{1,20}\d[\w ,.]{0,20})?[\]>)][.…\s]*$"
)
_CUT_WORDS = [b"truncated", b"Truncated", b"TRUNCATED"]

# One search for all marks. Nearly all text holds none, and is spared the search for each.
_any_mark = BytesAhoCorasick(
    [*MARKERS, *_OPEN_PLACEHOLDERS, *_CUT_WORDS], MatchKind.LeftmostFirst
).find_matches_as_indexes


def may_hold_mark(texts: list[str]) -> bool:
    """False for nearly all text, and quicker than to write its JSON for `marked_loss`."""
    return bool(_any_mark('"'.join(["", *texts, ""]).encode()))


def marked_loss(logged: object) -> set[str]:
    """The reasons for which marks stand anywhere in this value."""
    text = msgspec.json.encode(logged)
    if not _any_mark(text):
        return set()
    reasons = {reason for mark, reason in MARKERS.items() if mark in text} or {
        "truncated" if is_cut_mark else "redacted" for is_cut_mark in _PLACEHOLDER.findall(text)
    }
    # Langfuse moves oversized text out under the same mark as media.
    return reasons - {"media"} if b"source=field_size_limit" in text else reasons


def ends_cut(message: Json) -> bool:
    """Agents cut a tool's long result themselves, and then send it with such a mark."""
    ending = text_of(message.get("content"))[-100:]
    return message["role"] != "tool" and _ENDS_CUT.search(ending) is not None


_OTHER_WORK = re.compile(
    r"embed|rerank|moderation|whisper|dall-e|stable-diffusion|nova-canvas|titan-image"
    r"|transcription|speech$|image_generation|/images/|count_?tokens|call_mcp_tool",
    re.IGNORECASE,
)


@lru_cache(maxsize=1024)
def is_other_work(model_and_operation: str) -> bool:
    """Such a call generates no answer, and is no record at all."""
    return _OTHER_WORK.search(model_and_operation) is not None
