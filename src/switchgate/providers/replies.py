"""What comes back from a host, in one shape for all of them: a reply, or a fault.

The status alone cannot tell a passing fault from a lasting one. A 429 or a 400 may mean that the
money has run out, and a 200 may hold an error.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal, TypeGuard

import msgspec

from switchgate.network import retry_after
from switchgate.schemas.base import Json
from switchgate.schemas.model import Usage

FaultKind = Literal[
    # These may pass, so the call is tried again.
    "unreachable",
    "rate_limited",
    "timeout",
    "dropped",
    "server_error",
    "garbled",
    "empty",
    # The output cap ended a reply that had to be whole, or that thinking had left no room.
    "capped",
    # The host will not answer this request.
    "rejected",
    "filtered",
    # In the words of a fault of the account, though it answers others.
    "declined",
    # The host will not answer us.
    "bad_key",
    "no_quota",
    "no_model",
    # The reply names another model than the one that was asked.
    "other_model",
    # The reply is larger than any answer could be.
    "endless",
]
LASTING = ("capped", "rejected", "filtered", "declined")
OURS = ("bad_key", "no_quota", "no_model", "other_model", "endless")

LONGEST_DETAIL = 400
OUT_OF_MONEY = re.compile(
    r"insufficient_quota|insufficient (credits|balance)|credit.balance|billing_hard_limit"
    r"|(spend|usage).limit.(exceeded|reached)|api usage limits|billing_error"
    # Gemini's. It asks for a wait of seconds even when the quota is that of a whole day.
    r'|spending cap|credits are depleted|"quotaId": ?"[^"]*(PerDay|Daily)'
    # Bedrock's and Vertex's.
    r"|too many tokens per day|BILLING_DISABLED",
    re.IGNORECASE,
)
# Gemini answers a wrong key with 400, and OpenRouter a wrong model id.
WRONG_KEY = re.compile(r"API_KEY_INVALID|API key (not valid|expired)|valid.API.key", re.IGNORECASE)
WRONG_MODEL = re.compile(
    r"model_not_found|not a valid model"
    # Bedrock's, for a wrong id and for one that needs an inference profile.
    r"|model identifier is invalid|on-demand throughput",
    re.IGNORECASE,
)
# A 429 that no wait can cure, as this one request is over the account's limit for a minute.
TOO_LARGE = re.compile(r"request too large|tokens must be reduced", re.IGNORECASE)
FILTERED = re.compile(
    r'content_filter|moderation|flagged|policy_violation|bio_policy|"error_type": ?"refusal"',
    re.IGNORECASE,
)
# The Responses API names an error under a 200, where others give the status that it stands for.
STATUS_OF_CODE = {
    "rate_limit_exceeded": 429,
    "invalid_prompt": 400,
    "data_residency_mismatch": 400,
    "bio_policy": 400,
    "misalignment_policy_violation": 400,
}
OVERLOADED = 529
PROXY_WANTS_PASSWORD = 407
# Bedrock answers 424 when the model itself has failed.
PASSING = (408, 409, 424)
# Gemini sends no Retry-After, but a RetryInfo among the error's details.
RETRY_DELAY = re.compile(r'"retryDelay": ?"(\d{1,9}(?:\.\d+)?)s"')


@dataclass(frozen=True)
class Reply:
    # An assistant message, as Chat Completions has it.
    message: Json
    usage: Usage | None
    was_cut: bool = False
    # As the reply names it.
    model: str | None = None
    # Whether it was cut, with part of its cap spent on thinking.
    was_thinking: bool = False


@dataclass(frozen=True)
class Fault:
    kind: FaultKind
    # In our own words. Those of the host may quote users' text, so they are kept apart.
    what: str
    host_said: str = ""
    # False only when the request never left or was plainly turned away.
    maybe_billed: bool = True
    usage: Usage | None = None
    retry_after: float | None = None
    # A 400 may only be quoting the prompt, and a router's 404 may concern one of its features.
    may_be_of_request: bool = False
    # The text of a finished answer that the server put in its field for reasoning.
    misplaced: str | None = None
    # As the reply names it, where there was one.
    model: str | None = None

    @property
    def detail(self) -> str:
        return f"{self.what}: {self.host_said}" if self.host_said else self.what

    @property
    def may_pass(self) -> bool:
        return self.kind not in LASTING + OURS


def answer_of(
    text: str | None, calls: list[Json], usage: Usage | None, *, was_cut: bool, filtered: bool
) -> Reply | Fault:
    """A reply with nothing in it is a fault, unless reasoning used up the output cap."""
    if (text or "").strip() or calls or was_cut:
        message = {"role": "assistant", "content": text} | ({"tool_calls": calls} if calls else {})
        return Reply(message, usage, was_cut)
    if filtered:
        return Fault("filtered", "withheld by the host's filter", usage=usage)
    return Fault("empty", "an empty answer", usage=usage)


def tool_call(call_id: object, name: object, arguments: object) -> Json:
    """Hosts write a call without arguments as "", "null", null or {}. All are the same call."""
    text = arguments if isinstance(arguments, str) else msgspec.json.encode(arguments).decode()
    function = {"name": str(name), "arguments": "{}" if text.strip() in ("", "null") else text}
    return {"id": str(call_id), "type": "function", "function": function}


def reports(counts: object, *names: str) -> TypeGuard[Json]:
    """Whether a reply's usage has any of these counts. Half a usage settles no reservation."""
    return isinstance(counts, dict) and any(counts.get(name) is not None for name in names)


def tokens(counts: object, *path: str) -> int:
    """The count at this path, or 0: hosts leave out or null any level of their usage."""
    for key in path:
        counts = counts.get(key) if isinstance(counts, dict) else None
    return max(0, int(counts)) if isinstance(counts, int | float) else 0


def fault_of_status(status: int, headers: Mapping[str, str], text: str, body: object) -> Fault:
    kind = _kind(status, headers, text)
    # A 5xx can come after the work was done. Only "overloaded" says that it was not.
    maybe_billed = status in (408, 424) or (status >= 500 and status != OVERLOADED)
    said = shortened(_message(body) or text)
    wait = retry_after(headers) or _delay_in(text)
    fault = Fault(kind, f"HTTP {status}", said, maybe_billed, retry_after=wait)
    return replace(fault, may_be_of_request=status in (400, 404))


def fault_in_body(error: object) -> Fault:
    """An error under a 200: generation had begun, so it may be billed."""
    code = error.get("code") if isinstance(error, dict) else None
    text = msgspec.json.encode(error).decode()
    status = code if isinstance(code, int) and code >= 400 else STATUS_OF_CODE.get(str(code), 500)
    kind = _kind(status, {}, text)
    return Fault(kind, "an error under HTTP 200", shortened(_message({"error": error}) or text))


def _delay_in(text: str) -> float | None:
    found = RETRY_DELAY.search(text)
    return float(found[1]) if found else None


def shortened(text: str) -> str:
    return " ".join(text[: 2 * LONGEST_DETAIL].split())[:LONGEST_DETAIL]


def _kind(status: int, headers: Mapping[str, str], text: str) -> FaultKind:
    if status == PROXY_WANTS_PASSWORD:
        return "unreachable"
    if status == 402:
        # With a delay, OpenRouter means only that too much is in flight.
        return "rate_limited" if "retry-after" in headers else "no_quota"
    if status in (400, 403, 429) and OUT_OF_MONEY.search(text):
        return "no_quota"
    if status in (400, 403) and FILTERED.search(text):
        return "filtered"
    if status in (401, 403) or (status == 400 and WRONG_KEY.search(text)):
        return "bad_key"
    if status < 400 or status in (404, 405, 410) or (status == 400 and WRONG_MODEL.search(text)):
        return "no_model"
    if status == 429:
        return "rejected" if TOO_LARGE.search(text) else "rate_limited"
    passing = {"true": True, "false": False}.get(
        headers.get("x-should-retry", ""), status >= 500 or status in PASSING
    )
    return "server_error" if passing else "rejected"


def _message(body: object) -> str | None:
    if isinstance(body, list) and body:
        body = body[0]
    error = body.get("error", body) if isinstance(body, dict) else None
    message = error.get("message") if isinstance(error, dict) else error
    return message if isinstance(message, str) else None
