"""Finds workloads that are given an address at which nothing answers."""

import re
from collections import defaultdict
from collections.abc import Iterator

from truncation.triage.kubernetes.addresses import Address
from truncation.triage.kubernetes.checks.diagnosis import (
    Context,
    Diagnosis,
    kubectl,
    listed,
    nearest_name,
)
from truncation.triage.kubernetes.checks.quotas import refusing_quota
from truncation.triage.kubernetes.objects import KubeObject
from truncation.triage.kubernetes.workloads import Workload
from truncation.triage.observations import DOWN, MINOR, ODD

_ADDRESS_WORDS = re.compile(r"(?:host(?:name)?|addr(?:ess)?|ur[il]|endpoint)$")
_MIN_SHARED_PORT = 1024
_COMMON_PORTS = frozenset({3000, 5000, 8000, 8080, 8443, 9090})


def check_addresses(context: Context) -> Iterator[Diagnosis]:
    cluster, guesser = context.cluster, _Guesser(context)
    for workload, addresses in context.addresses.of.items():
        if workload.desired.exists and not workload.desired.number:
            continue
        for address in (one for one in addresses if one.is_certain):
            if address.service:
                yield from _wrong_port(context, workload, address, address.service)
            elif cluster.lacks("Service", address.namespace, address.name):
                yield from _missing_service(context, workload, address, guesser.meant(address))
            elif cluster.lacks("Namespace", "", address.namespace):
                yield _told(workload, address, f"there is no namespace {address.namespace}")
            elif service := cluster.get("Service", workload.namespace, address.name):
                why = f"the Service {service.name} is in its own namespace"
                yield _told(workload, address, why)._replace(
                    strength=_doubt(workload), is_cause=False
                )


def check_dns_policies(context: Context) -> Iterator[Diagnosis]:
    for workload, addresses in context.addresses.of.items():
        spec = workload.template["spec"]
        policy, servers = spec["dnsPolicy"], spec["dnsConfig.nameservers"]
        is_on_host = spec["hostNetwork"] and policy.text == "ClusterFirst"
        dns = context.cluster.get("Service", "kube-system", "kube-dns")
        is_clusters = dns and dns["spec.clusterIP"].text in servers.texts
        if (policy.text in ("Default", "None") or is_on_host) and not is_clusters:
            for address in [one for one in addresses if one.service and one.is_certain][:1]:
                on_host = " on the host's network" if is_on_host else ""
                why = f"its DNS policy {policy.text}{on_host} bypasses the cluster's DNS"
                found = _told(workload, address, why)
                found = found._replace(facts=[policy, servers, *found.facts])
                # Its own name server may well forward to the cluster's.
                is_doubtful = servers and workload.ready
                yield found._replace(strength=MINOR, is_cause=False) if is_doubtful else found


def _told(workload: Workload, address: Address, why: str) -> Diagnosis:
    setting = address.setting
    reason = f"its {setting.name or 'command'} names {address.written}, but {why}"
    command = kubectl(address.namespace, "get", "services")
    about = (workload.owners or workload.pods)[0]
    return Diagnosis(about, reason, [setting.line], is_cause=True, command=command)


def _doubt(workload: Workload) -> float:
    """An address may be unused, or be resolved outside. It is telling if the workload crashes."""
    statuses = (one for pod in workload.live_pods for one in pod["status.containerStatuses"])
    return (
        ODD if any(one["restartCount"].number and not one["ready"] for one in statuses) else MINOR
    )


def _missing_service(
    context: Context, workload: Workload, address: Address, meant: KubeObject | None
) -> Iterator[Diagnosis]:
    cluster, namespace = context.cluster, address.namespace
    found = _told(workload, address, "there is no such Service")
    target = cluster.workload(namespace, address.name)
    if target and not cluster.services_of(target) and target is not workload:
        reason = f"has no Service, and {workload.name} calls it at {address.written}"
        found = found._replace(reason=reason, subject=target.subject)
    elif meant:
        yield found._replace(reason=f"{found.reason}: is {meant.name} meant?")
        return
    else:
        yield found._replace(strength=_doubt(workload), is_cause=False)
        return
    yield from refusing_quota(cluster, namespace, "Service", address.name, found)


def _wrong_port(
    context: Context, workload: Workload, address: Address, service: KubeObject
) -> Iterator[Diagnosis]:
    ports = list(service["spec.ports"])
    numbers = [port["port"].number for port in ports]
    # The name of a headless Service leads straight to the pods, at any port.
    is_direct = service["spec.clusterIP"].text == "None" or service["spec.externalName"]
    if not address.port or not ports or address.port in numbers:
        return
    has = listed(map(str, numbers))
    found = _told(workload, address, f"the Service {service.name} has the port {has}")
    found = found._replace(facts=[*found.facts, ports[0]])
    callers = context.addresses.callers[service.namespace, service.name]
    targets = [port["targetPort"].number for port in ports]
    if is_direct:
        if address.port not in targets and _doubt(workload) > MINOR:
            yield found._replace(strength=ODD, is_cause=False)
    elif address.port in targets and not any(one.port in numbers for _, one in callers):
        reason = f"its Service {service.name} has the port {has}"
        reason += f", and {workload.name} calls {address.written}"
        yield Diagnosis(service, reason, found.facts[::-1], DOWN, is_cause=True)
    else:
        yield found


class _Guesser:
    """Finds the Service that a wrong address was meant to name, which shows it to be a mistake."""

    def __init__(self, context: Context) -> None:
        self._cluster = context.cluster
        self._names = defaultdict[str, list[str]](list)
        self._by_clue: dict[tuple[str, object], KubeObject] = {}
        for service in sorted(self._cluster.all("Service"), key=lambda one: one.name):
            self._names[service.namespace].append(service.name)
            self._by_clue[service.namespace, _letters(service.name)] = service
            if (service.namespace, service.name) not in context.addresses.callers:
                for port in (one["port"].number for one in service["spec.ports"]):
                    if port >= _MIN_SHARED_PORT and port not in _COMMON_PORTS:
                        self._by_clue[service.namespace, port] = service

    def meant(self, address: Address) -> KubeObject | None:
        """Goes by a like name, by the setting's name, or by a rare port that nothing else calls."""
        namespace = address.namespace
        name = nearest_name(address.name, self._names[namespace])
        subject = _ADDRESS_WORDS.sub("", _letters(address.setting.name))
        clues = subject, subject.removesuffix("service"), address.port
        guesses = (self._by_clue.get((namespace, clue)) for clue in clues)
        return self._cluster.get("Service", namespace, name) or next(filter(None, guesses), None)


def _letters(name: str) -> str:
    return re.sub("[^a-z0-9]", "", name.lower())
