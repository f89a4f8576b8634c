"""Why a platform did not do as asked, and what would mend that."""

from switchgate.schemas.errors import InputError
from switchgate.schemas.platform import Platform
from switchgate.schemas.wording import printable

LONGEST_QUOTE = 200


class PlatformFailure(InputError):
    """Its message holds no key and no traffic, so it can be stored and shown."""

    retry_after: float | None = None


class Rejected(PlatformFailure):
    status = 0
    said = ""


def rejection(
    platform: Platform, key_variables: list[str], status: int, said: str, wait: float | None
) -> Rejected:
    said = printable(" ".join(said.split())[:LONGEST_QUOTE])
    quoted = f' ("{said}")' if said else ""
    asked = f" and asked for a wait of {wait:,.0f} s" if wait and wait >= 1 else ""
    fix = _fix(platform, key_variables, status)
    rejected = Rejected(f"{platform.url} answered HTTP {status}{quoted}{asked}. {fix}")
    rejected.status, rejected.said, rejected.retry_after = status, said, wait
    return rejected


def message_in(body: object) -> str:
    """Only a field meant for people. The rest of a body could be anything, traffic too."""
    fields = body if isinstance(body, dict) else {}
    texts = (fields.get(name) for name in ("message", "detail", "error"))
    return next((text for text in texts if isinstance(text, str)), "")


def _fix(platform: Platform, key_variables: list[str], status: int) -> str:
    if status < 400:
        return f"Redirects are not followed: put the final address in url under {platform.table}."
    if status in (401, 403):
        variables = " and ".join(key_variables)
        return f"Check {variables}, and that the url under {platform.table} is the key's own."
    if status == 429:
        return f"Try again later, or set requests_per_minute under {platform.table}."
    if status >= 500:
        return "The fault is the platform's. Try again later."
    return f"Check the url and the project under {platform.table}."
