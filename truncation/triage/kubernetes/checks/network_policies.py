"""Finds NetworkPolicies that cut a workload off from its callers, its callees or DNS."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from truncation.triage.kubernetes.addresses import Address
from truncation.triage.kubernetes.checks.diagnosis import Context, Diagnosis
from truncation.triage.kubernetes.cluster import Cluster
from truncation.triage.kubernetes.objects import Field, KubeObject
from truncation.triage.kubernetes.selectors import matches
from truncation.triage.kubernetes.workloads import Workload
from truncation.triage.observations import DOWN, MINOR, ODD

_DNS_PORT = 53
_PEERS = {"ingress": "from", "egress": "to"}

Policies = dict[tuple[Workload, str], list[KubeObject]]  # that restrict a workload's direction


class _Connection(NamedTuple):
    peer: Workload | None  # None stands for any
    port: int  # of the pod, or 0 if that is unknown


def check_network_policies(context: Context) -> Iterator[Diagnosis]:
    cluster = context.cluster
    policies: Policies = defaultdict(list)
    for policy in cluster.all("NetworkPolicy"):
        if policy["spec"]:
            for workload in cluster.selected(policy.namespace, policy["spec.podSelector"]):
                for direction in policy["spec.policyTypes"].texts or ["Ingress"]:
                    policies[workload, direction.lower()].append(policy)
    if not policies:
        return
    for workload, addresses in context.addresses.of.items():
        if workload.live_pods:
            calls = [one for one in addresses if one.service and one.is_certain]
            yield from _blocked_calls(cluster, policies, workload, calls)
            yield from _isolated(cluster, policies, workload)


def _blocked_calls(
    cluster: Cluster, policies: Policies, caller: Workload, calls: list[Address]
) -> Iterator[Diagnosis]:
    leaving = policies.get((caller, "egress"), [])
    if calls and not _allow(cluster, leaving, "egress", _Connection(None, _DNS_PORT)):
        yield _blocked(leaving, "egress", caller, "blocks its DNS queries", calls[0].setting.line)
    for call in calls:
        backends = cluster.backends(call.service) if call.service else []
        if not call.service or not backends or caller in backends:
            continue
        callee, line = backends[0], call.setting.line
        ports = (one for one in call.service["spec.ports"] if one["port"].number == call.port)
        port = next((one["targetPort"].number for one in ports), 0)
        arriving = policies.get((callee, "ingress"), [])
        if not _allow(cluster, leaving, "egress", _Connection(callee, port)):
            yield _blocked(leaving, "egress", caller, f"blocks its calls to {call.written}", line)
        elif not _allow(cluster, arriving, "ingress", _Connection(caller, port)):
            yield _blocked(
                arriving, "ingress", callee, f"blocks calls to it from {caller.name}", line
            )


def _isolated(cluster: Cluster, policies: Policies, workload: Workload) -> Iterator[Diagnosis]:
    """With no known caller, a policy that lets nothing through may be meant, unless it is new."""
    for direction, what in ("ingress", "to"), ("egress", "from"):
        found = policies.get((workload, direction), [])
        if not found or any(policy["spec"][direction] for policy in found):
            continue
        is_exposed = direction == "ingress" and cluster.services_of(workload)
        one = _blocked(found, direction, workload, f"blocks all traffic {what} it")
        if not cluster.is_recent(one.since):
            one = one._replace(strength=ODD if is_exposed else MINOR, is_cause=False)
        elif not is_exposed:
            one = one._replace(strength=ODD, is_cause=False)
        yield one


def _blocked(
    policies: list[KubeObject], direction: str, workload: Workload, what: str, *more: Field
) -> Diagnosis:
    policy = max(policies, key=lambda one: one.created or 0)
    spec = policy["spec"]
    facts = [
        spec[direction] if spec[direction].exists else spec["policyTypes"],
        spec["podSelector"],
    ]
    reason = f"the NetworkPolicy {policy.name} {what}"
    return Diagnosis(
        policy, reason, [*facts, *more], DOWN, True, workload.subject, since=policy.created
    )


def _allow(
    cluster: Cluster, policies: list[KubeObject], direction: str, asked: _Connection
) -> bool:
    """Whether the policies let a connection through. What cannot be told is taken as allowed."""
    return not policies or any(
        _has_port(rule["ports"], asked.port)
        and _has_peer(cluster, rule[_PEERS[direction]], policy.namespace, asked.peer)
        for policy in policies
        for rule in policy["spec"][direction]
    )


def _has_port(ports: Field, port: int) -> bool:
    ranges = [(one["port"].number, one["endPort"].number) for one in ports]
    return not (ranges and port) or any(
        not first or first <= port <= max(first, last) for first, last in ranges
    )


def _has_peer(cluster: Cluster, peers: Field, namespace: str, other: Workload | None) -> bool:
    if not peers or other is None:
        return True
    pods = other.template, *other.live_pods[:1]
    known = cluster.get("Namespace", "", other.namespace)
    for peer in peers:
        if not peer["namespaceSelector"].exists:
            is_in_scope = other.namespace == namespace
        else:
            is_in_scope = (
                not known or not known.labels or matches(peer["namespaceSelector"], known.labels)
            )
        is_selected = any(
            matches(peer["podSelector"], pod["metadata.labels"].mapping) for pod in pods
        )
        if peer["ipBlock"].exists or (is_in_scope and is_selected):
            return True
    return False
