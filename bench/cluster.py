"""Triage of a cluster's objects as JSON: four pods to a workload, and one workload that crashes."""

import sys
from collections.abc import Iterator

from bench.harness import Row, best_times, command, print_rows, sandbox
from tests.support.kube_objects import app, as_json, crashing, env, node, service
from tests.support.program import SHELLO

VARIABLES = {f"SETTING_{n}": f"value-{n}" for n in range(30)}  # for pods of a usual size


def objects(pods: int) -> Iterator[dict[str, object]]:
    yield node("n1")
    for n in range(pods // 4):
        settings = env(NEXT_ADDR=f"app{n // 2}:80", **VARIABLES)
        yield from app(f"app{n}", None if n else crashing(), replicas=4, pods=4, env=settings)
        yield service(f"app{n}")


def measure() -> Iterator[Row]:
    with sandbox() as (home, environment):
        for pods in 1_000, 10_000:
            (home / "objects.json").write_text(as_json(list(objects(pods))))
            triage = command(f"{SHELLO} triage objects.json | grep -q '^1. app0 '", environment)
            parse = command(f"{sys.executable} -m json.tool --compact objects.json", environment)
            ours, theirs = best_times(triage, parse, rounds=2)
            yield Row(f"Triage of {pods:,} pods", ours, "python -m json.tool", theirs)


if __name__ == "__main__":
    print_rows(measure())
