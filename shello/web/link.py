"""Chooses the page's port and token, and keeps them, so that an open page outlives a restart."""

import os
import re
import secrets
import socket
import time
from contextlib import suppress
from pathlib import Path

from shello.atomic import replace
from shello.paths import data_dir, private_dir

HOST = "127.0.0.1"
FOLDER = "web"  # a file for each port, which holds its token, and is touched while it is in use
KEPT_SECONDS = 12 * 3600


class PageLink:
    """A listening socket, and the token that opens the page on it."""

    def __init__(self, listener: socket.socket, token: str) -> None:
        self.listener = listener
        self.token = token
        self.port: int = listener.getsockname()[1]
        self.origin = f"http://{HOST}:{self.port}"

    def keep(self) -> None:
        """Makes the link last `KEPT_SECONDS` from now, unless the user has deleted it."""
        with suppress(OSError):
            os.utime(data_dir() / FOLDER / str(self.port))


def claim_link() -> PageLink:
    """Listens on the last link whose port is free, or else on a new one."""
    for path in _recent_links():
        with suppress(OSError, ValueError, OverflowError):
            if re.fullmatch(r"[\w-]{32}", token := path.read_text("ascii")):
                return PageLink(socket.create_server((HOST, int(path.name))), token)
    link = PageLink(socket.create_server((HOST, 0)), secrets.token_urlsafe(24))
    with suppress(OSError):  # it then holds for this run only
        replace(private_dir(FOLDER) / str(link.port), link.token.encode())
    return link


def _recent_links() -> list[Path]:
    """Returns the links' files, the last used first, and deletes those that have expired."""
    used: dict[Path, float] = {}
    for path in (data_dir() / FOLDER).glob("[1-9]*"):
        with suppress(OSError):
            if (at := path.stat().st_mtime) > time.time() - KEPT_SECONDS:
                used[path] = at
            else:
                path.unlink()
    return sorted(used, key=used.__getitem__, reverse=True)
