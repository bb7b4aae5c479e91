"""Runs a query in a child process, within limits of time and memory."""

import contextlib
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Self

import msgspec

from truncation.child_process import LimitWatcher, start_child, stop_child
from truncation.lookup.ranges import QueryError
from truncation.sql.messages import (
    Loaded,
    Message,
    ResultColumn,
    ResultColumns,
    ResultRows,
    SqlFailure,
    SqlRequest,
)

if TYPE_CHECKING:
    from subprocess import Popen

MAX_MEMORY = 1_500_000_000  # DuckDB's own limit does not cover all that a query can allocate


class SqlProcess:
    """A child that waits for one request. Started early, it loads while the caller prepares."""

    def __init__(self) -> None:
        try:
            self._child: Popen[bytes] = start_child("sql")
        except OSError as error:
            raise QueryError(f"The query could not be started: {error.strerror}.") from error
        self._watcher: LimitWatcher | None = None
        self.notes: list[str] = []  # what had to be assumed
        self.gaps: list[str] = []  # what could not be read
        self.columns: list[ResultColumn] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def send(self, request: SqlRequest) -> None:
        assert self._child.stdin
        self._seconds = request.seconds
        with contextlib.suppress(OSError):  # it has ended, as reading will show
            self._child.stdin.write(msgspec.json.encode(request) + b"\n")
            self._child.stdin.flush()

    def batches(self) -> Iterator[list[list[Any]]]:
        """Yields the rows, first an empty batch. By then `columns` and `notes` are known."""
        assert self._child.stdout
        decoder = msgspec.json.Decoder(Message)
        for line in self._child.stdout:
            match decoder.decode(line) if line.endswith(b"\n") else None:
                case Loaded(notes, gaps):
                    self.notes, self.gaps = notes, gaps
                    self._watcher = self._watcher or LimitWatcher(
                        self._child, self._seconds, MAX_MEMORY
                    )
                case ResultColumns(columns):
                    self.columns = columns
                    yield []
                case ResultRows(rows):
                    yield rows
                case SqlFailure(message):
                    raise QueryError(message)
        if self._child.wait():
            if self._watcher and (limit := self._watcher.exceeded):
                raise QueryError(
                    f"The query was stopped at its limit of {limit}. Try a simpler one."
                )
            raise QueryError("The query's process crashed. Try a simpler query.")

    def close(self) -> None:
        if self._watcher:
            self._watcher.close()
        stop_child(self._child)
