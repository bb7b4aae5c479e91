"""The tools of MCP servers, as a model is offered them."""

import functools
from collections.abc import Iterator
from itertools import islice
from typing import Any

import msgspec

from shello.agent.marking import marked
from shello.agent.progress import Progress, Thinking
from shello.agent.tools import outside_call
from shello.agent.tools.shelf import Loading, now_callable
from shello.agent.tools.tool import Tool, ToolError
from shello.agent.workspace import Workspace
from shello.messages import ToolSpec
from shello.outside import Listing, Server, ServerError, schemas
from shello.outside.names import tool_name
from shello.outside.records import Listed
from shello.text import clip, one_line, printable

DESCRIPTION_CHARS = 1500
SAID_CHARS = 2000
CATALOGUE_CHARS = 30_000
# A server with more than this is loaded a tool at a time.
MOST_AT_ONCE = 30
MOST_CHARS_AT_ONCE = 24_000
MOST_OFFERED = 90  # providers take 128 tools in all


class OutsideTools:
    def __init__(self, workspace: Workspace):
        self._workspace = workspace
        self._loaded: dict[str, tuple[Listed, Tool]] = {}

    def titles(self) -> dict[str, str]:
        servers = self._workspace.servers
        return {server.id: f"the tools of the user's {server.name} server" for server in servers}

    def offered(self) -> dict[str, Tool]:
        """Those that were loaded last, and that their servers still have."""
        recent = list(self._loaded.items())[-MOST_OFFERED:]
        return {
            name: tool
            for name, (listed, tool) in recent
            if (server := self._workspace.servers.owner_of(name))
            and server.id not in self._workspace.hidden_tools
            and listed in (server.listing or Listing()).tools
        }

    def owns(self, name: str) -> bool:
        return self._workspace.servers.owner_of(name) is not None

    def load(self, name: str) -> Loading:
        yield from self._wake(name)
        return self._take(name)

    def prepare(self, name: str) -> Iterator[Progress]:
        yield from self._wake(name)
        if name not in self.offered():
            self._take(name)

    def _wake(self, name: str) -> Iterator[Progress]:
        """Starts the server that the name belongs to, unless it is running."""
        workspace = self._workspace
        server = workspace.servers.owner_of(name)
        if not server or server.is_running:
            return
        yield Thinking("", f"starting {server.name}")
        try:
            server.connect(workspace.state.env, workspace.masker)
        except ServerError as error:
            said = workspace.masker.mask(printable(error.said))[-SAID_CHARS:]
            raise ToolError(
                str(error), workspace.quote(server.id, said) if said else None
            ) from error

    def _take(self, name: str) -> str:
        """A server, or one tool of it. Returns what to tell the model."""
        server = self._workspace.servers.owner_of(name)
        if not (server and server.listing):
            raise ToolError(f"There is nothing named {name} to load.")
        named = {tool_name(server.name, listed.name): listed for listed in server.listing.tools}
        named = {key: named[key] for key in named if key not in self._workspace.hidden_tools}
        if name != server.id:
            if name not in named:
                raise ToolError(
                    f"There is no tool named {name}. Load {server.id} to see its tools."
                )
            return self._offer(server, {name: named[name]})
        specs = (self._tool(server, *item).spec for item in named.items())
        size = sum(len(msgspec.json.encode(spec)) for spec in islice(specs, MOST_AT_ONCE))
        fits = len(named) <= MOST_AT_ONCE and size <= MOST_CHARS_AT_ONCE
        news = self._offer(server, named) if fits else self._catalogue(server, named)
        instructions = self._quoted(server, server.listing.instructions, SAID_CHARS)
        return f"{instructions}\n{news}".strip()

    def _offer(self, server: Server, named: dict[str, Listed]) -> str:
        for name, listed in named.items():
            self._loaded.pop(name, None)
            self._loaded[name] = listed, self._tool(server, name, listed)
        return now_callable(named) if named else "It has no tools."

    def _catalogue(self, server: Server, named: dict[str, Listed]) -> str:
        room = max(1, min(120, CATALOGUE_CHARS // len(named) - 66))
        lines = (
            f"{name}: {one_line(self._clean(listed.description, DESCRIPTION_CHARS), room)}"
            for name, listed in named.items()
        )
        catalogue = self._quoted(server, "\n".join(lines), CATALOGUE_CHARS)
        return f"{catalogue}\nThese are too many to offer at once. Load the ones you need, by name."

    def _tool(self, server: Server, name: str, listed: Listed) -> Tool:
        description = self._quoted(server, listed.description, DESCRIPTION_CHARS) or name
        spec = ToolSpec(name, description, schemas.fit(listed.schema, self._clean))
        return Tool(spec, dict[str, Any], functools.partial(self._run, name, listed))

    def _run(
        self, name: str, listed: Listed, arguments: Any, call_id: str, workspace: Workspace
    ) -> Iterator[Progress]:
        # Looked up now, since the settings may have put another in its place.
        server = workspace.servers.owner_of(name)
        assert server
        return outside_call.run(server, listed, arguments, call_id, workspace)

    def _quoted(self, server: Server, text: str, limit: int) -> str:
        cleaned = self._clean(text, limit).strip()
        return marked(self._workspace.quote(server.id, cleaned)) if cleaned else ""

    def _clean(self, text: str, limit: int) -> str:
        return clip(self._workspace.masker.mask(printable(text)), limit)
