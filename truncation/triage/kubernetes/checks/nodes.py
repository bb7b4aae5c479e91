"""Finds nodes that are not ready, or are under pressure."""

import re
from collections.abc import Iterator

from truncation.triage.kubernetes.checks.diagnosis import Context, Diagnosis
from truncation.triage.kubernetes.checks.messages import explain
from truncation.triage.kubernetes.cluster import Cluster
from truncation.triage.kubernetes.objects import Field, KubeObject
from truncation.triage.observations import DEGRADED, DOWN, ODD, Subject

_NOT_READY = (
    ("stopped posting|never posted", "its kubelet has stopped reporting"),
    ("runtime is down|runtime status check", "its container runtime is down"),
    ("PLEG is not healthy", "its container runtime does not answer the kubelet (PLEG)"),
    ("(?i)network ?plugin|cni", "its network plugin (CNI) is not ready"),
    ("shutting down", "it is shutting down"),
)
_CONDITIONS = {
    "MemoryPressure": "is short of memory",
    "DiskPressure": "is short of disk space",
    "PIDPressure": "is short of process ids",
    "NetworkUnavailable": "has no pod network",
}
# What node-problem-detector adds is bad when true, but some distributions add good news too.
_BAD_WHEN_TRUE = re.compile(
    r"Problem|Deadlock|Readonly|ReadOnly|Frequent|Corrupt|Unhealthy|Pressure"
)
_ALARMS = "SystemOOM", "OOMKilling", "EvictionThresholdMet", "FreeDiskSpaceFailed", "Rebooted"
_CONTROL_PLANE_ROLES = "master", "control-plane"


def check_nodes(context: Context) -> Iterator[Diagnosis]:
    cluster = context.cluster
    for node in cluster.all("Node"):
        if is_down(node):
            yield _not_ready(cluster, node)
        for condition in node["status.conditions"]:
            name = condition["type"].text
            is_bad = name in _CONDITIONS or _BAD_WHEN_TRUE.search(name)
            if is_bad and condition["status"].text == "True":
                reason = _CONDITIONS.get(name, f"reports {name}")
                since = cluster.time(condition["lastTransitionTime"])
                strength = DOWN if name == "NetworkUnavailable" else DEGRADED
                yield Diagnosis(node, reason, [condition], strength, is_cause=True, since=since)
        if (event := node.event(*_ALARMS)) and cluster.is_recent(event.last):
            reason = f"reports {event.reason}: {explain(event.message).words}"
            yield Diagnosis(
                node, reason, [event.line], ODD, since=event.first, last_seen=event.last
            )


def is_down(node: KubeObject) -> bool:
    return node.condition("Ready")["status"].text in ("False", "Unknown")


def is_cordoned_worker(node: KubeObject) -> bool:
    return bool(node["spec.unschedulable"]) and not is_control_plane(node)


def is_control_plane(node: KubeObject) -> bool:
    return node.labels.get("kubernetes.io/role") in _CONTROL_PLANE_ROLES or any(
        f"node-role.kubernetes.io/{role}" in node.labels for role in _CONTROL_PLANE_ROLES
    )


def control_plane(cluster: Cluster, part: str) -> list[Subject]:
    """Returns where a part of the control plane runs: its workload, and the nodes for it."""
    nodes = (node.subject for node in cluster.nodes_that(is_control_plane))
    return [Subject("workload", part, "kube-system"), *nodes]


def _not_ready(cluster: Cluster, node: KubeObject) -> Diagnosis:
    ready = node.condition("Ready")
    message = ready["message"].text
    known = (words for pattern, words in _NOT_READY if re.search(pattern, message))
    why = next(known, explain(message).words if message else "")
    facts: list[Field] = [ready]
    facts += (one.line for one in node.warnings[:1] if explain(one.message).fault_of == "node")
    since = cluster.time(ready["lastTransitionTime"])
    reason = f"is not ready: {why}" if why else "is not ready"
    return Diagnosis(node, reason, facts, is_cause=True, since=since)
