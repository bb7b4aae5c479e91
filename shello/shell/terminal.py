"""The user's real terminal. POSIX only."""

import contextlib
import os
import select
import signal
import termios
import threading
import tty
from collections.abc import Callable, Iterator

KEYBOARD, SCREEN = 0, 1


@contextlib.contextmanager
def raw(on_resize: Callable[[], None]) -> Iterator[None]:
    """Makes the real terminal a plain wire: every key, Ctrl-C too, is only a byte."""
    with contextlib.ExitStack() as undo:
        if threading.current_thread() is threading.main_thread():
            _handle(undo, signal.SIGWINCH, lambda *_: on_resize())
            for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT):
                if signal.getsignal(number) == signal.SIG_DFL:
                    _handle(undo, number, _unwind)
        on_resize()
        undo.callback(_restore, termios.tcgetattr(KEYBOARD))
        tty.setraw(KEYBOARD, termios.TCSANOW)
        yield


def show(data: bytes) -> None:
    view = memoryview(data)
    while view:
        try:
            view = view[os.write(SCREEN, view) :]
        except BlockingIOError:  # an earlier program left the terminal non-blocking
            select.select([], [SCREEN], [])


def _handle(undo: contextlib.ExitStack, number: int, handler: "signal._HANDLER") -> None:
    undo.callback(signal.signal, number, signal.signal(number, handler))


def _unwind(number: int, _: object) -> None:
    """Dying on the spot would leave the terminal raw."""
    raise SystemExit(128 + number)


def _restore(modes: "termios._AttrReturn") -> None:
    with contextlib.suppress(termios.error):  # the terminal may have hung up
        termios.tcsetattr(KEYBOARD, termios.TCSANOW, modes)
