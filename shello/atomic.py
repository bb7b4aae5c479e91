"""Writes that are whole or absent."""

import os
import shutil
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path

PRIVATE = 0o600
ORDINARY = 0o666  # less the umask


def replace(path: Path, content: bytes, *, mode: int | None = PRIVATE) -> None:
    """With no `mode`, the file keeps its own, with its owner and its extended attributes."""
    target = Path(os.path.realpath(path))  # a link into a dotfiles folder stays a link
    temporary = target.with_name(f".{target.name[:50]}.{os.urandom(4).hex()}")
    try:
        with open(temporary, "xb", opener=partial(os.open, mode=mode or PRIVATE)) as file:
            file.write(content)
            file.flush()
            if mode is None:
                _inherit(target, temporary)
            os.fsync(file.fileno())
        os.replace(temporary, target)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(temporary)


def _inherit(old: Path, new: Path) -> None:
    was, now = old.stat(), new.stat()
    if sys.platform != "win32" and (was.st_uid, was.st_gid) != (now.st_uid, now.st_gid):
        try:
            os.chown(new, was.st_uid, was.st_gid)  # first, as it clears the set-id bits
        except PermissionError as error:
            raise PermissionError(error.errno, "its owner and group could not be kept") from None
    shutil.copystat(old, new)
    os.utime(new)  # whatever reloads the file must see that it is newer
