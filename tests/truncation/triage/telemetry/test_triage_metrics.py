"""Triage of metrics: whose they are, what has moved, and what is cause and what symptom."""

import json
import random

import pytest

from tests.support.bundles import names_of, suspects_of
from truncation.triage.observations import DEGRADED, Problem, Subject
from truncation.triage.telemetry.slow_nodes import slow_nodes

START = 1_930_000_000
USUAL = {"cpu": 0.05, "memory": 3e8, "p50_latency": 20, "p99_latency": 90, "success_rate": 1}
SERVICES = "web", "order-api", "store"


def samples(count=48, seed=0, **levels):
    """A level such as `store__cpu=0.9` holds for the last third."""
    pick = random.Random(seed)
    return {
        (service, metric): [
            round(level * (1 if metric == "success_rate" else pick.uniform(0.85, 1.15)), 4)
            for n in range(count)
            for level in [levels.get(key, usual) if n >= count * 2 / 3 else usual]
        ]
        for service in SERVICES
        for metric, usual in USUAL.items()
        for key in [f"{service.replace('-', '_')}__{metric}"]
    }


def wide(series):
    rows = [["time", *map("-".join, series)]]
    rows += ([START + 15 * n, *row] for n, row in enumerate(zip(*series.values(), strict=True)))
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def long(series):
    return "timestamp,pod,metric,value\n" + "".join(
        f"{START + 15 * n},{service}-7c9d5f6b8-x2lqp,{metric},{value}\n"
        for (service, metric), values in series.items()
        for n, value in enumerate(values)
    )


def reply(series):
    result = [
        {
            "metric": {"__name__": metric, "service": service},
            "values": [[START + 15 * n, str(value)] for n, value in enumerate(values)],
        }
        for (service, metric), values in series.items()
    ]
    return json.dumps({"status": "success", "data": {"resultType": "matrix", "result": result}})


@pytest.mark.parametrize("write", [wide, long, reply])
@pytest.mark.parametrize("count", [48, 240])
def test_the_source_of_a_delay_ranks_before_callers_that_wait_longer(write, count):
    series = samples(count, store__p50_latency=900, web__p50_latency=1500)
    series["web", "p50_latency"] = [value + 200 for value in series["web", "p50_latency"]]
    first, second = suspects_of({"m": write(series)})
    assert (first.name, second.name) == ("store", "web")
    assert first.reason.startswith("its latency (p50_latency) rose from ")


@pytest.mark.parametrize("write", [wide, long, reply])
@pytest.mark.parametrize("count", [1, 4, 48, 240])
def test_steady_metrics_give_no_suspect(write, count):
    files = {"m": write(samples(count))}
    assert names_of(files) == names_of(files, {"m": write(samples(count, seed=1))}) == []


def test_a_resource_is_the_cause_of_a_larger_rise_in_latency():
    series = samples(order_api__cpu=0.9, order_api__p99_latency=900, web__p50_latency=4000)
    first = suspects_of({"m.csv": wide(series)})[0]
    assert (first.name, first.reason[:11]) == ("order-api", "its CPU use")


def test_a_fall_in_successes_is_a_problem():
    (suspect,) = suspects_of({"m.csv": wide(samples(store__success_rate=0.6))})
    assert "success rate (success_rate) fell from 1 to 0.6" in suspect.reason


def test_a_level_that_is_steady_stands_apart_from_the_baseline():
    series = samples()
    series["store", "p50_latency"] = [700] * 48
    assert names_of({"m.csv": wide(series)}) == []
    assert names_of({"m.csv": wide(series)}, {"m.csv": long(samples())}) == ["store"]


def test_two_samples_show_saturation_unless_the_baseline_is_as_full():
    def cpu(*values):
        rows = (f"{START + 60 * n},{value},{value}\n" for n, value in enumerate(values))
        return {"metrics/store-7c9d5f6b8-x2lqp.csv": "time,CPU (%),threads\n" + "".join(rows)}

    assert names_of(cpu(97, 99), cpu(4)) == names_of(cpu(97, 99)) == ["store"]
    assert names_of(cpu(97, 99), cpu(96)) == names_of(cpu(3, 40), cpu(4)) == []


@pytest.mark.parametrize(
    ("slow", "calls", "nodes"),
    [
        pytest.param("abc", [], ["n0"], id="most of one node"),
        pytest.param("abcef", ["ea", "fb"], ["n0"], id="and their callers elsewhere"),
        pytest.param("abc", ["ab", "bc"], [], id="one chain of calls"),
        pytest.param("ab", [], [], id="too few"),
        pytest.param("abcefg", [], [], id="everywhere"),
    ],
)
def test_a_node_is_suspected_where_its_workloads_slow_down_each_by_itself(slow, calls, nodes):
    workloads = {name: Subject("workload", name) for name in "abcdefgh"}
    needs = {(one, Subject("node", f"n{n // 4}")) for n, one in enumerate(workloads.values())}
    needs |= {(workloads[caller], workloads[callee]) for caller, callee in calls}
    problems = [Problem(workloads[name], "its latency rose", [], DEGRADED) for name in slow]
    found = slow_nodes(problems, set(workloads.values()), needs)
    assert [one.subject.name for one in found] == nodes
