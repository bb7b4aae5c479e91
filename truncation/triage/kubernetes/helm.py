"""Reads Helm's releases from the names and labels of the Secrets that hold them."""

import re
from typing import NamedTuple

from truncation.triage.kubernetes.cluster import Cluster
from truncation.triage.kubernetes.objects import KubeObject
from truncation.triage.observations import Subject

_SECRET_NAME = re.compile(r"sh\.helm\.release\.v1\.([a-z0-9][a-z0-9.-]*)\.v(\d{1,9})")


class Release(NamedTuple):
    name: str
    revision: int
    status: str
    time: float | None
    subject: Subject  # its only workload, or its namesake, or else its namespace
    secret: KubeObject


def releases(cluster: Cluster) -> list[Release]:
    """Returns each revision of each release, in order."""
    members: dict[tuple[str, str], list[Subject]] = {}
    for workload in cluster.workloads.values():
        for owner in workload.owners[:1]:
            name = owner.annotation("meta.helm.sh/release-name").text
            members.setdefault((workload.namespace, name), []).append(workload.subject)
    found = []
    for secret in cluster.all("Secret"):
        if match := _SECRET_NAME.fullmatch(secret.name):
            name, namespace = match[1], secret.namespace
            own = members.get((namespace, name), [])
            own = [one for one in own if len(own) == 1 or one.name == name]
            subject = own[0] if own else Subject("namespace", namespace or name)
            status = secret.labels.get("status", "")
            found.append(Release(name, int(match[2]), status, secret.created, subject, secret))
    return sorted(found, key=lambda release: release.revision)
