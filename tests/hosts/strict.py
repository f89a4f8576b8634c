"""Fakes of the hosted APIs, which reject what the real ones are documented or known to reject.

They share no code with the product. Each checks a request, and returns it as Chat Completions so
that a simulated model can answer.
"""

import json
import re

from switchgate.sandbox.provider import Received, Response

KEY = "sk-test-4f1c9a7e52b0"
SAMPLING = {"temperature", "top_p", "frequency_penalty", "presence_penalty"}
SHARED = {"model", "messages", "tools", "stop", "response_format", "reasoning_effort", "stream"}
OPENAI = (
    SHARED
    | SAMPLING
    | {
        *(
            "logprobs",
            "top_logprobs",
            "logit_bias",
            "seed",
            "n",
            "tool_choice",
            "parallel_tool_calls",
        ),
        *(
            "max_tokens",
            "max_completion_tokens",
            "modalities",
            "prediction",
            "verbosity",
            "metadata",
        ),
        *("store", "service_tier", "user", "safety_identifier", "prompt_cache_key"),
    }
)
GEMINI = SHARED | {"temperature", "top_p", "max_tokens", "max_completion_tokens", "tool_choice"}
RESPONSES = {
    *("model", "input", "instructions", "tools", "tool_choice", "parallel_tool_calls", "text"),
    *("max_output_tokens", "temperature", "top_p", "reasoning", "store", "service_tier", "user"),
    *("safety_identifier", "prompt_cache_key"),
}
ANTHROPIC = {
    *("model", "messages", "system", "max_tokens", "tools", "tool_choice", "stop_sequences"),
    *("output_config", "thinking", "metadata"),
}
REFUSED_BY_REASONING = SAMPLING | {"logprobs", "top_logprobs", "logit_bias", "max_tokens", "n"}
UNSUPPORTED_IN_SCHEMAS = {"minimum", "maximum", "minLength", "maxLength", "multipleOf", "oneOf"}


class Rejected(Exception):
    pass


def require(condition, message):
    if not condition:
        raise Rejected(message)


def only(fields, known, where="request"):
    unknown = sorted(set(fields) - set(known))
    require(not unknown, f"Unknown parameter in {where}: {unknown}")


def text_in(content):
    if isinstance(content, list):
        return "\n".join(part.get("text") or text_in(part.get("content")) for part in content)
    return content or ""


def check_tools(body, functions):
    require(functions or "tools" not in body, "tools must not be empty")
    require(functions or not {"tool_choice", "parallel_tool_calls"} & set(body), "needs tools")
    for function in functions:
        require(re.fullmatch(r"[\w-]{1,64}", function["name"], re.ASCII), "invalid tool name")


def check_turns(messages, roles, call_fields=("id", "type", "function", "custom")):
    waiting = []
    for message in messages:
        only(
            message, ("role", "content", "name", "tool_calls", "tool_call_id", "refusal"), "message"
        )
        require(message["role"] in roles, f"unknown role {message['role']}")
        require(message.get("content") is not None or message.get("tool_calls"), "content is null")
        for part in message["content"] if isinstance(message.get("content"), list) else []:
            require(part.keys() == {"type", "text"} and part["type"] == "text", "invalid part")
        if message["role"] == "tool":
            require(message["tool_call_id"] in waiting, "a tool message must follow its call")
            waiting.remove(message["tool_call_id"])
            continue
        require(not waiting, "each tool call must be answered before the next turn")
        require(message.get("tool_calls") != [], "tool_calls must not be empty")
        for call in message.get("tool_calls") or []:
            only(call, call_fields, "tool call")
            require(0 < len(call["id"]) <= 40, "tool call id is too long")
            given = call["custom"]["input"] if "custom" in call else call["function"]["arguments"]
            require(isinstance(given, str), "arguments must be a string")
            waiting.append(call["id"])
    require(not waiting, "each tool call must be answered")


def openai_chat(body):
    only(body, OPENAI)
    check_turns(body["messages"], ("system", "developer", "user", "assistant", "tool"))
    check_tools(body, [tool.get("function") or tool["custom"] for tool in body.get("tools", [])])
    require("metadata" not in body or body.get("store"), "metadata needs store")
    require(not {"max_tokens", "max_completion_tokens"} <= set(body), "give one cap only")
    require(not body["model"].endswith("-pro"), "This model is only supported in v1/responses")
    usual = "none" if re.match(r"gpt-5\.[124]", body["model"]) else None
    if re.match(r"o\d|gpt-[56]", body["model"]) and body.get("reasoning_effort", usual) != "none":
        require(not (refused := REFUSED_BY_REASONING & set(body)), f"Unsupported: {refused}")
        if re.match(r"gpt-(5\.6|6)", body["model"]):
            require("tools" not in body, "Function tools need /v1/responses on this model")
    return body


def openai_responses(body):
    only(body, RESPONSES)
    require(body["max_output_tokens"] >= 16, "max_output_tokens is below the minimum")
    require(not SAMPLING & set(body) or body.get("reasoning") == {"effort": "none"}, "Unsupported")
    check_tools(body, body.get("tools", []))
    for tool in body.get("tools", []):
        require({"type", "name", "parameters", "strict"} <= set(tool), "tools are flat here")
    require("function" not in body.get("tool_choice", ""), "tool_choice is flat here")
    require("json_schema" not in body.get("text", {}).get("format", {}), "format is flat here")
    items = body["input"]
    calls = sorted(item["call_id"] for item in items if item["type"] == "function_call")
    results = sorted(item["call_id"] for item in items if item["type"] == "function_call_output")
    require(calls == results and len(set(calls)) == len(calls), "calls and outputs must pair")
    messages = [item for item in items if item["type"] == "message"]
    require(all(item["role"] != "tool" for item in messages), "unknown role")
    return {"model": body["model"], "messages": messages, "max_tokens": body["max_output_tokens"]}


def gemini_chat(body):
    # Google's own settings travel in a field that is really called so.
    only(body, GEMINI | {"extra_body"})
    only(body.get("extra_body", {}), {"google"}, "extra_body")
    fields = ("id", "type", "function", "extra_content")
    check_turns(body["messages"], ("system", "user", "assistant", "tool"), fields)
    check_tools(body, [tool["function"] for tool in body.get("tools", [])])
    roles = [message["role"] for message in body["messages"]]
    require("system" not in roles[1:], "Gemini would keep only the last system message")
    for message in body["messages"]:
        require(message["role"] != "tool" or message.get("name"), "Name cannot be empty")
        for call in message.get("tool_calls", [])[:1]:
            require("extra_content" in call, "Function call is missing a thought_signature")
    return body


def openrouter_chat(body):
    require("/" in body["model"], f"{body['model']} is not a valid model ID")
    require("max_tokens" in body, "the fake needs a cap that every backend obeys")
    require(all(message["role"] != "developer" for message in body["messages"]), "unknown role")
    return body


def ollama_chat(body):
    require("max_tokens" in body, "Ollama would run with no cap")
    require(not {"tool_choice", "n"} & set(body), "Ollama would ignore these in silence")
    return body


def check_closed(schema):
    if isinstance(schema, dict):
        require(not UNSUPPORTED_IN_SCHEMAS & set(schema), "unsupported schema keyword")
        is_union = isinstance(schema.get("type"), list)
        require(not (is_union and "enum" in schema), "Enum value does not match declared type")
        if schema.get("type") == "object":
            require(schema.get("additionalProperties") is False, "objects must be closed")
        for inner in (*schema.get("properties", {}).values(), schema.get("items")):
            check_closed(inner)


def check_blocks(messages):
    waiting, seen = set(), set()
    for message in messages:
        only(message, ("role", "content"), "message")
        require(message["role"] in ("user", "assistant") and message["content"], "invalid turn")
        blocks = message["content"]
        results = {block.get("tool_use_id") for block in blocks[: len(waiting)]}
        require(results == waiting, "tool_result blocks must come first in the very next message")
        waiting = set()
        for block in blocks[len(results) :]:
            if block["type"] == "text":
                require(block["text"].strip(), "text blocks must not be blank")
                continue
            require(block["type"] == "tool_use" and isinstance(block["input"], dict), "bad block")
            require(re.fullmatch(r"[a-zA-Z0-9_-]+", block["id"]), "invalid tool_use id")
            require(block["id"] not in seen, "tool_use ids must be unique")
            waiting.add(block["id"])
            seen.add(block["id"])
    require(not waiting, "tool_use without tool_result")


def anthropic_messages(body):
    only(body, ANTHROPIC)
    require(body["max_tokens"] > 0 and body["messages"], "max_tokens and messages are required")
    check_blocks(body["messages"])
    check_tools(body, body.get("tools", []))
    for tool in body.get("tools", []):
        only(tool, ("name", "description", "input_schema", "strict"), "tool")
        require(tool["input_schema"]["type"] == "object", "input_schema must be an object")
        check_closed(tool["input_schema"] if tool.get("strict") else None)
    output = body.get("output_config", {})
    require(output.get("effort", "low") in ("low", "medium", "high", "xhigh", "max"), "bad effort")
    check_closed(output.get("format", {}).get("schema"))
    require(isinstance(body.get("stop_sequences", []), list), "stop_sequences must be a list")
    choice = body.get("tool_choice", {"type": "auto"})["type"]
    require(choice in ("auto", "none", "any", "tool"), "invalid tool_choice")
    last = body["messages"][-1]
    if "4-5" not in body["model"]:
        require(choice in ("auto", "none"), "This model does not support forced tool use")
        require(last["role"] == "user", "This model does not support assistant message prefill")
    elif last["role"] == "assistant":
        require(text_in(last["content"]) == text_in(last["content"]).rstrip(), "trailing space")
    messages = [
        {"role": one["role"], "content": text_in(one["content"])} for one in body["messages"]
    ]
    return {"model": body["model"], "messages": messages, "max_tokens": body["max_tokens"]}


def as_chat(reply):
    return reply


def as_response(reply):
    text, usage = reply["choices"][0]["message"]["content"], reply["usage"]
    message = {"type": "message", "content": [{"type": "output_text", "text": text}]}
    counts = {"input_tokens": usage["prompt_tokens"], "output_tokens": usage["completion_tokens"]}
    return {
        "output": [{"type": "reasoning", "summary": []}, message],
        "usage": counts,
        "error": None,
    }


def as_message(reply):
    text, usage = reply["choices"][0]["message"]["content"], reply["usage"]
    blocks = [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": text}]
    counts = {"input_tokens": usage["prompt_tokens"], "output_tokens": usage["completion_tokens"]}
    return {"type": "message", "content": blocks, "stop_reason": "end_turn", "usage": counts}


BEARER = ("authorization", f"Bearer {KEY}")
# By path: the header that must carry the key, the check, and the shape of the reply.
ROUTES = {
    r"/openai/v1/chat/completions": (BEARER, openai_chat, as_chat),
    r"/openai/v1/responses": (BEARER, openai_responses, as_response),
    r"/azure/openai/v1/chat/completions": (("api-key", KEY), openai_chat, as_chat),
    r"/azure/openai/v1/responses": (("api-key", KEY), openai_responses, as_response),
    r"/azure/openai/deployments/[\w.-]+/chat/completions\?api-version=[\w-]+": (
        ("api-key", KEY),
        openai_chat,
        as_chat,
    ),
    r"/gemini/v1/chat/completions": (BEARER, gemini_chat, as_chat),
    r"/openrouter/v1/chat/completions": (BEARER, openrouter_chat, as_chat),
    r"/ollama/v1/chat/completions": (BEARER, ollama_chat, as_chat),
    r"/anthropic/v1/messages": (("x-api-key", KEY), anthropic_messages, as_message),
}


def route(path):
    return next((ROUTES[pattern] for pattern in ROUTES if re.fullmatch(pattern, path)), None)


def serve_strictly(host, answer):
    """Put the fakes in front of a simulated host. Returns the list that rejections are added to."""
    rejections = []

    def intercept(request, usual):
        if request.path == "/v1/chat/completions":
            return usual()
        if not (found := route(request.path)):
            return Response(404, {"error": {"message": "Unknown path"}})
        (header, value), check, reshape = found
        if request.headers.get(header) != value:
            return Response(401, {"error": {"message": "Incorrect API key"}})
        try:
            require(
                check is not anthropic_messages or "anthropic-version" in request.headers, "version"
            )
            asked = check(request.body)
        except Rejected as reason:
            rejections.append(f"{reason}: {json.dumps(request.body)[:300]}")
            return Response(400, {"error": {"message": str(reason)}})
        return Response(200, reshape(answer(Received(request.path, request.headers, asked)).body))

    host.intercept = intercept
    return rejections


# One entry of each kind that is written differently.
ENTRIES = {
    "openai": {"host": "openai", "model": "gpt-4.1-mini"},
    "openai reasoning": {"host": "openai", "model": "gpt-5-mini"},
    "openai tools on responses": {"host": "openai", "model": "gpt-5.6-terra"},
    "openai responses only": {"host": "openai", "model": "gpt-5-pro"},
    "azure": {"host": "azure", "model": "gpt-4o"},
    "azure dated": {"host": "azure", "model": "gpt-4o", "api_version": "2024-10-21"},
    "azure responses": {"host": "azure", "model": "gpt-5-mini", "api": "responses"},
    "anthropic": {"host": "anthropic", "model": "claude-haiku-4-5"},
    "anthropic recent": {"host": "anthropic", "model": "claude-opus-5-5"},
    "gemini": {"host": "gemini", "model": "gemini-3-flash-preview"},
    "openrouter": {"host": "openrouter", "model": "meta-llama/llama-3.3-70b-instruct"},
    "ollama": {"host": "ollama", "model": "llama3.2"},
}


def entry_at(root, kind):
    entry = ENTRIES[kind]
    base_url = f"{root}/{entry['host']}" + ("" if entry["host"] == "azure" else "/v1")
    return entry | {"base_url": base_url, "api_key_env": "HOST_KEY"}
