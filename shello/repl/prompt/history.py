"""Typed lines, across runs, with those in the shell's own history file, which is only read.

They are searched as one block of bytes and never split, so their number costs neither start-up nor
a key press. Each line is added with one append, which keeps several Shellos from mixing.
"""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from shello.paths import data_dir, private_dir, private_opener
from shello.shell.history_file import LINE_BREAK, entries_in

_FILE = "history"
_LINE_BREAK = LINE_BREAK.decode()
MAX_ENTRY_CHARS = 20_000
_MAX_BYTES_READ = 16_000_000


class ShellHistory(NamedTuple):
    """The entries of the shell's file, as it was at one moment."""

    path: str
    changed_at: float
    entries: bytes


class PromptHistory:
    """The lines that have been typed, loaded from their file on first use."""

    def __init__(self) -> None:
        self._loaded: bytearray | None = None
        self._folded: bytearray | None = None
        self._last = ""
        self._shell_file = ("", 0.0)
        self._shell_entries = slice(1, 1)  # where they are in the block
        self._stored_at = 0.0  # when Shello's file was last written, before this run
        self._added_bytes = 0

    def read_shell_file(self, path: str, shell: str) -> ShellHistory | None:
        """Returns the shell's history, if it is new or has changed. Any thread may call it."""
        changed_at = _changed_at(path)
        if not changed_at or (path, changed_at) == self._shell_file:
            return None
        return ShellHistory(path, changed_at, entries_in(_read(path), shell))

    def include(self, history: ShellHistory) -> None:
        """This run's lines stay the newest. Next come those of the file that was written last."""
        entries = self._entries.copy()  # a search may be going through the old ones
        del entries[self._shell_entries]
        at = len(entries) - self._added_bytes if history.changed_at > self._stored_at else 1
        entries[at:at] = history.entries
        self._loaded, self._folded = entries, None
        self._shell_entries = slice(at, at + len(history.entries))
        self._shell_file = history.path, history.changed_at

    def add(self, line: str, *, keep: bool) -> None:
        """Adds a line. Without `keep`, it lasts until Shello ends, and is written nowhere."""
        if line == self._last:
            return
        self._last = line
        entry = _encode(line) + b"\n"
        self._entries.extend(entry)
        self._added_bytes += len(entry)
        if self._folded is not None:
            self._folded.extend(entry.lower())
        if keep:
            _append(entry)

    def starting_with(self, prefix: str) -> Iterator[str]:
        """Yields the lines that start with `prefix`, newest first and each once."""
        return self._matching(self._entries, b"\n" + _encode(prefix))

    def containing(self, part: str) -> Iterator[str]:
        """Yields the lines that hold `part`. One in lower case matches either case."""
        if not part:
            return self.starting_with("")
        if part != part.lower():
            return self._matching(self._entries, _encode(part))
        if self._folded is None:
            self._folded = self._entries.lower()
        return self._matching(self._folded, _encode(part))

    def _matching(self, haystack: bytearray, needle: bytes) -> Iterator[str]:
        entries, seen = self._entries, {""}
        end = len(haystack) - 1
        while end > 0 and (found := haystack.rfind(needle, 0, end)) >= 0:
            start = haystack.rfind(b"\n", 0, found + 1)
            entry = entries[start + 1 : haystack.find(b"\n", start + 1)]
            line = entry.decode(errors="replace").replace(_LINE_BREAK, "\n")
            if line not in seen:
                seen.add(line)
                yield line
            end = start

    @property
    def _entries(self) -> bytearray:
        """All entries in one block, each with a newline on both sides."""
        if self._loaded is None:
            self._stored_at = _changed_at(data_dir() / _FILE)
            self._loaded = bytearray(b"\n") + _read(data_dir() / _FILE)
        return self._loaded


def _encode(text: str) -> bytes:
    return text.replace("\n", _LINE_BREAK).encode(errors="replace")


def _changed_at(path: str | Path) -> float:
    """Returns 0 for all but a regular file, since reading a pipe would take from it."""
    with contextlib.suppress(OSError):
        return os.path.getmtime(path) if os.path.isfile(path) else 0
    return 0


def _read(path: str | Path) -> bytes:
    try:
        with open(path, "rb") as file:
            if os.fstat(file.fileno()).st_size > _MAX_BYTES_READ:
                file.seek(-_MAX_BYTES_READ, os.SEEK_END)
                file.readline()
            data = file.read()
    except OSError:
        return b""
    return data[: data.rfind(b"\n") + 1]  # a crash may have left half a line


def _append(entry: bytes) -> None:
    # A full disk or a read-only home is when a shell is needed most.
    with (
        contextlib.suppress(OSError),
        open(private_dir() / _FILE, "a+b", opener=private_opener) as file,
    ):
        if file.tell():
            file.seek(-1, os.SEEK_END)
            entry = entry if file.read(1) == b"\n" else b"\n" + entry
        file.write(entry)
