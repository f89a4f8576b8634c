"""Finds the setting that a host's rejection blames, so that the call can go again without it.

No table keeps up with what each model refuses, but hosts name the field, and rejections are free.
"""

import re
from collections.abc import Collection

from switchgate.providers.replies import Fault
from switchgate.providers.requests import Request, Setting, setting

BLAME = re.compile(
    r"unsupported|not support|unknown|unrecogni[sz]ed|deprecated|not permitted|not allowed"
    r"|unavailable|cannot both|only supported|extra inputs|invalid reasoning.(value|effort)"
    r"|only works in",
    re.IGNORECASE,
)
# These say what the answer must be. A model that cannot do them would fail in production too.
ESSENTIAL = frozenset({"response_format", "tool_choice", "functions", "function_call"})
# How the Responses and Messages APIs, Gemini and Ollama call them.
OTHER_NAMES = {
    "reasoning_effort": "effort|support thinking|(think|reasoning) value|[Tt]hinking.(level|mode)",
    "response_format": r"json_schema|format",
    "stop": "stop_sequences",
}


def blamed_settings(fault: Fault, request: Request, keep: Collection[str]) -> set[Setting]:
    if fault.kind != "rejected" or not BLAME.search(fault.host_said):
        return set()
    return {
        setting(name, request.settings)
        for name in request.settings
        if name not in keep and _is_named(name, fault.host_said)
    }


def _is_named(name: str, detail: str) -> bool:
    return bool(re.search(rf"\b({re.escape(name)}|{OTHER_NAMES.get(name, '(?!)')})\b", detail))
