"""One request to one host, and whatever comes of it."""

import asyncio
import json
import re
import ssl
from collections.abc import Collection, Mapping
from dataclasses import replace

import aiohttp
import httpx
import msgspec
from httpx_aiohttp import HttpxAiohttpClient
from socksio import SOCKSError

from switchgate.network import without_secrets
from switchgate.providers.network_path import NetworkPath
from switchgate.providers.replies import Fault, Reply, fault_in_body, fault_of_status, shortened
from switchgate.providers.requests import Request
from switchgate.providers.thinking import spent_on_thinking

CONNECT_SECONDS = 10
# The longest answers that hosts give are under 1 MB.
LARGEST_REPLY_MB = 16
# Under TLS 1.3 a server turns down the client's certificate only once the request is on its way.
CERTIFICATE_REFUSED = re.compile(r"ALERT_(CERTIFICATE_\w+|UNKNOWN_CA|BAD_CERTIFICATE)")


def new_client(path: NetworkPath) -> httpx.AsyncClient:
    """Redirects are not followed, so a key goes nowhere but to the address that its entry names."""
    # aiohttp's transport spares a call a quarter of its CPU, but it cannot speak SOCKS, and it
    # would not hold a proxy's own certificate to the path's authorities.
    is_plain = (path.proxy or "http:").startswith("http:")
    is_tls = (path.proxy or "").startswith("https:")
    return (HttpxAiohttpClient if is_plain else httpx.AsyncClient)(
        verify=path.tls,
        proxy=path.proxy and httpx.Proxy(path.proxy, ssl_context=path.tls if is_tls else None),
        trust_env=False,
        timeout=httpx.Timeout(None, connect=CONNECT_SECONDS),
        # The gateway's slots limit the connections.
        limits=httpx.Limits(max_connections=None),
    )


async def send(
    client: httpx.AsyncClient,
    request: Request,
    headers: Mapping[str, str],
    timeout_s: float,
    secrets: Collection[str],
) -> Reply | Fault:
    try:
        async with (
            asyncio.timeout(timeout_s),
            client.stream("POST", request.url, content=request.body, headers=headers) as response,
        ):
            content = await _whole_body(response)
    except (httpx.HTTPError, aiohttp.ClientError, TimeoutError, ssl.SSLError, SOCKSError) as error:
        return _fault_of_exception(error)
    if content is None:
        return Fault("endless", f"more than {LARGEST_REPLY_MB} MB")
    # The response and its stream refer to each other, which would keep the request's body in
    # memory until the next garbage collection.
    response.stream = httpx.ByteStream(b"")
    # Hosts echo keys in their errors. Hiding them here covers everything that is stored later.
    text = without_secrets(content.decode(response.encoding or "utf-8", "replace"), secrets)
    body = _parsed(text)
    if not response.is_success:
        return fault_of_status(response.status_code, response.headers, text, body)
    result = _read(request, body)
    if isinstance(result, Reply) and result.was_cut and isinstance(body, dict):
        return replace(result, was_thinking=spent_on_thinking(result, body, text))
    return result


async def _whole_body(response: httpx.Response) -> bytearray | None:
    """None where it goes on past the limit."""
    content = bytearray()
    async for piece in response.aiter_bytes():
        content += piece
        if len(content) > LARGEST_REPLY_MB * 1_000_000:
            return None
    return content


def _parsed(text: str) -> object:
    try:
        return msgspec.json.decode(text)
    except (msgspec.DecodeError, RecursionError):
        pass
    try:
        # An answer cut inside an emoji holds half a surrogate pair, which no file can store.
        whole = json.dumps(json.loads(text, parse_constant=lambda _: None), ensure_ascii=False)
        return msgspec.json.decode(whole.encode(errors="replace"))
    except (ValueError, RecursionError):
        return None


def _read(request: Request, body: object) -> Reply | Fault:
    if not isinstance(body, dict):
        return Fault("garbled", "a reply that is no JSON object")
    try:
        result = fault_in_body(body["error"]) if body.get("error") else request.api.read(body)
    except (LookupError, TypeError, AttributeError):
        result = Fault("garbled", "a reply that lacks this API's shape")
    if isinstance(result, Fault) and result.misplaced and request.takes_misplaced:
        result = Reply({"role": "assistant", "content": result.misplaced}, result.usage)
    served = body.get("model") or body.get("modelVersion")
    return replace(
        result,
        usage=result.usage or request.api.usage(body.get("usage")),
        model=shortened(served) if served and isinstance(served, str) else None,
    )


def _fault_of_exception(error: Exception) -> Fault:
    cause = error.__cause__
    if isinstance(error, SOCKSError):
        return Fault("unreachable", "the proxy does not speak SOCKS 5", maybe_billed=False)
    if refusal := CERTIFICATE_REFUSED.search(str(error)):
        return Fault("unreachable", refusal[0], maybe_billed=False)
    # aiohttp's transport gives a ConnectError for a line that drops later too, which may be billed.
    was_sent = isinstance(cause, aiohttp.ClientConnectionError) and not isinstance(
        cause, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError
    )
    if (
        isinstance(error, httpx.ConnectError | httpx.ConnectTimeout | httpx.ProxyError)
        and not was_sent
    ):
        said = str(getattr(cause, "os_error", error))
        return Fault("unreachable", said or "no connection", maybe_billed=False)
    if isinstance(error, TimeoutError):
        return Fault("timeout", "no reply within timeout_s")
    return Fault("dropped", "a broken connection")
