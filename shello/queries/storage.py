"""Where queries keep their tables, and the text of the cached outputs that they read."""

import atexit
import os
import shutil
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from shello.paths import private_dir
from truncation.lookup.ranges import LineSpan, QueryStopped
from truncation.sql.messages import TableSource

if TYPE_CHECKING:
    from truncation import CachedOutput
    from truncation.lookup.view import View

MAX_PLAIN_BYTES = 200_000_000  # a larger output is written compressed, and read on one core


class _Unpacked(NamedTuple):
    folder: str  # holds the text, and the tables that are made from it
    sources: list[TableSource]


_idle: dict[object, _Unpacked] = {}  # the one used last comes last
_lock = threading.Lock()  # sub-agents query side by side


@cache
def store_folder() -> str:
    """Returns the folder for loaded tables: in a read-only home, one that lasts for this run."""
    with suppress(OSError):
        if os.access(folder := private_dir("cache", "tables"), os.W_OK):
            return str(folder)
    return _removed_at_exit(tempfile.mkdtemp(prefix="shello-"))


@contextmanager
def unpacked(
    output: "CachedOutput", view: "View", mask: object, limit: int
) -> Iterator[list[TableSource]]:
    """Writes a view's text where the query's process can read it.

    The text serves later queries of the same output with an equal `mask`, until this run ends or
    newer ones push it past `limit` bytes.
    """
    key = (output.key, output.total_bytes, output.complete, mask) if output.key else object()
    with _lock:
        found = _idle.pop(key, None)
    if not (found and os.path.isdir(found.folder)):
        found = _unpack(output, view)
    try:
        yield found.sources
    finally:
        with _lock:
            if twin := _idle.pop(key, None):
                shutil.rmtree(twin.folder, ignore_errors=True)
            _idle[key] = found
            while len(_idle) > 1 and sum(map(_size_of, _idle.values())) > limit:
                shutil.rmtree(_idle.pop(next(iter(_idle))).folder, ignore_errors=True)


def _unpack(output: "CachedOutput", view: "View") -> _Unpacked:
    """Writes a file for each run of lines, as the cache may have dropped those between."""
    from truncation.text.zstd import zstd

    is_large = output.total_bytes > MAX_PLAIN_BYTES
    sources: list[TableSource] = []
    expected = 0
    try:
        with ExitStack() as on_failure, ExitStack() as files:
            # By this name, a later run knows to remove the folder of one that was killed.
            folder = tempfile.mkdtemp(prefix=f"{os.getpid()}-", dir=store_folder())
            on_failure.callback(shutil.rmtree, _removed_at_exit(folder), ignore_errors=True)
            for line, text in view.blocks(LineSpan(1, output.total_lines)):
                if line != expected:
                    path = Path(folder, f"{line}.zst" if is_large else str(line))
                    path.touch(mode=0o600)
                    opened = zstd.open(path, "wb", level=1) if is_large else path.open("wb")
                    write = files.enter_context(opened).write
                    sources.append(TableSource(str(path), output.id, line, folder))
                write(text)
                expected = line + text.count(b"\n")
            files.close()
            on_failure.pop_all()
    except OSError as error:
        raise QueryStopped(
            f"The query could not write to {store_folder()}: {error.strerror}."
        ) from error
    return _Unpacked(folder, sources or [TableSource(os.devnull, output.id, store=folder)])


def _size_of(one: _Unpacked) -> int:
    with suppress(OSError):
        return sum(file.stat().st_size for file in Path(one.folder).iterdir())
    return 0


def _removed_at_exit(folder: str) -> str:
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder
