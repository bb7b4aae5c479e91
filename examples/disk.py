"""An upload worker fills its volume: a temporary folder, with a pretend size of 1 MB."""

import errno
import os
import signal
import sys
import tempfile
import time
from pathlib import Path

CAPACITY = 1_000_000
UPLOADS = 2400
RELEASE_AT = 800
START = time.time() - UPLOADS


def say(second, level, message):
    stamp = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(START + second))
    print(f'time={stamp} level={level} msg="{message}"')


def used(volume):
    return sum(file.stat().st_size for file in volume.iterdir())


def append(volume, name, size):
    if used(volume) + size > CAPACITY:
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), name)
    with open(volume / name, "ab") as file:
        file.write(bytes(size))


def store(volume, number, tracing):
    try:
        append(volume, "uploads.dat", 100)
        if tracing:
            append(volume, "trace.log", 600)
    except OSError as error:
        say(number, "error", f"upload {number} lost: {error}")
        return False
    say(number, "info", f"stored upload {number} in {3 + number % 17} ms")
    return True


def main(volume, healthy):
    lost = 0
    for number in range(1, UPLOADS + 1):
        tracing = number >= RELEASE_AT and not healthy
        if tracing and number == RELEASE_AT:
            say(number, "warn", "settings reloaded: TRACE_UPLOADS=1, and trace.log has no rotation")
        lost += not store(volume, number, tracing)
        if number % 200 == 0:
            share = 100 * used(volume) // CAPACITY
            say(number, "warn" if share > 80 else "info", f"the volume is {share}% full")
    for file in sorted(volume.iterdir()):
        print(f"{file.stat().st_size // 1000:>5} kB  {file.name}")
    return 1 if lost else 0


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the folder goes then too
    with tempfile.TemporaryDirectory(prefix="shello-example-") as folder:
        sys.exit(main(Path(folder), healthy="--healthy" in sys.argv))
