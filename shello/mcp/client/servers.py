"""The configured servers, and which of them are running."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import asdict

from shello.mcp.client import names
from shello.mcp.client.records import ServerError, ToolListing
from shello.mcp.client.resolve import resolve_config, uses_oauth
from shello.settings import McpServer, Settings
from shello.settings.credentials.secrets import secrets_in
from trust import Masker

if TYPE_CHECKING:
    from mcp.client.oauth import Challenge, UserAuth

    from shello.mcp.client.connection import ServerConnection


class Server:
    """One configured server, which starts on first use.

    `listing` outlasts a crash, and `failure` is why the server last could not start.
    """

    def __init__(self, name: str, config: McpServer, project: Path | None):
        self.name = name
        self.id = names.server_name(name)
        self.config = config
        self.project = project
        self.listing: ToolListing | None = None
        self.failure: ServerError | None = None
        self._connection: ServerConnection | None = None

    @property
    def is_running(self) -> bool:
        return bool(self._connection and self._connection.is_open)

    @property
    def problem(self) -> ServerError | None:
        return self.failure or (self._connection.problem if self._connection else None)

    @property
    def challenge(self) -> "Challenge | None":
        """What it last asked of a sign-in, such as further scopes."""
        return self._connection.challenge if self._connection else None

    @property
    def _cwd(self) -> str:
        # Not the current directory: whatever the model had moved to could supply the program.
        return str(self.project or Path.home())

    def resolve(self, env: Mapping[str, str]) -> McpServer:
        """Returns the settings that it would start with. Raises ServerError if it cannot."""
        return resolve_config(self.config, env, self._cwd)

    def auth(self, env: Mapping[str, str], masker: Masker) -> "UserAuth":
        """Returns the OAuth client for its URL. Raises ServerError if its settings are wrong."""
        config = self.resolve(env)
        if not uses_oauth(config):
            raise ServerError("only an HTTP server with no credentials in its settings uses OAuth")
        from shello.mcp.client.oauth import stored_auth

        masker.learn({"SECRET": config.oauth_client_secret or ""})
        return stored_auth(config, lambda token: masker.learn({"SECRET": token}))

    def connect(self, env: Mapping[str, str], masker: Masker) -> "ServerConnection":
        """Returns its connection, and starts it first unless it is running."""
        if self._connection and self._connection.is_open:
            return self._connection
        self.stop()
        try:
            config = self.resolve(env)
            given = secrets_in(asdict(config) | {"args": list(config.args)})
            masker.learn({f"SECRET_{index}": secret for index, secret in enumerate(given)})
            from shello.mcp.client.connection import ServerConnection

            auth = self.auth(env, masker) if uses_oauth(config) else None
            self._connection = ServerConnection(config, self._cwd, auth, self.name)
            self.listing = self._connection.open()
        except ServerError as error:
            self.failure = error
            message = f"The MCP server {self.name} could not start: {error}."
            raise ServerError(message, error.server_output) from error
        return self._connection

    def refresh_tools(self) -> None:
        """Lists its tools again: a server can gain some, and only an old one announces that."""
        if self._connection and self._connection.is_open:
            try:
                self.listing = self._connection.refresh_tools()
            except ServerError as error:
                message = f"The MCP server {self.name} could not list its tools: {error}."
                raise ServerError(message, error.server_output) from error

    def disconnect(self) -> None:
        if self._connection:
            self._connection.disconnect()

    def stop(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = self.failure = None


class Servers:
    """All the configured servers."""

    def __init__(self, settings: Settings):
        self._servers: dict[str, Server] = {}
        self.configure(settings)

    def __iter__(self) -> Iterator[Server]:
        return iter(self._servers.values())

    def configure(self, settings: Settings) -> None:
        """Takes up new settings, and stops each server whose own have changed or gone."""
        before, self._servers = self._servers, {}
        for name, config in settings.document.mcp_servers.items():
            server = Server(name, config, _project_of(name, settings))
            old = before.get(server.id)
            if old and (old.config, old.project) == (config, server.project):
                server = before.pop(server.id)
            self._servers[server.id] = server
        _stop_all(before)

    def owner_of(self, name: str) -> Server | None:
        """Returns the server that a tool's or a server's name belongs to."""
        return self._servers.get(names.owner_of(name))

    def close(self) -> None:
        _stop_all(self._servers)


def _stop_all(servers: Mapping[str, Server]) -> None:
    for server in servers.values():  # each may take seconds, so all begin at once
        server.disconnect()
    for server in servers.values():
        server.stop()


def _project_of(name: str, settings: Settings) -> Path | None:
    """Returns the folder of the project that defines the server, or None for the user's own."""
    if not settings.project_dir or settings.unaccepted:
        return None
    last = settings.sources[-1]
    is_projects = last.path == settings.project_dir / ".shello" / "settings.json"
    return (
        settings.project_dir if is_projects and name in last.data.get("mcp_servers", ()) else None
    )
