"""Triage's own queries, put to real stores. The cluster is a stand-in that looks healthy."""

import json
import time

import pytest

from tests.support.monitoring import running_prometheus
from tests.support.sources import configure
from tests.support.stores.cluster_metrics import VICTIM, history
from tests.support.stores.incident import index_documents, iso, send_traces
from tests.support.stores.servers import running_jaeger, running_opensearch
from tests.support.traces import checkouts
from tests.support.triage import HEALTHY_PODS, StandInCluster, StandInHosts

pytestmark = [pytest.mark.rig, pytest.mark.timeout(600)]

FAULTS = {
    "cpu": ("payment", "CPU use"),
    "throttling": ("payment", "CPU throttling"),
    "memory": ("payment", "memory use"),
    "errors": ("payment", "error rate"),
    "latency": ("payment", "latency"),
    "restarts": ("payment", "restarts"),
    "node": ("node-node.example", "memory use"),
    "disk": ("disk-node.example", "disk use"),
}
STRANGERS = [name[:-5] + "bbbbb" for name in HEALTHY_PODS]


@pytest.fixture(scope="module")
def prometheus(tmp_path_factory):
    series = history("healthy") | history("fresh", "errors", onset=150)
    for fault in FAULTS:
        series |= history(fault, fault)
    for namespace in "healthy", "elsewhere":
        series |= history(namespace, "latency", pods=STRANGERS, cluster="west")
    with running_prometheus(tmp_path_factory.mktemp("prometheus"), series) as url:
        yield {"type": "prometheus", "url": url}


def triage(shello, namespace, **sources):
    cluster = StandInCluster(shello.cwd / "cluster", shello.env)
    cluster.make_healthy(namespace, f"{namespace}-node")
    configure(**sources)
    done = shello.run("triage", "-n", namespace, "--format=json")
    print(json.loads(done.stdout)["text"])
    return json.loads(done.stdout)


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_that_only_prometheus_shows_is_the_one_suspect(shello, prometheus, fault):
    (suspect,) = triage(shello, fault, metrics=prometheus)["suspects"]
    name, words = FAULTS[fault]
    assert suspect["name"] == name and words in suspect["reason"]
    quote = suspect["evidence"][0]
    assert quote["text"] in shello.run("show", f"{quote['file']}:{quote['line']}").stdout


def test_a_fault_of_the_last_minutes_is_found(shello, prometheus):
    assert triage(shello, "fresh", metrics=prometheus)["suspects"][0]["name"] == "payment"


def test_a_healthy_namespace_is_not_blamed_for_its_namesake_in_another_cluster(shello, prometheus):
    result = triage(shello, "healthy", metrics=prometheus)
    assert not result["suspects"]
    assert result["text"].endswith(
        "in metrics: container CPU, CPU throttling, container memory, restarts, request errors, "
        "request latency, node CPU, node memory, node disks\n"
        "Not looked at: alerts of metrics (has no alerting rules. Add Alertmanager as a source)\n"
    )


def test_a_source_that_has_only_another_clusters_pods_is_left_out(shello, prometheus):
    result = triage(shello, "elsewhere", metrics=prometheus)
    assert not result["suspects"] and "its pods are not this cluster's" in result["text"]


def test_a_host_that_is_down_still_has_its_metrics(shello, prometheus):
    StandInHosts(shello.cwd / "hosts", shello.env)
    (shello.cwd / "hosts/programs/ssh").write_text("#!/bin/sh\necho 'ssh: timed out' >&2; exit 255")
    configure(metrics=prometheus)
    text = shello.run("triage", "-H", "sam@disk-node").stdout
    assert "1. disk-node.example (host): its disk use" in text


@pytest.mark.parametrize("mapping", ["text", "keyword"])
def test_a_namespaces_logs_are_read_from_opensearch(shello, opensearch, mapping):
    def record(ago, namespace, pod, is_failing):
        text = f"ERROR {namespace} cannot save" if is_failing and ago < 200 else "INFO saved"
        names = {"namespace_name": namespace, "pod_name": pod}
        return {"@timestamp": iso(time.time() - ago), "log": text, "kubernetes": names}

    writers = [("shop", pod, pod == VICTIM) for pod in HEALTHY_PODS]
    writers += [("shop", f"web{n}-5b8f7d9c4-bbbb{x}", False) for n in range(30) for x in "bcd"]
    writers += [("shop-staging", HEALTHY_PODS[0], True)]
    records = [record(ago, *writer) for ago in range(900, 0, -10) for writer in writers]
    exact = {"properties": {"kubernetes.namespace_name": {"type": "keyword"}}}
    index_documents(opensearch, mapping, records, mappings=exact if mapping == "keyword" else {})
    store = {"type": "opensearch", "url": str(opensearch.base_url), "index": mapping}
    (suspect,) = triage(shello, "shop", logs=store)["suspects"]
    assert suspect["name"] == "payment" and "shop cannot save" in suspect["reason"]


@pytest.fixture(scope="module")
def opensearch():
    with running_opensearch() as server:
        yield server


def test_the_latest_traces_are_compared_with_earlier_ones(shello, tmp_path):
    spans = checkouts(160, lambda n: {"charge": 900 if n > 80 else 20})
    moved = [one._replace(start=one.start + 2_700_000 * (one.trace > 80)) for one in spans]
    with running_jaeger(tmp_path) as (server, collector):
        send_traces(server, collector, moved)
        result = triage(shello, "shop", traces={"type": "jaeger", "url": str(server.base_url)})
    assert result["suspects"][0]["name"] == "payment"
    assert "spans of charge take 9" in result["suspects"][0]["reason"]
