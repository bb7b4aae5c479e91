"""`shello digest` against `gzip -1` on the same bytes, with start-up, masking and caching.

python -m bench.digest             speed, start-up, and memory on 5 GB
python -m bench.digest --memory N  memory alone, on N gigabytes of lines that never repeat
"""

import random
import string
import sys
import tarfile
from collections.abc import Callable, Iterator
from pathlib import Path
from subprocess import DEVNULL, PIPE

import psutil

from bench.corpus import cases
from bench.harness import Row, best_times, command, print_rows, sandbox
from tests.support.program import SHARED, SHELLO

SIZE = 100_000_000
ROUTES = ["cart", "orders", "users", "search", "checkout", "health"]
FAULTS = ["connection refused", "timed out", "deadlock detected", "no route to host"]

Writer = Callable[[random.Random, int], str]


def _time(n: int) -> str:
    return (
        f"2031-03-04T{n // 360_000 % 24:02}:{n // 6000 % 60:02}:{n // 100 % 60:02}.{n % 1000:03}Z"
    )


def service(r: random.Random, n: int) -> str:
    status = 404 if r.random() < 0.02 else 200
    return (
        f"{_time(n)} INFO [worker-{r.randrange(16)}] GET /{r.choice(ROUTES)}/{r.getrandbits(20)}"
        f" status={status} took={r.randrange(900)}ms trace={r.getrandbits(64):016x}\n"
    )


def json_lines(r: random.Random, n: int) -> str:
    return (
        f'{{"time":"{_time(n)}","level":"info","msg":"served","route":"/{r.choice(ROUTES)}",'
        f'"status":200,"ms":{r.randrange(900)},"trace":"{r.getrandbits(64):016x}","error":null}}\n'
    )


def errors(r: random.Random, n: int) -> str:
    return (
        f"{_time(n)} ERROR [worker-{r.randrange(16)}] {r.choice(ROUTES)} {r.getrandbits(48):012x}"
        f" failed for {''.join(r.choices(string.ascii_lowercase, k=7))}: {r.choice(FAULTS)}\n"
    )


def redraws(r: random.Random, n: int) -> str:
    bar = "=" * (n % 1000 // 25)
    end = "\n" if n % 1000 == 999 else ""
    return f"\r\x1b[2KDownloading [{bar:<40}] {n % 1000 / 10}% {r.randrange(9000)} kB/s{end}"


def one_line(r: random.Random, n: int) -> str:
    return f"id={r.getrandbits(64):016x};route={r.choice(ROUTES)};n={n};"


def tokens(r: random.Random, n: int) -> str:
    token = "".join(r.choices(string.ascii_letters + string.digits, k=32))
    return (
        f'10.0.0.{r.randrange(255)} - - [{_time(n)}] "GET /{r.choice(ROUTES)}/{r.getrandbits(20)}'
        f'?access_token={token}&page=2 HTTP/1.1" 200 {r.randrange(9000)} "-" "Mozilla/5.0 (X11)"\n'
    )


def never_repeating(megabytes: int) -> Iterator[bytes]:
    alphabet = (string.ascii_lowercase * 2 + " " * 9 + ":=,").encode() * 4
    alphabet = alphabet[:253] + b"\n" * 3
    r = random.Random(1)
    for _ in range(megabytes):
        yield r.randbytes(1_000_000).translate(alphabet)


SAMPLES: dict[str, Writer] = {
    "One service's log": service,
    "An access log with a new token on each line": tokens,
    "JSON lines": json_lines,
    "Nothing but errors": errors,
    "Progress redraws": redraws,
    "One single line": one_line,
}
SMALL: dict[str, tuple[Writer, int]] = {
    "Digest of a file that fits": (service, 40),
    "Digest of a 40 KB log": (service, 360),
    "Digest of a 100 KB log full of secrets": (tokens, 680),
}


def write_sample(path: Path, writer: Writer) -> None:
    r, n = random.Random(1), 0
    with path.open("wb") as file:
        while file.tell() < SIZE:
            file.write("".join(writer(r, n + step) for step in range(10_000)).encode())
            n += 10_000


def _against_gzip(case: str, path: Path, env: dict[str, str], target: str) -> Row:
    runners = (command(f"cat {path} | {tool}", env) for tool in (f"{SHELLO} digest", "gzip -1"))
    ours, theirs = best_times(*runners, rounds=3)
    return Row(case, ours, "gzip -1", theirs, target)


def peak_memory(megabytes: int) -> Iterator[Row]:
    """Measures resident sizes, so that in their sum shared libraries count twice."""
    largest = total = 0
    with (
        sandbox() as (_, env),
        psutil.Popen([SHELLO, "digest"], stdin=PIPE, stdout=DEVNULL, env=env) as child,
    ):
        for chunk in never_repeating(megabytes):
            child.stdin.write(chunk)
            sizes = [one.memory_info().rss for one in (child, *child.children())]
            largest, total = max(largest, *sizes), max(total, sum(sizes))
    if child.returncode:
        raise SystemExit(f"shello digest ended with status {child.returncode}")
    case = f"Peak memory on {megabytes / 1000:g} GB of distinct lines"
    yield Row(f"{case}, one process", largest / 1e6, "limit", 150, "≤ 1×", "MB")
    yield Row(f"{case}, in all", total / 1e6, "limit", 200, "≤ 1×", "MB")


def service_logs() -> Iterator[bytes]:
    """Yields the logs of the public Nezha incidents, if they are there."""
    for path in sorted(SHARED.glob("incidents/nezha/*.tar.xz")):
        with tarfile.open(path) as archive:
            for member in archive:
                if member.name.endswith(".log") and (file := archive.extractfile(member)):
                    yield file.read()


def measure() -> Iterator[Row]:
    with sandbox() as (home, env):
        path = home / "sample"
        for case, logs, target in (
            ("Public service logs (Nezha), joined", service_logs(), "≤ 1.5×"),
            ("The public corpus of failures, joined", (one.log() for one in cases()), "≤ 2×"),
        ):
            if size := path.write_bytes(b"".join(logs)):
                yield _against_gzip(f"{case}, {size / 1e6:.0f} MB", path, env, target)
        for case, writer in SAMPLES.items():
            write_sample(path, writer)
            yield _against_gzip(f"{case}, 100 MB", path, env, "≤ 3×")
        for case, (writer, count) in SMALL.items():
            r = random.Random(1)
            path.write_text("".join(writer(r, n) for n in range(count)))
            lines = f"{SHELLO} digest {path}", f"{sys.executable} -c pass"
            ours, bare = best_times(*(command(line, env) for line in lines), rounds=10)
            yield Row(case, ours, "python -c pass", bare, "≤ +100 ms")
    yield from peak_memory(5000)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--memory"]:
        print_rows(peak_memory(int(float(sys.argv[2]) * 1000)))
    else:
        print_rows(measure())
