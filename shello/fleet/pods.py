"""Parses kubectl's JSON for pods, and says what is wrong with a container."""

import re

import msgspec
from msgspec import Struct, field

from shello.errors import ShelloError
from shello.text import clip

_DEFAULT_CONTAINER = "kubectl.kubernetes.io/default-container"
POD_NAME = r"[a-z0-9][a-z0-9.-]*"


class _Object(Struct, frozen=True, rename="camel"):
    pass


class _Detail(_Object, frozen=True):
    reason: str = ""
    exit_code: int = 0

    def __str__(self) -> str:
        return f"{_word(self.reason) or 'an exit'} (exit code {self.exit_code})"


class _State(_Object, frozen=True):
    waiting: _Detail | None = None
    terminated: _Detail | None = None


class ContainerStatus(_Object, frozen=True):
    name: str
    state: _State = _State()
    last_state: _State = _State()

    @property
    def has_completed(self) -> bool:
        return bool(self.state.terminated and not self.state.terminated.exit_code)

    @property
    def problem(self) -> str:
        """What is wrong. It leaves out the count of restarts, so that like pods are grouped."""
        now, before = self.state, self.last_state.terminated
        if now.terminated:
            return f"failed with {now.terminated}" if now.terminated.exit_code else ""
        if now.waiting:
            reason = _word(now.waiting.reason) or "waiting"
            return f"{reason} after {before}" if before else reason
        return f"restarted after {before}" if before and before.exit_code else ""


class _Container(_Object, frozen=True):
    name: str
    restart_policy: str = ""


class _Metadata(_Object, frozen=True):
    name: str
    namespace: str
    annotations: dict[str, str] = field(default_factory=dict)


class _Spec(_Object, frozen=True):
    containers: tuple[_Container, ...]
    init_containers: tuple[_Container, ...] = ()
    node_name: str = ""


class _Condition(_Object, frozen=True):
    type: str
    status: str


class _Status(_Object, frozen=True):
    reason: str = ""
    host_ip: str = field(name="hostIP", default="")
    conditions: tuple[_Condition, ...] = ()
    container_statuses: tuple[ContainerStatus, ...] = ()
    init_container_statuses: tuple[ContainerStatus, ...] = ()


class Pod(_Object, frozen=True):
    metadata: _Metadata
    spec: _Spec
    status: _Status = _Status()

    @property
    def containers(self) -> list[str]:
        """The containers that run as long as the pod does, with sidecars declared as init ones."""
        sidecars = [one for one in self.spec.init_containers if one.restart_policy == "Always"]
        return [one.name for one in (*self.spec.containers, *sidecars)]

    @property
    def init_containers(self) -> list[str]:
        return [one.name for one in self.spec.init_containers if one.name not in self.containers]

    @property
    def default_container(self) -> str:
        """The container that kubectl would take."""
        preferred = self.metadata.annotations.get(_DEFAULT_CONTAINER, "")
        return preferred if preferred in self.containers else self.containers[0]

    def status_of(self, container: str) -> ContainerStatus | None:
        statuses = (*self.status.init_container_statuses, *self.status.container_statuses)
        return next((status for status in statuses if status.name == container), None)

    def problem_of(self, container: str) -> str:
        """Returns what is wrong, in a few words, or an empty string."""
        if _Condition("PodScheduled", "False") in self.status.conditions:
            return "not scheduled"
        problem = status.problem if (status := self.status_of(container)) else ""
        if problem and container in self.init_containers:
            problem = f"init container, {problem}"
        return ", ".join(filter(None, [_word(self.status.reason), problem]))


class _List(_Object, frozen=True):
    items: list[Pod]


def parse_pods(listed: str) -> list[Pod]:
    """Reads the output of `kubectl get pods -o json`, in which warnings may stand too."""
    document = re.search(r"(?ms)^\{.*\}(?=\r?$)", listed)
    try:
        pods = msgspec.json.decode(document[0] if document else listed, type=_List).items
    except msgspec.DecodeError as error:
        raise ShelloError(f"Cannot read kubectl's list of pods: {error}.") from error
    for name in (pod.metadata.name for pod in pods):
        if not re.fullmatch(POD_NAME, name):
            raise ShelloError(f"kubectl listed {clip(name, 80)!r}, which is not the name of a pod.")
    return pods


def _word(reason: str) -> str:
    """Returns a reason only if it is one CamelCase word, since it is shown without the mask."""
    return reason if re.fullmatch(r"[A-Za-z]{1,40}", reason) else ""
