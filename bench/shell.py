"""The REPL on a real terminal: the first prompt, a trivial command, and a flood of output."""

import contextlib
import os
import random
import select
import statistics
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import psutil
import ptyprocess

from bench.harness import Row, best_times, print_rows, sandbox
from tests.support.program import PROMPT, SHELLO

MEGABYTE = 1_000_000
DONE = "finished-42"
SAY_DONE = "echo finished-$((6*7))"  # its echo on the screen does not match


class RawTerminal:
    """A terminal that only counts, so that it is never what holds the program back."""

    def __init__(self, argv: list[str], env: dict[str, str]) -> None:
        self._process = ptyprocess.PtyProcess.spawn(
            argv, env=env, cwd=env["HOME"], dimensions=(40, 120)
        )
        self._process.delayafterclose, self._process.delayafterterminate = 0.02, 0.2
        self._unread = b""

    def wait_for(self, text: str) -> None:
        wanted = text.encode()
        while wanted not in self._unread:
            data = os.read(self._process.fd, 1 << 16)
            if b"\x1b[6n" in data:
                self.send("\x1b[10;1R")
            self._unread = self._unread[-64:] + data
        self._unread = self._unread.partition(wanted)[2]

    def skip_output(self, quiet_seconds: float) -> None:
        while select.select([self._process.fd], [], [], quiet_seconds)[0]:
            os.read(self._process.fd, 1 << 16)
        self._unread = b""

    def send(self, keys: str) -> None:
        os.write(self._process.fd, keys.encode())

    def run(self, line: str) -> float:
        """Runs a line, and returns the seconds from Enter to the next prompt."""
        self.send(line)
        time.sleep(0.05)  # typing has been drawn
        start = time.perf_counter()
        self.send("\r")
        self.wait_for(DONE)
        self.wait_for(PROMPT)
        return time.perf_counter() - start

    def resident_megabytes(self) -> float:
        return psutil.Process(self._process.pid).memory_info().rss / MEGABYTE

    def close(self) -> None:
        self._process.close(force=True)


@contextlib.contextmanager
def at_prompt(argv: list[str], env: dict[str, str]) -> Iterator[RawTerminal]:
    with contextlib.closing(RawTerminal(argv, env)) as screen:
        screen.wait_for(PROMPT)
        time.sleep(1)  # what loads behind the first prompt has loaded
        yield screen


def time_until(text: str, argv: list[str], env: dict[str, str]) -> float:
    start = time.perf_counter()
    with contextlib.closing(RawTerminal(argv, env)) as screen:
        screen.wait_for(text)
        return time.perf_counter() - start


def first_prompt() -> Row:
    with sandbox() as (home, env):
        (home / ".bashrc").write_text("sleep 30\n")
        importing = [sys.executable, "-c", f"import prompt_toolkit; print('{DONE}')"]
        pairs = [
            (time_until(PROMPT, [SHELLO], env), time_until(DONE, importing, env)) for _ in range(12)
        ]
    ours, theirs = map(min, zip(*pairs, strict=True))
    return Row("First prompt, with a 30 s rc file", ours, "import prompt_toolkit", theirs, "≤ 1.5×")


def trivial_command() -> Row:
    with sandbox() as (home, env):
        (home / ".bashrc").write_text(f"PS1='{PROMPT} '\n")
        with at_prompt([SHELLO], env) as shello, at_prompt(["bash"], env) as bash:
            pairs = [(shello.run(SAY_DONE), bash.run(SAY_DONE)) for _ in range(30)]
    ours, theirs = map(statistics.median, zip(*pairs, strict=True))
    return Row("`echo`, from Enter to the next prompt", ours, "bash", theirs, "≤ 15 ms more")


def write_log(path: Path, size: int) -> None:
    choose = random.Random(1)

    def line() -> str:
        when = f"2026-03-14T09:{choose.randrange(60):02}:{choose.randrange(60):02}Z"
        level = choose.choices(["INFO", "WARN", "ERROR"], [98, 1, 1])[0]
        route = f"/v1/{choose.choice(['orders', 'users', 'carts'])}/{choose.randrange(10**6)}"
        request = f"request={choose.getrandbits(64):x}"
        return f"{when} {level} api {request} GET {route} took={choose.randrange(900)}ms\n"

    with path.open("w") as log:
        while log.tell() < size:
            log.writelines(line() for _ in range(1000))


def flood() -> Iterator[Row]:
    with sandbox() as (home, env):
        write_log(home / "app.log", 100 * MEGABYTE)
        (home / ".bashrc").write_text(f"PS1='{PROMPT} '\n")
        script = ["script", "-q", os.devnull]
        with at_prompt([SHELLO], env) as shello, at_prompt(script, env) as peer:
            shello.run(f"head -c {10 * MEGABYTE} app.log; {SAY_DONE}")
            small = shello.resident_megabytes()
            line = f"cat app.log; {SAY_DONE}"
            ours, theirs = best_times(lambda: shello.run(line), lambda: peer.run(line), rounds=2)
            large = shello.resident_megabytes()
    yield Row("`cat` of a 100 MB log", ours, "script", theirs, "≤ 2×")
    yield Row("Memory after that, twice", large, "after 10 MB", small, "flat", "MB")


def measure() -> Iterator[Row]:
    yield first_prompt()
    yield trivial_command()
    yield from flood()


if __name__ == "__main__":
    print_rows(measure())
