"""How each host's replies, usage and errors are read."""

import asyncio
import json
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import httpx
import pytest

from switchgate.providers.requests import write_request
from switchgate.providers.sending import send
from switchgate.schemas.model import Usage
from switchgate.schemas.prompt import Prompt, calls_of
from tests.hosts.models import HELLO, model_of

CHAT, RESPONSES, MESSAGES = "openai:gpt-4o", "openai:o3-pro", "anthropic:claude-haiku-4-5"


def read(body, status=200, headers=None, model=CHAT):
    content = body if isinstance(body, bytes) else json.dumps(body).encode()
    transport = httpx.MockTransport(
        lambda _: httpx.Response(status, content=content, headers=headers)
    )
    request = write_request(
        model_of(**model) if isinstance(model, dict) else model_of(model), Prompt(HELLO)
    )
    return asyncio.run(send(httpx.AsyncClient(transport=transport), request, {}, 5, []))


def chat(finish="stop", usage=None, **message):
    return {"choices": [{"message": message, "finish_reason": finish}], "usage": usage}


def failure(message="", **fields):
    return {"error": {"message": message, **fields}}


def over_quota(quota):
    """As Gemini says it."""
    details = [{"violations": [{"quotaId": quota}]}, {"retryDelay": "34.5s"}]
    return [failure("Please check your plan and billing details.", code=429, details=details)]


@pytest.mark.parametrize(
    ("status", "body", "kind", "maybe_billed"),
    [
        (429, failure(code="rate_limit_exceeded"), "rate_limited", False),
        (429, failure(type="insufficient_quota"), "no_quota", False),
        (429, failure(code="project_spend_limit_exceeded"), "no_quota", False),
        (429, failure(code="organization_usage_limit_exceeded"), "no_quota", False),
        (429, failure(details={"error_code": "enforced_spend_limit_reached"}), "no_quota", False),
        (400, failure("Your credit balance is too low to access the API."), "no_quota", False),
        (400, failure("You have reached your specified API usage limits."), "no_quota", False),
        (402, failure(code=402), "no_quota", False),
        (429, [failure("Your project has exceeded its monthly spending cap.")], "no_quota", False),
        (429, [failure("Your prepayment credits are depleted.")], "no_quota", False),
        (429, over_quota("GenerateRequestsPerDayPerProjectPerModel"), "no_quota", False),
        (429, over_quota("GenerateRequestsPerMinutePerProjectPerModel"), "rate_limited", False),
        (401, failure(), "bad_key", False),
        (400, [failure("Please pass a valid API key")], "bad_key", False),
        (400, [failure("API key expired. Please renew the API key.")], "bad_key", False),
        (400, [failure("API key not valid. Please pass a valid API key.")], "bad_key", False),
        (404, b"<html>Not found</html>", "no_model", False),
        (302, b"", "no_model", False),
        (400, failure(code="context_length_exceeded"), "rejected", False),
        (400, failure(code="content_filter"), "filtered", False),
        (403, failure("Your input was flagged"), "filtered", False),
        (409, failure(), "server_error", False),
        (529, failure(type="overloaded_error"), "server_error", False),
        (502, b"Bad gateway", "server_error", True),
        (200, failure("Provider disconnected", code=502), "server_error", True),
        (200, failure("Insufficient credits", code=402), "no_quota", True),
        (
            200,
            {"choices": [{"finish_reason": "error", "message": {"content": "Ha"}}]},
            "server_error",
            True,
        ),
        (200, {"choices": []}, "garbled", True),
        (200, b'{"choices": [{"mess', "garbled", True),
        (200, b"[" * 100_000, "garbled", True),
        (200, chat(content=" \n"), "empty", True),
        (200, chat("content_filter", content=None), "filtered", True),
    ],
    ids=lambda value: str(value)[:40],
)
def test_faults(status, body, kind, maybe_billed):
    fault = read(body, status)

    assert (fault.kind, fault.maybe_billed) == (kind, maybe_billed)


@pytest.mark.parametrize(
    ("status", "headers", "kind"),
    [
        (402, {"Retry-After": "2"}, "rate_limited"),
        (400, {"x-should-retry": "true"}, "server_error"),
        (500, {"x-should-retry": "false"}, "rejected"),
    ],
)
def test_headers_that_overrule_the_status(status, headers, kind):
    assert read(failure(), status, headers).kind == kind


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"Retry-After": "1.5"}, 1.5),
        ({"Retry-After": "9", "retry-after-ms": "250"}, 0.25),
        *(({"Retry-After": value}, None) for value in ("-1", "inf", "nan", "soon")),
    ],
)
def test_retry_after(headers, seconds):
    assert read(failure(), 429, headers).retry_after == seconds


def test_gemini_gives_its_wait_in_the_body():
    assert read(over_quota("InputTokensPerMinute"), 429).retry_after == 34.5


def test_retry_after_as_a_date():
    later = format_datetime(datetime.now(UTC) + timedelta(hours=1), usegmt=True)

    assert read(failure(), 429, {"Retry-After": later}).retry_after == pytest.approx(3600, abs=60)


@pytest.mark.parametrize(
    ("counts", "usage"),
    [
        (None, None),
        ({"prompt_tokens": 0, "completion_tokens": 0}, None),
        ({"prompt_tokens": 100}, None),
        (
            {"prompt_tokens": 100, "completion_tokens": 9, "prompt_tokens_details": None},
            Usage(100, 9),
        ),
        (
            {
                "prompt_tokens": 100,
                "completion_tokens": 50,
                "prompt_tokens_details": {"cached_tokens": 60, "cache_write_tokens": 30},
                "completion_tokens_details": {"reasoning_tokens": 40},
            },
            Usage(100, 50, 60, 30),
        ),
        ({"prompt_tokens": 100, "completion_tokens": 9, "total_tokens": 400}, Usage(100, 300)),
        ({"prompt_tokens": 1, "completion_tokens": 1, "cost": 0.25}, Usage(1, 1, charged_usd=0.25)),
    ],
)
def test_chat_usage(counts, usage):
    assert read(chat(content="Hi", usage=counts)).usage == usage


def test_anthropic_counts_its_cache_apart_and_may_think_first():
    counts = {"cache_read_input_tokens": 60, "cache_creation_input_tokens": 30}
    use = {"type": "tool_use", "id": "toolu_1", "name": "find", "input": {"q": "é"}}
    blocks = [{"type": "thinking", "thinking": "Hm"}, {"type": "text", "text": "Looking."}, use]

    reply = read(
        {"content": blocks, "usage": {"input_tokens": 10, "output_tokens": 5, **counts}},
        model=MESSAGES,
    )

    assert (reply.usage, reply.message["content"]) == (Usage(100, 5, 60, 30), "Looking.")
    assert calls_of(reply.message) == [{"name": "find", "arguments": '{"q":"é"}'}]


def test_a_tool_call_from_the_responses_api():
    call = {
        "type": "function_call",
        "id": "fc_1",
        "call_id": "c",
        "name": "find",
        "arguments": "{}",
    }
    counts = {"input_tokens": 10, "output_tokens": 5, "input_tokens_details": {"cached_tokens": 4}}

    reply = read({"output": [call], "usage": counts}, model=RESPONSES)

    assert (calls_of(reply.message), reply.usage) == (
        [{"name": "find", "arguments": "{}"}],
        Usage(10, 5, 4),
    )


@pytest.mark.parametrize(
    ("model", "body"),
    [
        (CHAT, chat("length", content=None)),
        (MESSAGES, {"content": [], "stop_reason": "max_tokens"}),
        (RESPONSES, {"output": [], "incomplete_details": {"reason": "max_output_tokens"}}),
    ],
)
def test_reasoning_that_uses_the_whole_cap_is_a_cut_answer(model, body):
    assert read(body, model=model).was_cut


def test_a_refusal_in_words_is_an_answer():
    assert read(chat(content=None, refusal="I cannot.")).message["content"] == "I cannot."


def test_half_an_emoji_does_not_spoil_an_answer():
    assert read(chat("length", content="Nice \ud83d")).message["content"] == "Nice ?"


@pytest.mark.parametrize(
    ("finish", "kind"),
    [
        ("content_filter: PROHIBITED_CONTENT", "filtered"),
        ("function_call_filter: MALFORMED_FUNCTION_CALL", "empty"),
        ("stop", "garbled"),
    ],
)
def test_gemini_gives_a_reason_in_place_of_a_message(finish, kind):
    assert read({"choices": [{"finish_reason": finish, "index": 0}]}).kind == kind


@pytest.mark.parametrize(
    ("is_byok", "upstream", "charged"), [(True, 5, 5.25), (True, None, None), (False, 0.25, 0.25)]
)
def test_openrouters_cost_is_only_a_fee_with_the_users_own_key(is_byok, upstream, charged):
    counts = {"prompt_tokens": 1, "completion_tokens": 1, "cost": 0.25, "is_byok": is_byok}
    counts["cost_details"] = {"upstream_inference_cost": upstream}

    assert read(chat(content="Hi", usage=counts)).usage.charged_usd == charged


@pytest.mark.parametrize("error_type", ["content_policy_violation", "refusal"])
def test_a_policy_block_at_openrouter_is_no_fault_of_the_key(error_type):
    assert read(failure(code=403, metadata={"error_type": error_type}), 403).kind == "filtered"


@pytest.mark.parametrize(
    ("code", "kind"),
    [
        ("server_error", "server_error"),
        ("rate_limit_exceeded", "rate_limited"),
        ("invalid_prompt", "rejected"),
        ("data_residency_mismatch", "rejected"),
        ("bio_policy", "filtered"),
        ("misalignment_policy_violation", "filtered"),
    ],
)
def test_a_failed_response_names_its_error(code, kind):
    assert read(failure(code=code) | {"status": "failed"}, model=RESPONSES).kind == kind


def said(text, phase=None):
    return {"type": "message", "content": [{"type": "output_text", "text": text}], "phase": phase}


def test_commentary_is_left_out_only_beside_a_final_answer():
    remark, answer = said("Let me see.", "commentary"), said("{}", "final_answer")

    assert read({"output": [remark, answer]}, model=RESPONSES).message["content"] == "{}"
    assert read({"output": [remark]}, model=RESPONSES).message["content"] == "Let me see."


@pytest.mark.parametrize("reason", ["max_messages", "reasoning_deadline_exceeded"])
def test_an_incomplete_response_is_cut_whatever_the_limit(reason):
    body = {"output": [said("So far")], "incomplete_details": {"reason": reason}}

    assert read(body, model=RESPONSES).was_cut
