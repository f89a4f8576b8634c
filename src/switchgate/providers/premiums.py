"""What a host adds to a model's list price: for a faster tier, or for staying in one region."""

import re

from switchgate.schemas.monitor import STANDARD_TIERS, ModelEntry

# The catalog holds this premium for Bedrock alone. For Vertex it is in the catalog's notes, and
# for OpenAI, Anthropic and Azure in LiteLLM's price list.
REGIONAL = 1.1
OPENAI_REGION = re.compile(r"https://(mtls-)?[a-z]{2}\.api\.openai\.com\b")
# Models from before their hosts began to charge it.
BEFORE_THE_PREMIUM = re.compile(
    r"gpt-[34]|gpt-5(?!\.[4-9])|^o\d|gemini-[12]\b|claude-3|claude-(opus|sonnet)-4(-1)?(@|$)"
)
# The catalog has the prices of AWS's commercial regions only.
OTHER_PARTITIONS = ("us-gov-", "cn-")


def tier_of(entry: ModelEntry) -> dict[str, str]:
    """What the entry asks for beyond standard service, under the catalog's names."""
    sent = entry.parameters | entry.extra_body
    asked = {name: sent.get(name) for name in ("service_tier", "speed")}
    return {name: str(value) for name, value in asked.items() if value not in STANDARD_TIERS}


def regional_factor(entry: ModelEntry) -> float | None:
    """The multiple of the catalog's price at the entry's place, or None where it is not known."""
    if entry.cloud == "bedrock":
        return None if (entry.region or "").startswith(OTHER_PARTITIONS) else 1.0
    return REGIONAL if _pays_the_premium(entry) else 1.0


def _pays_the_premium(entry: ModelEntry) -> bool:
    geography = (entry.parameters | entry.extra_body).get("inference_geo")
    if geography not in (None, "global"):
        return True
    is_regional = entry.region not in (None, "global") or OPENAI_REGION.match(entry.base_url or "")
    if entry.cloud == "vertex" and not re.search("gemini|claude", entry.model):
        return False
    return bool(is_regional) and (
        entry.host == "azure" or not BEFORE_THE_PREMIUM.search(entry.model)
    )
