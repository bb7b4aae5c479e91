"""Starts one of this package's functions in a process of its own, and holds it to limits.

libjq and DuckDB cannot be interrupted in the middle of their work, and a digest can use a second
core. Each talks to its child through stdin and stdout.
"""

import os
import sys
import threading
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from subprocess import Popen

FROZEN_ARGUMENT = "_child"  # a one-file program has no Python to start, and so starts itself
ENTRY_POINTS = {
    "jq": ("truncation.lookup.jq_child", "serve_jq"),
    "sql": ("truncation.sql.engine", "serve_sql"),
    "digest": ("truncation.select.worker", "serve_digest"),
}
_START = f"import sys; sys.path[:] = sys.argv[2:]; from {__name__} import serve; serve(sys.argv[1])"
# What an interpreter or a frozen program needs in order to start, and to read local times.
_INHERITED = ("SYSTEMROOT", "LD_LIBRARY_PATH", "_PYI_", "TZ")
_PIPE_BYTES = 1 << 20
_POLL_SECONDS = 0.05


def start_child(name: str) -> "Popen[bytes]":
    """Starts an entry point, with none of the user's secrets in its environment."""
    import subprocess

    if not sys.executable:
        raise OSError(0, "there is no Python to start")
    # No module may come from the current folder.
    arguments = ["-I", "-S", "-X", "utf8", "-c", _START, name, *filter(os.path.isabs, sys.path)]
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
    return subprocess.Popen(
        [
            sys.executable,
            *([FROZEN_ARGUMENT, name] if getattr(sys, "frozen", False) else arguments),
        ],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env={key: value for key, value in os.environ.items() if key.startswith(_INHERITED)},
        start_new_session=True,  # Ctrl-C and Ctrl-Z are for the parent to act on
        creationflags=flags,
        pipesize=_PIPE_BYTES,
    )


def serve(name: str) -> None:
    """Runs an entry point, in the child."""
    module, function = ENTRY_POINTS[name]
    getattr(import_module(module), function)()


def stop_child(child: "Popen[bytes]") -> None:
    """Ends a child and any that it has started, and closes its pipes."""
    from contextlib import suppress

    if sys.platform != "win32" and child.poll() is None:
        with suppress(OSError):
            os.killpg(child.pid, 9)
    child.kill()
    child.wait()
    for pipe in filter(None, (child.stdin, child.stdout)):
        with suppress(OSError):
            pipe.close()


def is_running(process: int | None) -> bool:
    if process is None:
        return False
    if sys.platform == "win32":
        import psutil

        return psutil.pid_exists(process)
    try:
        os.kill(process, 0)
    except OSError:
        return False
    return True


def limit_own_cpu(seconds: int) -> None:
    """In the child: the parent watches the time, and this ends one whose parent was killed."""
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        if resource.getrlimit(resource.RLIMIT_CPU)[1] == resource.RLIM_INFINITY:
            ceiling = seconds + round(sum(os.times()[:2]))
            resource.setrlimit(resource.RLIMIT_CPU, (ceiling, ceiling))


class LimitWatcher:
    """Kills a child that, from now on, takes too much processor time or memory.

    It is processor time, so that a busy machine or a slow reader costs nothing.
    """

    def __init__(self, child: "Popen[bytes]", seconds: float, memory: int) -> None:
        self.exceeded = ""  # the limit that the child was killed at, such as "5 s"
        self._child, self._seconds, self._memory = child, seconds, memory
        self._done = threading.Event()
        threading.Thread(target=self._watch, daemon=True).start()

    def close(self) -> None:
        self._done.set()

    def _watch(self) -> None:
        at_start = None
        while not self._done.wait(_POLL_SECONDS):
            import psutil

            try:
                # On Windows, a virtual environment's python.exe is a launcher with a child.
                root = psutil.Process(self._child.pid)
                process = root if os.name == "posix" else (root.children() or [root])[0]
                spent, held = sum(process.cpu_times()[:2]), process.memory_info().rss
            except psutil.Error:
                return
            at_start = spent if at_start is None else at_start
            if (is_slow := spent - at_start > self._seconds) or held > self._memory:
                self.exceeded = (
                    f"{self._seconds:g} s" if is_slow else f"{self._memory // 10**6:,} MB"
                )
                self._child.kill()
                return
