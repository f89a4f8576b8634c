"""Real local model servers. They prove the wire protocol; their models are useless as judges."""

import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest

CONTEXT = 4096
# Ollama offers tools only to a model whose template has a place for them.
TEMPLATE = """\
Tools: {{ .Tools }}
{{ range .Messages }}{{ .Role }}: {{ .Content }}{{ range .ToolCalls }}\
{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}{{ end }}
{{ end }}assistant: It is"""


def program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not on PATH")


def chat_models():
    """Small instruction-tuned models as GGUF files, the smallest first."""
    folder = Path(os.environ.get("SWITCHGATE_TEST_MODELS", "none"))
    found = sorted(folder.glob("*.gguf"), key=lambda path: path.stat().st_size)
    if len(found) < 2:
        pytest.skip("SWITCHGATE_TEST_MODELS must be a folder with two or more .gguf chat models")
    return found


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def serving(command, ready_url, **environment):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen(list(map(str, command)), env=os.environ | environment, **quiet)
    try:
        for _ in range(480):
            assert process.poll() is None, f"{command[0]} ended early"
            try:
                httpx.get(ready_url, trust_env=False).raise_for_status()
                break
            except httpx.HTTPError:
                time.sleep(0.25)
        yield
    finally:
        process.terminate()
        process.wait(60)


@contextmanager
def llama_cpp(model):
    """Yields the base URL."""
    root = f"http://127.0.0.1:{(port := free_port())}"
    options = f"--host 127.0.0.1 --port {port} -c {CONTEXT} -np 1 -t 1 --offline".split()
    with serving([program("llama-server"), "-m", model, *options], f"{root}/health"):
        yield f"{root}/v1"


@contextmanager
def ollama(model, name, folder):
    """Yields the base URL of a server that has the model under this name."""
    address = f"127.0.0.1:{free_port()}"
    environment = {"HOME": str(folder), "OLLAMA_HOST": address, "OLLAMA_NO_CLOUD": "1"}
    recipe = folder / "Modelfile"
    settings = f"PARAMETER num_thread 1\nPARAMETER num_ctx {CONTEXT}"
    recipe.write_text(f'FROM {model}\nTEMPLATE """{TEMPLATE}"""\n{settings}\n')
    with serving([program("ollama"), "serve"], f"http://{address}/api/version", **environment):
        create = [program("ollama"), "create", name, "-f", recipe]
        subprocess.run(create, env=os.environ | environment, check=True, capture_output=True)
        yield f"http://{address}/v1"


@contextmanager
def litellm_proxy(config, **environment):
    """Yields the base URL of a proxy with this configuration file."""
    command = Path(os.environ.get("SWITCHGATE_TEST_LITELLM", "none"), "bin", "litellm")
    if not command.exists():
        pytest.skip("SWITCHGATE_TEST_LITELLM must be a virtual environment with litellm[proxy]")
    root = f"http://127.0.0.1:{(port := free_port())}"
    # It would fetch its price list and more. Whatever else it tries goes to a closed port.
    closed = f"http://127.0.0.1:{free_port()}"
    offline = {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "NO_PROXY": "127.0.0.1"}
    offline |= {"HTTP_PROXY": closed, "HTTPS_PROXY": closed}
    arguments = [command, "--config", config, "--host", "127.0.0.1", "--port", port]
    with serving(arguments, f"{root}/health/liveliness", **offline | environment):
        yield f"{root}/v1"
