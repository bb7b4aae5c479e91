"""Runs a query in a child process, within limits of time and memory."""

import atexit
import contextlib
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from truncation.child_process import LimitWatcher, start_child, stop_child
from truncation.lookup.ranges import QueryError, QueryStopped

if TYPE_CHECKING:
    from subprocess import Popen

    from truncation.sql.messages import ResultColumn, SqlRequest

MAX_MEMORY = 1_500_000_000  # DuckDB's own limit does not cover all that a query can allocate


class SqlProcess:
    """A child that waits for one request. Started early, it loads while the caller prepares."""

    def __init__(self) -> None:
        self.notes: list[str] = []  # what had to be assumed
        self.gaps: list[str] = []  # what could not be read
        self.columns: list[ResultColumn] = []
        self._store = ""
        self._watcher: LimitWatcher | None = None
        self._start()

    @property
    def is_alive(self) -> bool:
        return self._child.poll() is None

    def send(self, request: "SqlRequest") -> None:
        import msgspec  # only now, so that the child starts sooner

        assert self._child.stdin
        self._request, self._store = request, request.store
        with contextlib.suppress(OSError):  # it has ended, as reading will show
            self._child.stdin.write(msgspec.json.encode(request) + b"\n")
            self._child.stdin.flush()

    def batches(self) -> Iterator[list[list[Any]]]:
        """Yields the rows, first an empty batch. By then `columns` and `notes` are known."""
        import msgspec

        from truncation.sql import messages

        decoder = msgspec.json.Decoder(messages.Message)
        while (line := self._next_line()).endswith(b"\n"):
            match decoder.decode(line):
                case messages.Loaded(notes, gaps):
                    self.notes, self.gaps = notes, gaps
                    self._watcher = LimitWatcher(self._child, self._request.seconds, MAX_MEMORY)
                case messages.ResultColumns(columns):
                    self.columns = columns
                    yield []
                case messages.ResultRows(rows):
                    yield rows
                case messages.Finished():
                    return
                case messages.SqlFailure(message, reload, valid):
                    if not reload or self.columns or self._request.reload:
                        raise QueryStopped(message) if valid else QueryError(message)
                    self.close()
                    self._start()
                    self.send(msgspec.structs.replace(self._request, reload=reload))
        is_late = self._waited >= self._request.seconds
        limit = f"{self._request.seconds} s" if is_late else ""
        if limit := limit or (self._watcher.exceeded if self._watcher else ""):
            raise QueryStopped(f"The query was stopped at its limit of {limit}. Try a simpler one.")
        raise QueryStopped("The query's process crashed. Try a simpler query.")

    def close(self) -> None:
        if self._watcher:
            self._watcher.close()
        stop_child(self._child)
        if self._store:  # a child that is killed leaves what it was loading
            from shutil import rmtree

            for scratch in Path(self._store).glob(f"{self._child.pid}-*"):
                rmtree(scratch, ignore_errors=True)

    def _start(self) -> None:
        self._watcher = None
        self._waited = 0.0  # for the query itself: neither loading nor a slow reader counts
        try:
            self._child: Popen[bytes] = start_child("sql")
        except OSError as error:
            raise QueryStopped(f"The query could not be started: {error.strerror}.") from error

    def _next_line(self) -> bytes:
        """The watcher counts processor time, of which a query that sleeps takes none."""
        assert self._child.stdout
        if not self._watcher:
            return self._child.stdout.readline()
        start = time.monotonic()
        timer = threading.Timer(self._request.seconds - self._waited, self._child.kill)
        timer.start()
        try:
            return self._child.stdout.readline()
        finally:
            timer.cancel()
            self._waited += time.monotonic() - start


_spare: list[SqlProcess] = []  # waits for the next query
_preloading: list[SqlProcess] = []


def take_process() -> SqlProcess:
    """Returns a process for one query: that which is waiting, if one is."""
    with contextlib.suppress(IndexError):
        if (process := _spare.pop()).is_alive:
            return process
        process.close()
    return SqlProcess()


def start_spare() -> None:
    """Has a process wait for the next query, which then need not wait for DuckDB to load."""
    _spare.append(take_process())


def preload(request: "SqlRequest") -> None:
    """Sends a request that has no SQL, and does not wait for its tables."""
    _preloading.append(process := SqlProcess())
    process.send(request)


def stop_preloading() -> None:
    _stop_all(_preloading)


def _stop_all(processes: list[SqlProcess]) -> None:
    with contextlib.suppress(IndexError):  # another thread may take the last one
        while True:
            processes.pop().close()


atexit.register(_stop_all, _spare)
atexit.register(_stop_all, _preloading)
