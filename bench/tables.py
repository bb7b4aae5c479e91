"""The summary of a table of 30 MB, beside awk counting one of its columns."""

from collections.abc import Iterator

from bench.harness import Row, best_times, command, print_rows, sandbox
from tests.support.tables import sockets

_COUNT = "awk '{n[$1]++} END {for (state in n) print state, n[state]}' sockets.txt"


def measure() -> Iterator[Row]:
    header, _, rows = sockets(bad=True).partition("\n")
    with sandbox() as (home, env):
        copies = (rows.replace("10.1.0.", f"10.{n % 9}.{n % 7}.") for n in range(490))
        (home / "sockets.txt").write_text(f"{header}\n{''.join(copies)}")
        ours, theirs = best_times(
            command("shello digest sockets.txt", env), command(_COUNT, env), rounds=2
        )
        yield Row("Mask, cache and summarise 440,000 sockets", ours, "awk", theirs)


if __name__ == "__main__":
    print_rows(measure())
