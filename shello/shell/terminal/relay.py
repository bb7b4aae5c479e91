"""Carries output to the screen and keys to the command."""

import contextlib
import os
import select
import signal
import sys
import termios
import time
from collections.abc import Iterator, Sequence

from shello.processes import Child, signal_group
from shello.shell.terminal import real_terminal
from shello.shell.terminal.channels import PipeChannel, PtyChannel
from shello.shell.terminal.pager import PagerCopy
from shello.shell.terminal.stream import (
    LEAVE_FULL_SCREEN,
    READY,
    LastLine,
    OutputChunk,
    PromptMark,
    StreamParser,
)
from shello.shell.terminal.transcript import KeyMode, Transcript
from shello.shell.user_shell import OutputSink, RunResult

_READ_BYTES = 1 << 16
_MAX_DRAIN_BYTES = 1 << 20  # more than a terminal or a pipe can hold
_POLL_SECONDS = 0.1
_INTERRUPT_GRACE_SECONDS = 5
_SIGNAL_KEYS = (termios.VINTR, termios.VSUSP, termios.VQUIT)


class Relay:
    """Copies between the real terminal and a channel, and keeps a transcript of the output."""

    def __init__(self, nonce: str, *, interactive: bool) -> None:
        self.channel = PtyChannel() if interactive else PipeChannel()
        self.last_line = LastLine()
        self.interrupts = 0  # how often Ctrl-C has been passed on
        self.last_keys, self.last_key_at = b"", 0.0
        self._parser = StreamParser(nonce, from_terminal=interactive)
        self._keys = b""
        self.transcript = Transcript()

    @contextlib.contextmanager
    def attached(self, child: Child, copy: PagerCopy | None = None) -> Iterator[None]:
        """Gives the user's terminal to the child for the block."""
        sys.stdout.flush()
        self.last_line, self.transcript = LastLine(), Transcript(copy)
        with self.channel.attached():
            try:
                yield
            except KeyboardInterrupt:  # with no terminal, Ctrl-C comes to Shello
                self._pass_interrupt_on(child)
                raise
            finally:
                self.transcript.copy = None
                if self._parser.full_screen:
                    with contextlib.suppress(OSError):
                        real_terminal.show(LEAVE_FULL_SCREEN)

    def step(
        self,
        timeout: float | None,
        *,
        keys: bool,
        reads: Sequence[int] = (),
        writes: Sequence[int] = (),
    ) -> Iterator[OutputChunk | PromptMark]:
        """Waits for output, a key or one of the caller's descriptors, and yields the output."""
        pty = self.channel if keys and isinstance(self.channel, PtyChannel) else None
        reading, writing = [self.channel.hook_fd, self.channel.fd, *reads], list(writes)
        if pty and self._keys:
            writing.append(pty.fd)
        elif pty:
            reading.append(real_terminal.KEYBOARD)
        copy = self.transcript.copy
        readable, _, _ = select.select(
            [*reading, *([copy.fd] if copy else [])], writing, [], timeout
        )
        if self.channel.hook_fd in readable:
            yield from self._hook_output()
        if self.channel.fd in readable:
            yield from self._parser.feed(self._read_output())
        elif copy and copy.fd in readable:  # after whatever was printed before the pager began
            yield OutputChunk(b"", copy.read())
        # Keys come last, so that their echo is the first thing in the next output.
        if pty and real_terminal.KEYBOARD in readable:
            self._read_keys(pty)
        if pty and self._keys:
            self._send_keys(pty)
        elif pty and not readable:
            self.transcript.asked_for_password |= pty.key_mode() is KeyMode.HIDDEN

    def drain(self) -> Iterator[OutputChunk | PromptMark]:
        """Yields what a process printed as it exited, up to a limit: a job may print on."""
        size = 0
        while size < _MAX_DRAIN_BYTES and (data := self._read_output()):
            size += len(data)
            yield from self._parser.feed(data)
        yield from self._parser.finish()

    def deliver(self, text: OutputChunk, sink: OutputSink | None) -> None:
        """Gives output to the sink and then to the screen, so a signal cannot lose shown text."""
        if sink and (kept := self._to_keep(text)):
            sink(kept)
        if text.shown:
            real_terminal.show(text.shown)
            self.last_line.feed(text.kept)

    def finish(self, exit_code: int) -> RunResult:
        """Returns how the command ended. It takes the unread keys, and resets the terminal."""
        self._keys = b""
        typeahead = self.channel.reset()
        return RunResult(
            exit_code,
            typeahead=typeahead,
            line_open=self.last_line.is_open,
            partial=self.transcript.why_partial(exit_code),
            asked_for_password=self.transcript.asked_for_password,
            was_interactive=self.transcript.was_interactive(typeahead),
        )

    def _to_keep(self, text: OutputChunk) -> bytes:
        if not text.shown or isinstance(
            self.channel, PipeChannel
        ):  # it has not been through a terminal
            return text.kept
        parser = self._parser
        return self.transcript.keep(text.kept, keypad=parser.keypad, full_screen=parser.full_screen)

    def _send_keys(self, pty: PtyChannel) -> None:
        with contextlib.suppress(BlockingIOError):
            mode = pty.key_mode()
            signals = any(pty.raises_signal(self._keys, control) for control in _SIGNAL_KEYS)
            sent = os.write(pty.fd, self._keys)
            self.transcript.note_keys(self._keys[:sent], mode, raise_signal=signals)
            self._keys = self._keys[sent:]

    def _hook_output(self) -> list[OutputChunk]:
        data = os.read(self.channel.hook_fd, _READ_BYTES)
        if isinstance(self.channel, PtyChannel):
            return [OutputChunk(data, b"")]
        with contextlib.suppress(OSError):
            real_terminal.show(data, real_terminal.ERRORS)
        return []

    def _read_keys(self, pty: PtyChannel) -> None:
        try:
            self._keys = os.read(real_terminal.KEYBOARD, 4096)
        except BlockingIOError:
            return
        except OSError:
            self._keys = b""
        if not self._keys:  # the terminal has hung up
            raise SystemExit(128 + signal.SIGHUP)
        self.last_keys, self.last_key_at = self._keys, time.monotonic()
        self.interrupts += pty.raises_signal(self._keys, termios.VINTR)

    def _read_output(self) -> bytes:
        """Reads once: a terminal refills its 4 KB meanwhile, and a second read would wait."""
        try:
            return os.read(self.channel.fd, _READ_BYTES)
        except OSError:  # nothing is there, or the far end has been revoked
            return b""

    def _pass_interrupt_on(self, child: Child) -> None:
        """Sends SIGINT, and relays output until the command or its shell has finished."""
        signal_group(child.pid, signal.SIGINT)
        until = time.monotonic() + _INTERRUPT_GRACE_SECONDS
        while child.poll() is None and time.monotonic() < until:
            for event in self.step(_POLL_SECONDS, keys=False):
                if isinstance(event, OutputChunk):
                    self.deliver(event, None)
                elif event.kind == READY:
                    return
