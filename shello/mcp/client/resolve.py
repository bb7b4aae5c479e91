"""Expands the variables in a server's settings, and finds its program."""

import os
import shutil
from collections.abc import Mapping
from urllib.parse import urlsplit

from msgspec.structs import replace

from shello.mcp.client.records import ServerError
from shello.settings import McpServer
from shello.settings.value_types import is_url
from shello.settings.variables import UnsetVariable, expand_variables

# The SDK adds the few that a platform needs, such as HOME.
INHERITED_VARIABLES = ("PATH", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "TMPDIR")
MAX_PORT = 65535


def resolve_config(config: McpServer, env: Mapping[str, str], cwd: str) -> McpServer:
    """Returns the settings that the server would start with. Raises ServerError if it cannot."""
    try:
        return _over_http(config, env) if config.url else _over_stdio(config, env, cwd)
    except UnsetVariable as error:
        raise ServerError(str(error)) from None


def uses_oauth(config: McpServer) -> bool:
    """Returns whether OAuth may set the Authorization header, as the resolved settings do not."""
    is_given = "authorization" in map(str.lower, config.headers)
    return bool(config.url) and not (is_given or urlsplit(str(config.url)).username)


def _over_http(config: McpServer, env: Mapping[str, str]) -> McpServer:
    url = expand_variables(str(config.url), env).strip()
    if not is_url(url):
        raise ServerError("its url is not an http or https address once its variables are read")
    headers = {name: expand_variables(text, env).strip() for name, text in config.headers.items()}
    for name, value in headers.items():
        if not (name + value).isascii() or not (name + value).isprintable():
            raise ServerError(f"its header {name} holds a character that HTTP does not allow")
    if (config.oauth_port or 0) > MAX_PORT:
        raise ServerError(f"its oauth_port is over {MAX_PORT}")
    oauth = {
        field: expand_variables(text, env).strip()
        for field in ("oauth_client_id", "oauth_client_secret", "oauth_issuer")
        if (text := getattr(config, field))
    }
    return replace(config, url=url, headers=headers, **oauth)


def _over_stdio(config: McpServer, env: Mapping[str, str], cwd: str) -> McpServer:
    own = {name: env[name] for name in INHERITED_VARIABLES if name in env}
    own |= {name: expand_variables(text, env) for name, text in config.env.items()}
    # Its own variables win, as they would if a shell of the server's read the arguments.
    known = {**env, **own}
    command, *args = (
        expand_variables(os.path.expanduser(word), known)
        for word in (str(config.command), *config.args)
    )
    program = _find_program(command.strip(), own.get("PATH"), cwd)
    return replace(config, command=program, args=tuple(args), env=own)


def _find_program(command: str, path: str | None, cwd: str) -> str:
    wanted = os.path.join(cwd, command) if os.path.dirname(command) else command
    if found := shutil.which(wanted, path=path):
        return os.path.abspath(found)
    problem = "is not a program" if os.path.dirname(command) else "is not on PATH"
    raise ServerError(f"{wanted} {problem}")
