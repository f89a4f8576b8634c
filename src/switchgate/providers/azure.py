"""Azure OpenAI: its two generations of addresses, and what its dated versions lack."""

import re
from urllib.parse import quote, unquote

from switchgate.schemas.model import Model

LAST_STABLE_VERSION = "2024-10-21"
FIRST_WITH_COMPLETION_CAP = "2024-09-01"
# The portal shows a resource's address with any of these routes after it.
_ROUTE = re.compile(r"(/openai(/v1|/deployments/(?P<deployment>[^/]+))?(/responses)?)?$")


def chat_url(model: Model) -> str:
    root, deployment = _root_and_deployment(model)
    version = _dated_version(model)
    if not (version or deployment):
        return f"{root}/v1/chat/completions"
    deployment = deployment or quote(model.entry.model, safe="")
    query = f"api-version={quote(version or LAST_STABLE_VERSION)}"
    return f"{root}/deployments/{deployment}/chat/completions?{query}"


def responses_url(model: Model) -> str:
    """Most dated versions have no such route, and every resource has this one."""
    return f"{_root_and_deployment(model)[0]}/v1/responses"


def deployment_of(model: Model) -> str:
    """What answers. A deployment in the address counts before the entry's model."""
    deployment = _root_and_deployment(model)[1]
    return unquote(deployment) if deployment else model.entry.model


def place_of(model: Model) -> tuple[str, str]:
    """Equal for two entries whose calls reach the same deployment."""
    return _root_and_deployment(model)[0], deployment_of(model)


def cap_field(model: Model) -> str:
    is_older = (_dated_version(model) or LAST_STABLE_VERSION) < FIRST_WITH_COMPLETION_CAP
    return "max_tokens" if is_older else "max_completion_tokens"


def _dated_version(model: Model) -> str | None:
    """Azure's examples also give "v1" and "preview", which both mean the undated API."""
    version = model.entry.api_version or ""
    return version if version[:1].isdigit() else None


def _root_and_deployment(model: Model) -> tuple[str, str | None]:
    route = next(_ROUTE.finditer(model.base_url))
    return f"{model.base_url[: route.start()]}/openai", route["deployment"]
