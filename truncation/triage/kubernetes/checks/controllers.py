"""Finds workloads whose pods are refused, missing or scaled away, and stuck rollouts and Jobs."""

import re
from collections.abc import Iterator

from truncation.triage.kubernetes.checks.diagnosis import Context, Diagnosis, kubectl
from truncation.triage.kubernetes.checks.messages import explain
from truncation.triage.kubernetes.checks.nodes import control_plane
from truncation.triage.kubernetes.cluster import Cluster
from truncation.triage.kubernetes.objects import Field, Form, KubeObject
from truncation.triage.kubernetes.values import MINUTE
from truncation.triage.kubernetes.workloads import Workload
from truncation.triage.observations import DEGRADED, DOWN, MINOR, ODD, Subject

_WEBHOOK_SERVICE = re.compile(r"https://([\w-]+)\.([\w-]+)\.svc")
_CREATION_SECONDS = MINUTE  # in which a controller that runs has made its pods


def check_replicas(context: Context) -> Iterator[Diagnosis]:
    cluster = context.cluster
    for workload in cluster.workloads.values():
        if refusal := _refusal(cluster, workload):
            yield from _refused(cluster, workload, *refusal)
        elif (controller := workload.controller) and workload.desired.exists:
            if workload.desired.number:
                yield from _short_of_pods(cluster, workload, controller)
                yield from _stuck_rollout(workload, controller)
            elif controller.kind != "DaemonSet":
                yield _scaled_to_zero(context, workload, controller)


def check_jobs(context: Context) -> Iterator[Diagnosis]:
    """Only the latest Job of a CronJob counts."""
    cluster = context.cluster
    for workload in cluster.workloads.values():
        jobs = (one for one in workload.parts if one.kind == "Job")
        ended = [one for one in jobs if not one["status.active"].number]
        if not (job := max(ended, key=lambda one: one.created or 0, default=None)):
            continue
        failed, event = (
            job.condition("Failed"),
            job.event("BackoffLimitExceeded", "DeadlineExceeded"),
        )
        if failed["status"].text == "True" or event:
            message = event.line if event else failed["message"]
            when = event.last if event else cluster.time(failed["lastTransitionTime"])
            reason = f"its Job {job.name} has failed"
            reason += f": {explain(message.text).words}" if message else ""
            is_current = cluster.is_recent(when) or workload.controller is not None
            yield Diagnosis(
                job, reason, [message or failed], ODD if is_current else MINOR, since=when
            )


def _refusal(cluster: Cluster, workload: Workload) -> tuple[KubeObject, Field] | None:
    """Returns the owner that lacks pods, and the API server's latest refusal of them."""
    for owner in sorted(workload.owners, key=lambda one: one is workload.controller):
        failure = owner.condition("ReplicaFailure")
        if failure["status"].text == "True" and failure["message"]:
            return owner, failure["message"]
        event = owner.event("FailedCreate")
        if event and (
            failure["status"].text == "True" or _lacks_pods(cluster, workload, owner, event.last)
        ):
            return owner, event.line
    return None


def _lacks_pods(cluster: Cluster, workload: Workload, owner: KubeObject, refused: float) -> bool:
    status = owner["status"]
    if owner.kind in ("Job", "CronJob"):
        has_run = status["active"].number or status["succeeded"].number or status["failed"].number
        return not has_run and cluster.is_recent(refused)
    wanted = owner["spec.replicas"].number or status["desiredNumberScheduled"].number
    made = status["currentNumberScheduled" if owner.kind == "DaemonSet" else "replicas"]
    is_told = made.exists or owner.form > Form.TABLE
    return (made.number if is_told else len(workload.live_pods)) < wanted


def _refused(
    cluster: Cluster, workload: Workload, owner: KubeObject, message: Field
) -> Iterator[Diagnosis]:
    rule, event = explain(message.text), owner.event("FailedCreate")
    strength, since = DEGRADED if workload.ready else DOWN, event.first if event else owner.created
    own = Diagnosis(owner, f"no pod can be created: {rule.words}", [message], strength, since=since)
    if rule.fault_of != "namespace" or not workload.namespace:
        is_account = "service account" in rule.words
        more = [workload.template["spec.serviceAccountName"]] if is_account else []
        yield own._replace(is_cause=True, facts=[message, *more])
        return
    namespace = Subject("namespace", workload.namespace)
    found = _WEBHOOK_SERVICE.search(message.text)
    webhook = cluster.get("Service", found[2], found[1]) if found else None
    command = (
        kubectl(workload.namespace, "describe", "resourcequota") if "quota" in rule.words else ""
    )
    yield own._replace(
        reason="no pod can be created, as its namespace refuses them", blames=namespace
    )
    yield own._replace(
        subject=namespace,
        reason=rule.words,
        is_cause=not webhook,
        needs=[webhook.subject] if webhook else [],
        command=command,
    )


def _short_of_pods(
    cluster: Cluster, workload: Workload, controller: KubeObject
) -> Iterator[Diagnosis]:
    """Speaks only where no pod can: none exists, or the pods were not listed."""
    desired, status = workload.desired, controller["status"]
    is_applied = controller.form < Form.MANIFEST or controller["metadata.uid"] or status
    if workload.pods or workload.ready >= desired.number or not is_applied:
        return
    is_new = cluster.age(controller.created) < _CREATION_SECONDS
    strength = MINOR if is_new else DEGRADED if workload.ready else DOWN
    reason = f"has {workload.ready} of {desired.number} pods ready"
    needs: list[Subject] = []
    if controller.form > Form.TABLE and not (
        status["replicas"].number or status["currentNumberScheduled"].number
    ):
        reason = "has no pods, and no word of why: is kube-controller-manager running?"
        needs = control_plane(cluster, "kube-controller-manager")
    if controller["spec.paused"]:
        reason = f"is paused, with {workload.ready} of {desired.number} pods ready"
    facts = [*(event.line for event in controller.warnings[:1]), desired]
    yield Diagnosis(controller, reason, facts, strength, needs=needs)


def _stuck_rollout(workload: Workload, controller: KubeObject) -> Iterator[Diagnosis]:
    progress = controller.condition("Progressing")
    is_short = controller["status.updatedReplicas"].number < workload.desired.number
    if progress["reason"].text == "ProgressDeadlineExceeded":
        yield Diagnosis(controller, "its rollout has passed its deadline", [progress], ODD)
    elif progress["reason"].text == "DeploymentPaused" and is_short:
        yield Diagnosis(controller, "its rollout is paused part of the way", [progress], ODD)


def _scaled_to_zero(context: Context, workload: Workload, controller: KubeObject) -> Diagnosis:
    """Many are so on purpose. It matters if a running workload is given its address."""
    cluster = context.cluster
    unserved = [
        service
        for service in cluster.services_of(workload)
        if not any(other.ready for other in cluster.backends(service))
    ]
    callers = [
        (caller, address)
        for service in unserved
        for caller, address in context.addresses.callers.get((service.namespace, service.name), ())
        if caller.live_pods
    ]
    event = controller.event("ScalingReplicaSet", "SuccessfulDelete")
    is_fresh = event or cluster.is_recent(controller.created)  # events last an hour
    reason = "is scaled to zero replicas"
    reason += f", and {callers[0][0].name} calls it" if callers else ""
    facts = [workload.desired, *([event.line] if event else [])]
    facts += (address.setting.line for _, address in callers[:1])
    strength = DOWN if callers or (is_fresh and unserved) else ODD if is_fresh else MINOR
    since = event.last if event else None
    return Diagnosis(controller, reason, facts, strength, is_cause=strength > ODD, since=since)
