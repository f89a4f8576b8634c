"""Finds decisions on evaluation in a data export of ChatGPT or Claude, by their English wording."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import is_zipfile

from switchgate.schemas.base import Json, Shape, digest
from switchgate.schemas.errors import InputError
from switchgate.tasks.ingest.files import LogFile, zip_members
from switchgate.tasks.ingest.limits import MIB
from switchgate.tasks.ingest.values import as_dict, as_list, as_text, dicts, first, read_time

MAX_BYTES, LONGEST_QUOTE = 1024 * MIB, 600
EXPORT = "Give the zip of a ChatGPT or Claude data export, or the conversations.json in it."
IN_ZIP = re.compile(r"(^|/)conversations[-_\d]*\.json$")


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})", re.IGNORECASE)


SET = (
    r"(test|eval\w*|gold\w*|holdout|validation)[ -](set|data|example|case|suite)|benchmark|evals?\b"
)
# By the section of the record: what a passage is about, and what it says of that. The first fits.
TOPICS = {
    "drift": (
        _words(r"annotat|labell?ers|raters?\b|reviewers|graders|kappa|labels"),
        _words(r"disagree|agree(ment|s? on)|kappa|differ|split|tie|adjudicat|majority|conflict"),
    ),
    "regression": (
        _words(r"fail|regression|incident|hallucinat|jailbreak|bug|wrong|mistake"),
        _words(rf"known[ -]\w+|regression (suite|set|test|case)|{SET}"),
    ),
    "staleness": (
        _words(SET),
        _words(r"refresh|stale|retir|rotat|outdated|re-?(sampl|build|draw)|replac|renew|saturat"),
    ),
    "calibration": (
        _words(r"judg(e|ing)|grader|evaluator"),
        _words(r"models?\b|llm|gpt|claude|gemini|llama|mistral|sonnet|opus|panel|vendor|famil"),
    ),
    "alignment": (
        _words(SET),
        _words(r"from|sampl|dr[ae]w|buil[dt]|sourc|synthetic|collect|hand|wr[io]te|based on"),
    ),
}
DECIDED = _words(
    r"(we|i)('ll|'ve| will| have| are|'re|'m| am)? (\w+ )?(decid|chose|choos|pick|agree|settl"
    r"|go(ing)? with|went with|us(e|ed|ing)\b|keep|kept|add|built|build|drew|draw|sampl|took|take"
    r"|switch|drop)|(we|i)('ll| will|'re going to| are going to)\b|let'?s\b|decision|decided|agreed"
    r"|going forward|from now on|(our|the) (rule|policy|plan) is"
    r"|our [\w -]{1,30} (is|are|was|were|comes?|came|gets?)\b"
)
UNDECIDED = _words(
    r"should (we|i)|what if|maybe|perhaps|might|could|wonder|not sure|(haven't|not|never) (yet )?"
    r"(decid|chose|pick|agree)|undecided|suppose|imagine|hypothetic|for example"
)
# A conversation that never says one of these is about a court, a contest or a processor.
OF_MODELS = _words(
    r"llms?\b|models?\b|prompt|evals?\b|chat ?bot|bot\b|assistant|gpt|claude|gemini|annotat"
)
ASSENT = re.compile(
    r"\W*(yes|ok(ay)?|agreed|sounds good|do (it|that)|let's do)\b(?!.*\bbut\b)[^?]{0,40}$", re.I
)
PROPOSED = _words(r"i('d| would)? (recommend|suggest|propose)")
SENTENCES = re.compile(r"(?<=[.!?])\s+|\n+")
CODE = re.compile(r"```.*?```|^>.*?$", re.DOTALL | re.MULTILINE)


class Passage(Shape):
    # The same in any later export.
    id: str
    section: str
    date: date | None
    conversation: str
    speaker: str
    quotation: str


class Said(NamedTuple):
    speaker: str
    text: str
    time: Any


def find_passages(export: Path) -> list[Passage]:
    """What a user said was decided, and what the assistant proposed and the user then accepted."""
    found = {one.id: one for chat in _conversations(export) for one in _passages(chat)}
    return sorted(found.values(), key=lambda one: one.date or date.min)


def _passages(chat: Json) -> Iterator[Passage]:
    turns, title = _turns(chat), as_text(first(chat, "title", "name"))
    if not any(OF_MODELS.search(text) for text in (title, *(one.text for one in turns))):
        return
    for turn, reply in zip(turns, [*turns[1:], None], strict=False):
        is_accepted = reply and reply.speaker == "user" and ASSENT.match(reply.text)
        cue = DECIDED if turn.speaker == "user" else PROPOSED if is_accepted else None
        for sentence in SENTENCES.split(CODE.sub("", turn.text)) if cue else ():
            quoted = sentence.strip()[:LONGEST_QUOTE].encode(errors="replace").decode()
            if cue and (section := _section(quoted.replace("\u2019", "'"), cue)):
                time = read_time(turn.time or first(chat, "create_time", "created_at"))
                yield Passage(
                    id=digest(first(chat, "conversation_id", "id", "uuid"), quoted)[:8],
                    section=section,
                    date=time.date() if time else None,
                    conversation=title[:LONGEST_QUOTE].encode(errors="replace").decode()
                    or "Untitled",
                    speaker=turn.speaker,
                    quotation=quoted,
                )


def _section(sentence: str, cue: re.Pattern[str]) -> str | None:
    if sentence.endswith("?") or not cue.search(sentence) or UNDECIDED.search(sentence):
        return None
    fitting = (name for name, tests in TOPICS.items() if all(t.search(sentence) for t in tests))
    return next(fitting, None)


def _turns(chat: Json) -> list[Said]:
    turns = [*map(_of_claude, dicts(chat.get("chat_messages"))), *map(_of_chatgpt, _branch(chat))]
    return [one for one in turns if one.speaker in ("user", "assistant") and one.text]


def _of_claude(message: Json) -> Said:
    blocks = [one for one in dicts(message.get("content")) if one.get("type") == "text"]
    text = "\n".join(as_text(one.get("text")) for one in blocks or [message])
    speaker = as_text(message.get("sender")).replace("human", "user")
    return Said(speaker, text, message.get("created_at"))


def _of_chatgpt(message: Json) -> Said:
    text = "\n".join(one for one in as_list(first(message, "content.parts")) if type(one) is str)
    return Said(as_text(first(message, "author.role")), text, message.get("create_time"))


def _branch(chat: Json) -> list[Json]:
    """ChatGPT keeps a tree, in which an edited message leaves its first wording behind."""
    nodes, messages = dict(as_dict(chat.get("mapping"))), []
    id_ = chat.get("current_node")
    if not id_:
        return dicts([as_dict(node).get("message") for node in nodes.values()])
    while node := as_dict(nodes.pop(as_text(id_), None)):
        messages.append(node.get("message"))
        id_ = node.get("parent")
    return dicts(messages[::-1])


def _conversations(export: Path) -> Iterator[Json]:
    whole = LogFile(export, str(export))
    files = [whole]
    if is_zipfile(export):
        files = [replace(whole, member=one) for one in zip_members(whole) if IN_ZIP.search(one)]
    if not files:
        raise InputError(f"{whole.name} holds no conversations.json. {EXPORT}")
    for file in files:
        parsed = _parsed(file)
        listed = parsed.get("conversations", [parsed]) if isinstance(parsed, dict) else parsed
        chats = [one for one in dicts(listed) if one.keys() & {"mapping", "chat_messages"}]
        if not chats and listed != []:
            raise InputError(f"{whole.name} holds no conversation. {EXPORT}")
        yield from chats


def _parsed(file: LogFile) -> Any:
    with file.open() as stream:
        content = stream.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise file.refused(f"its conversations may take {MAX_BYTES // MIB:,} MiB at most")
    try:
        return json.loads(content)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file.name} is not JSON that can be read ({error}). {EXPORT}") from None
