"""Triage of a real control plane. test_triage.py runs this in a network namespace."""

import base64
import json
import re
import time

import pytest

from shello.conversation import Store, commands_in
from shello.triage.cluster import MAX_LOGGED_CONTAINERS
from shello.triage.probes import shipped_probes
from tests.support.managed_cluster import ManagedCluster, deployment, service, stamp
from tests.support.program import RIGS

pytestmark = pytest.mark.timeout(400)

PASSWORD = "correct-horse-4417-staple"
PANIC = "FATAL cannot open /etc/api/routes.toml: no such file or directory"


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    if not (RIGS / "bin/kube-controller-manager").exists():
        pytest.skip("Kubernetes is not installed")
    with ManagedCluster(tmp_path_factory.mktemp("cluster")) as cluster:
        yield cluster


@pytest.fixture(autouse=True)
def use_the_rig(shello, cluster):
    shello.env["KUBECONFIG"] = str(cluster.kubeconfig)
    shello.env["PATH"] = f"{RIGS / 'bin'}:{shello.env['PATH']}"


def triage(shello, *words, command="triage"):
    done = shello.run(command, *words, "--format=json")
    assert done.returncode == 0, done.stderr
    print(json.loads(done.stdout)["text"])
    return json.loads(done.stdout)


def commands_run():
    return [one.started.command for one in commands_in(Store().events(None)).values()]


def add_web(cluster, namespace):
    """Adds a healthy workload that calls `api`."""
    calls = {"env": [{"name": "API_URL", "value": "http://api:80"}]}
    cluster.apply(namespace, deployment("web", 2, calls), service("web"))
    cluster.start_pods(namespace, "web", 2)


def wait_for_event(cluster, namespace, reason):
    cluster.wait_until(
        lambda: any(e["reason"] == reason for e in cluster.list(namespace, "events"))
    )


def waiting(reason, message):
    return {"state": {"waiting": {"reason": reason, "message": message}}}


def too_large(cluster, namespace):
    cluster.apply(namespace, deployment("api", 1, {"resources": {"requests": {"cpu": "64"}}}))
    wait_for_event(cluster, namespace, "FailedScheduling")


def over_quota(cluster, namespace):
    quota = {"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "team"}}
    cluster.apply(namespace, quota | {"spec": {"hard": {"pods": "2"}}})
    cluster.wait_until(lambda: cluster.list(namespace, "resourcequotas")[0]["status"].get("used"))
    cluster.apply(namespace, deployment("api"))
    wait_for_event(cluster, namespace, "FailedCreate")


def no_account(cluster, namespace):
    cluster.apply(namespace, deployment("api", serviceAccountName="api-runner"))
    wait_for_event(cluster, namespace, "FailedCreate")


def no_storage_class(cluster, namespace):
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    claim = {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "data"}}
    claim["spec"] = spec | {"storageClassName": "fast-ssd"}
    volumes = [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]
    cluster.apply(namespace, claim, deployment("api", volumes=volumes))
    wait_for_event(cluster, namespace, "ProvisioningFailed")
    wait_for_event(cluster, namespace, "FailedScheduling")


def wrong_selector(cluster, namespace):
    cluster.apply(namespace, deployment("api"), service("api", app="apis"))
    cluster.start_pods(namespace, "api")


def wrong_port(cluster, namespace):
    cluster.apply(namespace, deployment("api"), service("api", target_port=8081))
    cluster.start_pods(namespace, "api")


def wrong_image(cluster, namespace):
    cluster.apply(namespace, deployment("api"))
    cluster.start_pods(namespace, "api")
    cluster.apply(namespace, deployment("api", 1, {"image": "registry.example/api:2-typo"}))
    pulling = waiting("ImagePullBackOff", 'Back-off pulling image "registry.example/api:2-typo"')
    cluster.start_pods(namespace, "api", status=pulling, log=None)


def crash_loop(cluster, namespace):
    cluster.apply(namespace, deployment("api"))
    ended = {"exitCode": 1, "reason": "Error", "startedAt": stamp(2), "finishedAt": stamp(1)}
    status = waiting("CrashLoopBackOff", "back-off 40s restarting failed container=app")
    status |= {"lastState": {"terminated": ended}, "restartCount": 4}
    cluster.start_pods(namespace, "api", status=status, log=f"INFO starting\n{PANIC}\n".encode())


FAULTS = {
    too_large: "(?i)cpu",
    over_quota: "(?i)quota",
    no_account: "api-runner",
    no_storage_class: "fast-ssd",
    wrong_selector: "apis",
    wrong_port: "8081",
    wrong_image: "2-typo",
    crash_loop: "routes.toml",
}


@pytest.mark.parametrize("fault", FAULTS, ids=lambda fault: fault.__name__)
def test_the_culprit_comes_first_with_lines_that_open(shello, cluster, fault):
    namespace = fault.__name__.replace("_", "-")
    add_web(cluster, namespace)
    cluster.apply(namespace, service("api"))
    fault(cluster, namespace)

    result = triage(shello, "-n", namespace)

    assert result["text"].startswith(f"Triage of namespace {namespace}, in context rig\n")
    first = result["suspects"][0]
    assert first["name"] == (namespace if fault is over_quota else "api")
    assert re.search(FAULTS[fault], json.dumps([first["reason"], first["evidence"]]))
    for quote in first["evidence"]:
        shown = shello.run("show", f"{quote['file']}:{quote['line']}").stdout
        start = " ".join(shown.split()).rstrip(",")[:100]  # a quote may join several lines
        assert start and quote["text"].startswith(start)


def test_nothing_stands_out_in_a_healthy_namespace(shello, cluster):
    add_web(cluster, "healthy")
    cluster.apply("healthy", deployment("api"), service("api"))
    cluster.start_pods("healthy", "api")

    result = triage(shello, "-n", "healthy")

    assert result["suspects"] == []
    assert "\nNothing stands out.\n" in result["text"] and "3 pods" in result["text"]


def test_a_namespace_that_does_not_exist_is_not_healthy(shello):
    text = triage(shello, "-n", "helthy")["text"]
    assert "Nothing could be looked at." in text and '"helthy" not found' in text


def test_changes_show_a_rollout_and_a_helm_release_and_no_secret_is_fetched(shello, cluster):
    wrong_image(cluster, "released")
    labels = {"owner": "helm", "name": "api", "status": "deployed", "version": "3"}
    release = {"metadata": {"name": "sh.helm.release.v1.api.v3", "labels": labels}}
    release |= {"apiVersion": "v1", "kind": "Secret", "stringData": {"release": PASSWORD}}
    cluster.kubectl("create", "-n=released", "-f-", stdin=json.dumps(release))  # as Helm does
    cluster.apply("released", release | {"metadata": {"name": "database"}})

    changes = [
        one["text"] for one in triage(shello, "-n", "released", command="changes")["changes"]
    ]

    assert any("2-typo" in text for text in changes) and any("Helm" in text for text in changes)
    (listing,) = (command for command in commands_run() if " secrets" in command)
    traced = cluster.kubectl(*listing.split()[1:], "-v=10").stderr  # with each reply's body
    assert "sh.helm.release.v1.api.v3" in traced
    assert PASSWORD not in traced and base64.b64encode(PASSWORD.encode()).decode() not in traced


def test_a_forbidden_kind_costs_only_itself(shello, cluster):
    too_large(cluster, "guarded")
    cluster.kubectl(
        "create", "rolebinding", "v", "-n=guarded", "--clusterrole=view", "--user=viewer"
    )
    can_list = "auth", "can-i", "list", "pods", "-n=guarded", "--as=viewer"
    cluster.wait_until(lambda: cluster.kubectl(*can_list, check=False).returncode == 0)
    shello.env["KUBECONFIG"] = str(cluster.viewer_kubeconfig)

    result = triage(shello, "-n", "guarded")

    assert result["suspects"][0]["name"] == "api"
    assert re.search(r"Not looked at: .*nodes.*Helm releases \(forbidden\)", result["text"])
    assert "Nothing could be looked at." in triage(shello, "-n", "default")["text"]


def test_a_thousand_pods_take_a_bounded_number_of_calls(shello, cluster):
    crash_loop(cluster, "large")
    cluster.apply("large", *(deployment(f"app-{number}", 100) for number in range(10)))
    for number in range(10):
        cluster.start_pods("large", f"app-{number}", 100)
    cluster.asked.clear()

    result = triage(shello, "-n", "large")

    assert result["suspects"][0]["name"] == "api" and "1,001 pods" in result["text"]
    lists = [command for command in commands_run() if command.startswith("kubectl get ")]
    assert len(lists) <= len(shipped_probes("cluster"))
    assert len(cluster.asked) == MAX_LOGGED_CONTAINERS
    assert len({pod.rsplit("-", 2)[0] for pod, *_ in cluster.asked}) == 11


def test_a_dead_node_comes_before_its_pods_in_all_namespaces(shello, cluster):
    node = {"apiVersion": "v1", "kind": "Node", "metadata": {"name": "node-b"}}
    cluster.apply("stranded", node, *(deployment(app, nodeName="node-b") for app in "abc"))
    for app in "abc":
        cluster.start_pods("stranded", app, status={"lastState": {}})
    cluster.set_node(
        "node-b", "Unknown", "NodeStatusUnknown", "Kubelet stopped posting node status."
    )
    time.sleep(1)

    for scope in (["-n", "stranded"], ["-A"]):
        names = [one["name"] for one in triage(shello, *scope)["suspects"]]
        assert names[0] == "node-b" and not set("abc") & set(names)
