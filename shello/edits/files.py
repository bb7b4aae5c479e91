"""Reads and writes the file that an edit is about."""

import codecs
import os
import stat
import sys
from pathlib import Path
from typing import Protocol

from shello import atomic
from shello.errors import ShelloError

MAX_BYTES = 5_000_000
CHANGED = "it has changed since it was read. Read it again"
UTF16 = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


class EditError(ShelloError):
    """Nothing was written. The message says why."""


class EditableFile(Protocol):
    """The file of an edit. `LocalFile` and `HostFile` implement it."""

    host: str  # empty on this machine
    named: str  # the full path as it was given
    path: str  # with its links followed

    @property
    def label(self) -> str:
        """The path, after its host if that is another machine."""

    def resolve(self, folder: str, name: str) -> str:
        """Returns the path that a command which ran in `folder` means by `name`."""

    def changed_at(self) -> float:
        """Returns when the file that has been read last changed."""

    def read(self) -> bytes | None:
        """Returns the content if it can be edited, or None if there is no such file."""

    def replace_if_unchanged(self, expected: bytes | None, content: bytes | None) -> None:
        """Writes only over `expected`, and only where `path` led before. None is no file."""


class LocalFile:
    """An `EditableFile` on this machine."""

    host = ""

    def __init__(self, named: str) -> None:
        self.named = named
        self.path = os.path.realpath(named)

    @property
    def label(self) -> str:
        return self.path

    def resolve(self, folder: str, name: str) -> str:
        return os.path.realpath(os.path.join(folder, os.path.expanduser(os.path.expandvars(name))))

    def changed_at(self) -> float:
        status = os.stat(self.path)
        # A copy can carry any modification time, but not the time of the inode's last change.
        return status.st_mtime if sys.platform == "win32" else status.st_ctime

    def read(self) -> bytes | None:
        return _read(Path(self.path))

    def replace_if_unchanged(self, expected: bytes | None, content: bytes | None) -> None:
        path = Path(self.path)
        if os.path.realpath(path) != self.path or self.read() != expected:
            raise EditError(CHANGED)
        try:
            if content is None:
                path.unlink()
            else:
                atomic.replace(path, content, mode=atomic.ORDINARY if expected is None else None)
        except OSError as error:
            raise EditError(f"it cannot be replaced: {error.strerror}") from None


def _read(path: Path) -> bytes | None:
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):  # opening a pipe would wait for ever
            raise EditError("it is not a regular file")
        if status.st_size > MAX_BYTES:
            raise EditError(f"it is over the limit of {MAX_BYTES:,} bytes")
        if status.st_nlink > 1:
            raise EditError("it has other hard links, which would keep the old text")
        if not os.access(path, os.W_OK):
            raise EditError("it is read-only for this user")
        return path.read_bytes()
    except FileNotFoundError:
        if not path.parent.is_dir():
            raise EditError("its folder does not exist") from None
        return None
    except OSError as error:
        raise EditError(f"it cannot be read: {error.strerror}") from None


class FileText:
    """A file decoded as `plain` text with LF ends, which can be encoded as it was."""

    def __init__(self, content: bytes):
        self._encoding = UTF16.get(content[:2], "utf-8")
        self._errors = "surrogateescape" if self._encoding == "utf-8" else "strict"
        try:
            text = content.decode(self._encoding, self._errors)
        except UnicodeDecodeError:
            text = "\0"
        if "\0" in text:
            raise EditError("it is a binary file")
        self._bom = "\ufeff" if text.startswith("\ufeff") else ""
        self._lines = lines_of(text.removeprefix(self._bom))
        self.plain = text.removeprefix(self._bom).replace("\r\n", "\n")

    def with_replaced(self, start: int, end: int, new: str) -> bytes:
        """Returns the file's bytes, with a range of `plain` replaced.

        A line that stays the same keeps its own end. A new one takes its neighbour's.
        """
        from difflib import SequenceMatcher

        plain = self.plain
        first, last = plain.count("\n", 0, start), plain.count("\n", 0, end)
        head = plain[plain.rfind("\n", 0, start) + 1 : start]
        tail = plain[end : plain.find("\n", end) + 1 or None]
        before, after = lines_of(head + plain[start:end] + tail), lines_of(head + new + tail)
        lines = self._lines[:first]
        for kind, was, was_end, now, now_end in SequenceMatcher(None, before, after).get_opcodes():
            if kind == "equal":
                lines += self._lines[first + was : first + was_end]
            else:
                ending = self._ending_near(first + was)
                lines += (line.replace("\n", ending) for line in after[now:now_end])
        lines += self._lines[last + 1 :]
        return "".join([self._bom, *lines]).encode(self._encoding, self._errors)

    def _ending_near(self, number: int) -> str:
        nearby = reversed(self._lines[max(0, number - 2) : number + 1])
        line = next((line for line in nearby if line.endswith("\n")), "")
        return "\r\n" if line.endswith("\r\n") else "\n"


def lines_of(text: str) -> list[str]:
    """Returns the lines with their ends. Unlike `splitlines`, it splits only at a newline."""
    *whole, rest = text.split("\n")
    return [line + "\n" for line in whole] + ([rest] if rest else [])
