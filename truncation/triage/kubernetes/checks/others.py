"""Checks autoscalers, disruption budgets, RBAC and Helm, and any other kind by its conditions."""

import re
from collections.abc import Iterator

from truncation.text.wording import span_of
from truncation.triage.kubernetes.checks.diagnosis import Context, Diagnosis, kubectl, listed
from truncation.triage.kubernetes.checks.messages import explain
from truncation.triage.kubernetes.helm import releases
from truncation.triage.kubernetes.objects import VALID_NAME, ClusterEvent
from truncation.triage.kubernetes.values import MINUTE
from truncation.triage.kubernetes.workloads import CONTROLLER_KINDS, PART_KINDS, without_suffix
from truncation.triage.observations import DEGRADED, MINOR, ODD, Subject

_CHECKED_KINDS = frozenset(
    {
        *CONTROLLER_KINDS,
        *PART_KINDS,
        "Pod",
        "Node",
        "HorizontalPodAutoscaler",
        "PersistentVolumeClaim",
    }
) - {"CronJob"}
_BAD_STATUS = dict.fromkeys(("Ready", "Available", "Healthy", "Synced", "Established"), "False")
_BAD_STATUS |= dict.fromkeys(("Degraded", "Failed", "Stalled"), "True")
_STUCK_SECONDS = 10 * MINUTE
_ONGOING_SECONDS = 5 * MINUTE
_MIN_REPEATS = 3
_KIND = re.compile(r"[A-Za-z]+")


def check_autoscalers(context: Context) -> Iterator[Diagnosis]:
    for scaler in context.cluster.all("HorizontalPodAutoscaler"):
        start = f"its autoscaler {scaler.name}"
        for name in "AbleToScale", "ScalingActive":
            condition = scaler.condition(name)
            if (
                condition["status"].text == "False"
                and condition["reason"].text != "ScalingDisabled"
            ):
                reason = f"{start} cannot scale it: {explain(condition['message'].text).words}"
                yield Diagnosis(scaler, reason, [condition], ODD)
                break
        limited, most = scaler.condition("ScalingLimited"), scaler["spec.maxReplicas"]
        if limited["status"].text == "True" and limited["reason"].text == "TooManyReplicas":
            reason = f"{start} wants more than its maximum of {most.text} replicas"
            yield Diagnosis(scaler, reason, [limited, most], ODD)


def check_disruption_budgets(context: Context) -> Iterator[Diagnosis]:
    """A budget that allows nothing matters while a node is being drained."""
    cluster = context.cluster
    cordoned = {node.name for node in cluster.all("Node") if node["spec.unschedulable"]}
    for budget in cluster.all("PodDisruptionBudget"):
        allowed, workload = (
            budget["status.disruptionsAllowed"],
            cluster.workloads.get(budget.subject),
        )
        nodes = (pod["spec.nodeName"].text for pod in workload.live_pods) if workload else ()
        if allowed.text == "0" and (held := [name for name in nodes if name in cordoned]):
            reason = f"its disruption budget {budget.name} blocks a drain of {listed(held)}"
            yield Diagnosis(budget, reason, [allowed], ODD)


def check_role_bindings(context: Context) -> Iterator[Diagnosis]:
    cluster = context.cluster
    for binding in (*cluster.all("RoleBinding"), *cluster.all("ClusterRoleBinding")):
        kind, name = binding["roleRef.kind"].text, binding["roleRef.name"]
        if not cluster.lacks(kind, binding.namespace, name.text):
            continue
        reason = f"its service account is bound to the {kind} {name.text}, which does not exist"
        for account in binding["subjects"]:
            namespace = account["namespace"].text or binding.namespace
            for user in cluster.users(account["kind"].text, namespace, account["name"].text):
                strength = ODD if user.ready else DEGRADED
                yield Diagnosis(binding, reason, [name], strength, subject=user.subject)


def check_helm_releases(context: Context) -> Iterator[Diagnosis]:
    cluster = context.cluster
    latest = {(one.secret.namespace, one.name): one for one in releases(cluster)}
    for (namespace, name), release in latest.items():
        is_stuck = (
            release.status.startswith("pending") and cluster.age(release.time) > _STUCK_SECONDS
        )
        if release.status == "failed" or is_stuck:
            yield Diagnosis(
                release.secret,
                f"revision {release.revision} of the Helm release {name} is {release.status}",
                [release.secret["metadata.labels.status"]],
                ODD if cluster.is_recent(release.time) or is_stuck else MINOR,
                subject=release.subject,
                command=f"helm history {name}" + kubectl(namespace).removeprefix("kubectl"),
            )


def check_other_kinds(context: Context) -> Iterator[Diagnosis]:
    """Quotes what an object of any other kind says of itself."""
    cluster = context.cluster
    for one in cluster.everything():
        if one.kind in _CHECKED_KINDS - {"PersistentVolumeClaim"}:
            continue
        start, deleted = f"the {one.kind} {one.name}", one["metadata.deletionTimestamp"]
        since, finalizers = (
            cluster.time(deleted),
            one["metadata.finalizers"] or one["spec.finalizers"],
        )
        if since is not None and cluster.age(since) > _STUCK_SECONDS:
            reason = f"{start} has been terminating for {span_of(cluster.age(since))}"
            reason += f", held by the finalizer {listed(finalizers.texts)}" if finalizers else ""
            yield Diagnosis(one, reason, [deleted, finalizers], ODD, since=since)
        for condition in one["status.conditions"]:
            name, status = condition["type"].text, condition["status"].text
            if _BAD_STATUS.get(name) == status:
                said = condition["message"] or condition["reason"]
                reason = f"{start} is {'not ' if status == 'False' else ''}{name.lower()}"
                reason += f": {explain(said.text).words}" if said else ""
                since = cluster.time(condition["lastTransitionTime"])
                strength = DEGRADED if cluster.is_recent(since) else ODD
                yield Diagnosis(one, reason, [said or condition], strength, since=since)
                break
        if one.kind not in _CHECKED_KINDS and (event := _ongoing(context, one.warnings)):
            reason = f"{start} reports {event.reason}: {explain(event.message).words}"
            yield Diagnosis(one, reason, [event.line], ODD, since=event.first, last_seen=event.last)


def check_stray_events(context: Context) -> Iterator[Diagnosis]:
    """Speaks for objects that were not listed. Of a kind that was, these are gone."""
    cluster = context.cluster
    for (kind, namespace, name), events in cluster.stray_events.items():
        is_named = _KIND.fullmatch(kind) and VALID_NAME.fullmatch(name)
        if not is_named or cluster.is_listed(kind, "" if kind.lower() == "node" else namespace):
            continue
        if not (event := _ongoing(context, [one for one in events if one.is_warning])):
            continue
        rule, kind = explain(event.message), kind.lower()
        subject = Subject("workload", without_suffix(name), namespace)
        if kind == "node":
            subject, namespace = Subject("node", name), ""
        elif rule.fault_of == "namespace" and namespace:
            subject = Subject("namespace", namespace)
        is_known = rule.fault_of in ("workload", "namespace")
        yield Diagnosis(
            None,
            rule.words if is_known else f"the {kind} {name} reports {event.reason}: {rule.words}",
            [event.line],
            DEGRADED if is_known else ODD,
            subject=subject,
            since=event.first,
            last_seen=event.last,
            command=kubectl(namespace, "describe", kind, name),
        )


def _ongoing(context: Context, warnings: list[ClusterEvent]) -> ClusterEvent | None:
    """Returns the most telling of the warnings that still come. A table may give no count."""
    recent = [
        event
        for event in warnings
        if context.cluster.age(event.last) < _ONGOING_SECONDS
        and (event.repeats >= _MIN_REPEATS or not event.repeats)
    ]
    return min(recent, key=lambda event: explain(event.message).vagueness, default=None)
