"""Checks on processes, ends them with all that they started, and cleans up if Shello is killed."""

import contextlib
import functools
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import psutil

Child = subprocess.Popen[bytes]

GRACE_SECONDS = 2.0  # from SIGINT to SIGTERM
_AFTER_TERM_SECONDS = 1.0
_CLOCK_DRIFT_SECONDS = 2  # in the start time that the system gives for one process

# A one-file binary must unpack again: this process's copy goes when it does.
PYINSTALLER_RESET = {"PYINSTALLER_RESET_ENVIRONMENT": "1"}


def shello_command(*arguments: str) -> list[str]:
    """Returns the arguments that start Shello again, installed or frozen."""
    module = () if getattr(sys, "frozen", False) else ("-P", "-m", "shello")
    return [sys.executable, *module, *arguments]


def exit_code(returncode: int) -> int:
    """Numbers death by a signal as shells do."""
    return 128 - returncode if returncode < 0 else returncode


@functools.cache
def this_process() -> tuple[int, float]:
    """Returns this process's id and start time, as `is_alive` takes them."""
    import psutil

    return os.getpid(), psutil.Process().create_time()


def is_alive(pid: int, started_at: float) -> bool:
    """Whether a process still runs. Its start time tells it from a later one with its id."""
    import psutil

    try:
        process = psutil.Process(pid)
        is_same = abs(process.create_time() - started_at) < _CLOCK_DRIFT_SECONDS
        return is_same and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


class ProcessTree:
    """The processes of a session, and their descendants.

    The leader's group is not enough, as `timeout` and `setsid` leave that. A process that has been
    seen stays a member after its parent has gone.
    """

    def __init__(self, leader: int) -> None:
        self._leader = leader
        self._members: set[psutil.Process] = set()
        self._refresh()

    def stop(self, grace: float, pause: Callable[[float], object] = time.sleep) -> None:
        """Sends SIGINT, waits `grace` seconds, then SIGTERM and SIGKILL. Ctrl-C skips the waits."""
        import psutil

        try:
            self._interrupt()
            self._wait(grace, pause)
            self._refresh()
            _signal_each(self._members, psutil.Process.terminate)
            self._wait(_AFTER_TERM_SECONDS, pause)
        finally:
            self.kill()

    def kill(self) -> None:
        self._refresh()
        kill_all(self._members)

    def _live_members(self) -> "set[psutil.Process]":
        return {member for member in self._members if is_alive(member.pid, member.create_time())}

    def _wait(self, seconds: float, pause: Callable[[float], object]) -> None:
        until = time.monotonic() + seconds
        while self._live_members() and time.monotonic() < until:
            pause(0.01)

    def _refresh(self) -> None:
        import psutil

        roots = self._live_members()
        for pid in _pids_in_session(self._leader):
            with contextlib.suppress(psutil.Error):
                roots.add(psutil.Process(pid))
        self._members = set()
        for root in sorted(roots, key=lambda process: process.pid):
            if root not in self._members:
                with contextlib.suppress(psutil.Error):
                    self._members.update([root, *root.children(recursive=True)])

    def _interrupt(self) -> None:
        if sys.platform == "win32":
            # With no console this fails, and some versions of Python raise SystemError for it.
            with contextlib.suppress(OSError, SystemError):
                if any(member.pid == self._leader for member in self._members):
                    os.kill(self._leader, signal.CTRL_BREAK_EVENT)
        else:
            # Parents first: a shell that saw its child end before its own SIGINT came would go on
            # to its next command, or exit without running its trap.
            oldest_first = sorted(self._members, key=lambda each: (each.create_time(), each.pid))
            groups = (_or_none(os.getpgid, member.pid) for member in oldest_first)
            # Once a group, as a terminal would: a second SIGINT tells many tools to skip cleanup.
            for group in dict.fromkeys(filter(None, groups)):
                signal_group(group, signal.SIGINT)


def stop_tree(child: Child, grace: float, pause: Callable[[float], object] = time.sleep) -> None:
    """Stops a child that leads a session, with all that it started, and collects its exit code."""
    try:
        ProcessTree(child.pid).stop(grace, pause)
    finally:
        # Not even SIGKILL ends a process that is root's, or that waits on a dead disk.
        with contextlib.suppress(subprocess.TimeoutExpired):
            child.wait(_AFTER_TERM_SECONDS)


def signal_group(group: int, number: int) -> None:
    """Sends a signal to a process group, unless it has ended or is another user's. POSIX only."""
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(group, number)


def kill_all(processes: "Iterable[psutil.Process]") -> None:
    """Kills each process that still runs, but not its children."""
    import psutil

    _signal_each(processes, psutil.Process.kill)


@contextlib.contextmanager
def watchdog(script: str, *arguments: str, env: Mapping[str, str] | None = None) -> Iterator[None]:
    """Runs a `sh` script if Shello is killed inside the block. Windows has no watchdog."""
    if sys.platform == "win32":
        yield
        return
    # The pipe closes however Shello ends. Leaving the block kills the watchdog before that.
    with subprocess.Popen(
        ["/bin/sh", "-c", f"read _; {script}", "shello-watchdog", *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env=env,
        start_new_session=True,
    ) as watcher:
        try:
            yield
        finally:
            watcher.kill()


def signalled_with_shello(group: int, name: str) -> contextlib.AbstractContextManager[None]:
    """Sends the named signal to a process group if Shello is killed inside the block."""
    return watchdog(f"kill -s {name} -- -{group}")


def stopped_with_shello(leader: int) -> contextlib.AbstractContextManager[None]:
    """Stops a process tree in order, as a deadline would, if Shello is killed inside the block."""
    settings = " ".join(f"{name}={value}" for name, value in PYINSTALLER_RESET.items())
    script = f'{settings} "$@" || kill -s KILL -- -{leader}'
    return watchdog(script, *shello_command("_stop", str(leader)))


@contextlib.contextmanager
def private_folder() -> Iterator[str]:
    """Makes a temporary folder that goes with the block, even if Shello is killed inside it."""
    import tempfile

    folder = tempfile.TemporaryDirectory(prefix="shello-", ignore_cleanup_errors=True)
    with watchdog('rm -rf -- "$1"', folder.name), folder:
        yield folder.name


def _signal_each(
    processes: "Iterable[psutil.Process]", send: "Callable[[psutil.Process], None]"
) -> None:
    import psutil

    for process in processes:
        with contextlib.suppress(psutil.Error):
            send(process)


def _pids_in_session(leader: int) -> list[int]:
    import psutil

    if sys.platform == "win32":
        return [leader]
    return [pid for pid in psutil.pids() if _or_none(os.getsid, pid) == leader]


def _or_none(look_up: Callable[[int], int], pid: int) -> int | None:
    try:
        return look_up(pid)
    except OSError:
        return None
