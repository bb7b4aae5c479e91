"""SQL over 100 MB of access log and of JSON lines, beside lnav, from start to exit.

Each query counts requests by status. Rows of processor time include every child process. The last
rows time ways to read that one column in DuckDB alone, which know the format beforehand and read no
other, beside Shello's reader. Needs `lnav`.
"""

import json
import os
import random
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from bench.harness import Row, print_rows, sandbox
from tests.support.program import SHELLO
from truncation.sql.tables import MIN_AGE_SECONDS

SIZE = 100_000_000
ROUNDS = 3
BY_STATUS = "select status, count(*) from log group by 1"
LNAV_QUERIES = {
    "access.log": "select sc_status, count(*) from access_log group by 1",
    "json.log": "select status, count(*) from requests group by 1",
}
LNAV_FORMAT = {  # lnav reads JSON lines only once it has been told their fields
    "$schema": "https://lnav.org/schemas/format-v1.schema.json",
    "requests": {
        "json": True,
        "timestamp-field": "time",
        "level-field": "level",
        "body-field": "msg",
        "value": {"status": {"kind": "integer"}},
    },
}
LINES = "read_csv('access.log', columns = {text: 'TEXT'}, delim = '|', quote = '', header = 0)"
IN_DUCKDB = {
    "one regular expression": (
        rf"""select regexp_extract(text, '^\S+ \S+ \S+ \[[^]]+\] "[^"]*" (\d+)', 1), count(*)"""
        f" from {LINES} group by 1"
    ),
    "cells by spaces": "select #7, count(*) from read_csv('access.log', delim = ' ') group by 1",
}


class Cost(NamedTuple):
    wall: float
    processor: float
    megabytes: float  # of the largest process


def write_logs(home: Path) -> None:
    chance, start = random.Random(1), datetime(2026, 4, 17, tzinfo=UTC)
    with (home / "access.log").open("w") as access, (home / "json.log").open("w") as lines:
        written = [0, 0]
        for n in range(SIZE):
            at, ms = start + timedelta(seconds=n / 20), round(chance.lognormvariate(3, 1))
            status = chance.choices([200, 404, 500], [980, 17, 3])[0]
            path, client = f"/api/cart/{chance.randrange(99_999)}", f"198.51.100.{n * 7 % 250}"
            written[0] += access.write(
                f'{client} - - [{at:%d/%b/%Y:%H:%M:%S} +0000] "GET {path} HTTP/1.1" {status} '
                f'{n % 9000} "-" "Mozilla/5.0" rt={ms / 1000:.3f} upstream=10.0.1.{n % 7}:8080\n'
            )
            if written[1] < SIZE:
                record = {"time": at.isoformat(timespec="milliseconds"), "level": "info"}
                request = {"id": chance.randbytes(8).hex(), "method": "GET", "url": path}
                fields = {"req": request, "client": client, "status": status, "duration_ms": ms}
                written[1] += lines.write(json.dumps(record | fields | {"msg": "served"}) + "\n")
            if written[0] > SIZE:
                break
    (folder := home / ".lnav/formats/installed").mkdir(parents=True)
    (folder / "requests.json").write_text(json.dumps(LNAV_FORMAT))
    time.sleep(MIN_AGE_SECONDS)


def cost_of(argv: list[str], env: dict[str, str]) -> Cost:
    start = time.perf_counter()
    with subprocess.Popen(argv, env=env, cwd=env["HOME"], stdout=subprocess.PIPE) as process:
        assert process.stdout and b"500" in process.stdout.read(), argv
        usage = os.wait4(process.pid, 0)[2]
    kilobytes = usage.ru_maxrss / (1024 if sys.platform == "darwin" else 1)
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, kilobytes / 1000)


def best(costs: list[Cost]) -> Cost:
    return Cost(*map(min, zip(*costs, strict=True)))


def measure() -> Iterator[Row]:
    with sandbox() as (home, env):
        write_logs(home)

        def first(sql: str, name: str) -> Cost:
            shutil.rmtree(home / ".shello_cli/cache/tables", ignore_errors=True)
            return cost_of([SHELLO, "query", sql, name], env)

        colds = {}
        for name, theirs in LNAV_QUERIES.items():
            rounds = [
                (
                    first(BY_STATUS, name),
                    cost_of([SHELLO, "query", f"{BY_STATUS} order by 2", name], env),
                    cost_of(["lnav", "-n", "-c", f";{theirs}", name], env),
                )
                for _ in range(ROUNDS)
            ]
            cold, warm, lnav = (best(list(costs)) for costs in zip(*rounds, strict=True))
            colds[name] = cold
            yield Row(f"{name}, first query", cold.wall, "lnav", lnav.wall, "≤ 1×")
            yield Row(f"{name}, later query", warm.wall, "lnav", lnav.wall, "≤ 0.25×")
            yield Row(f"{name}, first, processor time", cold.processor, "lnav", lnav.processor)

        small = colds["access.log"]
        subprocess.run(f"cat{' access.log' * 10} > large.log", shell=True, cwd=home, check=True)
        peak = first(BY_STATUS, "large.log").megabytes
        yield Row("Peak memory at 1 GB", peak, "at 100 MB", small.megabytes, "flat", "MB")

        everything = first("select * from log where status = 500", "access.log")
        name = "every column"
        yield Row("The named columns, processor time", small.processor, name, everything.processor)
        for name, sql in IN_DUCKDB.items():
            program = f"import duckdb; print(duckdb.sql({sql!r}).fetchall())"
            native = best([cost_of([sys.executable, "-c", program], env) for _ in range(ROUNDS)])
            yield Row("Shello's reader, processor time", small.processor, name, native.processor)


if __name__ == "__main__":
    print_rows(measure())
