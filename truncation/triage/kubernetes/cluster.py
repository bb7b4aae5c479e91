"""The cluster as the checks see it: its objects, workloads, events and clock."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property

from truncation.triage.kubernetes.inventory import Inventory
from truncation.triage.kubernetes.objects import (
    CLUSTER_KINDS,
    VALID_NAME,
    ClusterEvent,
    Field,
    KubeObject,
)
from truncation.triage.kubernetes.selectors import LabelIndex
from truncation.triage.kubernetes.values import MINUTE, Age, read_time
from truncation.triage.kubernetes.workloads import (
    CONTROLLER_KINDS,
    PART_KINDS,
    Workload,
    containers_of,
    workload_name,
)
from truncation.triage.observations import Subject

RECENT_SECONDS = 15 * MINUTE

_CLOCK_SLACK_SECONDS = MINUTE  # ages are rounded, and files are not printed at once
_EVENT_TIMES = "series.lastObservedTime", "lastTimestamp", "deprecatedLastTimestamp", "eventTime"


class Cluster:
    def __init__(self, inventory: Inventory, now: float | None = None) -> None:
        self._inventory = inventory
        self.is_listed = inventory.is_listed
        now = now or max(self._stated_times(), default=None)
        self.has_clock = now is not None  # tables alone give only ages
        self.now = now or 0.0
        self.workloads: dict[Subject, Workload] = {}
        self.stray_events = defaultdict[tuple[str, str, str], list[ClusterEvent]](
            list
        )  # of no object
        self._nodes_that: dict[object, list[KubeObject]] = {}
        self._in_namespace = defaultdict[tuple[str, str], list[KubeObject]](list)
        for one in self.everything():
            one.created = self.time(one["metadata.creationTimestamp"])
            self._in_namespace[one.kind, one.namespace].append(one)
        for copy in inventory.copies:
            if (kept := self.get(copy.kind, copy.namespace, copy.name)) and kept.created is None:
                kept.created = self.time(copy["metadata.creationTimestamp"])
        self._group_workloads()
        self._attach_events()
        for one in self.everything():
            one.subject = self._subject_of(one)

    def everything(self) -> Iterator[KubeObject]:
        return (one for objects in self._inventory.objects.values() for one in objects.values())

    def all(self, kind: str, namespace: str | None = None) -> list[KubeObject]:
        if namespace is None:
            return list(self._inventory.objects.get(kind, {}).values())
        return self._in_namespace.get((kind, namespace), [])

    def get(self, kind: str, namespace: str, name: str) -> KubeObject | None:
        key = "" if kind in CLUSTER_KINDS else namespace, name
        return self._inventory.objects.get(kind, {}).get(key)

    def nodes_that(self, test: Callable[[KubeObject], bool]) -> list[KubeObject]:
        """Returns the nodes that pass a test, which is run once however many pods ask."""
        if test not in self._nodes_that:
            self._nodes_that[test] = list(filter(test, self.all("Node")))
        return self._nodes_that[test]

    def lacks(self, kind: str, namespace: str, name: str) -> bool:
        """Whether an object is known not to exist."""
        is_listed = self.is_listed(kind, "" if kind in CLUSTER_KINDS else namespace)
        return bool(name) and is_listed and self.get(kind, namespace, name) is None

    def workload(self, namespace: str, name: str) -> Workload | None:
        return self.workloads.get(Subject("workload", name, namespace))

    def time(self, field: Field) -> float | None:
        return self.now - field.value if isinstance(field.value, Age) else read_time(field.text)

    def age(self, moment: float | None) -> float:
        """Returns the seconds since a moment. An unknown one was long ago."""
        return float("inf") if moment is None else self.now - moment

    def is_recent(self, moment: float | None) -> bool:
        return self.age(moment) <= RECENT_SECONDS

    @cached_property
    def by_labels(self) -> LabelIndex[Workload]:
        """The workloads, by the labels of their templates and of their pods."""
        return LabelIndex(
            (workload.namespace, dict(labels), workload)
            for workload in self.workloads.values()
            for labels in dict.fromkeys(
                tuple(one["metadata.labels"].mapping.items())
                for one in (workload.template, *workload.live_pods)
            )
        )

    def backends(self, service: KubeObject) -> list[Workload]:
        """Returns the workloads that a Service selects, its namesake first."""
        selector = service["spec.selector"].mapping
        found = self.by_labels.with_labels(service.namespace, selector) if selector else []
        return sorted(dict.fromkeys(found), key=lambda workload: workload.name != service.name)

    def services_of(self, workload: Workload) -> list[KubeObject]:
        return self._services.get(workload, [])

    def selected(self, namespace: str, selector: Field) -> list[Workload]:
        return list(dict.fromkeys(self.by_labels.selected_by(namespace, selector)))

    def users(self, kind: str, namespace: str, name: str) -> list[Workload]:
        """Returns the workloads that use a ConfigMap, a Secret, a claim or a service account."""
        return list(self._users.get((kind, namespace, name), ()))

    @cached_property
    def _services(self) -> dict[Workload, list[KubeObject]]:
        services = defaultdict(list)
        for service in self.all("Service"):
            for workload in self.backends(service):
                services[workload].append(service)
        return services

    @cached_property
    def _users(self) -> dict[tuple[str, str, str], dict[Workload, None]]:
        users = defaultdict[tuple[str, str, str], dict[Workload, None]](dict)
        for workload in self.workloads.values():
            # A StatefulSet's claims are named only by its pods.
            is_stateful = any(owner.kind == "StatefulSet" for owner in workload.owners[:1])
            for pod in (workload.template, *(workload.pods if is_stateful else ())):
                for kind, name in references(pod):
                    users[kind, workload.namespace, name.text][workload] = None
        return users

    def _stated_times(self) -> Iterator[float]:
        """Yields moments that had passed when the objects were printed."""
        fields = [event[path] for event in self._inventory.events for path in _EVENT_TIMES]
        for one in self.everything():
            fields += one["metadata.creationTimestamp"], one["status.renewTime"]
            for condition in one["status.conditions"]:
                fields += condition["lastHeartbeatTime"], condition["lastTransitionTime"]
            for status in one["status.containerStatuses"]:
                fields.append(status["state.running.startedAt"])
                fields.append(status["lastState.terminated.finishedAt"])
        yield from filter(None, map(read_time, {field.text for field in fields}))
        for copy in self._inventory.copies:
            age = copy["metadata.creationTimestamp"].value
            if isinstance(age, Age) and (kept := self.get(copy.kind, copy.namespace, copy.name)):
                created = read_time(kept["metadata.creationTimestamp"].text)
                yield from [created + age] if created else []

    def _group_workloads(self) -> None:
        for kind in (*CONTROLLER_KINDS, *PART_KINDS, "Pod"):
            for one in self.all(kind):
                name = workload_name(one, self.get)
                name = name if VALID_NAME.fullmatch(name) else one.name
                one.subject = Subject("workload", name, one.namespace)
                workload = self.workloads.setdefault(one.subject, Workload(one.subject))
                if kind in CONTROLLER_KINDS and workload.controller is None:
                    workload.controller = one
                else:
                    (workload.pods if kind == "Pod" else workload.parts).append(one)

    def _attach_events(self) -> None:
        kinds = {kind.lower(): kind for kind in self._inventory.objects}
        events = [(self._event(one), one) for one in self._inventory.events]
        for event, one in sorted(events, key=lambda pair: -pair[0].last):
            about = one["involvedObject"] or one["regarding"]
            kind, name = about["kind"].text.lower(), about["name"].text
            namespace = about["namespace"].text or one.namespace
            owner = self.get(kinds.get(kind, ""), namespace, name)
            if owner is None:
                self.stray_events[kinds.get(kind, kind), namespace, name].append(event)
            elif not self._is_of_namesake(event, about, owner):
                owner.events.append(event)

    def _is_of_namesake(self, event: ClusterEvent, about: Field, owner: KubeObject) -> bool:
        """Events outlive their object, and a new one may have its name."""
        if owner.kind != "Node" and about["uid"] and owner["metadata.uid"]:
            return about["uid"].text != owner["metadata.uid"].text
        return owner.created is not None and event.last < owner.created - _CLOCK_SLACK_SECONDS

    def _event(self, one: KubeObject) -> ClusterEvent:
        paths = *_EVENT_TIMES, "metadata.creationTimestamp"
        times = (self.time(one[path]) for path in paths)
        last = next((time for time in times if time is not None), self.now)
        first = self.time(one["firstTimestamp"] or one["eventTime"])
        message = one["message"] or one["note"]
        repeats = one["series.count"].number or one["count"].number
        is_warning, reason = one["type"].text == "Warning", one["reason"].text
        container = one["involvedObject.fieldPath"].text.partition("{")[2].rstrip("}")
        return ClusterEvent(
            is_warning, reason, message.text, repeats, first or last, last, message, container
        )

    def _subject_of(self, one: KubeObject) -> Subject:
        """Returns what an object's problems are told of: mostly the workload that it serves."""
        served: list[Workload] = []
        match one.kind:
            case "Node" | "Namespace":
                return Subject(one.kind.lower(), one.name)
            case "ResourceQuota" | "LimitRange":
                return Subject("namespace", one.namespace or one.name)
            case "Service":
                served = self.backends(one)
            case "PersistentVolumeClaim":
                served = self.users(one.kind, one.namespace, one.name)
            case "HorizontalPodAutoscaler" if name := one["spec.scaleTargetRef.name"].text:
                served = list(filter(None, [self.workload(one.namespace, name)]))
            case "PodDisruptionBudget" if one["spec.selector"]:
                served = self.selected(one.namespace, one["spec.selector"])
            case kind if kind == "Pod" or kind in PART_KINDS:
                return one.subject
        return served[0].subject if served else Subject("workload", one.name, one.namespace)


def references(pod: Field) -> Iterator[tuple[str, Field]]:
    """Yields the kind and name of each object that a pod or a template uses."""
    found = [("ServiceAccount", pod["spec.serviceAccountName"])]
    for volume in pod["spec.volumes"]:
        found.append(("PersistentVolumeClaim", volume["persistentVolumeClaim.claimName"]))
        found += ("ConfigMap", volume["configMap.name"]), ("Secret", volume["secret.secretName"])
    for container in containers_of(pod):
        for one in container["envFrom"]:
            found += ("ConfigMap", one["configMapRef.name"]), ("Secret", one["secretRef.name"])
        for one in container["env"]:
            if source := one["valueFrom"]:
                found.append(("ConfigMap", source["configMapKeyRef.name"]))
                found.append(("Secret", source["secretKeyRef.name"]))
    return ((kind, name) for kind, name in found if name)
