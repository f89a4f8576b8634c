"""A rollout as the configuration of a LiteLLM proxy: weights for a share, and tags for a route."""

import re
from collections.abc import Iterator
from textwrap import wrap

import yaml

from switchgate.providers.hosts import HOSTS
from switchgate.schemas.base import Json
from switchgate.schemas.errors import InputError
from switchgate.schemas.rollout import Rollout, Routing, Target
from switchgate.schemas.wording import percent, printable

# Under "openai/", a server with no key of its own would be sent OPENAI_API_KEY.
COMPATIBLE = "hosted_vllm"
PROVIDERS = {
    **{name: name for name in ("openai", "azure", "anthropic", "gemini", "openrouter", "bedrock")},
    "vertex": "vertex_ai",
    "ollama": COMPATIBLE,
    "openai-compatible": COMPATIBLE,
}
# The tag of the models that take a request which has none of the others.
DEFAULT_TAG = "default"
USE_JSON = "Use --format json, and do that in your own code."


def litellm_config(rollout: Rollout) -> str:
    """YAML, whose comments say what is left to do and hold the way back."""
    _require_expressible(rollout)
    group = rollout.models[rollout.control].model
    said = [
        f"Run {rollout.run_id} of {rollout.monitor}: {rollout.candidate} takes "
        f"{percent(rollout.share)} of the calls that may move from {rollout.control}. Your "
        f'application goes on asking for "{group}".',
        *_on_tags(rollout),
        *rollout.notes,
    ]
    back = _as_yaml(rollout, rollout.way_back).splitlines()
    lines = [f"# {one}" for text in said for one in wrap(printable(text, keep=""), 98)]
    lines += [_as_yaml(rollout, rollout), "# The way back, which --share 0 prints too:"]
    return "\n".join([*lines, *(f"#   {one}" for one in back)])


def _require_expressible(rollout: Rollout) -> None:
    if rollout.unit == "task" and 0 < rollout.share < 1:
        raise InputError(
            "The verdict is on whole tasks, and LiteLLM draws a model for each call. To move a "
            f"share, draw once for each task. {USE_JSON}"
        )
    for name, target in rollout.models.items():
        if target.host not in PROVIDERS:
            raise InputError(f'LiteLLM does not know the host "{target.host}". {USE_JSON}')
        if target.system_prompt is not None or target.system_prompt_edits:
            raise InputError(
                f"{name} was tested with a system prompt of its own, and LiteLLM's configuration "
                f"cannot replace a request's. {USE_JSON}"
            )
    for id_ in rollout.categories:
        if id_ == DEFAULT_TAG or id_.startswith(("!", "&")):
            raise InputError(f'LiteLLM gives the tag "{id_}" a meaning of its own. {USE_JSON}')


def _on_tags(rollout: Rollout) -> Iterator[str]:
    if example := next(iter(rollout.categories), None):
        yield (
            f'Send a request\'s category as its tag, as in "metadata": {{"tags": ["{example}"]}}. '
            f"A request with no tag, or another, goes to {' or '.join(rollout.default)}."
        )


def _as_yaml(rollout: Rollout, routing: Routing) -> str:
    groups = [(routing.default, [DEFAULT_TAG])]
    for id_, split in routing.categories.items():
        if tags := next((tags for other, tags in groups[1:] if other == split), None):
            tags.append(id_)
        else:
            groups.append((split, [id_]))
    deployments = [
        {
            "model_name": rollout.models[rollout.control].model,
            "litellm_params": _params(rollout.models[name])
            | ({"weight": round(share * 10_000)} if len(split) > 1 else {})
            | ({"tags": [*tags]} if routing.categories else {}),
        }
        for split, tags in groups
        for name, share in split.items()
    ]
    settings: Json = {"routing_strategy": "simple-shuffle"}
    settings |= {"enable_tag_filtering": True} if routing.categories else {}
    config = {"model_list": deployments, "router_settings": settings}
    return yaml.safe_dump(config, sort_keys=False)


def _params(target: Target) -> Json:
    target = target.model_copy(deep=True)
    cap_field = HOSTS[target.host].cap_field or "max_tokens"
    params = {
        "model": f"{PROVIDERS[target.host]}/{_api(target)}{target.model}",
        **_place(target),
        "api_key": target.api_key_env and f"os.environ/{target.api_key_env}",
        "extra_headers": {name: f"os.environ/{one}" for name, one in target.headers_env.items()},
        cap_field: target.max_output_tokens,
        "extra_body": target.extra_body,
        "additional_drop_params": target.dropped,
    }
    return {name: value for name, value in params.items() if value} | target.parameters


def _api(target: Target) -> str:
    return f"{target.api}/" if target.api in ("responses", "converse") else ""


def _place(target: Target) -> Json:
    match target.host:
        case "bedrock":
            endpoint = None if ".amazonaws.com" in target.base_url else target.base_url
            return {"aws_region_name": target.region, "aws_bedrock_runtime_endpoint": endpoint}
        case "vertex":
            return {"vertex_location": target.region, "vertex_project": target.project}
        case "azure":
            root = re.sub(r"/openai(/.*)?$", "", target.base_url)
            return {"api_base": root, "api_version": target.api_version or "v1"}
    if PROVIDERS[target.host] != COMPATIBLE and target.base_url == HOSTS[target.host].base_url:
        return {}
    # LiteLLM adds Anthropic's "/v1/messages" itself.
    return {"api_base": target.base_url.removesuffix("/v1" * (target.host == "anthropic"))}
