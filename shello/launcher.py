"""Drops the second copy of a signal, which the one-file binary's launcher forwards."""

import contextlib
import math
import os
import signal
import time
from collections.abc import Callable
from pathlib import Path
from types import FrameType

WAIT_SECONDS = 0.02
MAX_WAITS = 100
SAME_SIGNAL_SECONDS = 0.05

Handler = Callable[[int, FrameType | None], object]


def ignoring_forwarded(handler: Handler) -> Handler:
    """Returns a handler that runs once for both copies. Two would cut a clean-up short."""
    handled_at = -math.inf

    def once(number: int, frame: FrameType | None) -> None:
        nonlocal handled_at
        # The copy may come before this line takes effect, and is then handled within this call.
        outermost = signal.signal(number, lambda *_: None)  # this one, or one that calls it
        is_handled = time.monotonic() - handled_at < SAME_SIGNAL_SECONDS
        try:
            _wait_for_the_launcher()
        finally:
            signal.signal(number, outermost)
        if not is_handled:
            handled_at = time.monotonic()
            handler(number, frame)

    return once


def _wait_for_the_launcher() -> None:
    """Waits until the launcher sleeps again, which only Linux tells. That can take long."""
    status = Path(f"/proc/{os.getppid()}/status")
    for _ in range(MAX_WAITS):
        is_awake = False
        with contextlib.suppress(OSError):
            is_awake = b"\nState:\tR" in status.read_bytes()
        time.sleep(WAIT_SECONDS)
        if not is_awake:
            return
