"""A server's settings, made concrete with the user's variables of the moment."""

import os
import re
import shutil
from collections.abc import Mapping

from msgspec.structs import replace

from shello.outside.records import ServerError
from shello.settings import McpServer
from shello.settings.loading import VARIABLE

# The SDK adds the few that a platform needs, such as HOME.
INHERITED = ("PATH", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "TMPDIR")


def resolved(config: McpServer, env: Mapping[str, str], cwd: str) -> McpServer:
    headers = {name: _filled(value, env).strip() for name, value in config.headers.items()}
    for name, value in headers.items():
        if not (name + value).isascii() or not (name + value).isprintable():
            raise ServerError(f"its header {name} holds a character that HTTP does not allow")
    if config.command is None:
        return replace(config, headers=headers)
    own = {name: env[name] for name in INHERITED if name in env}
    own |= {name: _filled(value, env) for name, value in config.env.items()}
    return replace(
        config,
        command=_program(os.path.expanduser(config.command), own.get("PATH"), cwd),
        args=tuple(map(os.path.expanduser, config.args)),
        env=own,
    )


def _filled(text: str, env: Mapping[str, str]) -> str:
    if unset := [name for name in re.findall(VARIABLE, text) if name not in env]:
        raise ServerError(f"it needs the variable {unset[0]}, which is not exported")
    return re.sub(VARIABLE, lambda match: env[match[1]], text)


def _program(command: str, path: str | None, cwd: str) -> str:
    wanted = os.path.join(cwd, command) if os.path.dirname(command) else command
    if found := shutil.which(wanted, path=path):
        return os.path.abspath(found)
    problem = "is not a program" if os.path.dirname(command) else "is not on PATH"
    raise ServerError(f"{wanted} {problem}")
