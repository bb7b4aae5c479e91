"""Runs one of the model's commands on a host, with a deadline and no terminal or input."""

import contextlib
import os
import re
import shlex
import socket
import threading
import time
from collections.abc import Iterator
from typing import Self

from shello.errors import ShelloError
from shello.remote.host import RemoteHost
from shello.remote.scripts import escaped, exports, script
from shello.shell import Execution, ShellState
from shello.shell.buffering import LineBuffering, portable_filter_functions
from shello.shell.execution import StopReason, command_environment
from shello.shell.live.protocol import shareable
from shello.shell.state import changes_between
from shello.text import last_line

UNREACHABLE = 255  # ssh's own exit code

# The script comes on stdin, since it holds the variables, and any user there can read arguments.
_READ_SCRIPT = """exec sh -c 'read -r code && eval "$(printf %b "$code")"'"""
_OF_THE_TERMINAL = ("TERM", "SSH_TTY", "SSH_AUTH_SOCK", "GPG_TTY")
_STOP_SECONDS = 3  # for a command that has been told to stop
_CLOSE_SECONDS = 0.3  # for ssh to end after the command, which a background child can prevent
_MAX_KEPT_BYTES = 1 << 14


class OutputFrame:
    """Takes a command's output out of its frame. No I/O.

    The nonce and `<` come before it. After it come the nonce with `=` and the last directory, and
    the nonce with `>` and the exit code.
    """

    def __init__(self, nonce: str) -> None:
        self.has_begun = False
        self.outside = b""  # what ssh and the login print before the output, or the frame's end
        self._nonce = nonce.encode()
        self._held = b""
        self._has_ended = False

    def feed(self, data: bytes) -> bytes:
        if not self.has_begun:
            before, mark, data = (self.outside + data).partition(self._nonce + b"<")
            self.has_begun, self.outside = bool(mark), b"" if mark else before[-_MAX_KEPT_BYTES:]
        if self._has_ended:
            self.outside = (self.outside + data)[:_MAX_KEPT_BYTES]
            return b""
        output, mark, rest = (self._held + data).partition(self._nonce)
        if mark:
            self._has_ended, self._held, self.outside = True, b"", mark + rest
            return output
        sizes = range(len(self._nonce) - 1, 0, -1)
        held = next((size for size in sizes if output.endswith(self._nonce[:size])), 0)
        self._held = output[len(output) - held :]
        return output[: len(output) - held]

    @property
    def exit_code(self) -> int | None:
        found = re.search(self._nonce + rb">(\d+)\n", self.outside)
        return int(found[1]) if found else None

    @property
    def directory(self) -> str:
        found = re.search(self._nonce + rb"=([^\0]*)\0", self.outside)
        return os.fsdecode(found[1]) if found else ""


class RemoteExecution:
    """A command that runs on a host. It is used as an `Execution` is.

    If its exit code never comes, `problem` says so, and whether it had started.
    """

    def __init__(
        self,
        command: str,
        host: RemoteHost,
        *,
        deadline: float | None,
        moves: bool = True,
        buffering: LineBuffering = LineBuffering.OFF,
    ) -> None:
        if "\0" in command:  # the shell there would drop it, and run what the gate has not seen
            raise ShelloError("Cannot run the command: it holds a NUL byte.")
        self.exit_code: int | None = None
        self.stopped: StopReason = ""
        self.problem = ""
        self._host, self._moves = host, moves
        self._deadline = time.monotonic() + (float("inf") if deadline is None else deadline)
        self._give_up_at = float("inf")
        nonce = f"\x1e{os.urandom(8).hex()}"  # no ordinary output ends in a part of it
        self._frame = OutputFrame(nonce)
        code = script("once.sh", nonce=nonce, code=_code_for(command, host, nonce, buffering))
        here = ShellState(host.local.nearest_directory(), host.local.env)
        argv = host.connection.argv(_READ_SCRIPT)
        self._input, child_end = socket.socketpair()
        with child_end:
            self._client = Execution(argv, here, deadline=None, stdin=child_end.fileno())
        threading.Thread(target=self._send, args=[f"{escaped(code)}\n"], daemon=True).start()
        self._output = self._read()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        with self._client, self._input:
            for _chunk in self._output:
                pass

    def __iter__(self) -> Iterator[bytes]:
        for chunk in self._output:  # noqa: UP028 - `yield from` would close it with this loop
            yield chunk

    def stop(self, reason: StopReason = "interrupt") -> None:
        """Tells the host to stop the command. Iterating gives the rest of its output."""
        if self.exit_code is None and self._frame.exit_code is None and not self.stopped:
            self.stopped = reason
            self._give_up_at = time.monotonic() + _STOP_SECONDS
            with contextlib.suppress(OSError):
                self._input.shutdown(socket.SHUT_WR)

    def _send(self, text: str) -> None:
        with contextlib.suppress(OSError):  # the client has ended, and says why
            self._input.sendall(text.encode())

    def _read(self) -> Iterator[bytes]:
        frame = self._frame
        for chunk in self._client:
            yield frame.feed(chunk)
            now = time.monotonic()
            if frame.exit_code is not None:
                self._give_up_at = min(self._give_up_at, now + _CLOSE_SECONDS)
            if now >= self._deadline:
                self.stop("deadline")
            if now >= self._give_up_at:
                self._client.stop()
        self._finish()

    def _finish(self) -> None:
        frame, name = self._frame, self._host.name
        self.exit_code = UNREACHABLE if frame.exit_code is None else frame.exit_code
        if not frame.has_begun and self.stopped:
            self.problem = f"{name} did not answer."
        elif not frame.has_begun:
            self.problem = f"Nothing was run: cannot reach {name}. {last_line(frame.outside)}"
        elif frame.exit_code is None and self.stopped:
            self.problem = f"It may still be running on {name}."
        elif frame.exit_code is None:
            self.stopped = "connection"
            self.problem = f"The connection to {name} was lost as this ran."
        elif self._moves and not self.stopped:
            self._host.cwd = frame.directory or self._host.cwd


def _code_for(command: str, host: RemoteHost, nonce: str, buffering: LineBuffering) -> str:
    """Returns the command, after what gives it the user's directory and variables."""
    env = shareable(changes_between({}, command_environment(host.env)))
    variables = dict.fromkeys(host.unset) | {
        name: value for name, value in env.items() if name not in _OF_THE_TERMINAL
    }
    enter = f"printf '%s<' {nonce}\n"  # after the shell's own warnings, such as of a locale
    enter += f"cd -- {shlex.quote(host.cwd)} || exit\n" if host.cwd else ""
    report = shlex.quote(f"""{{ printf '%s=%s\\0' {nonce} "$PWD" >&9; }} 2>/dev/null""")
    filters = portable_filter_functions(command, buffering)
    return (
        f"{exports(variables)}{enter}trap {report} EXIT\n{filters}eval {shlex.quote(command)} 9>&-"
    )
