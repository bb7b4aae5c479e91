"""Builds the ssh or kubectl line that reaches a host, over one shared ssh connection."""

import contextlib
import json
import re
import shutil
import sys
import tempfile
import threading
from collections.abc import Sequence
from typing import Protocol

from shello.conversation.events import HostAddress
from shello.errors import ShelloError, UsageError
from shello.fleet import kubernetes, ssh
from shello.fleet.pods import POD_NAME
from shello.processes import watchdog
from shello.shell import Execution, ShellState
from shello.text import clip

_IDLE_SECONDS = 60  # after which an unused connection ends by itself
_CONTROL_SECONDS = 5
_CLOSE = 'ssh "$2" -O exit -- "$3"; rm -rf -- "$1"'  # if Shello is killed
_POD = r"(?:pods?|po)/(.*)"


class HostConnection(Protocol):
    """The way to one host. `SshConnection` and `PodConnection` implement it."""

    def argv(self, command: str, *, terminal: bool = False) -> tuple[str, ...]:
        """Returns the line that runs a shell command there. Only with a terminal may it prompt."""

    def close(self) -> None: ...


class SshConnection:
    """Connects with its first command, and again with the first after a loss.

    A connection that the user already shares is used as it is: it may have taken a second factor.
    """

    def __init__(self, host: str, state: ShellState) -> None:
        self._host = host
        self._state = state
        self._lock = threading.Lock()
        self._cleanup = contextlib.ExitStack()
        self._options: tuple[str, ...] | None = None

    def argv(self, command: str, *, terminal: bool = False) -> tuple[str, ...]:
        with self._lock:
            if self._options is None:
                self._options = self._sharing_options()
        program, *rest = ssh.ssh_argv(self._host, command, terminal=terminal)
        return program, *self._options, *rest

    def close(self) -> None:
        self._cleanup.close()
        self._options = None

    def _sharing_options(self) -> tuple[str, ...]:
        if sys.platform == "win32" or self._control("check"):  # Windows' OpenSSH cannot share
            return ()
        # Not in $TMPDIR, which may be too long for a socket's path.
        folder = tempfile.mkdtemp(prefix="shello-ssh-", dir="/tmp")
        socket, cleanup = f"-oControlPath={folder}/socket", self._cleanup
        with contextlib.suppress(OSError):  # no process to spare is no reason not to connect
            ending = watchdog(_CLOSE, folder, socket, self._host, env=self._state.env)
            cleanup.enter_context(ending)
        cleanup.callback(shutil.rmtree, folder, ignore_errors=True)
        cleanup.callback(self._control, "exit", [socket])
        return (
            "-oControlMaster=auto",
            socket,
            f"-oControlPersist={_IDLE_SECONDS}",
            "-oServerAliveInterval=5",
            "-oServerAliveCountMax=4",
        )

    def _control(self, request: str, options: Sequence[str] = ()) -> bool:
        """Sends a request to a shared connection, and returns whether there was one."""
        argv = "ssh", *options, "-O", request, "--", self._host
        return _output_of(argv, self._state) is not None


class PodConnection:
    """Reaches a pod with `kubectl exec`, which cannot share a connection."""

    def __init__(self, address: HostAddress) -> None:
        self._address = address

    def argv(self, command: str, *, terminal: bool = False) -> tuple[str, ...]:
        pod = self._address
        scope = kubernetes.flags(
            context=pod.context, namespace=pod.namespace, container=pod.container
        )
        streams = "-it" if terminal else "-i"
        return "kubectl", "exec", streams, pod.name, *scope, "--", "sh", "-c", command

    def close(self) -> None:
        pass


def connection_to(address: HostAddress, state: ShellState) -> HostConnection:
    return PodConnection(address) if address.is_pod else SshConnection(address.name, state)


def resolve_address(
    name: str, state: ShellState, *, context: str = "", namespace: str = "", container: str = ""
) -> HostAddress:
    """Returns the host or pod that the user means. Raises UsageError.

    A pod gets today's context and namespace, so that no later switch can redirect its commands.
    """
    prefixed = re.fullmatch(_POD, name)
    if not (prefixed or context or namespace or container):
        if "/" in name.removeprefix("ssh://"):
            raise UsageError(f"{clip(name, 80)!r} is not a host, and not pod/NAME.")
        if [remote.name for remote in ssh.host_remotes([name], "")] != [name]:
            raise UsageError("Name one host. /each runs a command on several.")
        return HostAddress(name)
    name = prefixed[1] if prefixed else name
    if not re.fullmatch(POD_NAME, name):
        raise UsageError(f"{clip(name, 80)!r} is not the name of a pod.")
    argv = "kubectl", "config", "view", "--minify", "-o", "json", *kubernetes.flags(context=context)
    # Inside a pod, kubectl has a cluster but no context.
    with contextlib.suppress(ValueError, LookupError, TypeError):
        document = re.findall(rb"(?ms)^\{.*\}", _output_of(argv, state) or b"")  # among warnings
        current = json.loads(document[0])["contexts"][0]
        context = context or current["name"]
        namespace = namespace or current["context"].get("namespace", "default")
    return HostAddress(name, True, context, namespace, container)


def _output_of(argv: Sequence[str], state: ShellState) -> bytes | None:
    """Returns what a program of this machine prints, or None if it fails."""
    here = ShellState(state.nearest_directory(), state.env)
    with contextlib.suppress(ShelloError), Execution(argv, here, deadline=_CONTROL_SECONDS) as run:
        output = b"".join(run)
        return None if run.exit_code else output
    return None
