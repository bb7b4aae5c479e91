"""The logs of 200 pods, 5 MB each, from a real kube-apiserver. It needs `make test-rigs`' parts."""

import subprocess
import sys
import time
from collections.abc import Iterator

import psutil

from bench.harness import Row, print_rows, sandbox
from shello.fleet.request import DEFAULT_PARALLEL
from tests.support.cluster import Cluster
from tests.support.fleet_logs import POOL_ERROR, service_log
from tests.support.program import SHELLO

LINES = 53_000  # 5 MB
DISTINCT_LOGS = 10


def measure(pods: int = 200, rounds: int = 2) -> Iterator[Row]:
    logs = [service_log(seed, LINES) for seed in range(DISTINCT_LOGS)]
    fleet = {f"shop-{n:03}": logs[n % DISTINCT_LOGS] for n in range(pods)}
    odd = f"shop-{pods // 9:03}"  # early, so that the cache overflows after it
    fleet[odd] = service_log(pods, LINES, odd=POOL_ERROR)
    list_pods = "kubectl get pods -l app=shop -o name"
    plain = f"{list_pods} | xargs -n1 -P{DEFAULT_PARALLEL} kubectl logs >/dev/null"
    with sandbox() as (home, env), Cluster(home) as cluster:
        cluster.add_pods(fleet, "shop")
        env["KUBECONFIG"] = str(cluster.kubeconfig)
        ours, theirs = [], []
        for _ in range(rounds):
            theirs.append(_run(["sh", "-c", plain], env)[1])
            digest, figures = _run([SHELLO, "each", "-l", "app=shop"], env)
            alike, _, different = digest.partition("\nDifferent")
            assert alike.startswith(f"{pods - 1} of {pods} pods alike"), digest
            assert odd in different and POOL_ERROR in different, digest
            ours.append(figures)
    (wall, cpu, _), (plain_wall, plain_cpu, _) = (
        map(min, *runs, runs[0]) for runs in (ours, theirs)
    )
    case, baseline = f"Logs of {pods} pods, 5 MB each", "xargs -P, kubectl logs"
    yield Row(case, wall, baseline, plain_wall, "≤ 1.3×")
    yield Row(f"{case}: CPU, with the cluster's", cpu, baseline, plain_cpu)
    yield Row(f"{case}: Shello's memory", max(run[2] for run in ours), "limit", 300, "< 1×", "MB")


def _run(argv: list[str], env: dict[str, str]) -> tuple[str, tuple[float, float, float]]:
    """Returns what it printed; its seconds, the CPU seconds of all involved, and its peak MB."""
    start, cpu, peak = time.perf_counter(), _cpu_so_far(), 0
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with psutil.Popen(argv, env=env, cwd=env["HOME"], text=True, **pipes) as process:
        while process.status() != psutil.STATUS_ZOMBIE:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.02)
        printed = process.stdout.read()
    assert process.returncode == 0, printed
    return printed, (time.perf_counter() - start, _cpu_so_far() - cpu, peak / 1e6)


def _cpu_so_far() -> float:
    own = psutil.Process()
    return sum(sum(process.cpu_times()[:4]) for process in (own, *own.children()))


if __name__ == "__main__":
    print_rows(measure(*map(int, sys.argv[1:])))
