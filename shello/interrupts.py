"""Defers Ctrl-C where it would leave a command, the log or the screen half done.

The signal handler itself is in `shello.cli.signals`.
"""

import contextlib
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from types import CodeType
from typing import TYPE_CHECKING, Protocol, TypeVar

from shello.errors import ShelloError

if TYPE_CHECKING:
    from shello.launcher import Handler

F = TypeVar("F", bound=Callable[..., object])
SIGNAL_DEFERRING: set[CodeType] = set()
_POLL_SECONDS = 0.02


def defer_signals(function: F) -> F:
    """Marks a function that signals must not interrupt. They are raised once it returns.

    The function is not wrapped: the handler looks for it on the stack, so a call costs no more.
    """
    SIGNAL_DEFERRING.add(function.__code__)
    return function


@contextlib.contextmanager
def prefer_signal() -> Iterator[None]:
    """Raises the signal's own exception if the clean-up after a signal fails too.

    Such a failure, as on a terminal that has hung up, is not worth reporting.
    """
    try:
        yield
    except ShelloError:
        raise
    except Exception as error:
        cause: BaseException | None = error
        while cause and not isinstance(cause, KeyboardInterrupt | SystemExit):
            cause = cause.__context__
        if cause:
            raise cause from None
        raise


@contextlib.contextmanager
def ignore_sigint() -> Iterator[None]:
    """Ignores SIGINT inside the block.

    A line editor reads Ctrl-C as a key, so a signal was meant for what ran before it.
    """
    previous = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)


def interruptible_input(prompt: str) -> str:
    """Reads a line from a terminal, and raises for Ctrl-C whenever it comes.

    `input` misses a signal that lands between its prompt and its read, and then waits for Enter.
    """
    import select

    print(prompt, end="", flush=True)
    while sys.platform != "win32" and not select.select([sys.stdin], [], [], _POLL_SECONDS)[0]:
        pass  # Python runs the handlers of pending signals between two waits
    return input()


class Stoppable(Protocol):
    """A source of output that can be stopped, such as a running command."""

    def __iter__(self) -> Iterator[bytes]: ...
    def stop(self) -> None: ...


class Interrupt:
    """A request to stop, which worker threads see as well."""

    def __init__(self) -> None:
        self.requested = False
        self.presses = 0  # of Ctrl-C, while it was deferred
        self._deferring: set[int] = set()

    def check(self) -> None:
        """Raises KeyboardInterrupt if a stop has been requested."""
        if self.requested:
            raise KeyboardInterrupt

    def request_and_wait(self) -> None:
        """Requests a stop, and returns once no other thread has a command running."""
        self.requested = True
        while self._deferring - {threading.get_ident()}:
            with contextlib.suppress(KeyboardInterrupt):  # to leave now would leave them running
                time.sleep(_POLL_SECONDS)

    @contextlib.contextmanager
    def deferred(self) -> Iterator[None]:
        """Turns Ctrl-C inside the block into a request, and raises it after the block."""
        with contextlib.ExitStack() as stack:
            self._deferring.add(threading.get_ident())
            stack.callback(self._deferring.discard, threading.get_ident())
            self.check()
            if threading.current_thread() is threading.main_thread():
                previous = signal.signal(signal.SIGINT, self._press_counter())
                stack.callback(signal.signal, signal.SIGINT, previous)
            yield
        self.check()

    def stopping(self, source: Stoppable) -> Iterator[bytes]:
        """Yields the source's output, and stops it on request. Its last output is yielded too."""
        stopped = False
        for chunk in source:
            yield chunk
            if self.requested and not stopped:
                stopped = True
                source.stop()

    def _press_counter(self) -> "Handler":
        if not getattr(sys, "frozen", False):
            return self._count_press
        from shello.launcher import ignoring_forwarded

        return ignoring_forwarded(self._count_press)

    def _count_press(self, *_: object) -> None:
        self.requested = True
        self.presses += 1
