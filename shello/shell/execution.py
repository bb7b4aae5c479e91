"""Runs one of the model's commands in a new process, with a deadline and no terminal or input."""

import contextlib
import os
import socket
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Literal, Self

from shello.errors import ShelloError
from shello.interrupts import defer_signals
from shello.processes import GRACE_SECONDS, Child, exit_code, stop_tree, stopped_with_shello
from shello.shell.buffering import LineBuffering, path_with_wrappers, with_filter_functions
from shello.shell.detect import ShellProgram, model_shell
from shello.shell.pipes import discard_in_background, large_pipe, read_pipe
from shello.shell.state import ShellState
from shello.shell.user_shell import directory_gone_message

StopReason = Literal["", "deadline", "interrupt", "connection"]

_POLL_SECONDS = 0.1
_GRACE_SECONDS = {"deadline": GRACE_SECONDS, "interrupt": 5.0}
_PIPE_CAPACITY = 1 << 20
_MAX_BACKLOG_CHUNKS = 1024  # of 256 KB at most

# These make a shell, or a script that it starts, run something other than what was approved.
_UNSAFE_VARIABLES = frozenset({"BASH_ENV", "ENV", "SHELLOPTS", "BASHOPTS", "CDPATH", "GLOBIGNORE"})
_EXPORTED_FUNCTIONS = ("BASH_FUNC_", "__BASH_FUNC")
_PAGERS = ("PAGER", "GIT_PAGER", "MANPAGER", "SYSTEMD_PAGER", "GH_PAGER", "PSQL_PAGER")
_NON_INTERACTIVE_ENV = {
    **dict.fromkeys(_PAGERS, "cat"),
    **dict.fromkeys(("EDITOR", "VISUAL", "GIT_EDITOR", "KUBE_EDITOR"), "false"),
    "AWS_PAGER": "",
    "GIT_TERMINAL_PROMPT": "0",
    "SSH_ASKPASS_REQUIRE": "never",
    "PYTHONUNBUFFERED": "1",  # or a script that is stopped seems to have said nothing
}


class Execution:
    """A running command. Iterating gives its merged output, and b"" each tick while it is silent.

    A string is run by the model's shell, and a sequence with no shell. Leaving the `with` block
    early stops the command. `moves=False` keeps a `cd` from reaching the shared state.
    With `inherits`, a sequence gets Shello's own stdin and the environment untouched. Otherwise it
    reads `stdin`.
    """

    def __init__(
        self,
        command: str | Sequence[str],
        state: ShellState,
        *,
        deadline: float | None,
        moves: bool = True,
        inherits: bool = False,
        stdin: int = subprocess.DEVNULL,
        buffering: LineBuffering = LineBuffering.OFF,
    ) -> None:
        self.exit_code: int | None = None
        self.stopped: StopReason = ""
        self.problem = ""  # only a command on another host can have one
        self._state = state
        self._started_in = state.cwd
        self._moves = moves
        self._inherits = inherits
        self._stdin = stdin
        self._buffering = buffering
        self._lock = threading.RLock()
        self._backlog: deque[bytes] = deque()
        self._at_end = False
        self._final_directory: Callable[[], str] = lambda: ""
        self._let_shell_start: Callable[[], object] = lambda: None
        self._resources = contextlib.ExitStack()
        self._ends_at = time.monotonic() + (float("inf") if deadline is None else deadline)
        try:
            self._start(command)
        except (KeyboardInterrupt, SystemExit):  # no `with` block has begun that would stop it
            if hasattr(self, "_child"):
                self.stop()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def __iter__(self) -> Iterator[bytes]:
        while self.exit_code is None or self._backlog:
            with self._lock:
                if self.exit_code is None:
                    self._advance()
            if not self._backlog and self.exit_code is None:
                yield b""
            while self._backlog:
                yield self._backlog.popleft()

    def stop(self) -> None:
        """Stops the command, and waits for it. What it printed can still be iterated."""
        if self.exit_code is None and self._child.poll() is None:
            self.stopped = self.stopped or "interrupt"
        with self._lock:
            if self.exit_code is None:
                self._finish()

    @defer_signals
    def _start(self, command: str | Sequence[str]) -> None:
        cwd = self._started_in
        if not os.path.isdir(cwd):
            raise ShelloError(f"Nothing was run. {directory_gone_message(cwd)}")
        self._output, child_end = large_pipe()
        try:
            if isinstance(command, str):
                self._child = self._start_shell(model_shell(self._state), command, child_end)
            else:
                self._child = self._spawn(command, self._stdin, child_end)
        except (OSError, ValueError) as error:
            os.close(self._output)
            self._resources.close()
            raise _cannot_start(error) from error
        finally:
            os.close(child_end)
        with contextlib.suppress(OSError):  # no process to spare is no reason to stop the command
            self._resources.enter_context(stopped_with_shello(self._child.pid))
        self._let_shell_start()

    def _start_shell(self, program: ShellProgram, command: str, output: int) -> Child:
        if sys.platform == "win32":
            from shello.shell.one_shot import OneShotScript

            one_shot = self._resources.enter_context(OneShotScript(program, command, self._state))
            self._final_directory = lambda: report.cwd if (report := one_shot.report()) else ""
            return self._spawn(one_shot.argv, subprocess.DEVNULL, output, **one_shot.env)
        # On its own stdin, which the command never sees, the shell waits until the watchdog is up,
        # and names its last directory.
        parent_end, child_end = map(self._resources.enter_context, socket.socketpair())
        self._let_shell_start = lambda: parent_end.send(b"\n")
        self._final_directory = lambda: _read_line(parent_end.fileno())
        run = with_filter_functions(command, program, self._state.env, self._buffering)
        script = f"read -r _ || exit; trap '{{ pwd >&0; }} 2>/dev/null' EXIT; {run} </dev/null"
        options = ["--noprofile", "--norc", "-p"] if program.name == "bash" else []
        argv = [program.path, *options, "-c", script, program.name]
        return self._spawn(argv, child_end.fileno(), output)

    def _spawn(self, argv: str | Sequence[str], stdin: int, output: int, **extra: str) -> Child:
        env = command_environment(self._state.env) | extra | {"PWD": self._started_in}
        if self._inherits:
            env = self._state.env
        return subprocess.Popen(
            argv,
            stdin=None if self._inherits else stdin,
            stdout=output,
            stderr=output,
            cwd=self._started_in,
            env=env | self._buffering_variables(),
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )

    def _buffering_variables(self) -> dict[str, str]:
        variables = {} if self._buffering is LineBuffering.OFF else {"PYTHONUNBUFFERED": "1"}
        if self._buffering is LineBuffering.ALL and sys.platform != "win32":
            with contextlib.suppress(OSError):  # on a full disk, the named filters still work
                wrappers = path_with_wrappers(self._state.env)
                variables["PATH"] = self._resources.enter_context(wrappers)
        return variables

    def _advance(self) -> None:
        self._read(_POLL_SECONDS)
        if self._child.poll() is None and time.monotonic() >= self._ends_at:
            self.stopped = self.stopped or "deadline"
        if self.stopped or self._child.returncode is not None:
            self._finish()

    def _read(self, timeout: float) -> int:
        """Reads what there is, or waits up to `timeout`. Returns the number of bytes."""
        if self._at_end or len(self._backlog) >= _MAX_BACKLOG_CHUNKS:
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._child.wait(timeout)
            return 0
        data = read_pipe(self._output, timeout)
        self._at_end = data == b""
        if data:
            self._backlog.append(data)
        return len(data or b"")

    def _finish(self) -> None:
        try:
            if self.stopped:
                stop_tree(self._child, _GRACE_SECONDS[self.stopped], self._pause)
        finally:
            self._drain()
            moved_to = self._final_directory() if self._moves and not self.stopped else ""
            if moved_to and moved_to != self._started_in:
                self._state.cwd = moved_to
            self._resources.close()
            returncode = self._child.returncode
            self.exit_code = 130 if returncode is None else exit_code(returncode)

    def _pause(self, seconds: float) -> None:
        """Keeps reading, or a command that cleans up aloud would block on a full pipe."""
        if self._at_end:
            time.sleep(seconds)
        else:
            self._read(seconds)

    def _drain(self) -> None:
        """Reads what is left, but not to the end: a background child can hold the pipe open."""
        until = time.monotonic() + _POLL_SECONDS
        total = 0
        while size := self._read(max(0, until - time.monotonic())):
            total += size
            if total >= _PIPE_CAPACITY and time.monotonic() >= until:
                break
        if self._at_end:
            os.close(self._output)
        else:
            discard_in_background(self._output)  # or a server left running would die of SIGPIPE


def command_environment(env: Mapping[str, str]) -> dict[str, str]:
    """Returns the user's variables as the model's commands get them."""
    safe = {
        name: value
        for name, value in env.items()
        if name not in _UNSAFE_VARIABLES and not name.startswith(_EXPORTED_FUNCTIONS)
    }
    return safe | _NON_INTERACTIVE_ENV


def _read_line(fd: int) -> str:
    return os.fsdecode(read_pipe(fd, 0) or b"").removesuffix("\n")


def _cannot_start(error: OSError | ValueError) -> ShelloError:
    """Returns the error for a failed start, with the exit code that a shell would give."""
    if isinstance(error, OSError):
        failure = ShelloError(f"Cannot run {error.filename or 'the command'}: {error.strerror}.")
    else:
        failure = ShelloError(f"Cannot run the command: {error}.")
    failure.exit_code = 127 if isinstance(error, FileNotFoundError) else 126
    return failure
