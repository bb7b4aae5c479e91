"""Starts the user's shell on a host, sends it commands, and follows its marks and reports."""

import contextlib
import os
import re
import shlex
import socket
import subprocess
import time
from collections.abc import Callable, Iterable

from shello.processes import exit_code
from shello.remote.host import RemoteHost
from shello.remote.scripts import escaped, script
from shello.shell.terminal.channels import PtyChannel
from shello.shell.terminal.relay import Relay
from shello.shell.terminal.stream import BEGIN, END, OutputChunk, PromptMark
from shello.shell.user_shell import OutputSink

_POLL_SECONDS = 0.1
_RESEND_SECONDS = 1
_SILENCE_SECONDS = 20  # after which a shell that owes an answer counts as lost
_RC_SECONDS = 10
_HANG_UP_SECONDS = 1
_LINE_CHARS = 900  # a terminal takes lines of 1,024 bytes on macOS, and 4,096 on Linux
_MAX_ASIDE_BYTES = 1 << 22
_CTRL_C = b"\x03"


class RemoteProcess:
    """The ssh or kubectl that holds a shell open. Each request has a serial, which marks repeat.

    What comes between a command's end and the next one's start is no output: it is the report,
    the prompt, and the echo of the request.
    """

    def __init__(self, host: RemoteHost, *, interactive: bool, rc_files: str) -> None:
        self._nonce = os.urandom(8).hex()
        self.relay = Relay(self._nonce, interactive=interactive)
        self.report: dict[str, str] = {}  # the latest of each field
        self.status = 0
        self.aside = b""  # what has come outside any command
        self._serial = 0
        self._begun = self._ready = -1
        self._is_running = False
        self._sink: OutputSink | None = None
        self._unsent = b""
        self._heard_at = self._waiting_since = time.monotonic()
        hooks = script("hooks.sh", nonce=self._nonce, rc_files=rc_files)
        start = escaped(script("start.sh", step=hooks))
        # In a variable, so that `ps` on the host does not show it.
        line = (
            f"""exec env __shello_start='{start}' sh -c 'eval "$(printf %b "$__shello_start")"'"""
        )
        argv = host.connection.argv(line, terminal=interactive)
        self._socket, child_end = socket.socketpair()
        self._socket.setblocking(False)
        self._input = self.relay.channel.fd if interactive else self._socket.fileno()
        with child_end, contextlib.ExitStack() as on_failure:
            on_failure.callback(self._close_channel)
            stdin = None if interactive else child_end.fileno()
            cwd = host.local.nearest_directory()
            self._child = self.relay.channel.spawn(argv, cwd, host.local.env, stdin)
            on_failure.pop_all()

    @property
    def exit_code(self) -> int | None:
        returncode = self._child.poll()
        return None if returncode is None else exit_code(returncode)

    @property
    def has_begun(self) -> bool:
        """Whether the shell has taken up the last request, or at first, whether it has started."""
        return self._begun == self._serial

    def attached(self) -> contextlib.AbstractContextManager[None]:
        return self.relay.attached(self._child)

    def log_in(self) -> bool:
        """Relays ssh's questions and the start-up files. Returns whether the shell is ready."""

        def is_stuck() -> bool:
            quiet_since = max(self._heard_at, self.relay.last_key_at)
            return self.has_begun and time.monotonic() > quiet_since + _RC_SECONDS

        return self._relay_until_ready(is_stuck, logging_in=True)

    def run(self, command: str, entry: str, sink: OutputSink | None) -> bool:
        """Runs a command, and returns whether its end came. `entry` goes in the shell's history."""
        self._serial += 1
        self._sink = sink
        self._request(command, entry)
        return self._relay_until_ready(self._is_silent)

    def take_unread_keys(self) -> str:
        """Returns the keys that no command has read. A late Ctrl-C can cost the first request."""
        self._serial += 1
        give_up_at = time.monotonic() + _SILENCE_SECONDS
        while self._ready < self._serial and self.exit_code is None:
            if time.monotonic() > give_up_at:
                self._child.kill()
                return ""
            self._request(f"(exit {self.status})", "")
            resend_at = time.monotonic() + _RESEND_SECONDS
            while self._ready < self._serial and time.monotonic() < resend_at:
                self._step(keys=False)
        return self.report.get("unread", "")

    def idle_output(self) -> bytes:
        """Returns and forgets what background jobs have printed."""
        self._handle(self.relay.drain())
        text, self.aside = self.aside, b""
        return text

    def close(self) -> None:
        """Hangs up. The shell passes that on to its jobs.

        An idle one is told first, since a container's shell can outlive the kubectl that began it.
        """
        if self._ready == self._serial:
            self._serial += 1
            self._request("kill -s HUP $$; exit", "")
            give_up_at = time.monotonic() + _HANG_UP_SECONDS
            while not self.has_begun and self.exit_code is None and time.monotonic() < give_up_at:
                self._send()
                for event in self.relay.step(_POLL_SECONDS, keys=False):
                    if isinstance(event, PromptMark):
                        self._handle_mark(event)
        self._child.terminate()
        self._close_channel()
        try:
            self._child.wait(1)
        except subprocess.TimeoutExpired:
            self._child.kill()
            self._child.wait()

    def _close_channel(self) -> None:
        self._socket.close()
        self.relay.channel.close()

    def _request(self, command: str, entry: str) -> None:
        code = escaped(
            f"__shello_command={shlex.quote(command)} __shello_entry={shlex.quote(entry)}"
        )
        parts = (f"+{code[at : at + _LINE_CHARS]}" for at in range(0, len(code), _LINE_CHARS))
        lines = (f"{self._nonce}{line}\n" for line in ("<", *parts, f">{self._serial}"))
        self._unsent += "".join(lines).encode()
        self._heard_at = time.monotonic()

    def _is_silent(self) -> bool:
        """Whether an answer is overdue. A command may be silent, but a terminal echoes Ctrl-C."""
        relay = self.relay
        is_interrupted = _CTRL_C in relay.last_keys and relay.last_key_at > self._heard_at
        if self._is_running and not is_interrupted:
            self._waiting_since = time.monotonic()
        return time.monotonic() > max(self._waiting_since, self._heard_at) + _SILENCE_SECONDS

    def _relay_until_ready(self, give_up: Callable[[], bool], *, logging_in: bool = False) -> bool:
        self._waiting_since = time.monotonic()
        while self._ready < self._serial and self.exit_code is None and not give_up():
            self._step(keys=self._is_running or (logging_in and not self.has_begun))
        if self.exit_code is not None:
            self._handle(self.relay.drain())
        self._sink = None
        return self._ready == self._serial

    def _send(self) -> None:
        try:
            self._unsent = self._unsent[os.write(self._input, self._unsent) :]
        except BlockingIOError:
            pass
        except OSError:
            self._unsent = b""

    def _step(self, *, keys: bool) -> None:
        if self._unsent:
            self._send()
        writes = [self._input] if self._unsent else []
        self._handle(self.relay.step(_POLL_SECONDS, keys=keys, writes=writes))

    def _handle(self, events: Iterable[OutputChunk | PromptMark]) -> None:
        has_terminal = isinstance(self.relay.channel, PtyChannel)
        for event in events:
            self._heard_at = time.monotonic()
            if isinstance(event, PromptMark):
                self._handle_mark(event)
            elif self._is_running and (self._sink or has_terminal):
                self.relay.deliver(event, self._sink)
            else:
                self.aside = (self.aside + event.shown)[-_MAX_ASIDE_BYTES:]
                if self._begun < 0 and has_terminal:  # ssh may be asking for a password
                    self.relay.deliver(event, None)

    def _handle_mark(self, mark: PromptMark) -> None:
        self._is_running = mark.kind == BEGIN
        if mark.kind == BEGIN:
            self._begun = mark.serial
        elif mark.kind != END:
            self._ready, self.status = mark.serial, mark.exit_code
            text = os.fsdecode(self.aside)
            if isinstance(self.relay.channel, PtyChannel):
                text = text.replace("\r\n", "\n")
            parts = re.split(rf"{self._nonce}(\w+)=", text)
            if parts[-2:-1] == ["end"]:
                self.report |= zip(parts[1::2], parts[2::2], strict=True)
        self.aside = b""
