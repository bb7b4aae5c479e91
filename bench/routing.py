"""Routing and the prompt: one line, a long paste, the first prompt, and a key press."""

import os
import select
import shlex
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import ptyprocess

from bench.harness import Row, best_times, command, print_rows, sandbox
from bench.shell import time_until
from shello.repl.routing import Router
from shello.shell import ShellState
from tests.support.program import PROMPT, SHELLO
from tests.support.routing import install_all, lines

HISTORY_LINES = 100_000  # in Shello's file, and again in bash's
CTRL_R, CTRL_U = b"\x12", b"\x15"


def measure() -> Iterator[Row]:
    yield from _routing()
    yield from _prompt()


def _routing() -> Iterator[Row]:
    with sandbox() as (home, env):
        state = ShellState(cwd=str(home), env={"PATH": install_all(home / "programs")})
        route = Router(state, lambda _: frozenset(), ()).route
        hard = lines("commands") + lines("english")
        ours, asking = best_times(lambda: list(map(route, hard)), command("bash -c 'type ls'", env))
        yield Row("Route a line", ours / len(hard), "asking bash about one word", asking, "< 1 ms")

        script = "kubectl logs api --since 1h | grep -c error\n" * 24_000
        whole, tenth = best_times(
            lambda: route(script), lambda: route(script[: len(script) // 10]), rounds=2
        )
        yield Row("Route a 1 MB paste", whole, "a tenth of it", tenth, "linear")


def _prompt() -> Iterator[Row]:
    with sandbox() as (home, env), sandbox() as (_, empty_env):
        (home / ".bashrc").write_text("sleep 1\n")
        _write_history(home)
        ours, library = [], []
        for _ in range(7):
            ours.append(time_until(PROMPT, [SHELLO], env))
            python = f"{shlex.quote(sys.executable)} -c 'import prompt_toolkit'"
            library += best_times(command(python, env), rounds=1)
        case = f"First prompt, with a slow rc file and {HISTORY_LINES:,} lines of history"
        yield Row(case, min(ours), "import prompt_toolkit", min(library), "≤ 1.5×")

        case = f"Slowest key press, with {HISTORY_LINES:,} lines of history"
        yield Row(case, _slowest_key(env), "no history", _slowest_key(empty_env), "≤ 50 ms")


def _write_history(home: Path) -> None:
    (home / ".shello_cli").mkdir()
    entries = (f"kubectl -n shop logs api-{n:x} --since {n % 60}m\n" for n in range(HISTORY_LINES))
    text = "".join(entries)
    for name in (".shello_cli/history", ".bash_history"):
        (home / name).write_text(text)


def _start(env: dict[str, str]) -> ptyprocess.PtyProcess:
    process = ptyprocess.PtyProcess.spawn([SHELLO], env=env, cwd=env["HOME"])
    _read_until(process, PROMPT.encode())
    return process


def _read_until(process: ptyprocess.PtyProcess, wanted: bytes) -> None:
    seen = b""
    while wanted not in seen:
        seen += os.read(process.fd, 1 << 16)


def _slowest_key(env: dict[str, str]) -> float:
    """Times keys that match no entry, and so search all of them; then the same under Ctrl-R."""
    process = _start(env)
    time.sleep(1.5)
    slowest = 0.0
    for key in b"git log -p" + CTRL_U + CTRL_R + b"api-z":
        while select.select([process.fd], [], [], 0.05)[0]:
            os.read(process.fd, 1 << 16)
        start = time.perf_counter()
        os.write(process.fd, bytes([key]))
        os.read(process.fd, 1 << 16)
        slowest = max(slowest, time.perf_counter() - start)
    process.close()
    return slowest


if __name__ == "__main__":
    print_rows(measure())
