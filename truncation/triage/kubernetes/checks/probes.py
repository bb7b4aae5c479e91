"""Says why a container's probes fail: a wrong port, protocol, path or timing, or the container."""

import re

from truncation.text.units import counted
from truncation.triage.kubernetes.checks.diagnosis import Diagnosis, listed, logs_command
from truncation.triage.kubernetes.checks.messages import explain
from truncation.triage.kubernetes.cluster import Cluster
from truncation.triage.kubernetes.objects import ClusterEvent, Field, KubeObject
from truncation.triage.kubernetes.values import MINUTE
from truncation.triage.kubernetes.workloads import containers_of
from truncation.triage.observations import DEGRADED, DOWN, MINOR, ODD

_ACTIONS = {"httpGet": "HTTP", "tcpSocket": "TCP", "grpc": "gRPC"}
_WRONG_PROTOCOL = re.compile(
    r"malformed HTTP|HTTP response to HTTPS|first record does not look like a TLS|server preface"
    r"|does not implement the grpc health|frame too large|transport connection broken"
)
_WRONG_PATH = re.compile(r"statuscode: (40[0-5])")
_NO_COMMAND = re.compile(r"executable file not found|command not found")
_NO_ANSWER = re.compile(r"connection refused|failed to connect")
_CODES_WHEN_STOPPED = "0", "2", "137", "143"  # of a process that was told to stop; Go's is 2
_DEFAULT_PERIOD, _DEFAULT_THRESHOLD = 10, 3
_MAX_HASTY_SECONDS = 20  # that a liveness probe gives a container to start
_START_SECONDS = 90  # in which probes may fail before a container listens
_ONGOING_SECONDS = 7 * MINUTE  # the kubelet reports what keeps happening every five
_MIN_FLAPS = 5


def diagnose_probes(
    cluster: Cluster, pod: KubeObject, container: Field, status: Field
) -> Diagnosis | None:
    """Returns what a probe does to a container: restarts it, keeps it unready, or makes it flap."""
    for kind in "startup", "liveness":
        if (failures := _failures(pod, container, kind)) and _kills(pod, status, kind, failures):
            is_ongoing = cluster.is_recent(failures[0].last) or not status["ready"]
            return _restarted(pod, container, status, kind, failures) if is_ongoing else None
    is_between_crashes = status["restartCount"].number and not status["ready"]
    age = cluster.age(cluster.time(status["state.running.startedAt"]))
    if not status["state.running"].exists or (is_between_crashes and age < _START_SECONDS):
        return None
    latest = [
        (failure.last, kind, failure)
        for kind in ("liveness", "readiness", "startup")
        for failure in _failures(pod, container, kind)[:1]
        if cluster.age(failure.last) < _ONGOING_SECONDS
        and (kind != "liveness" if not status["ready"] else kind != "startup")
    ]
    if not latest:
        return None
    _, kind, failure = max(latest, key=lambda one: one[0])
    return _failing(cluster, pod, container, status, kind, failure)


def _failing(
    cluster: Cluster,
    pod: KubeObject,
    container: Field,
    status: Field,
    kind: str,
    failure: ClusterEvent,
) -> Diagnosis | None:
    why, is_cause, facts = _why(pod, container, kind, failure)
    started = cluster.time(status["state.running.startedAt"]) or pod.created or 0
    has_had_time = failure.last - started > _START_SECONDS
    is_repeated = failure.repeats >= _MIN_FLAPS
    logs = logs_command(pod, status["name"].text, previous=False)
    if status["ready"]:
        flaps = Diagnosis(pod, f"now and then its {kind} probe {why}", facts, ODD, command=logs)
        return flaps if has_had_time and is_repeated else None
    strength = DOWN if is_cause or has_had_time else ODD if is_repeated else MINOR
    reason = f"is not ready: its {kind} probe {why}"
    return Diagnosis(pod, reason, facts, strength, is_cause, command="" if is_cause else logs)


def _failures(pod: KubeObject, container: Field, kind: str) -> list[ClusterEvent]:
    """Returns the events of a container's probe. `describe` does not say whose an event is."""
    if container["name"] and not container[f"{kind}Probe"]:
        return []
    return [
        event
        for event in pod.warnings
        if event.message.startswith(f"{kind.title()} probe ")
        and event.container in ("", container["name"].text)
    ]


def _kills(pod: KubeObject, status: Field, kind: str, failures: list[ClusterEvent]) -> bool:
    """Whether the probe is why it restarts. One that crashes by itself fails its probes too."""
    if not status["restartCount"].number:
        return False
    if any(f"{status['name'].text} failed {kind} probe" in event.message for event in pod.events):
        return True
    is_repeated = sum(event.repeats for event in failures) >= status["restartCount"].number
    was_stopped = status["lastState.terminated.exitCode"].text in _CODES_WHEN_STOPPED
    return kind == "liveness" and is_repeated and was_stopped


def _restarted(
    pod: KubeObject, container: Field, status: Field, kind: str, failures: list[ClusterEvent]
) -> Diagnosis:
    why, is_cause, facts = _why(pod, container, kind, failures[0])
    probe = container[f"{kind}Probe"]
    allowed = probe["initialDelaySeconds"].number + (
        (probe["periodSeconds"].number or _DEFAULT_PERIOD)
        * ((probe["failureThreshold"].number or _DEFAULT_THRESHOLD) - 1)
    )
    is_first = probe and (kind == "startup" or not container["startupProbe"])
    if not is_cause and is_first and _NO_ANSWER.search(failures[0].message):
        is_cause = allowed <= _MAX_HASTY_SECONDS
        why = f"gets no answer in the {allowed} s that it gives the container to start"
        why += ", which is too early" if is_cause else ""
    restarts = counted(status["restartCount"].number, "time")
    reason = f"has been restarted {restarts} by its {kind} probe, which {why}"
    strength = DEGRADED if status["ready"] else DOWN
    command = "" if is_cause else logs_command(pod, status["name"].text, previous=True)
    return Diagnosis(pod, reason, facts, strength, is_cause, command=command)


def _why(
    pod: KubeObject, container: Field, kind: str, failure: ClusterEvent
) -> tuple[str, bool, list[Field]]:
    """Returns the words, whether the probe itself is wrong, and the lines that show it."""
    probe, message = container[f"{kind}Probe"], failure.message
    facts = [failure.line, probe]
    action = next((name for name in _ACTIONS if probe[name]), "exec")
    port, declared = probe[action]["port"].text, container["ports"]
    if _WRONG_PROTOCOL.search(message):
        protocol = probe["httpGet.scheme"].text or _ACTIONS.get(action, "one")
        return f"speaks {protocol} to a port that speaks another protocol", True, facts
    if found := _WRONG_PATH.search(message):
        path = probe["httpGet.path"].text or "its path"
        return f"asks for {path}, and gets status {found[1]}", True, facts
    if _NO_COMMAND.search(message):
        return "runs a command that is not in the image", True, facts
    has_answered = any("statuscode" in event.message for event in pod.warnings)
    if port and declared and not has_answered and not _is_used(pod, container, port):
        ports = listed(one["containerPort"].text for one in declared)
        return f"asks port {port}, and the container listens on {ports}", True, [*facts, declared]
    return f"fails: {explain(message.partition(': ')[2] or message).words}", False, facts


def _is_used(pod: KubeObject, container: Field, port: str) -> bool:
    """Whether the pod declares this port, or the container is told of it."""
    ports = (one for each in (container, *containers_of(pod)) for one in each["ports"])
    return any(port in (one["containerPort"].text, one["name"].text) for one in ports) or (
        mentions_port(container, port)
    )


def mentions_port(container: Field, port: str) -> bool:
    """Whether a container's own settings name a port, since it need not declare those it opens."""
    values = (one["value"].text for one in container["env"])
    own = re.compile(rf"(?:^|[= ]|(?:^|[= /\]]|0\.0\.0\.0|localhost):){re.escape(port)}\b")
    return any(map(own.search, (*container["command"].texts, *container["args"].texts, *values)))
