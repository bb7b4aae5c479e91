"""Writes that are private, whole or absent, and safe beside other Shellos."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from shello.errors import ShelloError
from shello.paths import private_dir


@contextmanager
def writing() -> Iterator[None]:
    """Hold this from the read to the write. The system lifts the lock if Shello is killed."""
    try:
        with open(private_dir() / "settings.lock", "wb") as lock:
            if sys.platform == "win32":
                import msvcrt

                msvcrt.locking(lock.fileno(), msvcrt.LK_LOCK, 1)
            else:
                import fcntl

                fcntl.flock(lock, fcntl.LOCK_EX)
            yield
    except OSError as error:
        target = error.filename2 or error.filename or "the settings"
        raise ShelloError(f"cannot write {target}: {error.strerror}") from None


def replace(path: Path, content: bytes) -> None:
    target = Path(os.path.realpath(path))  # a link into a dotfiles folder stays a link
    handle, temporary = tempfile.mkstemp(prefix=f".{target.name}.", dir=target.parent)
    try:
        with open(handle, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(handle)
        os.replace(temporary, target)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(temporary)
