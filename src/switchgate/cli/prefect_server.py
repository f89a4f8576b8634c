"""A Prefect server of our own on loopback, which ends when the process that started it does."""

import os
import runpy
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

from switchgate.progress import progress
from switchgate.schemas.errors import InputError

HOST = "127.0.0.1"
START_SECONDS = 180
STOP_SECONDS = 20


@contextmanager
def own_server(port: int, log: Path) -> Iterator[str]:
    """Yields the URL of its API."""
    _require_free(port)
    origin = f"http://{HOST}:{port}"
    # Prefect's default lets any web page that is open on this machine start a paid Run.
    defaults = {"PREFECT_SERVER_CORS_ALLOWED_ORIGINS": f"{origin},http://localhost:{port}"}
    defaults["PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT"] = "false"
    log.parent.mkdir(parents=True, exist_ok=True)
    with log.open("w") as output:
        server = subprocess.Popen(
            [
                sys.executable,
                "-P",
                "-m",
                __name__,
                "server",
                "start",
                "--host",
                HOST,
                "--port",
                str(port),
            ],
            env=defaults | os.environ | {"PREFECT_API_URL": f"{origin}/api"},
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            # Ctrl-C must reach it last: flow runs that are being cancelled still report to it.
            start_new_session=True,
        )
    try:
        with progress("Starting Prefect's server"):
            _await_health(server, f"{origin}/api", log)
        yield f"{origin}/api"
    finally:
        server.terminate()
        with suppress(subprocess.TimeoutExpired):
            server.wait(STOP_SECONDS)
        server.kill()
        server.wait()


def _require_free(port: int) -> None:
    try:
        socket.create_server((HOST, port)).close()
    except (OSError, OverflowError):
        raise InputError(
            f"Port {port} is not free. Choose another with --port; or, if a Prefect server is "
            f"there, use it by setting PREFECT_API_URL=http://{HOST}:{port}/api."
        ) from None


def _await_health(server: "subprocess.Popen[bytes]", url: str, log: Path) -> None:
    deadline = time.monotonic() + START_SECONDS
    with httpx.Client(trust_env=False) as client:
        while server.poll() is None and time.monotonic() < deadline:
            with suppress(httpx.TransportError):
                if client.get(f"{url}/health").is_success:
                    return
            time.sleep(0.25)
    raise InputError(f"Prefect's server did not start. Its log is {log}.")


def _end_with_parent() -> None:
    """The pipe closes however the parent ends, `kill -9` included."""
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    threading.Thread(target=_end_with_parent, daemon=True).start()
    runpy.run_module("prefect", run_name="__main__")
