"""Reads files, directories and archives as streams of bytes. Nothing is unpacked to disk.

A file's suffix says how it is packed. One that is cut short is read as far as it goes.
"""

import io
import os
import re
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from importlib import import_module
from typing import IO, TYPE_CHECKING, NamedTuple

from truncation.text.zstd import zstd

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

STDIN = "-"
MAX_FILES = 100_000
MAX_NESTING = 4  # archives within archives
MAX_INNER_ZIP_BYTES = 200_000_000  # a zip is read from its end, so one inside another is held

_CHUNK_BYTES = 1 << 20
_CODECS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma", ".lzma": "lzma"}
_CODECS |= dict.fromkeys([".zst", ".zstd"], zstd.__name__)
_SHORT_FORMS = {".tgz": ".gz", ".tbz": ".bz2", ".tbz2": ".bz2", ".txz": ".xz", ".tzst": ".zst"}
_NOT_DATA = {".git", "__MACOSX"}
_ROTATED = re.compile(r"(.*?)(?:\.(\d{1,3})|[-_.](\d{8,10}|\d{4}-\d\d-\d\d[-\d]*))?")


class InputError(Exception):
    """An input cannot be read at all. The message says why."""


class InputFile(NamedTuple):
    """One file. Its `chunks` must be read before the next file is taken."""

    name: str  # as it was typed, or its path within the directory or archive
    chunks: Iterator[bytes]


class InputReader:
    """Lists the files under some paths. `problems` says what could not be read, so far.

    `stated_bytes` is the size of the archives' members so far, which is known before they are read.
    """

    def __init__(self, paths: Iterable[str]) -> None:
        self.paths = list(paths)
        self.problems: list[str] = []
        self.stated_bytes = 0
        for path in self.paths:
            if path != STDIN:
                _check_readable(path)

    @property
    def is_one_file(self) -> bool:
        if len(self.paths) != 1:
            return False
        return not os.path.isdir(self.paths[0]) and not is_archive(self.paths[0])

    def __iter__(self) -> Iterator[InputFile]:
        files = (file for path in self.paths for file in self._files_under(path))
        for number, file in enumerate(files, 1):
            if number > MAX_FILES:
                raise InputError(f"There are over {MAX_FILES:,} files. Name fewer.")
            yield file

    def _files_under(self, path: str) -> Iterator[InputFile]:
        prefix = f"{path.rstrip('/')}/" if len(self.paths) > 1 else ""
        if path == STDIN:
            yield InputFile("stdin", self._chunks("stdin", sys.stdin.buffer))
        elif os.path.isdir(path):
            for name in self._walk(path):
                yield from self._open(os.path.join(path, name), prefix + name, prefix + name + "/")
        else:
            yield from self._open(path, path, prefix)

    def _walk(self, top: str) -> list[str]:
        def note(error: OSError) -> None:
            self._note_problem(error.filename, error)

        names: list[str] = []
        for folder, folders, files in os.walk(top, onerror=note):
            folders[:] = set(folders) - _NOT_DATA
            paths = (os.path.join(folder, name) for name in files)
            names += (os.path.relpath(path, top) for path in paths if os.path.isfile(path))
            if len(names) > MAX_FILES:
                raise InputError(f"{top} has over {MAX_FILES:,} files. Name fewer.")
        return sorted(names, key=_oldest_first)

    def _open(self, path: str, name: str, prefix: str) -> Iterator[InputFile]:
        try:
            with open(path, "rb") as stream:
                yield from self._unpack(stream, name, prefix, depth=0)
        except OSError as error:
            self._note_problem(name, error)

    def _unpack(self, stream: IO[bytes], name: str, prefix: str, depth: int) -> Iterator[InputFile]:
        """Yields the file, or an archive's members with `prefix` before their names."""
        archive_suffix, codec = _packing_of(name)
        if codec:
            stream = _as_stream(self._chunks(name, import_module(codec).open(stream, "rb")))
        if not archive_suffix:
            yield InputFile(name, self._chunks(name, stream))
        elif depth >= MAX_NESTING:
            self.problems.append(f"{name} is nested too deep to be opened")
        else:
            members = self._in_tar if archive_suffix == ".tar" else self._in_zip
            for inner, member in members(stream, name):
                if _NOT_DATA.isdisjoint(inner.split("/")):
                    path = prefix + inner.removeprefix("./")
                    yield from self._unpack(member, path, f"{path}/", depth + 1)

    def _in_tar(self, stream: IO[bytes], name: str) -> Iterator[tuple[str, IO[bytes]]]:
        import tarfile

        try:
            with tarfile.open(fileobj=stream, mode="r|", bufsize=1 << 16) as archive:
                for member in archive:
                    self.stated_bytes += member.size * (not is_archive(member.name))
                    if member.issparse() and (sparse := archive.extractfile(member)):
                        yield member.name, sparse
                    elif member.isfile():  # extractfile would drop the last read of a cut member
                        yield member.name, _as_stream(_take(archive.fileobj.read, member.size))
        except _read_errors() as error:
            self._note_problem(name, error)
        for _ in self._chunks(name, stream):  # a checksum stands at the very end
            pass

    def _in_zip(self, stream: IO[bytes], name: str) -> Iterator[tuple[str, IO[bytes]]]:
        import zipfile

        try:
            if not isinstance(getattr(stream, "raw", None), io.FileIO):
                stream = io.BytesIO(stream.read(MAX_INNER_ZIP_BYTES))
            archive = zipfile.ZipFile(stream)
        except _read_errors():
            self.problems.append(f"{name} is cut short, too large, or not a zip archive")
            return
        plain = (one for one in archive.infolist() if not is_archive(one.filename))
        self.stated_bytes += sum(one.file_size for one in plain)
        for member in sorted(archive.infolist(), key=lambda one: _oldest_first(one.filename)):
            try:
                if not member.filename.endswith("/"):
                    yield member.filename, archive.open(member)
            except RuntimeError:
                self.problems.append(f"{member.filename} is encrypted, or packed in a rare way")
            except _read_errors() as error:
                self._note_problem(member.filename, error)

    def _chunks(self, name: str, stream: IO[bytes]) -> Iterator[bytes]:
        """Yields what has arrived without waiting for more, up to the end or the first fault."""
        read = getattr(stream, "read1", stream.read)
        try:
            while chunk := read(_CHUNK_BYTES):
                yield chunk
        except _read_errors() as error:
            self._note_problem(name, error)

    def _note_problem(self, name: str, error: BaseException) -> None:
        if not any(problem.startswith(f"{name} ") for problem in self.problems):
            cut = isinstance(error, EOFError) or "unexpected end" in str(error)
            cause = getattr(error, "strerror", None) or str(error) or "it needs too much memory"
            self.problems.append(f"{name} is cut short" if cut else f"{name} fails ({cause})")


def is_plain_file(path: str) -> bool:
    """Whether a path is a regular file that is neither packed nor compressed."""
    return os.path.isfile(path) and not any(_packing_of(path))


def _check_readable(path: str) -> None:
    try:
        os.stat(path)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', error)}") from error
    if not os.access(path, os.R_OK):
        raise InputError(f"Cannot read {path}: Permission denied")


def _packing_of(name: str) -> tuple[str, str]:
    """Returns the archive's suffix, and the module that decompresses it. Either may be empty."""
    stem, suffix = os.path.splitext(name.lower())
    if suffix in _SHORT_FORMS:
        return ".tar", _CODECS[_SHORT_FORMS[suffix]]
    inner = os.path.splitext(stem)[1] if suffix in _CODECS else suffix
    return inner if inner in (".tar", ".zip") else "", _CODECS.get(suffix, "")


def is_archive(name: str) -> bool:
    return bool(_packing_of(name)[0])


def _oldest_first(name: str) -> tuple[list[str], int, str]:
    """Sorts by name, and rotated files as they were written: app.log.2.gz, app.log.1, app.log."""
    plain = os.path.splitext(name)[0] if _packing_of(name)[1] else name
    found = _ROTATED.fullmatch(plain)
    stem, number, date = found.groups() if found else (plain, None, None)
    natural = [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", stem)]
    return natural, -int(number or 0), date or "~"


def _read_errors() -> tuple[type[Exception], ...]:
    """Returns what damage raises. An archive may meet that of any other that it lies in."""
    from lzma import LZMAError
    from tarfile import TarError
    from zipfile import BadZipFile

    of_headers = ValueError, OverflowError, MemoryError  # their numbers are taken on trust
    of_formats = zlib.error, LZMAError, TarError, BadZipFile, zstd.ZstdError
    return OSError, EOFError, NotImplementedError, *of_headers, *of_formats


def _take(read: Callable[[int], bytes], size: int) -> Iterator[bytes]:
    while size and (chunk := read(min(size, _CHUNK_BYTES))):
        size -= len(chunk)
        yield chunk
    if size:
        raise EOFError


def _as_stream(chunks: Iterator[bytes]) -> IO[bytes]:
    return io.BufferedReader(_ChunkReader(chunks))


class _ChunkReader(io.RawIOBase):
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = chunks
        self._rest = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "WriteableBuffer") -> int:
        self._rest = self._rest or memoryview(next(self._chunks, b""))
        target = memoryview(buffer)
        size = min(len(target), len(self._rest))
        target[:size], self._rest = self._rest[:size], self._rest[size:]
        return size
