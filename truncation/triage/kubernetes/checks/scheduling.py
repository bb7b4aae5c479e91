"""Says why a pod has no node, from the scheduler's count of the nodes that it ruled out."""

import re
from collections.abc import Iterator

from truncation.text.wording import span_of
from truncation.triage.kubernetes.checks.claims import diagnose_claims
from truncation.triage.kubernetes.checks.diagnosis import Diagnosis, kubectl, listed
from truncation.triage.kubernetes.checks.messages import explain
from truncation.triage.kubernetes.checks.nodes import (
    control_plane,
    is_control_plane,
    is_cordoned_worker,
    is_down,
)
from truncation.triage.kubernetes.cluster import Cluster
from truncation.triage.kubernetes.objects import Field, KubeObject
from truncation.triage.kubernetes.selectors import has_labels, spell_labels
from truncation.triage.kubernetes.values import read_quantity
from truncation.triage.kubernetes.workloads import containers_of

_VERDICT = re.compile(r"(?:: |, )(\d{1,6}) ((?:[^,{.]|\{[^}]*\}|\.(?=\S))+)")
_CONTROL_PLANE_TAINT = re.compile(r"node-role\.kubernetes\.io/(?:control-plane|master)")
_NODE_TAINT = re.compile(r"node\.kubernetes\.io/(?:not-ready|unreachable|network|\w+-pressure)")
_SCHEDULING_SECONDS = 15  # in which a scheduler that runs has said something
_MAX_VERDICTS = 2

# What the scheduler says of some nodes, the same in plain words, and the field that it is about
_VERDICTS = (
    ("were unschedulable", "cordoned", ""),
    (r"taint (\{.*\})", r"with the taint \1, which it does not tolerate", ""),
    (r"taint", "with a taint that it does not tolerate", ""),
    ("volume node affinity|PersistentVolume's node affinity|volume zone",
     "out of reach of its volume", ""),
    ("node affinity|node selector", "outside its node affinity or selector",
     "spec.affinity.nodeAffinity"),
    ("existing pods anti-affinity", "ruled out by the anti-affinity of other pods", ""),
    ("anti-affinity", "ruled out by its pod anti-affinity", "spec.affinity.podAntiAffinity"),
    ("pod affinity", "without the pods of its pod affinity", "spec.affinity.podAffinity"),
    ("topology spread", "ruled out by its topology spread", "spec.topologySpreadConstraints"),
    ("free ports", "with its host port taken", ""),
    ("Too many pods", "with no room for more pods", ""),
    (r"Insufficient (\S+)", r"with too little free \1", ""),
    ("persistent volumes to bind", "with no volume that fits its claim", ""),
    ("max volume count", "with no room for more volumes", ""),
)  # fmt: skip


def diagnose_unscheduled(cluster: Cluster, pod: KubeObject) -> Iterator[Diagnosis]:
    event, condition = pod.event("FailedScheduling"), pod.condition("PodScheduled")
    message = condition["message"] or (event.line if event else condition["message"])
    if gates := pod["spec.schedulingGates"]:
        reason = f"is held back by the scheduling gate {listed(one['name'].text for one in gates)}"
        yield Diagnosis(pod, reason, [gates], is_cause=True, since=pod.created)
    elif not message and not condition:
        yield from _ignored(cluster, pod)
    elif (not message or re.search("(?i)volume", message.text)) and (
        found := list(diagnose_claims(cluster, pod, message))
    ):
        yield from found
    else:
        yield _ruled_out(cluster, pod, message or condition)._replace(since=pod.created)


def _ignored(cluster: Cluster, pod: KubeObject) -> Iterator[Diagnosis]:
    """No scheduler has looked at the pod."""
    age, scheduler = cluster.age(pod.created), pod["spec.schedulerName"]
    if scheduler.text not in ("", "default-scheduler"):
        reason = f"waits for the scheduler {scheduler.text}, which has not looked at it"
        needs = [one for one in cluster.workloads if scheduler.text in one.name]
        yield Diagnosis(pod, reason, [scheduler], needs=needs, since=pod.created)
    elif age > _SCHEDULING_SECONDS:
        waited = "" if pod.created is None else f" for {span_of(age)}"
        yield Diagnosis(
            pod,
            f"has been pending{waited} with no word from the scheduler: is kube-scheduler running?",
            [pod["status.phase"], pod["spec.nodeName"]],
            needs=control_plane(cluster, "kube-scheduler"),
            since=pod.created,
            command=kubectl("kube-system", "get", "lease", "kube-scheduler", "-o", "yaml"),
        )


def _ruled_out(cluster: Cluster, pod: KubeObject, message: Field) -> Diagnosis:
    if not (verdicts := _verdicts(cluster, message.text)):
        said = f": {explain(message.text).words}" if message.text else ""
        return Diagnosis(pod, f"cannot be scheduled{said}", [message], is_cause=True)
    parts, facts = [], [message]
    for count, verdict in verdicts[:_MAX_VERDICTS]:
        words, shown = _in_plain_words(cluster, pod, verdict)
        parts.append(f"{count} {'node' if count == 1 else 'nodes'} {words}")
        facts += shown
    # The scheduler gives each node only its first objection, and a dead node's is its taint.
    has_lost_nodes = any(
        _NODE_TAINT.search(verdict) or "taint(s)" in verdict for _, verdict in verdicts
    )
    lost = [node.subject for node in cluster.nodes_that(is_down)] if has_lost_nodes else []
    is_own = not lost or any(_is_impossible(cluster, pod, verdict) for _, verdict in verdicts)
    reason = f"cannot be scheduled, as it finds {', and '.join(parts)}"
    return Diagnosis(pod, reason, facts, is_cause=is_own, needs=[] if is_own else lost)


def _verdicts(cluster: Cluster, message: str) -> list[tuple[int, str]]:
    """Returns how many nodes each objection is to, the most first, without the control plane."""
    closed = sum(bool(one["spec.unschedulable"]) for one in cluster.nodes_that(is_control_plane))
    every = [(int(n), words) for n, words in _VERDICT.findall(message.partition(" preemption:")[0])]
    counts = (
        (count - closed if "unschedulable" in words else count, words)
        for count, words in every
        if not _CONTROL_PLANE_TAINT.search(words)
    )
    return sorted([one for one in counts if one[0] > 0] or every, key=lambda one: -one[0])


def _in_plain_words(cluster: Cluster, pod: KubeObject, verdict: str) -> tuple[str, list[Field]]:
    for pattern, words, path in _VERDICTS:
        if found := re.search(pattern, verdict):
            detail, facts = _detail(cluster, pod, verdict)
            return found.expand(words) + detail, [*facts, *([pod[path]] if path else [])]
    return f'of which it is said "{verdict}"', []


def _detail(cluster: Cluster, pod: KubeObject, verdict: str) -> tuple[str, list[Field]]:
    """Returns what the pod asks for, or what the nodes have, that the verdict is about."""
    selector = pod["spec.nodeSelector"]
    if verdict.startswith("Insufficient ") and (request := _largest_request(pod, verdict)):
        beyond = ", more than any node has" if _is_impossible(cluster, pod, verdict) else ""
        return f" (it asks for {request.text}{beyond})", [request]
    if "selector" in verdict and selector:
        lacking = ", which no node has" if _is_impossible(cluster, pod, verdict) else ""
        return f" (its node selector is {spell_labels(selector.mapping)}{lacking})", [selector]
    if "unschedulable" in verdict:
        cordoned = cluster.nodes_that(is_cordoned_worker)
        names = f" ({listed(node.name for node in cordoned)})" if cordoned else ""
        return names, [node["spec.unschedulable"] for node in cordoned[-1:]]
    return "", []


def _largest_request(pod: KubeObject, verdict: str) -> Field | None:
    resource = verdict.split()[-1]
    requests = (one["resources.requests"].member(resource) for one in containers_of(pod))
    return max(filter(None, requests), key=_amount, default=None)


def _is_impossible(cluster: Cluster, pod: KubeObject, verdict: str) -> bool:
    """Whether no node would do, even if all were up and empty."""
    nodes = cluster.nodes_that(_states_its_size)
    if not nodes or not cluster.is_listed("Node", ""):
        return False
    if verdict.startswith("Insufficient ") and (request := _largest_request(pod, verdict)):
        offers = (node["status.allocatable"].member(verdict.split()[-1]) for node in nodes)
        return all(_amount(offer) < _amount(request) for offer in offers)
    wanted = pod["spec.nodeSelector"].mapping
    return "selector" in verdict and not any(has_labels(node.labels, wanted) for node in nodes)


def _states_its_size(node: KubeObject) -> bool:
    return bool(node["status.allocatable"])


def _amount(quantity: Field) -> float:
    return read_quantity(quantity.text) or 0
