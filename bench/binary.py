"""The one-file binary beside the installed program. It is built first, unless $SHELLO names one."""

import os
import shlex
import subprocess
from collections.abc import Iterator
from pathlib import Path

from bench.harness import Row, best_times, command, print_rows, sandbox
from bench.shell import time_until
from tests.support.model_server import ModelServer
from tests.support.program import INSTALLED, PROMPT, ROOT, SHELLO
from tests.support.scripts import write_log

BASELINE = "installed"
CASES = {"`digest` of 100 lines": "digest app.log", "`-p`, answered at once": "-p hello"}


def measure() -> Iterator[Row]:
    binary = Path(SHELLO)
    if binary == INSTALLED:
        subprocess.run(ROOT / "build.sh", stdout=subprocess.DEVNULL, check=True)
        binary = ROOT / "dist/shello"
    programs = str(binary), str(INSTALLED)
    yield Row("Size", os.path.getsize(binary) / 1e6, "limit", 70, "≤ 1×", "MB")

    with sandbox() as (home, env), ModelServer() as server:
        env |= server.env | {"TMPDIR": str(home)}
        server.respond_with("Hello.")
        write_log(home / "app.log", lines=100)
        rounds = [[time_until(PROMPT, [program], env) for program in programs] for _ in range(7)]
        ours, installed = map(min, zip(*rounds, strict=True))
        yield Row("First prompt", ours, BASELINE, installed, "≤ 0.7 s")
        for case, arguments in CASES.items():
            lines = (f"{shlex.quote(program)} {arguments}" for program in programs)
            ours, installed = best_times(*(command(line, env) for line in lines))
            yield Row(case, ours, BASELINE, installed)


if __name__ == "__main__":
    print_rows(measure())
