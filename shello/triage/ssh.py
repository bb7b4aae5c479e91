"""Runs the probes of a host over one ssh connection."""

import shlex
from collections.abc import Iterable
from typing import Self

from shello.remote.connection import SshConnection
from shello.shell import ShellState


class SharedConnections:
    """Opens a host's connection with its first command, and closes all of them at the end."""

    def __init__(self, hosts: Iterable[str], state: ShellState) -> None:
        self._connections = {host: SshConnection(host, state) for host in hosts}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for connection in self._connections.values():
            connection.close()

    def argv(self, host: str, command: str) -> tuple[str, ...]:
        """Returns the line that runs a command in sh, whatever the login shell is."""
        return self._connections[host].argv(shlex.join(["env", "LC_ALL=C", "sh", "-c", command]))
