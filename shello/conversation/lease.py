"""Who holds a lease. It needs no renewing: it ends when its process does."""

import functools
import os


@functools.cache
def this_process() -> tuple[int, float]:
    import psutil

    return os.getpid(), psutil.Process().create_time()


def is_running(pid: int | None, born: float) -> bool:
    """The time of birth tells a process from a later one with the same id."""
    import psutil

    if pid is None:
        return False
    try:
        process = psutil.Process(pid)
        return abs(process.create_time() - born) < 2 and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
