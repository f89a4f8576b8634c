"""Writes one conversation in each dialect, from the makers' documents rather than our readers.

A conversation is a system prompt and steps. A step is ("user", text), ("assistant", text) or
("tools", [(id, name, arguments, result), ...]). The answer is a text, or a list of such calls.
"""

import json

from tests.ingest.logs import TIDE


def chat_call(call):
    id_, name, arguments, _ = call
    function = {"name": name, "arguments": json.dumps(arguments, ensure_ascii=False)}
    return {"id": id_, "type": "function", "function": function}


def chat_answer(answer):
    if isinstance(answer, str):
        return {"role": "assistant", "content": answer}
    return {"role": "assistant", "content": None, "tool_calls": [chat_call(c) for c in answer]}


def chat_messages(system, steps):
    messages = [{"role": "system", "content": system}]
    for kind, said in steps:
        if kind == "tools":
            messages.append(chat_answer(said))
            messages += [{"role": "tool", "tool_call_id": c[0], "content": c[3]} for c in said]
        else:
            messages.append({"role": kind, "content": said})
    return messages


def halves(text):
    return [text[: len(text) // 2], text[len(text) // 2 :]]


def chat(system, steps, answer):
    tools = [{"type": "function", "function": TIDE}]
    request = {"messages": chat_messages(system, steps), "tools": tools, "max_tokens": 50}
    return {"request": request, "response": {"choices": [{"message": chat_answer(answer)}]}}


def chat_streamed(system, steps, answer):
    if isinstance(answer, str):
        deltas = [{"content": piece} for piece in halves(answer)]
    else:
        deltas = []
        for index, call in enumerate(map(chat_call, answer)):
            start, rest = halves(call["function"]["arguments"])
            opening = call | {"function": call["function"] | {"arguments": start}}
            for piece in (opening, {"function": {"arguments": rest}}):
                deltas.append({"tool_calls": [piece | {"index": index}]})
    choices = [{"index": 0, "delta": delta} for delta in deltas] + [{"finish_reason": "stop"}]
    events = "".join(f"data: {json.dumps({'choices': [choice]})}\n\n" for choice in choices)
    return chat(system, steps, answer) | {"response": events + "data: [DONE]\n\n"}


def fine_tuning(system, steps, answer):
    request = chat(system, steps, answer)["request"]
    return request | {"messages": [*request["messages"], chat_answer(answer) | {"weight": 1}]}


def in_blocks(steps, answer, text, call, result, turn):
    """For the dialects whose turns are lists of blocks, with results in a user turn."""
    turns = []
    for kind, said in steps:
        if kind == "tools":
            turns += [turn("assistant", [*map(call, said)]), turn("user", [*map(result, said)])]
        else:
            turns.append(turn(kind, [text(said)]))
    return turns, [text(answer)] if isinstance(answer, str) else [*map(call, answer)]


def content_turn(role, blocks):
    return {"role": role, "content": blocks}


def anthropic(system, steps, answer):
    turns, blocks = in_blocks(
        steps,
        answer,
        lambda text: {"type": "text", "text": text},
        lambda c: {"type": "tool_use", "id": c[0], "name": c[1], "input": c[2]},
        lambda c: {"type": "tool_result", "tool_use_id": c[0], "content": c[3]},
        content_turn,
    )
    tool = {"name": "tide", "description": "Tide height", "input_schema": TIDE["parameters"]}
    request = {"system": system, "messages": turns, "tools": [tool], "max_tokens": 50}
    return {"request": request, "response": {"type": "message", "content": blocks}}


def anthropic_streamed(system, steps, answer):
    line = anthropic(system, steps, answer)
    events = [{"type": "message_start", "message": {"content": []}}]
    for index, block in enumerate(line["response"]["content"]):
        is_text = block["type"] == "text"
        empty = block | ({"text": ""} if is_text else {"input": {}})
        events.append({"type": "content_block_start", "index": index, "content_block": empty})
        for piece in halves(block["text"] if is_text else json.dumps(block["input"])):
            delta = {"text" if is_text else "partial_json": piece}
            events.append({"type": "content_block_delta", "index": index, "delta": delta})
    return line | {"response": [*events, {"type": "message_stop"}]}


def converse(system, steps, answer):
    turns, blocks = in_blocks(
        steps,
        answer,
        lambda text: {"text": text},
        lambda c: {"toolUse": {"toolUseId": c[0], "name": c[1], "input": c[2]}},
        lambda c: {"toolResult": {"toolUseId": c[0], "content": [{"text": c[3]}]}},
        content_turn,
    )
    spec = {
        "name": "tide",
        "description": "Tide height",
        "inputSchema": {"json": TIDE["parameters"]},
    }
    request = {
        "system": [{"text": system}],
        "messages": turns,
        "toolConfig": {"tools": [{"toolSpec": spec}]},
        "inferenceConfig": {"maxTokens": 50},
    }
    return {
        "request": request,
        "response": {"output": {"message": content_turn("assistant", blocks)}},
    }


def converse_streamed(system, steps, answer):
    line = converse(system, steps, answer)
    events = [{"messageStart": {"role": "assistant"}}]
    for index, block in enumerate(line["response"]["output"]["message"]["content"]):
        place = {"contentBlockIndex": index}
        if use := block.get("toolUse"):
            events.append({"contentBlockStart": place | {"start": {"toolUse": use}}})
            deltas = [{"toolUse": {"input": piece}} for piece in halves(json.dumps(use["input"]))]
        else:
            deltas = [{"text": piece} for piece in halves(block["text"])]
        events += [{"contentBlockDelta": place | {"delta": delta}} for delta in deltas]
    return line | {"response": [*events, {"messageStop": {"stopReason": "end_turn"}}]}


def gemini(system, steps, answer):
    turns, parts = in_blocks(
        steps,
        answer,
        lambda text: {"text": text},
        lambda c: {"functionCall": {"name": c[1], "args": c[2]}},
        lambda c: {"functionResponse": {"name": c[1], "response": json.loads(c[3])}},
        lambda role, parts: {"role": role.replace("assistant", "model"), "parts": parts},
    )
    schema = {"type": "OBJECT", "properties": {"port": {"type": "STRING"}}}
    request = {
        "systemInstruction": {"parts": [{"text": system}]},
        "contents": turns,
        "tools": [{"functionDeclarations": [TIDE | {"parameters": schema}]}],
        "generationConfig": {"maxOutputTokens": 50},
    }
    return {"request": request, "response": {"candidates": [{"content": {"parts": parts}}]}}


def gemini_streamed(system, steps, answer):
    line = gemini(system, steps, answer)
    parts = line["response"]["candidates"][0]["content"]["parts"]
    if isinstance(answer, str):
        parts = [{"text": piece} for piece in halves(answer)]
    candidates = [{"content": {"parts": [part]}} for part in parts] + [{"finishReason": "STOP"}]
    return line | {"response": [{"candidates": [candidate]} for candidate in candidates]}


def genai(system, steps, answer):
    turns, parts = in_blocks(
        steps,
        answer,
        lambda text: {"type": "text", "content": text},
        lambda c: {"type": "tool_call", "id": c[0], "name": c[1], "arguments": c[2]},
        lambda c: {"type": "tool_call_response", "id": c[0], "response": c[3]},
        lambda role, parts: {"role": role, "parts": parts},
    )
    attributes = {
        "gen_ai.operation.name": "chat",
        "gen_ai.request.max_tokens": 50,
        "gen_ai.system_instructions": json.dumps([{"type": "text", "content": system}]),
        "gen_ai.input.messages": json.dumps(turns),
        "gen_ai.output.messages": json.dumps([{"role": "assistant", "parts": parts}]),
        "gen_ai.tool.definitions": json.dumps([{"type": "function"} | TIDE]),
    }
    return {"trace_id": "t", "span_id": "s", "attributes": attributes}


def ai_sdk(system, steps, answer):
    def part(kind, call):
        return {"type": kind, "toolCallId": call[0], "toolName": call[1]}

    turns, parts = in_blocks(
        steps,
        answer,
        lambda text: {"type": "text", "text": text},
        lambda c: part("tool-call", c) | {"input": c[2]},
        lambda c: part("tool-result", c) | {"output": {"type": "text", "value": c[3]}},
        lambda role, parts: content_turn("tool" if "output" in parts[0] else role, parts),
    )
    tool = {"name": "tide", "description": "Tide height", "inputSchema": TIDE["parameters"]}
    request = {"system": system, "messages": turns, "tools": [tool], "maxOutputTokens": 50}
    return {"request": request, "response": content_turn("assistant", parts)}


def responses(system, steps, answer):
    def call(c):
        return {"type": "function_call", "id": "fc_1", "call_id": c[0]} | chat_call(c)["function"]

    def message(role, text):
        kind = "input_text" if role == "user" else "output_text"
        return {"type": "message", "role": role, "content": [{"type": kind, "text": text}]}

    items = []
    for kind, said in steps:
        if kind == "tools":
            results = [
                {"type": "function_call_output", "call_id": c[0], "output": c[3]} for c in said
            ]
            items += [*map(call, said), *results]
        else:
            items.append(message(kind, said))
    output = [message("assistant", answer)] if isinstance(answer, str) else [*map(call, answer)]
    tools = [{"type": "function"} | TIDE]
    request = {"instructions": system, "input": items, "tools": tools, "max_output_tokens": 50}
    return {"request": request, "response": {"object": "response", "output": output}}


def responses_streamed(system, steps, answer):
    line = responses(system, steps, answer)
    last = {"type": "response.completed", "response": line["response"]}
    return line | {"response": [{"type": "response.created", "response": {"output": []}}, last]}


def langchain(system, steps, answer):
    def message(kind, content, **more):
        path = ["langchain", "schema", "messages", f"{kind}Message"]
        return {"lc": 1, "type": "constructor", "id": path, "kwargs": {"content": content} | more}

    def said_by_ai(said):
        if isinstance(said, str):
            return message("AI", said)
        return message(
            "AI", "", tool_calls=[{"id": c[0], "name": c[1], "args": c[2]} for c in said]
        )

    turns = [message("System", system)]
    for kind, said in steps:
        turns.append(message("Human", said) if kind == "user" else said_by_ai(said))
        if kind == "tools":
            turns += [message("Tool", c[3], tool_call_id=c[0]) for c in said]
    parameters = {"tools": [{"type": "function", "function": TIDE}], "max_tokens": 50}
    return {
        "id": "r",
        "run_type": "llm",
        "inputs": {"messages": [turns]},
        "outputs": {"generations": [[{"message": said_by_ai(answer)}]]},
        "extra": {"invocation_params": parameters},
    }


def sharegpt(system, steps, answer):
    def said_by_gpt(said):
        if isinstance(said, str):
            return {"from": "gpt", "value": said}
        calls = [{"name": c[1], "arguments": c[2]} for c in said]
        return {"from": "function_call", "value": json.dumps(calls)}

    turns = []
    for kind, said in steps:
        turns.append({"from": "human", "value": said} if kind == "user" else said_by_gpt(said))
        if kind == "tools":
            turns += [{"from": "observation", "value": c[3]} for c in said]
    conversations = [*turns, said_by_gpt(answer)]
    return {
        "conversations": conversations,
        "system": system,
        "tools": json.dumps([TIDE]),
        "max_tokens": 50,
    }


def numbered(prefix, message, call_prefix):
    fields = {f"{prefix}.{name}": message.get(name) for name in ("role", "content", "tool_call_id")}
    for number, call in enumerate(message.get("tool_calls", [])):
        at, function = call_prefix(f"{prefix}.tool_calls.{number}")
        fields[f"{at}.id"] = call["id"]
        fields |= {f"{function}.{name}": value for name, value in call["function"].items()}
    return {name: value for name, value in fields.items() if value is not None}


def otlp(attributes, **span):
    pairs = [{"key": key, "value": {"stringValue": value}} for key, value in attributes.items()]
    span = {"traceId": "t", "spanId": "s", "attributes": pairs} | span
    return {"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}


def openinference(system, steps, answer):
    def call_prefix(at):
        return f"{at}.tool_call", f"{at}.tool_call.function"

    attributes = {
        "openinference.span.kind": "LLM",
        "llm.invocation_parameters": '{"max_tokens": 50}',
        "llm.tools.0.tool.json_schema": json.dumps({"type": "function", "function": TIDE}),
    } | numbered("llm.output_messages.0.message", chat_answer(answer), call_prefix)
    for number, message in enumerate(chat_messages(system, steps)):
        attributes |= numbered(f"llm.input_messages.{number}.message", message, call_prefix)
    return otlp(dict(sorted(attributes.items())))


def older_genai(system, steps, answer):
    tool = TIDE | {"parameters": json.dumps(TIDE["parameters"])}
    attributes = {f"llm.request.functions.0.{name}": value for name, value in tool.items()}
    attributes |= {"llm.request.type": "chat", "gen_ai.request.max_tokens": "50"}
    attributes |= numbered("gen_ai.completion.0", chat_answer(answer), lambda at: (at, at))
    for number, message in enumerate(chat_messages(system, steps)):
        attributes |= numbered(f"gen_ai.prompt.{number}", message, lambda at: (at, at))
    return otlp(dict(sorted(attributes.items())))


WIRE_DIALECTS = [chat, responses, anthropic, gemini, converse]
STREAMS = [
    chat_streamed,
    responses_streamed,
    anthropic_streamed,
    gemini_streamed,
    converse_streamed,
]
OTHERS = [fine_tuning, langchain, sharegpt, genai, older_genai, openinference, ai_sdk]
WRITERS = WIRE_DIALECTS + STREAMS + OTHERS

START, END = "2026-03-01T10:00:00Z", "2026-03-01T10:00:01.5Z"

# From a request and a reply, to an entry of that logger for the model "big".
ENVELOPES = {
    "langfuse": lambda request, reply: {
        "id": "s1",
        "traceId": "t1",
        "type": "GENERATION",
        "model": "big",
        "startTime": START,
        "endTime": END,
        "input": json.dumps(request),
        "output": json.dumps(reply),
    },
    "langsmith": lambda request, reply: {
        "id": "s1",
        "trace_id": "t1",
        "run_type": "llm",
        "start_time": START,
        "end_time": END,
        "inputs": request,
        "outputs": reply,
        "extra": {"metadata": {"ls_model_name": "big"}},
    },
    "spans": lambda request, reply: {
        "context": {"trace_id": "0xt1", "span_id": "0xs1"},
        "span_kind": "LLM",
        "start_time": START,
        "end_time": END,
        "attributes": {
            "input.value": json.dumps(request),
            "output.value": json.dumps(reply),
            "llm.invocation_parameters": '{"model": "big"}',
        },
    },
    "litellm": lambda request, reply: {
        "request_id": "s1",
        "call_type": "acompletion",
        "model": "big",
        "startTime": 1772359200.0,
        "endTime": 1772359201.5,
        "messages": "{}",
        "proxy_server_request": json.dumps(request),
        "response": json.dumps(reply),
    },
    "helicone": lambda request, reply: {
        "request_id": "t1",
        "request_created_at": START,
        "request_model": "big",
        "delay_ms": 1500,
        "request_body": request,
        "response_body": reply,
    },
    "bedrock": lambda request, reply: {
        "schemaType": "ModelInvocationLog",
        "requestId": "s1",
        "timestamp": START,
        "modelId": "big",
        "input": {"inputBodyJson": request},
        "output": {"outputBodyJson": reply},
    },
}
