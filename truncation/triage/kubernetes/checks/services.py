"""Finds Services and Ingresses whose selector, port or protocol reaches nothing."""

from collections import defaultdict
from collections.abc import Iterator

from truncation.triage.kubernetes.checks.diagnosis import Context, Diagnosis, listed, nearest_name
from truncation.triage.kubernetes.checks.probes import mentions_port
from truncation.triage.kubernetes.cluster import Cluster
from truncation.triage.kubernetes.objects import Field, Form, KubeObject
from truncation.triage.kubernetes.selectors import spell_labels
from truncation.triage.kubernetes.values import MINUTE
from truncation.triage.kubernetes.workloads import Workload, containers_of
from truncation.triage.observations import DEGRADED, DOWN, MINOR, ODD

_PROVISIONING_SECONDS = 10 * MINUTE
_PROBES = "livenessProbe", "readinessProbe", "startupProbe"


def check_services(context: Context) -> Iterator[Diagnosis]:
    cluster = context.cluster
    served = _services_with_endpoints(cluster)
    unexposed = defaultdict[str, list[str]](list)  # the workloads that no Service selects
    for subject, workload in sorted(cluster.workloads.items()):
        if not cluster.services_of(workload):
            unexposed[subject.scope].append(subject.name)
    for service in cluster.all("Service"):
        key = service.namespace, service.name
        if backends := cluster.backends(service):
            # `describe` may leave out the names of ports, but a wrong one leaves no endpoints.
            is_known = service.form is Form.MANIFEST or cluster.get("Endpoints", *key) is not None
            is_empty = is_known and key not in served and any(one.ready for one in backends)
            yield from _wrong_ports(context, service, backends, is_empty=is_empty)
        elif service["spec.selector"] and key not in served and not service["spec.externalName"]:
            yield from _selects_nothing(context, service, unexposed[service.namespace])
        is_pending = (
            service["spec.type"].text == "LoadBalancer"
            and not service["status.loadBalancer.ingress"]
        )
        if is_pending and cluster.age(service.created) > _PROVISIONING_SECONDS:
            reason = f"its Service {service.name} has not been given a load balancer"
            facts = [*(event.line for event in service.warnings[:1]), service["spec.type"]]
            yield Diagnosis(service, reason, facts, DEGRADED if service.warnings else MINOR)


def check_ingresses(context: Context) -> Iterator[Diagnosis]:
    cluster = context.cluster
    for ingress in cluster.all("Ingress"):
        paths = (path for rule in ingress["spec.rules"] for path in rule["http.paths"])
        for backend in (ingress["spec.defaultBackend"], *(path["backend"] for path in paths)):
            yield from _wrong_backend(cluster, ingress, backend["service"])


def _services_with_endpoints(cluster: Cluster) -> set[tuple[str, str]]:
    return {
        (one.namespace, one.name)
        for one in cluster.all("Endpoints")
        if any(subset["addresses"] for subset in one["subsets"])
    } | {
        (one.namespace, one.labels.get("kubernetes.io/service-name", ""))
        for one in cluster.all("EndpointSlice")
        if one["endpoints"] and one["ports"]
    }


def _selects_nothing(
    context: Context, service: KubeObject, unexposed: list[str]
) -> Iterator[Diagnosis]:
    cluster, selector = context.cluster, service["spec.selector"]
    namespace = service.namespace
    names = service.name, *selector.mapping.values()
    guesses = (cluster.workload(namespace, nearest_name(name, unexposed)) for name in names)
    meant = cluster.workload(namespace, service.name) or next(filter(None, guesses), None)
    if (
        meant
        and not meant.template["metadata.labels"]
        and not cluster.get("Endpoints", namespace, service.name)
    ):
        return  # a table shows no labels
    if not meant and not cluster.is_listed("Pod", namespace):
        return
    wanted = spell_labels(selector.mapping)
    reason = f"the selector {wanted} of its Service {service.name} matches no pod"
    if meant and meant.ready:
        labels = meant.template["metadata.labels"]
        has = {key: value for key, value in labels.mapping.items() if key in selector.mapping}
        reason += f": its pods have {spell_labels(has or labels.mapping)}" if labels else ""
        facts = [selector, labels.member(next(iter(has))) if has else labels]
        yield Diagnosis(service, reason, facts, is_cause=True, subject=meant.subject)
    elif not meant:
        callers = context.addresses.callers.get((namespace, service.name), [])
        reason += (
            f", and {listed(caller.name for caller, _ in callers)} calls it" if callers else ""
        )
        facts = [selector, *(address.setting.line for _, address in callers[:1])]
        strength = DEGRADED if callers else ODD if cluster.is_recent(service.created) else MINOR
        yield Diagnosis(service, reason, facts, strength, is_cause=bool(callers))


def _wrong_ports(
    context: Context, service: KubeObject, backends: list[Workload], *, is_empty: bool
) -> Iterator[Diagnosis]:
    """A container need not declare its ports, so a fault is claimed only if one goes unserved."""
    containers = [container for one in backends for container in containers_of(one.template)]
    declared = [port for container in containers for port in container["ports"]]
    if service.form is Form.TABLE or not containers:
        return
    unserved = [one for one in declared if not _serves(service, one)]
    for port in service["spec.ports"]:
        target = port["targetPort"] or port["port"]
        start = f"its Service {service.name} sends port {port['port'].text}"
        found = [one for one in declared if _is_target(port, one)]
        if found and all(one in unserved for one in found):
            reason = f"{start} over the protocol {_protocol(port)}"
            reason += f", and the container takes {_protocol(found[0])}"
            yield Diagnosis(service, reason, [port, found[0]], is_cause=True)
        elif found or _is_opened(containers, target.text):
            continue
        elif unserved if target.text.isdecimal() else is_empty:
            numbers = listed(one["containerPort"].text for one in unserved or declared)
            has = (
                f"and the container listens on {numbers}" if numbers else "which no container names"
            )
            reason = f"{start} to the target port {target.text}, {has}"
            facts = [target, *(unserved or declared)[:1]]
            is_cause = not target.text.isdecimal() or _is_main_port(
                context, service, port, backends[0], declared
            )
            yield Diagnosis(service, reason, facts, DOWN if is_cause else MINOR, is_cause)


def _is_main_port(
    context: Context, service: KubeObject, port: Field, backend: Workload, declared: list[Field]
) -> bool:
    """Whether a port is what the workload is for, and no undeclared extra, as for metrics."""
    if service["spec.clusterIP"].text == "None":  # its ports are only advice
        return False
    callers = context.addresses.callers.get((service.namespace, service.name), ())
    rivals = [service] if service.name == backend.name else context.cluster.services_of(backend)
    return any(address.port == port["port"].number for _, address in callers) or not any(
        _serves(rival, one) for rival in rivals for one in declared
    )


def _serves(service: KubeObject, declared: Field) -> bool:
    ports = service["spec.ports"]
    return any(_is_target(one, declared) and _protocol(one) == _protocol(declared) for one in ports)


def _is_target(port: Field, declared: Field) -> bool:
    target = port["targetPort"].text or port["port"].text
    return target in (declared["containerPort"].text, declared["name"].text)


def _is_opened(containers: list[Field], target: str) -> bool:
    """Whether something shows that a port that no container declares is open all the same."""
    probed = (
        action["port"].text
        for container in containers
        for probe in _PROBES
        for _, action in container[probe].members()
    )
    return target in probed or any(mentions_port(one, target) for one in containers)


def _protocol(port: Field) -> str:
    return port["protocol"].text or "TCP"


def _wrong_backend(cluster: Cluster, ingress: KubeObject, backend: Field) -> Iterator[Diagnosis]:
    name, port = backend["name"].text, (backend["port.number"] or backend["port.name"]).text
    service = cluster.get("Service", ingress.namespace, name)
    start = f"the Ingress {ingress.name} routes to"
    if port == "use-annotation":  # the AWS load balancer's actions
        return
    if cluster.lacks("Service", ingress.namespace, name):
        reason = f"{start} the Service {name}, which does not exist"
        yield Diagnosis(ingress, reason, [backend], DEGRADED, is_cause=True)
    elif service and (service.form > Form.TABLE or port.isdecimal()):
        ports = list(service["spec.ports"])
        if ports and not any(port in (one["port"].text, one["name"].text) for one in ports):
            has = listed(one["port"].text for one in ports)
            reason = f"{start} port {port} of the Service {name}, which has {has}"
            yield Diagnosis(ingress, reason, [backend, ports[0]], DEGRADED, is_cause=True)
