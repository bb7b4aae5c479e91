"""Runs the probes of a host over one ssh connection."""

import shlex
import sys
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from typing import Self

from shello.errors import ShelloError
from shello.fleet.ssh import host_remotes
from shello.shell import Execution, ShellState

_IDLE_SECONDS = 20  # after which a connection ends by itself, should Shello be killed
_CONTROL_SECONDS = 5


class SharedConnections:
    """Opens a host's connection with its first command, and closes all of them at the end.

    One that the user already shares is used as it is, as it may have taken a second factor.
    """

    def __init__(self, hosts: Iterable[str], state: ShellState) -> None:
        self._state = state
        self._options = dict.fromkeys(hosts, tuple[str, ...]())

    def __enter__(self) -> Self:
        if sys.platform != "win32":  # whose OpenSSH cannot share
            # Not in $TMPDIR, which may be too long for a socket's path.
            self._folder = tempfile.TemporaryDirectory(prefix="shello-ssh-", dir="/tmp")
            for number, host in enumerate(self._options):
                if not self._control("check", host):
                    self._options[host] = (
                        "-oControlMaster=auto",
                        f"-oControlPath={self._folder.name}/{number}",
                        f"-oControlPersist={_IDLE_SECONDS}",
                    )
        return self

    def __exit__(self, *_: object) -> None:
        if sys.platform != "win32":
            with self._folder:
                for host in filter(self._options.get, self._options):
                    self._control("exit", host)

    def argv(self, host: str, command: str) -> tuple[str, ...]:
        """Returns the line that runs a command in sh, whatever the login shell is."""
        (remote,) = host_remotes([host], shlex.join(["env", "LC_ALL=C", "sh", "-c", command]))
        return remote.argv[0], *self._options[host], *remote.argv[1:]

    def _control(self, request: str, host: str) -> bool:
        """Sends a request to a shared connection, and returns whether there was one."""
        argv = "ssh", *self._options[host], "-O", request, "--", host
        with suppress(ShelloError), Execution(argv, self._state, deadline=_CONTROL_SECONDS) as ssh:
            list(ssh)
            return ssh.exit_code == 0
        return False
