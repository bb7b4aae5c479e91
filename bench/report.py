"""Looking without a model: errors, differences and windows on 100 MB, and a long report."""

import random
import sys
from collections.abc import Iterator
from pathlib import Path

from bench.harness import Row, best_times, command, print_rows, sandbox

LINES = 1_100_000
STORE = """
import sys
from shello.conversation import Store, events as e
from shello.messages import AssistantMessage

def turn(n):
    name, line = f"cmd_{n:03}", f"ERROR job {n} could not reach db-2"
    return [
        e.Asked(f"why did job {n} fail?", "/"),
        e.Judged(f"cat {n}.log", "auto", "it reads", "unasked", call_id=name),
        e.CommandStarted(name, f"cat {n}.log", "/", "model", name),
        e.CommandFinished(e.Evidence(name, f"1: {line}\\n" * 60), 1, "/", 9, 9, call_id=name),
        e.Replied(AssistantMessage(f"The **database** is down [{name}:1]."), "p", "m"),
        e.Cited((e.Citation(name, 1, 1, (line,)),)),
        e.TurnEnded("answered"),
    ]

for turns in 200, 2000:
    Store().append(f"{turns}x", 0, [event for n in range(1, turns + 1) for event in turn(n)])
"""
LOOK = (
    "import pathlib, truncation as t; "
    "cache = t.OutputCache(pathlib.Path.home() / '.shello_cli/cache'); "
    "a, b = (cache.open('standalone', f'cmd_00{n}') for n in (1, 2)); "
)


def write_log(path: Path, seed: int) -> None:
    """Four hours of a busy service, of whose lines one in a hundred is an error."""
    rng = random.Random(seed)
    with path.open("w") as file:
        for n in range(LINES):
            second = n * 4 * 3600 // LINES
            stamp = f"2027-01-02T{second // 3600:02}:{second // 60 % 60:02}:{second % 60:02}"
            event = "INFO GET /cart 200" if rng.random() > 0.01 else "ERROR db-2 refused"
            request = f"request={rng.getrandbits(64):016x} user={n % 9973}"
            file.write(f"{stamp}.{n % 1000:03}Z {event} in {n % 97} ms {request}\n")


def measure() -> Iterator[Row]:
    with sandbox() as (home, env):

        def row(case: str, ours: str, name: str, theirs: str, target: str = "") -> Row:
            mine, baseline = best_times(command(ours, env), command(theirs, env), rounds=2)
            return Row(case, mine, name, baseline, target)

        for seed, name in enumerate("ab"):
            write_log(home / name, seed)
            command(f"shello digest < {name}", env)()
        python, sed = sys.executable, "sed -E 's/[0-9a-f]*[0-9][0-9a-f]*//g'"
        yield row(
            "Distinct errors in 100 MB",
            f'{python} -c "{LOOK}t.errors_in(a)"',
            "grep -iE, sed, sort, uniq -c",
            f"grep -iE 'err|fail|fatal|panic|exception| 5[0-9][0-9] ' a | {sed} | sort | uniq -c",
            "≤ 1.5×",
        )
        yield row(
            "The difference between two such logs",
            f'{python} -c "{LOOK}t.difference_between(a, b)"',
            "tr -d, sort -u, diff",
            "tr -d 0-9a-f < a | sort -u > a.u; tr -d 0-9a-f < b | sort -u | diff a.u -",
            "≤ 1.5×",
        )
        yield row(
            "Ten minutes of 100 MB",
            "shello show cmd_001 --conversation standalone --since 03:10 --until 03:19 2>&1",
            "awk",
            """awk '$1 >= "2027-01-02T03:10" && $1 < "2027-01-02T03:20"' a""",
            "≤ 1.5×",
        )
        (home / "store.py").write_text(STORE)
        command(f"{python} store.py", env)()
        for form in "markdown", "html":
            yield row(
                f"A report of 2,000 turns, as {form}",
                f"shello report 2000x --format {form}",
                "200 turns",
                f"shello report 200x --format {form}",
                "≤ 10×",
            )


if __name__ == "__main__":
    print_rows(measure())
