"""Reading from a child process, and ending it with all that it started."""

import contextlib
import os
import select
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import psutil

Child = subprocess.Popen[bytes]

_AFTER_TERM = 1.0
_CHUNK = 1 << 20
_ROOMY = 1 << 18


def exit_code(returncode: int) -> int:
    """Death by a signal is numbered as shells number it."""
    return 128 - returncode if returncode < 0 else returncode


def roomy_pipe() -> tuple[int, int]:
    """Where a pipe can grow, a fast writer and its reader take turns less often."""
    ours, theirs = os.pipe()
    if sys.platform == "linux":
        import fcntl

        with contextlib.suppress(OSError):  # the user's share of pipe memory is spent
            fcntl.fcntl(ours, fcntl.F_SETPIPE_SZ, _ROOMY)
    return ours, theirs


def read_pipe(pipe: int, timeout: float) -> bytes | None:
    """None if nothing came in time, and b"" at the end."""
    return os.read(pipe, _CHUNK) if _readable(pipe, timeout) else None


if sys.platform == "win32":
    import _winapi
    import msvcrt

    def _readable(pipe: int, timeout: float) -> bool:
        until = time.monotonic() + timeout
        with contextlib.suppress(BrokenPipeError):
            while not _winapi.PeekNamedPipe(msvcrt.get_osfhandle(pipe))[0]:
                if time.monotonic() >= until:
                    return False
                time.sleep(0.002)
        return True

    def _interrupt(child: Child, members: "set[psutil.Process]") -> None:
        # With no console this fails, and some versions of Python raise SystemError for it.
        with contextlib.suppress(OSError, SystemError):
            child.send_signal(signal.CTRL_BREAK_EVENT)

    def _session(child: Child) -> list[int]:
        return [child.pid] if child.returncode is None else []

else:

    def _readable(pipe: int, timeout: float) -> bool:
        return bool(select.select([pipe], [], [], timeout)[0])

    def _interrupt(child: Child, members: "set[psutil.Process]") -> None:
        """Once a group, as a terminal would: a second SIGINT tells many tools to skip cleanup."""
        for group in {_ask(os.getpgid, member.pid) for member in members}:
            if group:
                with contextlib.suppress(ProcessLookupError, PermissionError):
                    os.killpg(group, signal.SIGINT)

    def _session(child: Child) -> list[int]:
        import psutil

        return [pid for pid in psutil.pids() if _ask(os.getsid, pid) == child.pid]

    def _ask(question: Callable[[int], int], pid: int) -> int | None:
        try:
            return question(pid)
        except OSError:
            return None


def stop_tree(child: Child, grace: float, pause: Callable[[float], object] = time.sleep) -> None:
    """SIGINT, `grace` seconds, SIGTERM, SIGKILL. Ctrl-C in between goes straight to the last.

    `child` leads a session. Its group is not enough, as `timeout` and `setsid` leave that.
    """
    import psutil

    members = _tree(child, set())

    def wait(seconds: float) -> None:
        until = time.monotonic() + seconds
        while any(map(_is_alive, members)) and time.monotonic() < until:
            pause(0.01)

    def send(action: Callable[[psutil.Process], None]) -> None:
        members.update(_tree(child, members))
        for member in members:
            with contextlib.suppress(psutil.Error):
                action(member)

    try:
        _interrupt(child, members)
        wait(grace)
        send(psutil.Process.terminate)
        wait(_AFTER_TERM)
    finally:
        send(psutil.Process.kill)
        # Not even SIGKILL ends a process that is root's, or that waits on a dead disk.
        with contextlib.suppress(subprocess.TimeoutExpired):
            child.wait(_AFTER_TERM)


def _tree(child: Child, known: "set[psutil.Process]") -> "set[psutil.Process]":
    import psutil

    roots = set(filter(_is_alive, known))
    for pid in _session(child):
        with contextlib.suppress(psutil.Error):
            roots.add(psutil.Process(pid))
    members: set[psutil.Process] = set()
    for root in sorted(roots, key=lambda process: process.pid):
        if root not in members:
            with contextlib.suppress(psutil.Error):
                members.update([root, *root.children(recursive=True)])
    return members


def _is_alive(process: "psutil.Process") -> bool:
    import psutil

    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
