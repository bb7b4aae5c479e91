"""The series that a cluster's exporters would give, with noise, and with one fault or none."""

import math
import random
from itertools import accumulate

from tests.support.triage import HEALTHY_PODS

AGES = range(4500, 0, -15)  # of the samples, in seconds
VICTIM = HEALTHY_PODS[2]


def history(namespace, fault="", onset=600, pods=HEALTHY_PODS, cluster="east"):
    """Returns each series' value by its age. The fault began `onset` seconds ago."""
    pick = random.Random(f"{namespace}{cluster}")
    series = {}

    def add(name, labels, usual, faulty=None, *, is_hit=False, noise=0.15):
        phase = pick.uniform(0, math.tau)
        values = [
            (faulty if is_hit and ago < onset else usual)
            * pick.lognormvariate(noise * math.sin(phase + ago / 700), noise)
            for ago in AGES
        ]
        if name.endswith(("_total", "_count", "_sum")):
            values = accumulate(15 * value for value in values)
        key = f'{name}{{cluster="{cluster}",{labels}}}'
        series[key] = dict(zip(AGES, values, strict=True)).get
        return key

    for number, pod in enumerate(pods):
        own = f'namespace="{namespace}",pod="{pod}",container="app"'
        hit = fault if number == 2 else ""
        add("container_cpu_usage_seconds_total", own, 0.2, 1.9, is_hit=hit == "cpu")
        add("container_cpu_cfs_periods_total", own, 10, noise=0)
        add("container_cpu_cfs_throttled_periods_total", own, 0.2, 7, is_hit=hit == "throttling")
        add("container_memory_working_set_bytes", own, 3e8, 9e8, is_hit=hit == "memory", noise=0.02)
        add("http_requests_total", f'{own},code="200"', 20)
        failed = add("http_requests_total", f'{own},code="503"', 0, 4, is_hit=hit == "errors")
        if hit != "errors":  # a few fail now and then
            counts = accumulate(3 * (pick.random() < 0.02) for _ in AGES)
            series[failed] = dict(zip(AGES, counts, strict=True)).get
        add("http_request_duration_seconds_count", own, 20, noise=0)
        add("http_request_duration_seconds_sum", own, 0.8, 14, is_hit=hit == "latency")
        restarts = f'kube_pod_container_status_restarts_total{{cluster="{cluster}",{own}}}'
        series[restarts] = lambda ago, hit=hit: max(0, onset - ago) // 60 * (hit == "restarts")
    node = f'instance="{namespace}-node.example:9100"'
    disk = f'{node},fstype="ext4",mountpoint="/"'
    add("node_cpu_seconds_total", f'{node},cpu="0",mode="idle"', 0.7, noise=0.05)
    add("node_memory_MemTotal_bytes", node, 8e9, noise=0)
    add("node_memory_MemAvailable_bytes", node, 4e9, 1e8, is_hit=fault == "node", noise=0.02)
    add("node_filesystem_size_bytes", disk, 1e11, noise=0)
    add("node_filesystem_avail_bytes", disk, 6e10, 1e8, is_hit=fault == "disk", noise=0.001)
    return series
