"""Reads and writes the file of an edit on another host, with that host's own shell tools."""

import os
import posixpath
import time

from shello.edits.files import CHANGED, EditError
from shello.errors import ShelloError
from shello.remote.execution import RemoteExecution
from shello.remote.host import RemoteHost
from shello.remote.scripts import escaped, script
from shello.text import last_line

MAX_BYTES = 1_000_000
_SECONDS = 60


class EditCutOff(ShelloError):
    """The connection ended during a write, which may or may not have been made."""


class HostFile:
    """An `EditableFile` on a host. Making one asks the host where its links lead."""

    def __init__(self, host: RemoteHost, name: str) -> None:
        self._host = host
        self.host = host.name
        self.named = self.resolve(host.cwd, name)
        self.path = os.fsdecode(self._run("locate", self.named)).removesuffix("\n")
        self._changed_at = 0.0

    @property
    def label(self) -> str:
        return f"{self.host}:{self.path}"

    def resolve(self, folder: str, name: str) -> str:
        if name.startswith("~/"):
            name = self._host.env.get("HOME", "~") + name[1:]
        folder = folder.removeprefix(f"{self.host}:")
        return posixpath.join(folder, name.removeprefix("./")) if name[:2] != "~/" else name

    def changed_at(self) -> float:
        return self._changed_at

    def read(self) -> bytes | None:
        asked_at = time.time()
        age, is_there, content = self._run("read", self.path).partition(b"\n")
        if not is_there:
            return None
        self._changed_at = asked_at - int(age) - 1  # by this machine's clock, in whole seconds
        return content

    def replace_if_unchanged(self, expected: bytes | None, content: bytes | None) -> None:
        if self.read() != expected:
            raise EditError(CHANGED)
        self._run("remove" if content is None else "write", self.path, content or b"")

    def _run(self, action: str, path: str, content: bytes = b"") -> bytes:
        code = script("file.sh", path=path, content=escaped(content), limit=str(MAX_BYTES))
        with RemoteExecution(
            f"{code}file_{action}", self._host, deadline=_SECONDS, moves=False
        ) as execution:
            output = b"".join(execution)
        if execution.stopped and action in ("write", "remove"):
            raise EditCutOff(f"{self.host} stopped answering. Check whether {path} has changed.")
        if execution.exit_code or execution.stopped:
            raise EditError((execution.problem or last_line(output) or "it failed").rstrip("."))
        return output
