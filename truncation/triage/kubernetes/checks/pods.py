"""Says why pods are not running or not ready, once for each workload."""

from collections import Counter
from collections.abc import Iterator

from truncation.text.wording import span_of
from truncation.triage.kubernetes.checks.containers import diagnose_containers, diagnose_message
from truncation.triage.kubernetes.checks.diagnosis import Context, Diagnosis, listed
from truncation.triage.kubernetes.checks.nodes import is_down
from truncation.triage.kubernetes.checks.scheduling import diagnose_unscheduled
from truncation.triage.kubernetes.cluster import Cluster
from truncation.triage.kubernetes.objects import Form, KubeObject
from truncation.triage.kubernetes.values import MINUTE
from truncation.triage.kubernetes.workloads import Workload, is_ready, owner_of
from truncation.triage.observations import DEGRADED, DOWN, MINOR, ODD

_STUCK_SECONDS = 5 * MINUTE
_START_SECONDS = 2 * MINUTE  # that a pod may take to be ready, if nothing says what is wrong
_MAX_REASONS = 2


def check_pods(context: Context) -> Iterator[Diagnosis]:
    cluster = context.cluster
    for workload in cluster.workloads.values():
        found = [one for pod in workload.pods for one in _diagnose(cluster, workload, pod)]
        yield from (one for one in found if one.told_of != workload.subject)
        own = [one for one in found if one.told_of == workload.subject]
        own.sort(key=lambda one: (-one.strength, bool(one.blames), not one.is_cause))
        counts = Counter(map(_kind_of, own))
        firsts = {_kind_of(one): one for one in reversed(own)}
        for kind in list(counts)[:_MAX_REASONS]:
            yield _for_workload(firsts[kind], counts[kind], workload)


def _kind_of(one: Diagnosis) -> tuple[object, ...]:
    """Pods that fail alike differ in their counts and addresses."""
    return one.strength, *(word for word in one.reason.split()[:6] if word.isalpha())


def _for_workload(one: Diagnosis, count: int, workload: Workload) -> Diagnosis:
    if workload.ready:
        one = one._replace(strength=min(one.strength, DEGRADED))
    if len(workload.pods) > 1:
        one = one._replace(reason=f"{one.reason} ({count} of {len(workload.pods)} pods)")
    return one


def _diagnose(cluster: Cluster, workload: Workload, pod: KubeObject) -> Iterator[Diagnosis]:
    phase, node_name = pod["status.phase"].text, pod["spec.nodeName"].text
    node = cluster.get("Node", "", node_name)
    if phase == "Succeeded" or not phase:
        return
    if phase == "Failed":
        yield from _failed(cluster, workload, pod)
    elif node and is_down(node):
        reason = f"runs on node {node.name}, which is not ready"
        yield Diagnosis(pod, reason, [pod["spec.nodeName"]], blames=node.subject)
    elif pod["metadata.deletionTimestamp"].exists:
        yield from _terminating(cluster, pod)
    elif phase == "Pending" and not node_name and pod.form > Form.TABLE:
        yield from diagnose_unscheduled(cluster, pod)
    elif phase == "Pending" and cluster.lacks("Node", "", node_name):
        reason = f"is bound to node {node_name}, which does not exist"
        yield Diagnosis(pod, reason, [pod["spec.nodeName"]], is_cause=True)
    elif found := list(diagnose_containers(cluster, pod)):
        yield from found
    elif phase == "Pending" and not node_name and pod.event("FailedScheduling"):
        yield from diagnose_unscheduled(cluster, pod)
    elif not is_ready(pod):
        yield from _not_ready(cluster, pod)


def _failed(cluster: Cluster, workload: Workload, pod: KubeObject) -> Iterator[Diagnosis]:
    """A failed pod stays until it is collected, long after another has taken its place."""
    owner = owner_of(pod, cluster.get)
    if (owner and owner["status.succeeded"].number) or workload.last_success > (pod.created or 1):
        return
    moments = [cluster.time(one["lastTransitionTime"]) for one in pod["status.conditions"]]
    moments += (
        cluster.time(one["state.terminated.finishedAt"]) for one in pod["status.containerStatuses"]
    )
    moments += (event.last for event in pod.warnings)
    ended = max((one for one in (*moments, pod.created) if one is not None), default=None)
    message, reason = pod["status.message"], pod["status.reason"]
    if message:
        found = list(diagnose_message(pod, message, f"has a pod that ended as {reason.text}"))
    else:
        found = list(diagnose_containers(cluster, pod))
    ending = Diagnosis(pod, f"has a pod that ended as {reason.text or 'Failed'}", [reason])
    is_replaced = workload.ready >= max(workload.desired.number, 1)
    strength = MINOR if not cluster.is_recent(ended) else DEGRADED
    if not is_replaced and strength == MINOR and workload.owners:
        strength = ODD
    for one in found or [ending]:
        yield one._replace(strength=strength, is_cause=one.is_cause and strength > MINOR)


def _terminating(cluster: Cluster, pod: KubeObject) -> Iterator[Diagnosis]:
    deleted, finalizers = pod["metadata.deletionTimestamp"], pod["metadata.finalizers"]
    since = cluster.time(deleted)
    if since is not None and cluster.age(since) > _STUCK_SECONDS:
        reason = f"has a pod stuck terminating for {span_of(cluster.age(since))}"
        reason += f", held by the finalizer {listed(finalizers.texts)}" if finalizers else ""
        facts = [deleted, finalizers, *(event.line for event in pod.warnings[:1])]
        yield Diagnosis(pod, reason, facts, DEGRADED, since=since)


def _not_ready(cluster: Cluster, pod: KubeObject) -> Iterator[Diagnosis]:
    """Says what there is to say of a pod whose containers show nothing."""
    for gate in pod["spec.readinessGates"]:
        name = gate["conditionType"].text
        if pod.condition(name)["status"].text != "True":
            reason = f"is not ready: its readiness gate {name} is not passed"
            yield Diagnosis(pod, reason, [pod.condition(name), gate], since=pod.created)
            return
    delays = (one["readinessProbe.initialDelaySeconds"].number for one in pod["spec.containers"])
    is_starting = cluster.age(pod.created) < _START_SECONDS + max(delays, default=0)
    states = (one["state.waiting.reason"] for one in pod["status.containerStatuses"])
    state = next(filter(None, states), pod["status.phase"])
    reason = "is not ready" if state.text == "Running" else f"is stuck in {state.text}"
    reason = "is still starting" if is_starting else reason
    facts = [*(event.line for event in pod.events[:1]), state, pod.condition("Ready")]
    yield Diagnosis(pod, reason, facts, MINOR if is_starting else DOWN, since=pod.created)
