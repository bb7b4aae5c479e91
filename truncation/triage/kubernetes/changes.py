"""Finds what was done to a cluster: rollouts, writes, scaling, restarts and releases."""

import re
from collections.abc import Iterator
from itertools import pairwise
from statistics import median

from truncation.triage.evidence import shortened
from truncation.triage.kubernetes.cluster import Cluster
from truncation.triage.kubernetes.differences import differences, spell_differences
from truncation.triage.kubernetes.helm import releases
from truncation.triage.kubernetes.objects import Field, KubeObject
from truncation.triage.kubernetes.values import HOUR, MINUTE
from truncation.triage.kubernetes.workloads import CONTROLLER_KINDS, Workload
from truncation.triage.observations import Change, Subject

_WRITTEN_KINDS = (
    *("ConfigMap", "Secret", "Service", "Ingress", "NetworkPolicy"),
    *("ResourceQuota", "LimitRange", "HorizontalPodAutoscaler"),
)
_NODE_EVENTS = {
    "Rebooted": "rebooted",
    "NodeNotSchedulable": "was cordoned",
    "NodeSchedulable": "was uncordoned",
}
_RESTART_ANNOTATION = "kubectl.kubernetes.io/restartedAt"
_SCALING = re.compile(r"Scaled (up|down) replica set (\S+) (.*)")
_MAX_REVISIONS, _MAX_USERS, _MAX_TEXT_CHARS = 4, 5, 400
_ROLLOUT_SECONDS = 10 * MINUTE  # in which scaling is a part of it
_INSTALL_SECONDS = HOUR  # in which a namespace's first objects are no news


def find_changes(cluster: Cluster) -> Iterator[Change]:
    if not cluster.has_clock:
        return
    installed = _install_times(cluster)
    for workload in cluster.workloads.values():
        rollouts = list(_rollouts(cluster, workload))
        yield from rollouts
        yield from _scaling(workload, [one.time for one in rollouts])
        yield from _restarts(cluster, workload)
    for kind in (*CONTROLLER_KINDS, *_WRITTEN_KINDS):
        for one in cluster.all(kind):
            yield from _writes(cluster, one, installed.get(one.namespace, 0))
    for release in releases(cluster):
        text = f"revision {release.revision} of the Helm release {release.name}"
        text += f" ({release.status})" if release.status else ""
        yield from _change(release.subject, release.time, text, release.secret)
    for node in cluster.all("Node"):
        for reason, text in _NODE_EVENTS.items():
            if event := node.event(reason):
                yield from _change(node.subject, event.last, text, event.line)


def changes_since(cluster: Cluster, baseline: Cluster) -> Iterator[Change]:
    """Yields how the objects differ from those of a healthy time."""
    for kind in (*CONTROLLER_KINDS, *_WRITTEN_KINDS, "Node"):
        for old in baseline.all(kind):
            if cluster.lacks(kind, old.namespace, old.name) and kind != "Secret":
                text = f"the {kind} {old.name} of the baseline is gone"
                for subject in _affected(baseline, old):
                    yield from _change(subject, cluster.now, text)
        for new in cluster.all(kind):
            text, lines = _compared(baseline, new)
            time = _last_write(cluster, new) or cluster.now
            for subject in _affected(cluster, new) if text else ():
                yield from _change(subject, max(time, baseline.now), text, *lines)


def _compared(baseline: Cluster, new: KubeObject) -> tuple[str, list[Field]]:
    start, part = f"the {new.kind} {new.name}", "data" if new.kind == "ConfigMap" else "spec"
    if baseline.lacks(new.kind, new.namespace, new.name) and new.kind != "Secret":
        return f"{start} is not in the baseline", [new]
    old = baseline.get(new.kind, new.namespace, new.name)
    if old and old.form is new.form and (found := differences(old[part], new[part])):
        lines = [one.line for one in found if one.after is not None][:1]
        return f"{start} differs from the baseline: {spell_differences(found)}", lines or [new]
    return "", []


def _change(subject: Subject, time: float | None, text: str, *lines: Field) -> Iterator[Change]:
    if time:
        yield Change(
            subject, time, shortened(text, _MAX_TEXT_CHARS), [one.quote() for one in lines]
        )


def _revision(part: KubeObject) -> int:
    return part["revision"].number or part.annotation("deployment.kubernetes.io/revision").number


def _rollouts(cluster: Cluster, workload: Workload) -> Iterator[Change]:
    revisions = sorted(filter(_revision, workload.parts), key=_revision)[-_MAX_REVISIONS:]
    for old, new in pairwise(revisions):
        found = differences(
            *(one["data.spec.template"] or one["spec.template"] for one in (old, new))
        )
        # A rollback gives an old ReplicaSet a new revision, and it keeps its time of creation.
        is_reused = (new.created or 0) < (old.created or 0)
        time = _scaled_up(cluster, workload, new) if is_reused or not new.created else new.created
        text = f"rolled {'back' if is_reused else 'out'} as revision {_revision(new)}"
        if found and all(_RESTART_ANNOTATION in one.path for one in found):
            text = f"was restarted, as revision {_revision(new)}"
        elif found:
            text += f": {spell_differences(found)}"
        yield from _change(workload.subject, time, text, found[0].line if found else new)


def _scaled_up(cluster: Cluster, workload: Workload, part: KubeObject) -> float | None:
    """Returns when a revision came into use: by an event, or else by the oldest of its pods."""
    events = workload.controller.events if workload.controller else []
    times = [one.last for one in events if f"up replica set {part.name} " in one.message][:1]
    pods = (
        pod
        for pod in workload.pods
        if pod.name.startswith(part.name)
        or part.name.endswith(pod.labels.get("controller-revision-hash", " "))
    )
    return min(times or filter(None, (pod.created for pod in pods)), default=None)


def _scaling(workload: Workload, rollouts: list[float]) -> Iterator[Change]:
    if not (controller := workload.controller):
        return
    # An event may be both described and listed.
    steps = {
        found[0]: (event, found)
        for event in controller.events
        if (found := _SCALING.match(event.message))
    }
    for event, found in steps.values():
        is_new = event.last - (controller.created or 0) < _ROLLOUT_SECONDS
        is_first = is_new and found[1] == "up" and not re.search("from [1-9]", found[3])
        if not is_first and not any(
            -MINUTE < event.last - time < _ROLLOUT_SECONDS for time in rollouts
        ):
            yield from _change(
                workload.subject, event.last, f"scaled {found[1]} {found[3]}", event.line
            )


def _restarts(cluster: Cluster, workload: Workload) -> Iterator[Change]:
    """Yields the latest restart of a container that is well again: the others are problems."""
    restarts = [
        (time, pod.name, status)
        for pod in workload.live_pods
        for status in pod["status.containerStatuses"]
        if status["ready"] and (time := cluster.time(status["lastState.terminated.finishedAt"]))
    ]
    if restarts:
        time, name, status = max(restarts, key=lambda one: one[0])
        ending = status["lastState.terminated"]
        text = f"a container of the pod {name} restarted"
        text += f" after {ending['reason'].text}" if ending["reason"] else ""
        yield from _change(workload.subject, time, text, ending["finishedAt"])


def _install_times(cluster: Cluster) -> dict[str, float]:
    """Returns when the usual workload of each namespace was created."""
    times: dict[str, list[float]] = {}
    for workload in cluster.workloads.values():
        if created := (workload.owners or workload.pods)[0].created:
            times.setdefault(workload.namespace, []).append(created)
    return {namespace: median(created) for namespace, created in times.items()}


def _last_write(cluster: Cluster, one: KubeObject) -> float | None:
    """Only `--show-managed-fields` tells when an object was last written."""
    writes = (
        write for write in one["metadata.managedFields"] if write["subresource"].text != "status"
    )
    return max(filter(None, (cluster.time(write["time"]) for write in writes)), default=None)


def _writes(cluster: Cluster, one: KubeObject, installed: float) -> Iterator[Change]:
    written = _last_write(cluster, one) if one.kind in _WRITTEN_KINDS else None
    if written and one.created and written > one.created:
        time, text = written, f"the {one.kind} {one.name} was written"
    elif one.created and one.created > installed + _INSTALL_SECONDS:
        time, text = one.created, f"the {one.kind} {one.name} was created"
    else:
        return
    for subject in _affected(cluster, one):
        yield from _change(subject, time, text, one)


def _affected(cluster: Cluster, one: KubeObject) -> list[Subject]:
    """Returns whom a change of an object is told of. One that reaches many is the namespace's."""
    if one.kind in ("ConfigMap", "Secret"):
        users = cluster.users(one.kind, one.namespace, one.name)
    elif one.kind == "NetworkPolicy":
        users = cluster.selected(one.namespace, one["spec.podSelector"])
    else:
        return [one.subject]
    if len(users) > _MAX_USERS:
        return [Subject("namespace", one.namespace)]
    return [user.subject for user in users]
