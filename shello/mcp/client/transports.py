"""The two ways to reach a server, each with what it can tell about a failure."""

import contextlib
import os
import sys
import threading
from collections.abc import AsyncIterator
from http import HTTPStatus
from typing import Any

import httpx2
import psutil
from mcp import StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client

from shello.processes import ProcessTree
from shello.settings import McpServer
from shello.settings.addresses import is_loopback

MAX_STDERR_BYTES = 1 << 16
MAX_EVENT_BYTES = 1 << 28
_spawning = threading.Lock()


class StdioTransport:
    """A server that runs as a child process, on its stdin and stdout."""

    def __init__(self, config: McpServer, cwd: str):
        self._parameters = StdioServerParameters(
            command=str(config.command), args=list(config.args), env=config.env, cwd=cwd
        )
        self._process: psutil.Process | None = None
        self._stderr = b""
        self._stderr_reader: threading.Thread | None = None

    @contextlib.asynccontextmanager
    async def streams(self) -> AsyncIterator[Any]:
        ours, theirs = os.pipe()
        self._stderr_reader = threading.Thread(target=self._read_stderr, args=[ours], daemon=True)
        self._stderr_reader.start()
        async with contextlib.AsyncExitStack() as stack:
            stack.callback(self._kill_children)
            with open(theirs, "w") as stderr, _spawning:
                # The SDK does not say which process it has started.
                others = psutil.Process().children()
                streams = await stack.enter_async_context(stdio_client(self._parameters, stderr))
                started = [child for child in psutil.Process().children() if child not in others]
            self._process = started[0] if len(started) == 1 else None
            yield streams

    @property
    def has_ended(self) -> bool:
        return bool(self._process and not self._process.is_running())

    def explain(self, error: BaseException | None) -> str:
        if isinstance(error, OSError):
            return f"it cannot be run ({error.strerror})"
        return "it exited" if error is None else ""

    def recent_stderr(self) -> str:
        if self._stderr_reader:
            self._stderr_reader.join(0.2)
        text = self._stderr.decode(errors="replace")
        # A line that has lost its start could hold the end of a secret, which no mask would know.
        return text.partition("\n")[2] if len(self._stderr) == MAX_STDERR_BYTES else text

    def _read_stderr(self, pipe: int) -> None:
        while data := os.read(pipe, MAX_STDERR_BYTES):
            self._stderr = (self._stderr + data)[-MAX_STDERR_BYTES:]
        os.close(pipe)

    def _kill_children(self) -> None:
        """Kills what a server leaves if it exits by itself. The SDK does so only on Windows."""
        if self._process and sys.platform != "win32":
            ProcessTree(self._process.pid).kill()


class HttpTransport:
    """A server that is reached over streamable HTTP."""

    has_ended = False

    def __init__(self, config: McpServer, auth: httpx2.Auth | None):
        self._config = config
        self._auth = auth
        self._status = HTTPStatus.OK.value

    @contextlib.asynccontextmanager
    async def streams(self) -> AsyncIterator[Any]:
        async with (
            httpx2.AsyncClient(
                headers=self._config.headers,
                auth=self._auth,
                timeout=httpx2.Timeout(self._config.timeout, read=None),
                # A proxy cannot reach this machine, and has no need to see the headers.
                transport=httpx2.AsyncHTTPTransport() if is_loopback(self._config.url) else None,
                event_hooks={"response": [self._record_status]},
            ) as client,
            streamable_http_client(
                str(self._config.url),
                http_client=client,
                max_sse_event_size=MAX_EVENT_BYTES,
                keep_open_on_network_error=True,
            ) as streams,
        ):
            yield streams

    def explain(self, error: BaseException | None) -> str:
        if self._status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            return f"it refused the credentials in its headers (HTTP {self._status})"
        if self._status >= HTTPStatus.MULTIPLE_CHOICES:
            return f"it answered HTTP {self._status}"
        return "the connection failed" if error is None else ""

    def recent_stderr(self) -> str:
        return ""

    async def _record_status(self, response: httpx2.Response) -> None:
        if response.request.method == "POST":
            self._status = response.status_code
