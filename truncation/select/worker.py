"""Runs a `Truncator` in a process of its own, so that a long output is read on two cores.

Pickles go down a pipe: the truncator's arguments, pieces of text, then those of `finish`. One
rendering comes back.
"""

import contextlib
import gc
import pickle
import sys
import weakref
from collections import deque
from typing import IO, TYPE_CHECKING

from truncation.child_process import start_child, stop_child
from truncation.text.rendering import RenderContext, Rendering

if TYPE_CHECKING:
    from concurrent.futures import Future

_READY = b"!"
_PIECE_BYTES = 1 << 20
_MAX_BACKLOG = 4  # pieces
_LOST = "[no digest: the process that was reading this output was killed]\n"


class Worker:
    """Has the methods of a `Truncator`, and passes each call to one in a child."""

    def __init__(self, *arguments: object) -> None:
        """Raises OSError where no second process can be had."""
        from concurrent.futures import ThreadPoolExecutor

        child = start_child("digest")
        self._stop = weakref.finalize(self, stop_child, child)
        assert child.stdin and child.stdout
        self._requests, self._answers = child.stdin, child.stdout
        if self._answers.read(len(_READY)) != _READY:
            raise OSError("the worker did not start")
        self._sender = ThreadPoolExecutor(1, "digest")
        self._sending: deque[Future[None]] = deque()
        self._send(arguments)

    def feed(self, text: bytes) -> None:
        for start in range(0, len(text), _PIECE_BYTES):
            self._send(text[start : start + _PIECE_BYTES])

    def finish(self, context: RenderContext, *arguments: object) -> Rendering:
        self._send((context, *arguments))
        try:
            rendering: Rendering = pickle.load(self._answers)
        except (EOFError, pickle.UnpicklingError):
            rendering = Rendering(context.title() + _LOST + context.footer())
        finally:
            self._stop()
            self._sender.shutdown()
        return rendering

    def _send(self, message: object) -> None:
        self._sending.append(self._sender.submit(_write, self._requests, message))
        if len(self._sending) > _MAX_BACKLOG:
            self._sending.popleft().result()


def serve_digest() -> None:
    requests, answers = sys.stdin.buffer, sys.stdout.buffer
    answers.write(_READY)
    answers.flush()
    gc.disable()  # a survey makes many lists, and few cycles
    from truncation.select.truncator import Truncator

    truncator = Truncator(*pickle.load(requests))
    while isinstance(message := pickle.load(requests), bytes):
        truncator.feed(message)
    _write(answers, truncator.finish(*message))


def _write(pipe: IO[bytes], message: object) -> None:
    with contextlib.suppress(OSError, ValueError):  # the reader has gone, or was stopped
        pipe.write(pickle.dumps(message))
        pipe.flush()
