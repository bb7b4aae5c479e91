"""Serves a request's tools to a vendor's program over MCP, and runs none of them.

A call is handed on, and held open until someone gives its result.
"""

import asyncio
import secrets
import socket
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import NamedTuple

from mcp import types
from mcp.server import Server, ServerRequestContext
from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from shello.http_server import serve_in_background
from shello.messages import ToolCall, ToolResult, ToolSpec
from shello.providers.reply_builder import new_call_id, valid_json

NAME = "shello"
# Claude Code would put a long result in a file, which its model has no tool to read.
WHOLE_RESULTS = {"anthropic/maxResultSizeChars": 500_000}


class PendingCall(NamedTuple):
    """A call that the program has made, and the future that it waits on for the result."""

    call: ToolCall
    result: Future[ToolResult]


class ToolBridge:
    """An MCP server on loopback, which answers only to a token made for one program."""

    def __init__(self, tools: Sequence[ToolSpec], on_call: Callable[[PendingCall], None]) -> None:
        self._tools = tools
        self._on_call = on_call
        listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        self.authorization = f"Bearer {secrets.token_urlsafe()}"
        server = Server(NAME, on_list_tools=self._list_tools, on_call_tool=self._call_tool)
        self._app = server.streamable_http_app(stateless_http=True)
        self._http = serve_in_background(self._check_token, listener)

    def close(self) -> None:
        self._http.should_exit = True

    async def _check_token(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            given = Headers(scope=scope).get("authorization", "")
            if not secrets.compare_digest(given.encode(), self.authorization.encode()):
                return await Response(status_code=403)(scope, receive, send)
        return await self._app(scope, receive, send)

    async def _list_tools(
        self, _: ServerRequestContext, __: types.PaginatedRequestParams | None
    ) -> types.ListToolsResult:
        tools = [
            types.Tool(
                name=tool.name,
                description=tool.description,
                input_schema=tool.schema,
                _meta=WHOLE_RESULTS,
            )
            for tool in self._tools
        ]
        return types.ListToolsResult(tools=tools)

    async def _call_tool(
        self, _: ServerRequestContext, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        call = ToolCall(new_call_id(), params.name, valid_json(params.arguments or {}))
        pending = PendingCall(call, Future())
        self._on_call(pending)
        result = await asyncio.wrap_future(pending.result)
        content = types.TextContent(text=result.text)
        return types.CallToolResult(content=[content], is_error=result.failed)
