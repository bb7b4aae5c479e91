"""Work that reads the disk, kept off the input thread.

The threads are daemons and nothing joins them: a hung network mount must not hold up Enter.
"""

import asyncio
import contextlib
import threading
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def in_background(work: Callable[[], T], then: Callable[[T], None]) -> None:
    """Calls `then` on the input thread, unless this prompt has ended."""
    loop = asyncio.get_running_loop()

    def run() -> None:
        result = work()
        with contextlib.suppress(RuntimeError):  # the loop has closed
            loop.call_soon_threadsafe(then, result)

    threading.Thread(target=run, daemon=True).start()
