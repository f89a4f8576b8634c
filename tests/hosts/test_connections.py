"""What becomes of a call on a real socket, and whether it may have been billed."""

import asyncio
import os
import socket
import struct
import threading
from base64 import b64encode

import httpx
import pytest

from switchgate.flows.server import prepare_proxies
from switchgate.network import proxy_for
from switchgate.providers.catalog import resolve
from switchgate.providers.network_path import network_path_of
from switchgate.providers.requests import write_request
from switchgate.providers.sending import new_client, send
from switchgate.schemas.errors import InputError
from switchgate.schemas.monitor_file import load_monitor
from switchgate.schemas.prompt import Prompt

ASKED = Prompt([{"role": "user", "content": "Question 1?"}])


def sent_to(team, url):
    model = resolve(load_monitor(team.set("models.small", base_url=url).write()), "small")

    async def call():
        async with new_client(network_path_of(model)) as client:
            return await send(client, write_request(model, ASKED), {}, 5, [])

    return asyncio.run(call())


def reset(line):
    line.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))


@pytest.mark.parametrize(
    "ending",
    [
        lambda line: None,
        reset,
        lambda line: line.sendall(b"no HTTP at all\r\n\r\n"),
        lambda line: line.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n{"),
    ],
    ids=["closed", "reset", "garbled", "cut"],
)
def test_a_line_that_fails_after_the_request_may_have_been_billed(team, ending):
    def serve():
        with server.accept()[0] as line:
            line.recv(65536)
            ending(line)

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=serve, daemon=True).start()
        fault = sent_to(team, f"http://127.0.0.1:{server.getsockname()[1]}/v1")

    assert (fault.kind, fault.maybe_billed) == ("dropped", True)


def test_a_refused_connection_and_a_failed_handshake_cost_nothing(team):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        refused = sent_to(team, f"http://127.0.0.1:{closed.getsockname()[1]}/v1")
    not_tls = sent_to(team, team.host.url.replace("http:", "https:"))

    assert {(one.kind, one.maybe_billed) for one in (refused, not_tls)} == {("unreachable", False)}


def test_a_proxy_in_the_environment_carries_calls_to_other_machines_only(team, monkeypatch):
    """The simulated host plays the proxy, which is sent a request's whole URL."""
    monkeypatch.setenv("http_proxy", team.host.url.removesuffix("/v1"))
    monkeypatch.setenv("no_proxy", "")

    replies = [sent_to(team, url) for url in ("http://models.invalid/v1", team.host.url)]

    assert all(reply.message for reply in replies)
    paths = [one.path for one in team.host.received]
    assert paths == ["http://models.invalid/v1/chat/completions", "/v1/chat/completions"]


def test_a_models_own_proxy_carries_calls_to_loopback_too_and_is_given_its_password(
    team, monkeypatch
):
    monkeypatch.setenv("PROXY_LOGIN", "ann:p@ss")
    monkeypatch.setenv("no_proxy", "*")
    team.set("models.small", proxy=team.host.url.removesuffix("/v1"), proxy_auth_env="PROXY_LOGIN")

    assert sent_to(team, "http://127.0.0.1:1/v1").message
    (received,) = team.host.received
    assert received.path == "http://127.0.0.1:1/v1/chat/completions"
    assert received.headers["proxy-authorization"] == f"Basic {b64encode(b'ann:p@ss').decode()}"


@pytest.fixture
def proxied(monkeypatch):
    for name in ("http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("all_proxy", "127.0.0.1:1")
    monkeypatch.setenv("no_proxy", ".corp.invalid")
    monkeypatch.setenv("NO_PROXY", "")


@pytest.mark.usefixtures("proxied")
def test_proxy_variables_pass_over_all_of_loopback_and_what_no_proxy_names():
    direct = ("127.0.0.2:8080", "[::1]", "LOCALHOST", "llm.localhost", "0.0.0.0", "a.corp.invalid")

    assert {proxy_for(f"https://{host}/v1") for host in direct} == {None}
    assert proxy_for("https://notlocalhost/v1") == "http://127.0.0.1:1"


@pytest.mark.usefixtures("proxied")
def test_prefects_own_clients_are_kept_off_the_proxy(team, monkeypatch):
    prepare_proxies()

    assert httpx.post(team.host.url, json={"model": "none"}).status_code == 404
    assert os.environ["NO_PROXY"].startswith(".corp.invalid,")
    monkeypatch.setenv("all_proxy", "socks4://ann:hush@127.0.0.1:1")
    with pytest.raises(InputError, match=r"^ALL_PROXY is no proxy [^@]*$"):
        prepare_proxies()


@pytest.mark.parametrize("key", ["ca_bundle", "client_cert"])
@pytest.mark.parametrize("file", ["missing.pem", "monitor.toml"])
def test_a_certificate_that_cannot_be_read_is_named(team, key, file):
    model = resolve(load_monitor(team.set("models.small", **{key: file}).write()), "small")

    with pytest.raises(InputError, match=rf"small cannot use {key} \(/.*{file}\).*PEM"):
        network_path_of(model)
