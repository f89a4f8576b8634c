"""Real PostgreSQL, an S3-compatible server and a Dask cluster, all on loopback."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import fsspec
import pytest

from tests.slow.servers import free_port, program

PASSWORD = "not-for-any-log"
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def until(is_done, what):
    for _ in range(720):
        if done := is_done():
            return done
        time.sleep(0.25)
    pytest.fail(f"Gave up waiting for {what}")


def _listens(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True


@contextmanager
def _running(command, stop="terminate", **options):
    process = subprocess.Popen(list(map(str, command)), **QUIET | options)
    try:
        yield process
    finally:
        getattr(process, stop)()
        process.wait(120)


def _postgres_program(name):
    """Debian keeps the server's programs off the PATH."""
    return max(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"), default=None) or program(name)


@contextmanager
def postgres():
    """Yields the server's URL, without a database."""
    # PostgreSQL refuses to run as root.
    user, port = "nobody" if os.geteuid() == 0 else None, free_port()
    with TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        Path(folder, "password").write_text(PASSWORD)
        making = "-D data -U team -A scram-sha-256 --pwfile password -E UTF8 --no-sync"
        initdb = [_postgres_program("initdb"), *making.split()]
        subprocess.run(initdb, cwd=folder, user=user, check=True, capture_output=True)
        address = ["-h", "127.0.0.1", "-p", str(port)]
        # Not UTC, so that a time stored without its zone would show.
        settings = ["-D", "data", "-k", "", "-c", "timezone=Pacific/Auckland"]
        server = [_postgres_program("postgres"), *address, *settings]
        with _running(server, cwd=folder, user=user) as process:
            ready = [_postgres_program("pg_isready"), *address]
            until(lambda: subprocess.run(ready, **QUIET).returncode == 0, "PostgreSQL")
            try:
                yield f"postgresql://team:{PASSWORD}@127.0.0.1:{port}"
            finally:
                # The fast shutdown, which does not wait for pooled connections.
                process.send_signal(signal.SIGINT)


@contextmanager
def s3(folder):
    """SeaweedFS. Yields the environment of its clients, which reaches no other host."""
    keys = {"accessKey": "team", "secretKey": PASSWORD}
    identity = {"name": "team", "credentials": [keys], "actions": ["Admin"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    servers = ("master", "volume", "filer", "s3")
    ports = {f"{name}.port{kind}": free_port() for name in servers for kind in ("", ".grpc")}
    options = {
        **ports,
        "ip": "127.0.0.1",
        "dir": folder,
        "s3.config": folder / "s3.json",
        "s3.port.iceberg": 0,
        "s3.localSocket": folder / "s3.sock",
        "filer.localSocket": folder / "filer.sock",
        "master.telemetry": "false",
        "master.volumeSizeLimitMB": 64,
        "volume.max": 100,
    }
    server = [program("weed"), "server", "-s3", *(f"-{k}={v}" for k, v in options.items())]
    with _running(server, "kill", cwd=folder):
        until(lambda: _listens(ports["s3.port"]), "SeaweedFS")
        # A client of an earlier test's server would be used again.
        fsspec.get_filesystem_class("s3").clear_instance_cache()
        yield {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{ports['s3.port']}",
            "AWS_ACCESS_KEY_ID": "team",
            "AWS_SECRET_ACCESS_KEY": PASSWORD,
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
            "NO_PROXY": "127.0.0.1",
            "no_proxy": "127.0.0.1",
        }


@contextmanager
def dask(folder):
    """Two workers, of which one that dies is started again. Yields the scheduler's address."""
    from distributed import Client

    command, port = Path(sys.executable).with_name("dask"), free_port()
    address = f"tcp://127.0.0.1:{port}"
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    two = ["--nworkers", "2", "--nthreads", "1"]
    with (
        _running([command, "scheduler", "--port", port, *local], cwd=folder),
        _running([command, "worker", address, *two, *local], cwd=folder),
    ):
        with Client(address, timeout=120, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield address
