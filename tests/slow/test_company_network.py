"""Whole Runs through tinyproxy and microsocks, with a private authority, and through LiteLLM."""

import json
import os
import socket
import ssl
import subprocess
import time
from contextlib import contextmanager

import pytest

from switchgate.schemas.rows import Replay
from tests.processes import SWITCHGATE
from tests.slow.servers import chat_models, free_port, litellm_proxy, llama_cpp, program
from tests.slow.test_real_models import stand_in
from tests.team import Host, Team, logged

pytestmark = pytest.mark.slow

USER, PASSWORD = "ann", "a-long-password"


@pytest.fixture
def company(tmp_path, cli, monkeypatch):
    """A team whose host has a private authority's certificate, and wants one from its clients."""
    authority = pytest.importorskip("trustme").CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    client = authority.issue_cert("switchgate.invalid")
    client.cert_chain_pems[0].write_to_path(tmp_path / "me.pem")
    client.private_key_pem.write_to_path(tmp_path / "me.key")
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=tmp_path / "ca.pem")
    context.verify_mode = ssl.CERT_REQUIRED
    authority.issue_cert("127.0.0.1").configure_cert(context)
    host = Host()
    host._server.socket = context.wrap_socket(host._server.socket, server_side=True)
    host.url = host.url.replace("http:", "https:")
    monkeypatch.setenv("PROXY_LOGIN", f"{USER}:{PASSWORD}")
    with host:
        team = Team(tmp_path, host, cli).set("run", concurrency=2)
        yield every_model(team, ca_bundle="ca.pem", client_cert="me.pem", client_key="me.key")


def every_model(team, **keys):
    for name in team.settings["models"]:
        team.set(f"models.{name}", **keys)
    return team


@contextmanager
def proxy(kind, folder):
    """Yields its URL and its log."""
    port, log = free_port(), folder / "proxy.log"
    settings = f"Port {port}\nListen 127.0.0.1\nBasicAuth {USER} {PASSWORD}\nLogLevel Connect\n"
    command = (
        [program("tinyproxy"), "-d", "-c", "/dev/stdin"]
        if kind == "http"
        else [program("microsocks"), "-i", "127.0.0.1", "-p", str(port), "-u", USER, "-P", PASSWORD]
    )
    with log.open("w") as output:
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=output, stderr=output)
    try:
        process.stdin.write(settings.encode() if kind == "http" else b"")
        process.stdin.close()
        while process.poll() is None and not is_open(port):
            time.sleep(0.05)
        yield f"{kind}://127.0.0.1:{port}", log
    finally:
        process.terminate()
        process.wait(60)


def is_open(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.mark.parametrize("kind", ["http", "socks5"])
def test_a_run_goes_through_a_proxy_to_a_host_with_a_private_authority(company, monkeypatch, kind):
    with proxy(kind, company.folder) as (url, log):
        every_model(company, proxy=url, proxy_auth_env="PROXY_LOGIN")
        decision = company.decide()
        calls = len(company.host.received)
        monkeypatch.setenv("PROXY_LOGIN", f"{USER}:a-wrong-password")
        paused = company.run()

    assert decision["verdict"] == "switch"
    assert company.host.url.split("/")[2] in log.read_text()
    assert "through a proxy" in paused.json["pause_reason"]
    assert (len(company.host.received), paused.json["spend"]["usd"]) == (calls, 0)
    files = [path for path in (company.folder / ".switchgate").rglob("*") if path.is_file()]
    assert not any(b"-password" in path.read_bytes() for path in files)
    assert "-password" not in paused.out + paused.err


def test_the_command_starts_its_own_prefect_whatever_the_proxy_variables_say(company):
    """They name a closed port, so anything that followed them would fail. SSL_CERT_DIR stands in
    for the system's store, which OpenSSL reads from there."""
    closed = f"127.0.0.1:{free_port()}"
    store = company.folder / "store"
    store.mkdir()
    (company.folder / "ca.pem").rename(store / "ca.pem")
    subprocess.run([program("openssl"), "rehash", store], check=True)
    environment = {
        name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")
    }
    environment |= {"HTTP_PROXY": f"http://{closed}", "HTTPS_PROXY": f"http://{closed}"}
    environment |= {"ALL_PROXY": f"socks5://{closed}", "SSL_CERT_DIR": str(store)}
    environment["PREFECT_HOME"] = str(company.folder / "prefect")
    command = [SWITCHGATE, "run", every_model(company, ca_bundle=None).write(), "--json"]

    ended = subprocess.run(command, env=environment, capture_output=True, text=True)

    assert (ended.returncode, "Traceback" in ended.stderr) == (0, False), ended.stderr
    assert json.loads(ended.stdout)["candidates"][0]["verdict"] == "switch"


@pytest.mark.parametrize(
    ("without", "advice"),
    [
        ({"ca_bundle": None}, "ca_bundle"),
        ({"client_cert": None, "client_key": None}, "client_cert"),
    ],
)
def test_a_missing_certificate_pauses_the_run_and_names_its_key(company, without, advice):
    paused = every_model(company, **without).run().json

    assert advice in paused["pause_reason"]
    assert company.host.received == []


@contextmanager
def litellm(upstreams, key, folder):
    """Yields the base URL of a proxy that serves each name from its upstream."""
    models = [
        {"model_name": name, "litellm_params": {"model": f"hosted_vllm/{name}", "api_base": url}}
        for name, url in upstreams.items()
    ]
    (config := folder / "litellm.yaml").write_text(json.dumps({"model_list": models}))
    with litellm_proxy(config, LITELLM_MASTER_KEY=key) as url:
        yield url


def test_a_run_goes_through_litellm_to_llama_cpp(team, monkeypatch):
    key = "sk-" + os.urandom(16).hex()
    monkeypatch.setenv("LITELLM_KEY", key)
    parameters = {"type": "object", "properties": {"city": {"type": "string"}}}
    tools = [{"type": "function", "function": {"name": "weather", "parameters": parameters}}]
    lines = [
        logged(n, max_tokens=16, **({"tools": tools} if n % 5 == 0 else {})) for n in range(30)
    ]
    team.log(lines).set("contract", compare="exact")
    smallest, larger = chat_models()[:2]
    with (
        llama_cpp(larger) as big,
        llama_cpp(smallest) as small,
        litellm({"big": big, "small": small, "other": small}, key, team.folder) as url,
    ):
        keyed = {"api_key_env": "LITELLM_KEY"}
        team.settings["models"] = {
            "big": stand_in("big", url, 1.0, 16, **keyed),
            "small": stand_in("small", url, 0.2, 16, **keyed),
            "other": stand_in("other", url, 0.2, 16, host="anthropic", **keyed),
        }
        result = team.set("run", candidates=["small", "other"], judges=[], concurrency=2).run().json

    assert result["status"] == "completed", result["pause_reason"]
    print(result["spend"], [(one["verdict"], one["pairs"]) for one in result["candidates"]])
    assert [one["verdict"] for one in result["candidates"]] == ["hold", "hold"]
    assert (result["spend"]["calls"], result["spend"]["kept_usd"]) == (90, 0)
    replays = team.stored().rows(Replay)
    assert all(one.ending in ("complete", "cut") and 0 < one.output_tokens <= 16 for one in replays)
