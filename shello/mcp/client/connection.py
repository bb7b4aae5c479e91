"""The connection to one running server. The SDK is asynchronous, so it has its own thread."""

import contextlib
import logging
import queue
import threading
from collections.abc import Generator, Iterable
from typing import Any

import anyio
import mcp_types as types
from mcp import Client, MCPError
from mcp.client import NotificationFilter
from mcp.client.oauth import AuthorizationRequiredError, Challenge, OAuthError, UserAuth
from mcp.shared.exceptions import ConnectionClosedError

from shello import __version__
from shello.mcp.client import oauth
from shello.mcp.client.middleware import ReplyMiddleware
from shello.mcp.client.records import CallOutcome, ServerError, ToolListing
from shello.mcp.client.results import pretty
from shello.mcp.client.transports import HttpTransport, StdioTransport
from shello.settings import McpServer

POLL_SECONDS = 0.1
LIST_REQUEST = "list"

# With no handler, the SDK's tracebacks about a server would be printed on the user's screen.
logging.getLogger().addHandler(logging.NullHandler())


class ServerConnection:
    """Lists and calls a server's tools, one call at a time.

    After any failure it is closed, and `problem` says why.
    """

    def __init__(self, config: McpServer, cwd: str, auth: UserAuth | None = None, name: str = ""):
        self.problem: ServerError | None = None
        self.challenge: Challenge | None = None  # what the server last asked of a sign-in
        self._name = name
        self._timeout = config.timeout
        self._transport = HttpTransport(config, auth) if config.url else StdioTransport(config, cwd)
        self._thread = threading.Thread(target=anyio.run, args=[self._run], daemon=True)
        self._calls: queue.SimpleQueue[tuple[str, dict[str, Any]] | str | None]
        self._calls = queue.SimpleQueue()
        self._replies: queue.SimpleQueue[ToolListing | CallOutcome | None] = queue.SimpleQueue()
        self._middleware = ReplyMiddleware()
        self._is_closed = False
        self._call_scope: anyio.CancelScope | None = None

    @property
    def is_open(self) -> bool:
        return not (self._is_closed or self._transport.has_ended)

    def open(self) -> ToolListing:
        self._thread.start()
        return self._wait_for_listing()

    def refresh_tools(self) -> ToolListing:
        self._calls.put(LIST_REQUEST)
        return self._wait_for_listing()

    def _wait_for_listing(self) -> ToolListing:
        try:
            while not isinstance(listing := self._next_reply(), ToolListing):
                if self.problem:
                    raise self.problem
        except BaseException:
            self.disconnect()
            raise
        return listing

    def call(
        self, tool: str, arguments: dict[str, Any]
    ) -> Generator[CallOutcome | None, None, None]:
        """Calls a tool. It yields None while it waits, and then the outcome.

        Leaving early cancels the call and disconnects.
        """
        self._calls.put((tool, arguments))
        outcome = None
        try:
            while not isinstance(outcome := self._next_reply(), CallOutcome):
                if self.problem:
                    outcome = CallOutcome(
                        self.problem.server_output, failed=True, problem=str(self.problem)
                    )
                    break
                yield None
        finally:
            if outcome is None:
                self.disconnect()
        yield outcome

    def disconnect(self) -> None:
        """Starts to close the connection, and does not wait."""
        self._is_closed = True
        self._calls.put(None)

    def close(self) -> None:
        """Disconnects, and waits until the server is gone. The SDK bounds every wait."""
        self.disconnect()
        if self._thread.is_alive():
            self._thread.join()

    def _next_reply(self) -> ToolListing | CallOutcome | None:
        with contextlib.suppress(queue.Empty):
            return self._replies.get(timeout=POLL_SECONDS)
        return None

    async def _run(self) -> None:
        client = Client(
            self._transport.streams(),
            client_info=types.Implementation(name="shello", version=__version__),
            validate_tool_results=False,  # a result of the wrong shape is still evidence
            cache=None,
            log_level="warning",
            middleware=[
                self._middleware.read_result,
                NotificationFilter(self._middleware.read_notification),
            ],
        )
        try:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self._watch_for_exit, tasks.cancel_scope)
                await self._serve(client)
                tasks.cancel_scope.cancel()
        except Exception as error:  # noqa: BLE001 - whatever a server provokes costs only itself
            self._fail(error)
        finally:
            self._calls.put(None)

    async def _serve(self, client: Client) -> None:
        with anyio.fail_after(self._timeout) as starting:
            async with client:
                self._replies.put(await self._middleware.listing(client))
                starting.deadline = float("inf")
                while call := await anyio.to_thread.run_sync(
                    self._calls.get, abandon_on_cancel=True
                ):
                    if isinstance(call, str):
                        with anyio.fail_after(self._timeout):
                            self._replies.put(await self._middleware.listing(client))
                    elif outcome := await self._call_tool(client, *call):
                        self._replies.put(outcome)
                    else:
                        return

    async def _call_tool(
        self, client: Client, tool: str, arguments: dict[str, Any]
    ) -> CallOutcome | None:
        try:
            with anyio.CancelScope() as self._call_scope, anyio.fail_after(self._timeout):
                result = await client.call_tool(tool, arguments)
                texts = (block.text for block in result.content if block.type == "text")
                return self._outcome(texts, result.is_error)
        except (MCPError, TimeoutError) as error:
            if not self._explain(error):  # the server is well, and has turned the call down
                data = error.data if isinstance(error, MCPError) else None
                detail = data if isinstance(data, str) else pretty(data) if data else ""
                return self._outcome([str(error), detail], failed=True)
            self._fail(error)  # at once: stopping a server that hangs takes seconds
        finally:
            self._call_scope = None
        return None

    def _outcome(self, texts: Iterable[str], failed: bool) -> CallOutcome:
        middleware = self._middleware
        text = "\n".join(filter(None, [*texts, *middleware.warnings]))
        tools_changed, middleware.tools_changed = middleware.tools_changed, False
        return CallOutcome(text, failed, omitted=middleware.omitted, tools_changed=tools_changed)

    async def _watch_for_exit(self, everything: anyio.CancelScope) -> None:
        """Cancels the work once the server has gone. Its children can hold its pipes open."""
        while self.is_open:
            await anyio.sleep(POLL_SECONDS)
        if not self._is_closed:
            await anyio.sleep(POLL_SECONDS)  # its last answer may still be on the way
            self._fail(None)
        (self._call_scope or everything).cancel()  # the call alone, so that the server is told

    def _fail(self, error: BaseException | None) -> None:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if self._is_closed:
            return
        self._is_closed = True
        cause = (error.__cause__ if isinstance(error, ConnectionClosedError) else error) or ""
        detail = "" if isinstance(error, TimeoutError | ServerError) else str(cause)
        if isinstance(error, AuthorizationRequiredError):
            self.challenge, detail = error.challenge, ""
        server_output = f"{self._transport.recent_stderr()}\n{detail}".strip()
        self.problem = ServerError(self._explain(error) or "it broke the protocol", server_output)
        self._replies.put(None)

    def _explain(self, error: BaseException | None) -> str:
        if isinstance(error, ServerError):
            return str(error)
        if isinstance(error, AuthorizationRequiredError):
            login = f"type `/mcp login {self._name}` at Shello's prompt"
            if error.challenge and not error.challenge.params:  # it says nothing of OAuth
                return f"{self._transport.explain(error)}. If it uses OAuth, {login}"
            needs = "further permissions" if error.reason == "insufficient_scope" else "a sign-in"
            return f"it needs {needs}: {login}"
        if isinstance(error, OAuthError):
            return oauth.explain(error)
        if isinstance(error, TimeoutError):
            return f"it gave no answer in {self._timeout} s"
        return self._transport.explain(None if isinstance(error, ConnectionClosedError) else error)
