"""Credentials that are not in a variable: a cloud's own, or a key in a Prefect Secret block.

Each cloud's library finds its credentials and renews them as they expire. It is asked again for
every request, and what it gives is held in memory only.
"""

import asyncio
import logging
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from switchgate.network import exempt_loopback, without_secrets
from switchgate.providers.hosts import headers_for, key_header, secrets_of
from switchgate.providers.replies import Fault, shortened
from switchgate.providers.requests import Request
from switchgate.schemas.model import Model

ENTRA_SCOPE = "https://cognitiveservices.azure.com/.default"
FOUNDRY_SCOPE = "https://ai.azure.com/.default"
GOOGLE_SCOPE = "https://www.googleapis.com/auth/cloud-platform"

Headers = dict[str, str]
# From a request's URL and body to the headers that authorize it, and the secrets behind them.
Signer = Callable[[str, bytes], tuple[Headers, list[str]]]


def _aws(*, region: str) -> Signer:
    from botocore.auth import SigV4Auth
    from botocore.awsrequest import AWSRequest
    from botocore.exceptions import NoCredentialsError
    from botocore.session import Session

    # At DEBUG it logs each canonical request, and the session token with it.
    logging.getLogger("botocore.auth").setLevel(logging.INFO)
    if not (credentials := Session().get_credentials()):
        raise NoCredentialsError

    def sign(url: str, body: bytes) -> tuple[Headers, list[str]]:
        keys = credentials.get_frozen_credentials()
        request = AWSRequest("POST", url, {"Content-Type": "application/json"}, body)
        SigV4Auth(keys, "bedrock", region).add_auth(request)
        return dict(request.headers), list(
            filter(None, [keys.access_key, keys.secret_key, keys.token])
        )

    return sign


def _google() -> Signer:
    import google.auth
    from google.auth.transport.requests import Request as TokenRequest

    credentials, _ = google.auth.default(scopes=[GOOGLE_SCOPE])
    transport = TokenRequest()

    def sign(url: str, body: bytes) -> tuple[Headers, list[str]]:
        if not credentials.valid:
            credentials.refresh(transport)
        payer = (
            {"x-goog-user-project": project} if (project := credentials.quota_project_id) else {}
        )
        return {"Authorization": f"Bearer {credentials.token}", **payer}, [credentials.token]

    return sign


def _entra(*, scope: str) -> Signer:
    from azure.identity import DefaultAzureCredential, get_bearer_token_provider

    # It warns of every source that it tried, and its error says all that again.
    logging.getLogger("azure.identity").setLevel(logging.ERROR)
    current = get_bearer_token_provider(DefaultAzureCredential(), scope)

    def sign(url: str, body: bytes) -> tuple[Headers, list[str]]:
        token = current()
        return {"Authorization": f"Bearer {token}"}, [token]

    return sign


def _block(*, name: str, header: str, scheme: str) -> Signer:
    from prefect.blocks.system import Secret

    key = str(Secret.load(name, _sync=True).get()).strip()  # type: ignore[call-arg, union-attr]
    if not re.fullmatch(r"[ -~]+", key):
        raise ValueError("Its value is not one line of text.")
    return lambda url, body: ({header: scheme + key}, [key])


class Source(NamedTuple):
    """Equal for models that can share one signer."""

    what: str
    advice: str
    extra: str
    opener: Callable[..., Signer]
    options: tuple[tuple[str, str], ...] = ()


def source_of(model: Model) -> Source | None:
    """None where variables hold all that the model needs."""
    entry = model.entry
    if name := entry.api_key_block:
        header, scheme = key_header(entry)
        advice = "Save the key under that name on the Prefect server that runs the flow."
        options = (("name", name), ("header", header), ("scheme", scheme))
        return Source(f'the Secret block "{name}"', advice, "", _block, options)
    if entry.auth == "entra":
        scope = FOUNDRY_SCOPE if entry.host == "anthropic" else ENTRA_SCOPE
        advice = (
            "Run `az login` or set AZURE_CLIENT_ID, as an identity with a role on the resource."
        )
        return Source("an Entra token", advice, "azure", _entra, (("scope", scope),))
    if not entry.cloud or model.key_env or entry.brings_authorization:
        return None
    if entry.cloud == "bedrock":
        advice = "Run `aws sso login` or set AWS_PROFILE, as a role that has bedrock:InvokeModel."
        return Source("AWS credentials", advice, "bedrock", _aws, (("region", entry.region or ""),))
    advice = (
        "Run `gcloud auth application-default login` or set GOOGLE_APPLICATION_CREDENTIALS, as an "
        "account with the role Vertex AI User."
    )
    return Source("Google credentials", advice, "vertex", _google)


class Unavailable(Exception):
    def __init__(self, said: str, advice: str) -> None:
        super().__init__(advice)
        self.said, self.advice = said, advice


class Keyring:
    """The headers of a Run's calls, and every secret that has gone into them."""

    def __init__(self, models: Sequence[Model]) -> None:
        self.secrets = frozenset(secrets_of(models))
        self._fixed = {model.name: headers_for(model) for model in models}
        self._sources = {model.name: source_of(model) for model in models}
        self._signers: dict[Source, Signer] = {}
        # When a token expires, one call renews it and the others wait.
        self._turn = asyncio.Lock()

    async def headers(self, model: Model, request: Request) -> Headers | Fault:
        if not (source := self._sources[model.name]):
            return self._fixed[model.name]
        try:
            async with self._turn:
                signed = await asyncio.to_thread(self.sign, source, request.url, request.body)
        except Unavailable as error:
            return Fault("bad_key", "the fetch failed", error.said, maybe_billed=False)
        return self._fixed[model.name] | signed

    def sign(self, source: Source, url: str, body: bytes) -> Headers:
        """It may wait for the network. Raises Unavailable."""
        try:
            if source not in self._signers:
                exempt_loopback()
                self._signers[source] = source.opener(**dict(source.options))
            headers, secrets = self._signers[source](url, body)
        except ImportError as error:
            advice = f"Install Switchgate with its extra: `pip install '.[{source.extra}]'`."
            raise Unavailable(f"{error.name} is not installed.", advice) from None
        except Exception as error:
            # The libraries share no base class, and also let through errors of files and parsers.
            said = shortened(without_secrets(str(error), self.secrets))
            raise Unavailable(said, source.advice) from None
        # It is replaced whole, since the event loop reads it from another thread.
        self.secrets = self.secrets.union(secrets)
        return headers
