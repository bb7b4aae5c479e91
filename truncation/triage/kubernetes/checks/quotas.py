"""Finds quotas that are used up, and the missing objects that they explain."""

from collections.abc import Iterator

from truncation.triage.kubernetes.checks.diagnosis import Context, Diagnosis
from truncation.triage.kubernetes.cluster import Cluster
from truncation.triage.kubernetes.objects import Field, KubeObject
from truncation.triage.kubernetes.values import read_quantity
from truncation.triage.observations import MINOR, ODD

# The ends of the names of the resources that a new object uses up
_RESOURCES = {
    "Service": ("services", "services.nodeports", "services.loadbalancers"),
    "PersistentVolumeClaim": ("persistentvolumeclaims", "requests.storage"),
    "ConfigMap": ("configmaps",),
    "Secret": ("secrets",),
}


def check_quotas(context: Context) -> Iterator[Diagnosis]:
    """A full quota refuses most kinds with no event: only whoever applied them was told."""
    for quota in context.cluster.all("ResourceQuota"):
        for resource, used, hard in _amounts(quota):
            if _left(used, hard) <= 0 and read_quantity(used.text):
                reason = f"its quota {quota.name} is used up ({_usage(resource, used, hard)})"
                is_notable = _left(used, hard) < 0 or context.cluster.is_recent(quota.created)
                yield Diagnosis(quota, reason, [used, hard], ODD if is_notable else MINOR)


def refusing_quota(
    cluster: Cluster, namespace: str, kind: str, name: str, missing: Diagnosis
) -> Iterator[Diagnosis]:
    """Yields the diagnosis of a missing object, blamed on a quota if one would refuse it."""
    limits = [
        (_left(used, hard) > 0, quota, resource, used, hard)
        for quota in cluster.all("ResourceQuota", namespace)
        for resource, used, hard in _amounts(quota)
        if resource.endswith(_RESOURCES[kind])
        # A claim's size is unknown, so a new quota with some room may have refused it too.
        if _left(used, hard) <= 0
        or (resource.endswith("storage") and cluster.is_recent(quota.created))
        if "services." not in resource or read_quantity(used.text)
    ]
    if not limits:
        yield missing
        return
    has_room, quota, resource, used, hard = min(limits, key=lambda limit: limit[0])
    state = "is likely too small" if has_room else "is used up"
    reason = (
        f"its quota {quota.name} {state} ({_usage(resource, used, hard)}), "
        f"so the {kind} {name} cannot be created"
    )
    yield missing._replace(is_cause=False, blames=quota.subject)
    facts = [used, hard, *missing.facts[:1]]
    yield Diagnosis(quota, reason, facts, missing.strength, is_cause=True, since=missing.since)


def _amounts(quota: KubeObject) -> Iterator[tuple[str, Field, Field]]:
    for resource, hard in quota["status.hard"].members():
        yield resource, quota["status.used"].member(resource), hard


def _left(used: Field, hard: Field) -> float:
    amounts = read_quantity(hard.text), read_quantity(used.text)
    return float("inf") if amounts[0] is None or amounts[1] is None else amounts[0] - amounts[1]


def _usage(resource: str, used: Field, hard: Field) -> str:
    return f"{resource}: {used.text}/{hard.text}"
