"""The digest of metrics, beside Python merely parsing them."""

import sys
from collections.abc import Iterator

from bench.harness import Row, best_times, command, print_rows, sandbox
from tests.support import metrics

_JSON = "import json; json.load(open('input'))"
_CSV = "import csv; list(csv.reader(open('input')))"


def measure() -> Iterator[Row]:
    cases = {
        "A Prometheus reply of 1,000 series of 240 samples": (
            metrics.matrix(*metrics.pods(lambda n: metrics.steady(n, 240), 1000)),
            "json.load",
            _JSON,
        ),
        "A CSV of 100,000 samples": (metrics.csv(metrics.steady(size=100_000)), "csv.reader", _CSV),
    }
    with sandbox() as (home, env):
        for name, (text, baseline, script) in cases.items():
            (home / "input").write_text(text)
            ours, theirs = best_times(
                command("shello digest input", env),
                command(f'{sys.executable} -c "{script}"', env),
                rounds=3,
            )
            yield Row(name, ours, baseline, theirs)


if __name__ == "__main__":
    print_rows(measure())
