"""Says why the containers of a scheduled pod do not start, or do not stay up."""

from collections.abc import Iterator

from truncation.text.units import counted
from truncation.text.wording import span_of
from truncation.triage.kubernetes.checks.diagnosis import Diagnosis, logs_command
from truncation.triage.kubernetes.checks.messages import explain
from truncation.triage.kubernetes.checks.probes import diagnose_probes
from truncation.triage.kubernetes.cluster import Cluster
from truncation.triage.kubernetes.objects import ClusterEvent, Field, KubeObject
from truncation.triage.kubernetes.values import MINUTE
from truncation.triage.kubernetes.workloads import containers_of, is_ready, owner_of
from truncation.triage.observations import DEGRADED, DOWN, MINOR, ODD, Subject

_NOT_YET_STARTED = frozenset({"ContainerCreating", "PodInitializing", ""})
_BEFORE_THE_START = frozenset({"FailedScheduling", "NodeNotReady", "DNSConfigForming"})
_EXIT_CODES = {126: "its command is not executable", 127: "its command is not found"}
_SIGNALS = {134: "SIGABRT", 137: "SIGKILL", 139: "SIGSEGV", 143: "SIGTERM"}
_MIN_REPEATED_RESTARTS = 3
_SETTLING_SECONDS = 3 * MINUTE  # in which a pod may restart, until what it needs is up
_SLOW_INIT_SECONDS = 5 * MINUTE


def diagnose_containers(cluster: Cluster, pod: KubeObject) -> Iterator[Diagnosis]:
    """Yields what is wrong with the pod's worst container, and with its node if that is why."""
    statuses = *pod["status.initContainerStatuses"], *pod["status.containerStatuses"]
    if not pod.warnings and all(
        one["ready"] and not one["restartCount"].number for one in statuses
    ):
        return
    # A sidecar is often unready only because the container beside it keeps crashing.
    unready = [one for one in statuses if not one["ready"]]
    crashing = [one for one in unready if one["restartCount"].number]
    found = [list(_diagnose(cluster, pod, status)) for status in crashing]
    if not any(found):
        found = [list(_diagnose(cluster, pod, status)) for status in statuses]
    if not statuses and pod["status.phase"].text == "Pending":
        found = [list(_not_created(pod))]
    worst = max(filter(None, found), key=lambda one: (one[0].strength, one[0].is_cause), default=[])
    yield from (one._replace(since=_onset(cluster, pod)) for one in worst)


def _onset(cluster: Cluster, pod: KubeObject) -> float | None:
    """Returns when a pod's trouble began, which may be long after it did."""
    ready = pod.condition("Ready")
    if warnings := pod.warnings:
        return warnings[0].first
    if ready["status"].text == "False" and ready["lastTransitionTime"]:
        return cluster.time(ready["lastTransitionTime"])
    return pod.created if cluster.is_recent(pod.created) else None


def diagnose_message(pod: KubeObject, message: Field, what: str, *more: Field) -> list[Diagnosis]:
    """Explains a message about a pod. `what` has happened, and stands before an unknown one."""
    rule, node = explain(message.text), pod["spec.nodeName"].text
    if rule.fault_of == "node" and node:
        subject = Subject("node", node)
        return [
            Diagnosis(pod, f"{what} on node {node}", [message], blames=subject),
            Diagnosis(pod, rule.words, [message], DEGRADED, is_cause=True, subject=subject),
        ]
    reason = rule.words if rule.fault_of == "workload" else f"{what}: {rule.words}"
    return [Diagnosis(pod, reason, [message, *more], is_cause=rule.fault_of == "workload")]


def _diagnose(cluster: Cluster, pod: KubeObject, status: Field) -> Iterator[Diagnosis]:
    container, waiting = _declared(cluster, pod, status["name"].text), status["state.waiting"]
    ending = status["state.terminated"] or status["lastState.terminated"]
    is_init = "initContainerStatuses" in status.path
    if waiting.exists and waiting["reason"].text in _NOT_YET_STARTED:
        yield from _not_created(pod, container["resources.limits.memory"])
    elif waiting.exists and waiting["reason"].text != "CrashLoopBackOff":
        yield from _not_started(pod, container, waiting)
    elif status["state.terminated.exitCode"].text == "0" and (is_init or _may_end(pod, status)):
        return
    elif ending["reason"].text != "OOMKilled" and (
        failing := diagnose_probes(cluster, pod, container, status)
    ):
        yield failing
    elif ending or waiting:
        yield from _ended(cluster, pod, container, status, ending)
    elif is_init and not status["ready"] and cluster.age(pod.created) > _SLOW_INIT_SECONDS:
        name, age = status["name"].text, span_of(cluster.age(pod.created))
        reason = f"its init container {name} has not finished after {age}"
        facts = [status["state.running"], container["command"]]
        yield Diagnosis(pod, reason, facts, command=logs_command(pod, name, previous=False))


def _may_end(pod: KubeObject, status: Field) -> bool:
    return not status["restartCount"].number or pod["spec.restartPolicy"].text == "OnFailure"


def _declared(cluster: Cluster, pod: KubeObject, name: str) -> Field:
    """Returns a container as its template has it, since a mesh rewrites the probes of a pod."""
    owner = owner_of(pod, cluster.get)
    is_fixed = owner and owner.kind == "ReplicaSet"  # other templates may be newer than the pod
    containers = (
        *(containers_of(owner["spec.template"]) if owner and is_fixed else ()),
        *containers_of(pod),
    )
    return next((one for one in containers if one["name"].text == name), pod["spec.containers"])


def _most_telling(events: list[ClusterEvent], *others: Field) -> Field | None:
    """Returns the message that a rule explains best: the latest may only say "back-off"."""
    messages = [*(event.line for event in events), *filter(None, others)]
    return min(messages, key=lambda one: explain(one.text).vagueness, default=None)


def _not_created(pod: KubeObject, *memory_limit: Field) -> Iterator[Diagnosis]:
    """The sandbox or a volume is not there yet, which only events explain."""
    progress = pod.event("Pulling", "Pulled", "Created", "Started")
    warnings = [
        event
        for event in pod.warnings
        if event.reason not in _BEFORE_THE_START and not (progress and progress.last >= event.last)
    ]
    if message := _most_telling(warnings):
        more = memory_limit if "memory" in message.text else ()
        yield from diagnose_message(pod, message, "cannot be started", *more)


def _not_started(pod: KubeObject, container: Field, waiting: Field) -> Iterator[Diagnosis]:
    state = waiting["reason"]
    failures = [event for event in pod.warnings if event.reason.startswith(("Failed", "Inspect"))]
    failures = [event for event in failures if event.reason not in _BEFORE_THE_START]
    secret = pod.event("FailedToRetrieveImagePullSecret")
    message = _most_telling(
        [one for one in failures if one is not secret], waiting["message"], state
    )
    is_image = "Image" in state.text
    more = [
        *([secret.line] if secret and is_image else []),
        container["image"] if is_image else state,
    ]
    first, *rest = diagnose_message(pod, message or state, f"is stuck in {state.text}", *more)
    if is_image and not rest:
        reason = first.reason.replace(
            "its image", f"its image {container['image'].text}".strip(), 1
        )
        reason += f"; {explain(secret.message).words}" if secret else ""
        first = first._replace(reason=reason)
    yield from (first._replace(is_cause=not rest), *rest)


def _ended(
    cluster: Cluster, pod: KubeObject, container: Field, status: Field, ending: Field
) -> Iterator[Diagnosis]:
    name, restarts = status["name"].text, status["restartCount"].number
    finished = cluster.time(ending["finishedAt"])
    what, is_cause, facts = _how_it_ended(container, ending)
    strength = DOWN
    if status["state.running"].exists and (status["ready"] or is_ready(pod)):
        is_settling = (finished or 0) - (pod.created or 0) < _SETTLING_SECONDS
        is_repeated = restarts >= _MIN_REPEATED_RESTARTS
        if not cluster.is_recent(finished):
            return
        strength = DEGRADED if is_cause else MINOR if is_settling else ODD
        strength = max(strength, DEGRADED if is_repeated and not is_settling else MINOR)
    role = "init container" if "initContainerStatuses" in status.path else "container"
    reason = f"its {role} {name}".strip() + f" {what}"
    reason += f" ({counted(restarts, 'restart')})" if restarts else ""
    if not is_cause and (shared := _shared_port(pod, container)):
        reason += f": its container {shared[0]} takes port {shared[1]['containerPort'].text} too"
        is_cause, facts = True, [*facts, shared[1]]
    if hook := pod.event("FailedPostStartHook"):
        reason, is_cause, facts = f"{reason}: its PostStart hook fails", True, [hook.line, *facts]
    facts.append(status["state.waiting.reason"])
    command = logs_command(pod, name, previous=bool(status["lastState.terminated"]))
    yield Diagnosis(pod, reason, facts, strength, is_cause, command=command)


def _shared_port(pod: KubeObject, container: Field) -> tuple[str, Field] | None:
    """Returns another container that declares a port of this one: a pod has one network."""
    own = {(port["containerPort"].text, port["protocol"].text) for port in container["ports"]}
    shared = (
        (other["name"].text, port)
        for other in pod["spec.containers"]
        for port in other["ports"]
        if other["name"].text != container["name"].text
        and (port["containerPort"].text, port["protocol"].text) in own
    )
    return next(shared, None)


def _how_it_ended(container: Field, ending: Field) -> tuple[str, bool, list[Field]]:
    """Returns the words, whether they name a cause, and the lines that show it."""
    code, message = ending["exitCode"], ending["message"]
    limit, rule = container["resources.limits.memory"], explain(message.text)
    if ending["reason"].text == "OOMKilled":
        at = f" at its limit of {limit.text}" if limit else ""
        return f"is killed for lack of memory (OOM){at}", True, [ending["reason"], limit]
    if rule.fault_of == "workload":
        facts = [message, limit if "memory" in rule.words else ending["reason"]]
        return (
            rule.words if rule.words.startswith("is ") else f"fails, as {rule.words}",
            True,
            facts,
        )
    if code.number in _EXIT_CODES:
        words = f"exits with code {code.text}: {_EXIT_CODES[code.number]}"
        return words, True, [code, container["command"]]
    if code.text == "0":
        return "ends with code 0, though it should keep running", False, [code]
    words = f"crashes with exit code {code.text}" if code.exists else "crashes"
    words += f" ({_SIGNALS[code.number]})" if code.number in _SIGNALS else ""
    return (
        (f"{words}, saying {rule.words}", False, [message]) if message else (words, False, [code])
    )
