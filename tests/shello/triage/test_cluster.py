import json

import pytest

from shello.fleet.pods import parse_pods
from shello.triage.cluster import ClusterScope, containers_by_interest
from tests.support.fleet import RUNNING, exited, pod, waiting
from truncation.triage.observations import DOWN, Observations, Problem, Subject


@pytest.mark.parametrize(
    ("command", "filled"),
    [
        ("kubectl get a {scope}", "kubectl get a --context='my eu' --namespace=shop"),
        ("kubectl get a | grep b", "kubectl get a --context='my eu' | grep b"),
        ("kubectl get a --context=us", "kubectl get a --context=us"),
        ("helm list --kube-context={context}", "helm list --kube-context='my eu'"),
        ("echo {.a} ${namespace} {namespace}", "echo {.a} ${namespace} shop"),
    ],
)
def test_a_probe_is_filled_in_and_pinned_to_its_context(command, filled):
    assert ClusterScope("my eu", "shop").fill(command) == filled


def test_the_suspects_logs_come_first_and_then_one_pod_of_each_workload():
    states = dict.fromkeys(["a-1", "a-2", "b-1", "db-1", "db-2"], RUNNING)
    states["db-3"] = RUNNING | {"lastState": exited(137)["state"]}
    states["db-4"] = waiting("ImagePullBackOff")
    items = [pod(name, states={"app": one}, namespace="shop") for name, one in states.items()]
    names = {name: Subject("workload", name.partition("-")[0]) for name in states}
    seen = Observations([Problem(names["db-1"], "restarts", [], DOWN)], names=names)

    chosen = containers_by_interest(parse_pods(json.dumps({"items": items})), seen)

    assert [one.pod for one in chosen] == ["db-3", "db-1", "a-1", "b-1", "a-2", "db-2"]
    assert [one.pod for one in chosen if one.has_restarted] == ["db-3"]
