"""A namespace of 1,000 pods on a real control plane. It needs `make test-rigs`' parts."""

import subprocess
import sys
import time
from collections.abc import Iterator

from bench.harness import Row, print_rows, sandbox
from tests.support.managed_cluster import ManagedCluster, deployment, service
from tests.support.program import RIGS, SHELLO

REPLICAS = 20


def measure(pods: int = 1000, rounds: int = 3) -> Iterator[Row]:
    apps = [f"app-{number}" for number in range(pods // REPLICAS)]
    with sandbox() as (home, env), ManagedCluster(home) as cluster:
        cluster.apply("shop", *(deployment(app, REPLICAS) for app in apps), *map(service, apps))
        cluster.apply("shop", service(apps[-1], target_port=8081))
        for app in apps:
            cluster.start_pods("shop", app, REPLICAS)
        env |= {"KUBECONFIG": str(cluster.kubeconfig), "PATH": f"{RIGS / 'bin'}:{env['PATH']}"}
        ours, theirs = [], []
        for _ in range(rounds):
            theirs.append(_run(["kubectl", "get", "all,events", "-n=shop", "-o=json"], env)[1])
            digest, seconds = _run([SHELLO, "triage", "-n", "shop"], env)
            assert f"\n1. {apps[-1]} " in digest, digest
            ours.append(seconds)
    yield Row(
        f"Triage of {pods:,} pods", min(ours), "kubectl get all,events", min(theirs), "≤ 10 s"
    )


def _run(argv: list[str], env: dict[str, str]) -> tuple[str, float]:
    start = time.perf_counter()
    done = subprocess.run(argv, env=env, cwd=env["HOME"], capture_output=True, check=True)
    return done.stdout.decode(), time.perf_counter() - start


if __name__ == "__main__":
    print_rows(measure(*map(int, sys.argv[1:])))
