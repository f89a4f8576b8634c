"""Room to think, the signs of thinking in a reply, and logged thinking settings."""

import json

import pytest

from switchgate.providers.replies import Reply
from switchgate.providers.requests import cap_for_thinking, write_request
from switchgate.providers.thinking import spent_on_thinking
from switchgate.schemas.corpus import Record
from switchgate.schemas.model import Usage
from switchgate.schemas.prompt import Prompt, read_prompt
from switchgate.tasks.budget.estimate import CAUTIOUS, SizedPrompt, reply_tokens
from switchgate.tasks.ingest.corpus.rows import row_of
from switchgate.tasks.ingest.records.requests import read_request
from tests.hosts.models import HELLO, model_of

LOCAL = {"model": "thinker", "base_url": "http://127.0.0.1:8080/v1"}
ENABLED = {"type": "enabled", "budget_tokens": 2000}
CLAUDE_LOG = {"system": "Help.", "messages": HELLO, "max_tokens": 3000, "thinking": ENABLED}
GEMINI_LOG = {"contents": "Hello", "generationConfig": {"thinkingConfig": {"thinkingBudget": 0}}}
CLAUDE = {"host": "anthropic", "model": "claude-haiku-4-5"}
BEDROCK = {"host": "bedrock", "region": "us-east-1", "model": "us.anthropic.claude-haiku-4-5-v1:0"}
VERTEX = {"host": "vertex", "region": "global", "project": "shop", "model": "gemini-2.5-flash"}


def candidate(**entry):
    return model_of(**entry).model_copy(update={"is_alternative": True})


def replayed(log, **entry):
    prompt = read_prompt(row_of(Record(request=read_request(log))).prompt)
    request = write_request(model_of(**entry), prompt)
    return json.loads(request.body), request.changes


@pytest.mark.parametrize(
    ("logged", "entry", "cap"),
    [
        (300, {}, 4396),
        (None, {}, 8192),
        (32_000, {}, 32_000),
        (300, {"max_output_tokens": 1000}, 1000),
        (300, {"max_output_tokens": 20_000}, 20_000),
        (300, {"context_tokens": 2019}, 2000),
    ],
)
def test_room_to_think_ends_at_the_entrys_cap_and_the_context_window(logged, entry, cap):
    prompt = Prompt(HELLO, settings={"max_tokens": logged})

    assert cap_for_thinking(candidate(**LOCAL, **entry), prompt) == pytest.approx(cap, abs=2)


def test_the_control_keeps_the_cap_that_production_gives_it():
    assert cap_for_thinking(model_of(**LOCAL), Prompt(HELLO, settings={"max_tokens": 300})) == 300


@pytest.mark.parametrize(
    ("text", "body", "is_thinking"),
    [
        ("", {}, True),
        ("Yes", {}, True),
        ("<think>" + "word " * 80, {}, True),
        (None, {"usage": {"completion_tokens_details": {"reasoning_tokens": 200}}}, True),
        (None, {"usage": {"completion_tokens": 100, "total_tokens": 310}}, True),
        (None, {"choices": [{"message": {"reasoning_content": "Hm."}}]}, True),
        (None, {"content": [{"type": "thinking", "thinking": ""}]}, True),
        (None, {"usageMetadata": {"thoughtsTokenCount": 200}}, True),
        (None, {"output": {"message": {"content": [{"reasoningContent": {}}]}}}, True),
        (None, {"usage": {"completion_tokens_details": {"reasoning_tokens": 0}}}, False),
        (None, {"choices": [{"message": {"content": '{"reasoning": "Because'}}]}, False),
    ],
)
def test_a_cut_reply_shows_whether_thinking_took_part_of_its_cap(text, body, is_thinking):
    reply = Reply({"content": "word " * 80 if text is None else text}, Usage(10, 300), True)

    assert spent_on_thinking(reply, body, json.dumps(body)) == is_thinking


def test_the_cautious_estimate_counts_the_thinking_of_models_that_are_known_to_think():
    asked = SizedPrompt(Prompt(HELLO, settings={"max_tokens": 300}), 10, 50)
    thinker, plain = (candidate(host="openai", model=id_) for id_ in ("gpt-6-luna", "gpt-5.4"))

    assert [asked.output_tokens(one, CAUTIOUS) for one in (thinker, plain)] == [4146, 50]
    assert [reply_tokens(one, CAUTIOUS) for one in (thinker, plain)] == [5120, 1024]


@pytest.mark.parametrize(
    ("log", "entry", "field", "value"),
    [
        (CLAUDE_LOG, CLAUDE, "thinking", ENABLED),
        (CLAUDE_LOG, BEDROCK, "thinking", ENABLED),
        (
            CLAUDE_LOG,
            BEDROCK | {"api": "converse"},
            "additionalModelRequestFields",
            {"thinking": ENABLED},
        ),
        (
            GEMINI_LOG,
            VERTEX,
            "generationConfig",
            {"thinkingConfig": {"thinkingBudget": 0}, "maxOutputTokens": 4096},
        ),
        (
            GEMINI_LOG,
            {"host": "gemini", "model": "gemini-2.5-flash-lite"},
            "extra_body",
            {"google": {"thinking_config": {"thinking_budget": 0}}},
        ),
    ],
)
def test_logged_thinking_is_sent_to_the_api_that_it_came_from(log, entry, field, value):
    body, changes = replayed(log, **entry)

    assert (body[field], changes) == (value, [])


@pytest.mark.parametrize(
    ("log", "name"), [(CLAUDE_LOG, "thinking"), (GEMINI_LOG, "thinking_budget")]
)
def test_any_other_model_is_told_to_have_gone_without(log, name):
    body, changes = replayed(log, **LOCAL)

    assert ("thinking" in json.dumps(body), changes) == (False, [f"dropped {name}"])


def test_a_budget_stays_under_a_lowered_cap():
    assert replayed(CLAUDE_LOG, **CLAUDE, max_output_tokens=1500)[0]["thinking"] == ENABLED | {
        "budget_tokens": 1499
    }
    assert "dropped thinking" in replayed(CLAUDE_LOG, **CLAUDE, max_output_tokens=1000)[1]
