"""What a verdict costs, beside merely splitting the same text into words with shlex."""

import shlex
from collections.abc import Iterator
from functools import partial

from bench.harness import Row, best_times, print_rows, sandbox
from trust import CommandContext, Gate, GatePolicy

CASES = {
    "one read": "kubectl -n shop get pods -o wide",
    "a pipeline": "journalctl -u web --since today | grep -i error | awk '{print $5}' | sort -u",
    "a loop": 'for p in $(kubectl get pods -o name); do kubectl logs "$p" --tail=9 | tail -1; done',
    "a query of psql": "psql -c 'select pid, pg_blocking_pids(pid) from pg_stat_activity'",
    "60 KB of SQL": "psql -c '" + "select pid, mode from pg_locks where not granted;" * 1200 + "'",
    "a 100 KB here-document": "cat > notes <<'END'\n" + "one more line of it\n" * 5000 + "END",
    "100 KB of commands": "".join(f"grep -c error app-{n:05}.log\n" for n in range(3600)),
}


def measure() -> Iterator[Row]:
    with sandbox() as (home, env):
        gate = Gate(GatePolicy(protected=(str(home / ".shello_cli"),)))
        context = CommandContext(str(home), env)
        for case, text in CASES.items():
            small = len(text) < 1000
            runners = partial(gate.judge, text, context), partial(shlex.split, text)
            verdict, split = best_times(*runners, rounds=200 if small else 3)
            yield Row(
                f"Verdict on {case}", verdict, "shlex.split", split, "< 2 ms" if small else ""
            )


if __name__ == "__main__":
    print_rows(measure())
