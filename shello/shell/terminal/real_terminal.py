"""Writes to the user's real terminal, and puts it in raw mode. POSIX only."""

import contextlib
import os
import select
import signal
import termios
import threading
import tty
from collections.abc import Callable, Iterator

KEYBOARD, SCREEN, ERRORS = 0, 1, 2


@contextlib.contextmanager
def raw(on_resize: Callable[[], None]) -> Iterator[None]:
    """Puts the terminal in raw mode for the block: every key, Ctrl-C too, is only a byte."""
    with contextlib.ExitStack() as undo:
        if threading.current_thread() is threading.main_thread():
            previous = signal.signal(signal.SIGWINCH, lambda *_: on_resize())
            undo.callback(signal.signal, signal.SIGWINCH, previous)
        on_resize()
        undo.callback(_restore, termios.tcgetattr(KEYBOARD))
        tty.setraw(KEYBOARD, termios.TCSANOW)
        yield


@contextlib.contextmanager
def unbuffered() -> Iterator[None]:
    """Lets keys be read one by one, with no echo, for the block. Ctrl-C is still a signal."""
    modes = termios.tcgetattr(KEYBOARD)
    try:
        tty.setcbreak(KEYBOARD, termios.TCSANOW)
        yield
    finally:
        _restore(modes)


def show(data: bytes, fd: int = SCREEN) -> None:
    """Writes all of the bytes, unbuffered."""
    view = memoryview(data)
    while view:
        try:
            view = view[os.write(fd, view) :]
        except BlockingIOError:  # an earlier program left the terminal non-blocking
            select.select([], [fd], [])


def _restore(modes: "termios._AttrReturn") -> None:
    with contextlib.suppress(termios.error):  # the terminal may have hung up
        termios.tcsetattr(KEYBOARD, termios.TCSANOW, modes)
