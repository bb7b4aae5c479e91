"""Runs an ASGI application on a thread."""

import socket
import threading

import uvicorn
from starlette.types import ASGIApp


def serve_in_background(app: ASGIApp, listener: socket.socket) -> uvicorn.Server:
    """Serves, and prints nothing, until the process ends or the server's `should_exit` is set."""
    config = uvicorn.Config(
        app,
        interface="asgi3",
        loop="asyncio",
        http="h11",
        ws="none",
        server_header=False,
        timeout_graceful_shutdown=1,
        log_config=None,
        log_level="critical",
    )
    server = uvicorn.Server(config)
    threading.Thread(target=server.run, args=[[listener]], daemon=True).start()
    return server
