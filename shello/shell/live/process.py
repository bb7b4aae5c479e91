"""Starts one interactive bash or zsh, sends it commands, and follows its marks and reports."""

import contextlib
import os
import signal
import socket
import subprocess
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence

from shello.errors import ShelloError
from shello.processes import exit_code
from shello.shell.detect import ShellProgram
from shello.shell.live.protocol import PROTOCOLS, RC_LOADED, ShellReport, without_echoed_hook
from shello.shell.scripts import SCRIPTS
from shello.shell.state import EnvChanges
from shello.shell.terminal import real_terminal
from shello.shell.terminal.channels import PtyChannel
from shello.shell.terminal.pager import PagerCopy
from shello.shell.terminal.relay import Relay
from shello.shell.terminal.stream import BEGIN, END, OutputChunk, PromptMark
from shello.shell.user_shell import OutputSink

_POLL_SECONDS = 0.1
_MARK_WAIT_SECONDS = 0.5  # for a mark that should come at once
MAX_IDLE_BYTES = 1 << 18
_DROPPED_NOTICE = "[{:,} earlier bytes from background jobs were dropped. Send them to a file.]\r\n"


class ShellProcess:
    """A running bash or zsh.

    Each line that is sent has a serial number, which the shell's marks repeat. Between commands a
    thread reads the shell's output, so that rc files and jobs never block.
    """

    def __init__(
        self,
        program: ShellProgram,
        cwd: str,
        env: dict[str, str],
        *,
        interactive: bool,
        rc_files: bool,
        on_report: Callable[[ShellReport], None],
    ) -> None:
        nonce = os.urandom(8).hex()
        self.relay = Relay(nonce, interactive=interactive)
        self.loaded = threading.Event()
        self.replaced = False  # by `exec`, or by its exit
        self._on_report = on_report
        channel = self.relay.channel
        self._protocol = PROTOCOLS[program.name](
            nonce, channel.keyboard, channel.screen, channel.hook_screen
        )
        self._serial = RC_LOADED
        self._begun_serial = self._ended_serial = -1
        self._in_hooks = False
        self._interrupts_before = 0
        self._ready = threading.Event()
        self._exit_codes: dict[int, int] = {}
        self._sink: OutputSink | None = None
        self._received = b""
        self._idle_text, self._idle_dropped = b"", 0
        self._idle_lock = threading.Lock()
        self._idle_reader: threading.Thread | None = None
        self._wake_pipe = os.pipe()
        self._socket, child_end = socket.socketpair()
        self._socket.setblocking(False)
        with child_end:
            # Before its rc files have set a size, bash would cut the history file to 500 lines.
            own_env = env | {"PWD": cwd, "HISTFILE": os.devnull}
            argv = [program.path, *self._protocol.options]
            self._child = self.relay.channel.spawn(argv, cwd, own_env, child_end.fileno())
        scripts = (SCRIPTS / f"{name}.{program.name}" for name in ("complete", "hooks"))
        hooks = "".join(script.read_text() for script in scripts)
        install = self._protocol.install(hooks, env.get("HISTFILE", ""))
        self._unsent = (install + self._protocol.load(rc_files)).encode()
        self._start_idle_reader()

    @property
    def pid(self) -> int:
        return self._child.pid

    @property
    def exit_code(self) -> int | None:
        returncode = self._child.poll()
        return None if returncode is None else exit_code(returncode)

    def idle_output(self) -> bytes:
        """Returns and forgets what has been printed between commands."""
        with self._idle_lock:
            text, self._idle_text = self._idle_text, b""
            dropped, self._idle_dropped = self._idle_dropped, 0
        return _DROPPED_NOTICE.format(dropped).encode() + text if dropped else text

    @contextlib.contextmanager
    def attached(self, copy: PagerCopy | None = None) -> Iterator[None]:
        """Connects the shell to the user's terminal for the block."""
        self._stop_idle_reader()
        with self.relay.attached(self._child, copy):
            backlog = self.idle_output()
            self.relay.deliver(OutputChunk(backlog, backlog), None)
            yield
        self._start_idle_reader()

    def wait_for_rc(self, seconds: float) -> bool:
        """Waits for the rc files, and returns whether they have loaded.

        A key restarts the clock, since an rc file may be asking something.
        """
        since = time.monotonic()

        def should_give_up() -> bool:
            return self.replaced or time.monotonic() > max(since, self.relay.last_key_at) + seconds

        self._relay_until(RC_LOADED, give_up=should_give_up)
        return self.loaded.is_set()

    def move(self, cwd: str, changes: EnvChanges) -> None:
        """Starts to change directory, which runs the user's hooks."""
        self._send_while_idle(self._protocol.move(self._serial + 1, cwd, changes))

    def call(self, function: str, arguments: Sequence[str]) -> None:
        """Starts to run one of Shello's functions, after the lines that are still running."""
        self._send_while_idle(self._protocol.call(self._serial + 1, function, arguments))

    def wait_until_idle(self) -> None:
        """Waits for the shell's hooks to finish. Raises on Ctrl-C.

        Slow hooks get the terminal, as they may be asking something.
        """
        self._ready.clear()
        if self._ended_serial < self._serial:
            self._ready.wait(_MARK_WAIT_SECONDS)
        if self._ended_serial < self._serial and self.exit_code is None:
            interrupts = self.relay.interrupts
            with self.attached():
                self._relay_until(self._serial)
            if self.relay.interrupts > interrupts:
                raise KeyboardInterrupt

    def run(
        self, command: str, entry: str, sink: OutputSink, changes: EnvChanges, version: str
    ) -> int:
        """Runs a command, and returns its exit code. `entry` goes in the shell's history."""
        interrupts = self._interrupts_before = self.relay.interrupts
        for _ in range(2):
            self._serial += 1
            serial = self._serial
            self._unsent += self._protocol.run(serial, command, entry, changes, version).encode()
            self._exit_codes, self._sink = {}, sink
            self._relay_until(serial)
            if (
                self._begun_serial == serial
                or serial in self._exit_codes
                or self.exit_code is not None
            ):
                codes = (code for marked, code in self._exit_codes.items() if marked >= serial)
                return next(codes, self.exit_code or 0)
            if self.relay.interrupts > interrupts:
                return 128 + signal.SIGINT
            # zsh drops the line that follows a SIGINT at its prompt. None of it ran.
        raise ShelloError("The shell did not take the command, and will be started again.")

    def close(self) -> None:
        """Hangs up, as closing a terminal's window does. The shell passes that on to its jobs."""
        self._stop_idle_reader()
        self._child.send_signal(signal.SIGHUP)
        self._socket.close()
        self.relay.channel.close()
        for fd in self._wake_pipe:
            os.close(fd)
        try:
            self._child.wait(1)
        except subprocess.TimeoutExpired:
            self._child.kill()
            self._child.wait()

    def _send_while_idle(self, line: str) -> None:
        self._stop_idle_reader()
        self._serial += 1
        self._unsent += line.encode()
        self._start_idle_reader()

    def _relay_until(self, serial: int, give_up: Callable[[], bool] = bool) -> None:
        """Relays output and keys until the line `serial` has ended, or the shell has."""
        interrupts = self.relay.interrupts
        pinged_at_progress = (
            (self._begun_serial, False, interrupts) if serial == RC_LOADED else None
        )
        started = quiet_since = time.monotonic()
        while self._ended_serial < self._serial and self.exit_code is None and not give_up():
            # Ctrl-C while the shell still reads the line would leave it half a command.
            now = time.monotonic()
            self._step(
                _POLL_SECONDS,
                keys=self._begun_serial >= serial or now > started + _MARK_WAIT_SECONDS,
            )
            # No mark comes if the line was dropped, or Ctrl-C landed in the hooks.
            progress = (self._begun_serial, self._in_hooks, self.relay.interrupts)
            is_running = progress == (serial, False, interrupts)
            if is_running or progress == pinged_at_progress or not self._shell_has_terminal():
                quiet_since = now
            elif now > quiet_since + _MARK_WAIT_SECONDS:
                pinged_at_progress = progress
                self._ping()
        if self.exit_code is not None:
            self._handle_events(self.relay.drain())
        self._sink = None
        if self.relay.interrupts > interrupts and self._ended_serial >= serial:
            self._resynchronise()

    def _resynchronise(self) -> None:
        """Pings until the shell answers.

        A Ctrl-C that came just after the end makes bash repeat a mark, and zsh drop a line.
        """
        awaited = self._serial + 1
        retry_at = 0.0
        while self._ended_serial < awaited and self.exit_code is None:
            overdue = time.monotonic() > retry_at
            if overdue:
                self._ping()
                retry_at = time.monotonic() + _MARK_WAIT_SECONDS
            self._step(_POLL_SECONDS, keys=self._serial > awaited + 1)

    def _ping(self) -> None:
        self._child.send_signal(signal.SIGCONT)  # after `suspend`, no one else would
        self._serial += 1
        self._unsent += self._protocol.ping(self._serial).encode()

    def _shell_has_terminal(self) -> bool:
        channel = self.relay.channel
        return not isinstance(channel, PtyChannel) or channel.is_foreground(self._child.pid)

    def _step(self, timeout: float | None, *, keys: bool) -> None:
        if self._unsent:
            self._send()
        sockets = [] if self.replaced else [self._socket.fileno()]
        reads, writes = [*sockets, self._wake_pipe[0]], sockets if self._unsent else []
        self._handle_events(self.relay.step(timeout, keys=keys, reads=reads, writes=writes))
        self._receive()

    def _send(self) -> None:
        try:
            self._unsent = self._unsent[self._socket.send(self._unsent) :]
        except BlockingIOError:
            pass
        except OSError:
            self._unsent = b""

    def _receive(self) -> None:
        try:
            while data := self._socket.recv(1 << 16):
                self._received += data
        except BlockingIOError:
            return
        except ConnectionError:
            pass
        self.replaced = True

    def _handle_events(self, events: Iterable[OutputChunk | PromptMark]) -> None:
        for event in events:
            if isinstance(event, PromptMark):
                self._handle_mark(event)
            elif self._ended_serial < 0:
                pass  # the default prompt, from before the hooks
            elif self._ended_serial < RC_LOADED and not isinstance(self.relay.channel, PtyChannel):
                real_terminal.show(
                    event.shown, real_terminal.ERRORS
                )  # stdout is for the commands' output
            elif self._idle_reader:
                with self._idle_lock:
                    text = self._idle_text + event.shown
                    self._idle_text = text[-MAX_IDLE_BYTES:]
                    self._idle_dropped += len(text) - len(self._idle_text)
            else:
                if self.relay.interrupts > self._interrupts_before:
                    event = OutputChunk(*map(without_echoed_hook, event))
                is_output = self._begun_serial > self._ended_serial and not self._in_hooks
                self.relay.deliver(event, self._sink if is_output else None)

    def _handle_mark(self, mark: PromptMark) -> None:
        self._in_hooks = mark.kind == END
        if mark.kind == BEGIN:
            self._begun_serial = mark.serial
        if mark.kind in (BEGIN, END):
            return
        self._exit_codes.setdefault(mark.serial, mark.exit_code)
        if mark.serial >= RC_LOADED:
            self._receive()
            report, self._received = self._protocol.last_report(self._received)
            if report:
                self._on_report(report)
            self.loaded.set()
        self._ended_serial = (
            mark.serial
        )  # last, as another thread takes it to mean that the report is in
        self._ready.set()

    def _start_idle_reader(self) -> None:
        def read_while_idle() -> None:
            while not self._stopping:
                self._step(None, keys=False)

        self._stopping = False
        self._idle_reader = threading.Thread(target=read_while_idle, name="idle shell", daemon=True)
        self._idle_reader.start()

    def _stop_idle_reader(self) -> None:
        if self._idle_reader:
            self._stopping = True
            os.write(self._wake_pipe[1], b"!")
            self._idle_reader.join()
            os.read(self._wake_pipe[0], 1)
            self._idle_reader = None
