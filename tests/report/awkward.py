"""A Run whose text is hard to draw: right to left with code, escaped, and long."""

import json

from tests.team import CANDIDATE, CONTROL, fact, logged, question_in

ARGUMENTS = {"שם": "דני", "city": "Москва 😀", "url": "a/b"}
CODE = 'greet("שלום", "עולם");'
ANSWER = f"הנה \u2066C++\u2069 עם `--force` כך:\n```js\n{CODE}\n```\nrun(x);\nזה הכול."
LONG = "A line of the order.\n" * 60 + "The last line."


def call(arguments):
    return {"id": "c", "type": "function", "function": {"name": "find", "arguments": arguments}}


def answering_in_json(arguments, wording, **layout):
    def answer(request):
        content = json.dumps({"ש": wording, "fact": fact(question_in(request))}, **layout)
        return {"content": content, "tool_calls": [call(arguments)]}

    return answer


def awkward_run(team):
    """The control escapes its arguments, and the candidate does not."""
    escaped = json.dumps(ARGUMENTS).replace("/", "\\/")
    plain = json.dumps(ARGUMENTS, ensure_ascii=False, separators=(",", ":"))
    earlier = [
        {"role": "system", "content": "House rules."},
        {"role": "user", "content": LONG},
        {"role": "assistant", "content": None, "tool_calls": [call(escaped)]},
        {"role": "tool", "tool_call_id": "c", "content": escaped},
        {"role": "assistant", "content": ANSWER},
    ]
    tools = [{"type": "function", "function": {"name": "find", "parameters": {"type": "object"}}}]
    asked = [[*earlier, {"role": "user", "content": f"Question {n}?"}] for n in range(30)]
    team.log([logged(n, messages=messages, tools=tools) for n, messages in enumerate(asked)])
    team.host.script(CONTROL, answering_in_json(escaped, "Certainly"))
    team.host.script(CANDIDATE, answering_in_json(plain, "Sure", ensure_ascii=False, indent=4))
    team.decide()
