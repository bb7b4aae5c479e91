"""Ctrl-C, held back while a command runs so that it is stopped in order and on record."""

import contextlib
import signal
import threading
import time
from collections.abc import Iterator
from typing import Protocol


class Stoppable(Protocol):
    def __iter__(self) -> Iterator[bytes]: ...
    def stop(self) -> None: ...


class Interrupt:
    """A request to stop, which worker threads see as well."""

    def __init__(self) -> None:
        self.requested = False
        self._deferring: set[int] = set()

    def check(self) -> None:
        if self.requested:
            raise KeyboardInterrupt

    def request_and_wait(self) -> None:
        """Returns once no other thread has a command running."""
        self.requested = True
        while self._deferring - {threading.get_ident()}:
            time.sleep(0.02)

    @contextlib.contextmanager
    def deferred(self) -> Iterator[None]:
        """Ctrl-C inside the block is only noted, and is raised once the block has ended."""
        with contextlib.ExitStack() as stack:
            self._deferring.add(threading.get_ident())
            stack.callback(self._deferring.discard, threading.get_ident())
            self.check()
            if threading.current_thread() is threading.main_thread():
                previous = signal.signal(signal.SIGINT, lambda *_: setattr(self, "requested", True))
                stack.callback(signal.signal, signal.SIGINT, previous)
            yield
        self.check()

    def stopping(self, source: Stoppable) -> Iterator[bytes]:
        """All that the source prints, to its last words after a stop."""
        stopped = False
        for chunk in source:
            yield chunk
            if self.requested and not stopped:
                stopped = True
                source.stop()
