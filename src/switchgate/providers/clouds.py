"""Amazon Bedrock and Google Vertex AI: their addresses, and how they write a model's id."""

import re
from urllib.parse import quote

from switchgate.schemas.model import Model
from switchgate.schemas.monitor import ModelEntry

VERTEX_HOSTS = {
    "global": "aiplatform",
    "us": "aiplatform.us.rep",
    "eu": "aiplatform.eu.rep",
}
# An ARN, an inference profile such as "eu.", the maker, and Bedrock's own version.
BEDROCK_ID = re.compile(
    r"(?:arn:[^/]+/)?(?:[a-z-]{2,8}\.)?(?P<maker>[a-z]+|ai21)\."
    r"(?P<name>[a-z][\w.-]*?)(?:-v\d+(?::\w+)*|(?:-\d)?(?::\w+)+)?"
)


def address_of(entry: ModelEntry) -> str:
    if entry.cloud == "bedrock":
        return f"https://bedrock-runtime.{entry.region}.amazonaws.com"
    host = VERTEX_HOSTS.get(entry.region or "", f"{entry.region}-aiplatform")
    return f"https://{host}.googleapis.com/v1"


def bedrock_url(model: Model, action: str) -> str:
    return f"{model.base_url}/model/{quote(model.entry.model, safe='')}/{action}"


def vertex_url(model: Model, publisher: str, action: str) -> str:
    name = quote(model.entry.model.rpartition("models/")[2], safe="@")
    return f"{_location(model)}/publishers/{publisher}/models/{name}:{action}"


def compatible_root(model: Model) -> str:
    """Where OpenAI's routes begin. Both clouds have them for some models."""
    if model.entry.cloud == "vertex":
        return f"{_location(model)}/endpoints/openapi"
    return f"{model.base_url}/openai/v1" if model.entry.cloud else model.base_url


def plain_id(model_id: str) -> str:
    """The id as its maker writes it, which is also how a reply names the model."""
    if found := BEDROCK_ID.fullmatch(model_id):
        return found["name"]
    return re.sub(r"^.*publishers/\w+/models/|@default$", "", model_id).replace("@", "-")


def _location(model: Model) -> str:
    root = model.base_url if re.search(r"/v1\w*$", model.base_url) else f"{model.base_url}/v1"
    return f"{root}/projects/{model.entry.project}/locations/{model.entry.region}"
