"""Tells what each name and address stands for, and what each workload needs."""

from collections.abc import Iterator

from truncation.triage.kubernetes.addresses import AddressBook
from truncation.triage.kubernetes.cluster import Cluster
from truncation.triage.kubernetes.workloads import is_ready
from truncation.triage.observations import Subject


def find_names(cluster: Cluster) -> Iterator[tuple[str, Subject]]:
    """Yields the names by which logs and metrics speak of things. A later one is the surer."""
    for workload in cluster.workloads.values():
        for pod in workload.live_pods:
            if (address := pod["status.podIP"].text) and address != pod["status.hostIP"].text:
                yield address, workload.subject
        yield from ((pod.name, workload.subject) for pod in workload.pods)
    for node in cluster.all("Node"):
        yield node.name, node.subject
        addresses = (one["address"].text for one in node["status.addresses"])
        yield from ((address, node.subject) for address in addresses if address)
    for service in cluster.all("Service"):
        full = f"{service.name}.{service.namespace}"
        for name in service.name, full, f"{full}.svc", f"{full}.svc.cluster.local":
            yield name, service.subject
        if (address := service["spec.clusterIP"].text) not in ("", "None"):
            yield address, service.subject
    yield from ((subject.name, subject) for subject in cluster.workloads)


def find_dependencies(
    cluster: Cluster, addresses: AddressBook
) -> Iterator[tuple[Subject, Subject]]:
    dns = cluster.get("Service", "kube-system", "kube-dns")
    lost_dns = [one for one in cluster.backends(dns) if not one.ready] if dns else []
    for workload, given in addresses.of.items():
        needed = [one.subject for one in lost_dns]
        for address in given:
            backends = cluster.backends(address.service) if address.service else []
            named = Subject("workload", address.name, address.namespace)
            needed += [one.subject for one in backends] or [named]
        # A node explains a workload only if all that is wrong with it is there.
        pods = [pod for pod in workload.live_pods if not is_ready(pod)] or workload.live_pods
        if len(nodes := {pod["spec.nodeName"].text for pod in pods}) == 1 and all(nodes):
            needed.append(Subject("node", nodes.pop()))
        yield from ((workload.subject, one) for one in needed if one != workload.subject)
