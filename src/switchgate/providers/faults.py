"""Tells passing faults from lasting ones. The status alone cannot: a 429 or a 400 may mean
that the money has run out, and a 200 may hold an error."""

import re
from collections.abc import Mapping
from dataclasses import replace

import httpx
import msgspec

from switchgate.network import retry_after
from switchgate.providers.replies import Fault, FaultKind

LONGEST_DETAIL = 400
OUT_OF_MONEY = re.compile(
    r"insufficient_quota|insufficient (credits|balance)|credit.balance|billing_hard_limit"
    r"|(spend|usage).limit.(exceeded|reached)|api usage limits|billing_error"
    # Gemini's. It asks for a wait of seconds even when the quota is that of a whole day.
    r'|spending cap|credits are depleted|"quotaId": ?"[^"]*(PerDay|Daily)',
    re.IGNORECASE,
)
# Gemini answers a wrong key with 400, and OpenRouter a wrong model id.
WRONG_KEY = re.compile(r"API_KEY_INVALID|API key (not valid|expired)|valid.API.key", re.IGNORECASE)
WRONG_MODEL = re.compile(r"model_not_found|not a valid model", re.IGNORECASE)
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
# Gemini sends no Retry-After, but a RetryInfo among the error's details.
RETRY_DELAY = re.compile(r'"retryDelay": ?"(\d{1,9}(?:\.\d+)?)s"')


def fault_of_status(status: int, headers: Mapping[str, str], text: str, body: object) -> Fault:
    kind = _kind(status, headers, text)
    # A 5xx can come after the work was done. Only "overloaded" says that it was not.
    maybe_billed = status == 408 or (status >= 500 and status != OVERLOADED)
    said = _shortened(_message(body) or text)
    wait = retry_after(headers) or _delay_in(text)
    fault = Fault(kind, f"HTTP {status}", said, maybe_billed, retry_after=wait)
    return replace(fault, may_be_of_request=status in (400, 404))


def fault_in_body(error: object) -> Fault:
    """An error under a 200: generation had begun, so it may be billed."""
    code = error.get("code") if isinstance(error, dict) else None
    text = msgspec.json.encode(error).decode()
    status = code if isinstance(code, int) and code >= 400 else STATUS_OF_CODE.get(str(code), 500)
    kind = _kind(status, {}, text)
    return Fault(kind, "an error under HTTP 200", _shortened(_message({"error": error}) or text))


def fault_of_exception(error: Exception) -> Fault:
    if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout | httpx.ProxyError):
        return Fault("unreachable", str(error) or "no connection", maybe_billed=False)
    if isinstance(error, TimeoutError):
        return Fault("timeout", "no reply within timeout_s")
    return Fault("dropped", "a broken connection")


def _delay_in(text: str) -> float | None:
    found = RETRY_DELAY.search(text)
    return float(found[1]) if found else None


def _shortened(text: str) -> str:
    return " ".join(text[: 2 * LONGEST_DETAIL].split())[:LONGEST_DETAIL]


def _kind(status: int, headers: Mapping[str, str], text: str) -> FaultKind:
    if status == 402:
        # With a delay, OpenRouter means only that too much is in flight.
        return "rate_limited" if "retry-after" in headers else "no_quota"
    if status in (400, 403, 429) and OUT_OF_MONEY.search(text):
        return "no_quota"
    if status in (400, 403) and FILTERED.search(text):
        return "filtered"
    if status in (401, 403, 407) or (status == 400 and WRONG_KEY.search(text)):
        return "bad_key"
    if status < 400 or status in (404, 405, 410) or (status == 400 and WRONG_MODEL.search(text)):
        return "no_model"
    if status == 429:
        return "rate_limited"
    passing = {"true": True, "false": False}.get(
        headers.get("x-should-retry", ""), status >= 500 or status in (408, 409)
    )
    return "server_error" if passing else "rejected"


def _message(body: object) -> str | None:
    if isinstance(body, list) and body:
        body = body[0]
    error = body.get("error", body) if isinstance(body, dict) else None
    message = error.get("message") if isinstance(error, dict) else error
    return message if isinstance(message, str) else None
