"""Digests of large dumps, beside folding their lines with sort and uniq.

Each is ten times the usual size, and is masked and cached too.
"""

from collections.abc import Callable, Iterator

from bench.harness import Row, best_times, command, print_rows, sandbox
from tests.support import slow_logs, stack_dumps, traces

_INPUTS: dict[str, Callable[[], str]] = {
    "50,000 goroutines": lambda: stack_dumps.goroutines(stack_dumps.contended(238)),
    "10,000 Java threads": lambda: stack_dumps.jstack(stack_dumps.contended(48)),
    "a MySQL slow log of 100 MB": lambda: slow_logs.slow_log(slow_logs.mysql, slow_logs.calls(930)),
    "20,000 traces of 7 spans": lambda: traces.WRITERS["OTLP lines"](traces.checkouts(20_000)),
}


def measure() -> Iterator[Row]:
    with sandbox() as (home, env):
        for name, make in _INPUTS.items():
            (home / "dump").write_text(make())
            ours, theirs = best_times(
                command("shello digest dump", env),
                command("sort dump | uniq -c | sort -rn | head", env),
                rounds=2,
            )
            yield Row(f"Digest {name}", ours, "sort and uniq", theirs)


if __name__ == "__main__":
    print_rows(measure())
