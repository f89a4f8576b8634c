"""Serves the review page until the command is stopped."""

import socket

import uvicorn
from fastapi import FastAPI

from switchgate.schemas.errors import InputError


def listen(host: str, port: int) -> socket.socket:
    """Bound before the address is printed, so that it can be opened at once."""
    try:
        return socket.create_server((host, port))
    except (OSError, OverflowError) as error:
        raise InputError(
            f"Cannot listen on {host}:{port}: {error}. Give another --port or --host."
        ) from None


def serve(app: FastAPI, listener: socket.socket) -> None:
    # The access log would hold the token.
    config = uvicorn.Config(app, log_level="warning", access_log=False)
    uvicorn.Server(config).run([listener])
