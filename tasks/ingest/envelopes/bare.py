"""A conversation with nothing around it: training data, or a request with its answer beside it."""

from typing import Any

from switchgate.schemas.base import Json
from switchgate.tasks.ingest.dialects.sharegpt import ASSISTANTS
from switchgate.tasks.ingest.envelopes.base import Envelope, LoggedCall, has_any, usage_beside
from switchgate.tasks.ingest.envelopes.cells import parsed_if_printed
from switchgate.tasks.ingest.records.settings import fields_beside
from switchgate.tasks.ingest.values import as_dict, as_list, at, decoded, first, is_cut, without

TURNS = ("messages", "conversations")
WITH_TURNS = ("system", "tools", "functions", "images", "audios", "videos", "image", "video")
ANSWERS = ("response", "output", "completion", "preferred_output", "chosen")
ANSWERING_ROLES = ("assistant", "function_call", "model", "ai", *ASSISTANTS)
# They tell a trainer what to learn from, and no API takes them.
TRAINING_MARKS = ("weight", "train", "train_detail")


def _read(line: Json) -> LoggedCall:
    answer = line if "choices" in line else first(line, *ANSWERS)
    if not answer and ends_in_answer(contents := as_list(line.get("contents"))):
        # Gemini's tuning files.
        line, answer = line | {"contents": contents[:-1]}, contents[-1]
    fields, unread = fields_beside(without(line, *TURNS, *WITH_TURNS, *ANSWERS))
    requests: list[Any] = [_other_request(line), {n: line.get(n) for n in WITH_TURNS[:3]} | fields]
    if (turns := decoded(parsed_if_printed(first(line, *TURNS)))) is not None:
        if ends_in_answer(turns) and not (answer and "model" in line):
            *turns, answer = turns
        requests = [_conversation(line, turns), fields]
    return LoggedCall(
        requests=requests,
        replies=[answer],
        as_sent=turns is not None,
        doubtful=turns != [],
        unread=unread,
        requested_model=line.get("model"),
        usage=usage_beside(line),
        started=first(line, "timestamp", "created_at", "created"),
        call_id=line.get("id"),
        conversation_id=line.get("conversation_id"),
        trace_id=line.get("trace_id"),
    )


def ends_in_answer(turns: Any) -> bool:
    """In training data a last assistant turn is the answer, even if it calls a tool."""
    return bool(as_list(turns)) and first(turns[-1], "role", "from", "type") in ANSWERING_ROLES


def _conversation(line: Json, turns: Any) -> Json:
    if isinstance(turns, list):
        turns = [without(one, *TRAINING_MARKS) if as_dict(one) else one for one in turns]
    if at(turns, "0.from") == "system":
        # In LLaMA-Factory, such a turn takes the place of the column.
        line = without(line, "system")
    return {"messages": turns} | {name: line[name] for name in WITH_TURNS if line.get(name)}


def _other_request(line: Json) -> Any:
    given = decoded(parsed_if_printed(line.get("input")))
    if as_dict(given) or is_cut(given):
        return given
    # Bare text under "input" is as often one field of a template as it is a prompt.
    if "contents" in line or as_list(given) or (given and "model" in line):
        return without(line, *ANSWERS, "id", "timestamp", "usage", "metrics") | {"input": given}
    return None


ENVELOPE = Envelope(
    has_any(*TURNS, "contents", "input", "choices", "response"),
    _read,
    "data in which no entry holds a list of messages",
)
