"""Groups pods, ReplicaSets and Jobs under the workload that owns them."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

from truncation.triage.kubernetes.objects import Field, Form, KubeObject
from truncation.triage.observations import Subject

Lookup = Callable[[str, str, str], KubeObject | None]

CONTROLLER_KINDS = "Deployment", "StatefulSet", "DaemonSet", "CronJob"
PART_KINDS = "ReplicaSet", "Job", "ControllerRevision"

_RANDOM = "[bcdfghjklmnpqrstvwxz2456789]"  # the characters of a generated name
_SUFFIX = re.compile(
    rf"(?:-{_RANDOM}{{6,10}}|-\d{{8,}})?-{_RANDOM}{{5}}$|-{_RANDOM}{{6,10}}$|-\d+$"
)
_MAX_OWNERS = 3


@dataclass(eq=False)
class Workload:
    subject: Subject
    controller: KubeObject | None = None
    parts: list[KubeObject] = field(default_factory=list)  # its ReplicaSets, Jobs and revisions
    pods: list[KubeObject] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.subject.name

    @property
    def namespace(self) -> str:
        return self.subject.scope

    @cached_property
    def owners(self) -> list[KubeObject]:
        """The controller, then its parts, those in use first."""
        parts = sorted(
            self.parts, key=lambda one: (-one["spec.replicas"].number, -(one.created or 0))
        )
        return parts if self.controller is None else [self.controller, *parts]

    @cached_property
    def template(self) -> Field:
        """What its pods are made from, or else a pod. Neither has a mesh's additions, if it can."""
        templates = (
            *(one["spec.jobTemplate.spec.template"] or one["spec.template"] for one in self.owners),
            *self.pods,
        )
        fallback = (self.pods or self.owners)[0]
        return next((one for one in templates if one["spec.containers"]), fallback)

    @cached_property
    def live_pods(self) -> list[KubeObject]:
        return [pod for pod in self.pods if is_live(pod)]

    @cached_property
    def ready(self) -> int:
        """How many pods are ready, by the pods themselves where there are any."""
        if self.pods or self.controller is None:
            return sum(map(is_ready, self.live_pods))
        status = self.controller["status"]
        return status["readyReplicas"].number or status["numberReady"].number

    @cached_property
    def last_success(self) -> float:
        """When the latest pod that ran to its end was created."""
        done = (pod for pod in self.pods if pod["status.phase"].text == "Succeeded")
        return max((pod.created or 0 for pod in done), default=0)

    @cached_property
    def desired(self) -> Field:
        """How many pods it should have. A Job, or a pod with no owner, states none."""
        one = (self.owners or self.pods)[0]
        return one["status.desiredNumberScheduled" if one.kind == "DaemonSet" else "spec.replicas"]


def is_ready(pod: KubeObject) -> bool:
    return pod.condition("Ready")["status"].text == "True"


def is_live(pod: KubeObject) -> bool:
    has_ended = pod["status.phase"].text in ("Succeeded", "Failed")
    return not has_ended and not pod["metadata.deletionTimestamp"].exists


def containers_of(pod: Field) -> list[Field]:
    """Returns the containers of a pod or a template, in the order in which they start."""
    return [*pod["spec.initContainers"], *pod["spec.containers"]]


def without_suffix(name: str) -> str:
    """Returns a generated name without what its controllers have added."""
    return _SUFFIX.sub("", name) or name


def owner_of(one: KubeObject, lookup: Lookup) -> KubeObject | None:
    owner = next(iter(one["metadata.ownerReferences"]), one["metadata.ownerReferences"])
    return lookup(owner["kind"].text, one.namespace, owner["name"].text)


def workload_name(one: KubeObject, lookup: Lookup) -> str:
    """Returns the name of the controller at the top, which need not be among the objects."""
    for _ in range(_MAX_OWNERS):
        if one.kind in CONTROLLER_KINDS:
            break
        if not (owners := list(one["metadata.ownerReferences"])):
            return _guessed_name(one, lookup) if one.form is Form.TABLE else one.name
        kind, name = owners[0]["kind"].text, owners[0]["name"].text
        if kind == "Node":  # a static pod
            return one.name.removesuffix(f"-{name}")
        if (owner := owner_of(one, lookup)) is None:
            return without_suffix(name) if kind in PART_KINDS else name
        one = owner
    return one.name


def _guessed_name(one: KubeObject, lookup: Lookup) -> str:
    """A table names no owner. A long name is cut, so that its suffixes may not be whole."""
    for cuts in range(1, _MAX_OWNERS):
        name = one.name.rsplit("-", cuts)[0]
        if any(lookup(kind, one.namespace, name) for kind in CONTROLLER_KINDS):
            return name
    return without_suffix(one.name.removesuffix(f"-{one['spec.nodeName'].text}"))
