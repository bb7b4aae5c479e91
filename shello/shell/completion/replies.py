"""Waits for the process that runs the shell's completion rules, and kills one that hangs."""

import contextlib
import os
import select
import signal
import threading
import time
import tty
from collections.abc import Callable

from shello.processes import signal_group, signalled_with_shello

MAX_SECONDS = 10
_MAX_BYTES = 16_000_000
_SLOW_SECONDS = 0.5
_POLL_SECONDS = 0.02


class ReplyChannel:
    """A pseudo-terminal that completers write to, since any process can open one by its path.

    A reply is fields that end in NUL: `ID<`, the process group, any number more, and `ID>`.
    """

    def __init__(self) -> None:
        self._fd, self._slave = os.openpty()
        tty.setraw(self._slave)
        self.path = os.ttyname(self._slave)
        self._newest: str | None = None
        self._reading = threading.Lock()
        self._is_closed = False
        self.has_killed = False  # the last request's process

    def ask(self, send: Callable[[str], bool]) -> list[str] | None:
        """Returns a reply's fields, or None if `send`, which takes the request's id, fails.

        Raises TimeoutError if it takes too long, or if a newer request has come.
        """
        request = self._newest = os.urandom(4).hex()
        with self._reading:
            return self._read(request) if not self._is_closed and send(request) else None

    def close(self) -> None:
        self._newest = None
        with self._reading:
            self._is_closed = True
            os.close(self._fd)
            os.close(self._slave)

    def _read(self, request: str) -> list[str]:
        opening, closing = f"\0{request}<\0".encode(), f"\0{request}>\0".encode()
        received, started = bytearray(), time.monotonic()
        group, is_watched, self.has_killed = 0, False, False
        with contextlib.ExitStack() as cleanup:
            while not received.endswith(closing):
                if select.select([self._fd], [], [], _POLL_SECONDS)[0]:
                    received += os.read(self._fd, 1 << 16)
                if not group:
                    number, is_whole, _ = received.partition(opening)[2].partition(b"\0")
                    group = int(number) if is_whole and number.isdigit() else 0
                waited = time.monotonic() - started
                is_replaced = self._newest != request and (group or waited > _SLOW_SECONDS)
                if is_replaced or waited > MAX_SECONDS or len(received) > _MAX_BYTES:
                    if group:
                        signal_group(group, signal.SIGKILL)
                    self.has_killed = True
                    raise TimeoutError
                if group and waited > _SLOW_SECONDS and not is_watched:
                    cleanup.enter_context(signalled_with_shello(group, "KILL"))
                    is_watched = True
        return os.fsdecode(bytes(received.partition(opening)[2])).split("\0")[1:-2]
