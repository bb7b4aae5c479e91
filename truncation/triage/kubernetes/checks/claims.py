"""Says why a pod's volume claim is missing, or finds no volume."""

from collections.abc import Iterator

from truncation.triage.kubernetes.checks.diagnosis import Context, Diagnosis, listed
from truncation.triage.kubernetes.checks.messages import explain
from truncation.triage.kubernetes.checks.quotas import refusing_quota
from truncation.triage.kubernetes.cluster import Cluster
from truncation.triage.kubernetes.objects import Field, Form, KubeObject
from truncation.triage.kubernetes.selectors import matches
from truncation.triage.kubernetes.values import read_quantity
from truncation.triage.observations import DEGRADED

_CLAIM = "PersistentVolumeClaim"
_MAX_VOLUMES_COMPARED = 200


def check_lost_claims(context: Context) -> Iterator[Diagnosis]:
    for claim in context.cluster.all(_CLAIM):
        if claim["status.phase"].text == "Lost":
            reason = f"its claim {claim.name} has lost its volume {claim['spec.volumeName'].text}"
            yield Diagnosis(claim, reason, [claim["status.phase"]], DEGRADED, is_cause=True)


def diagnose_claims(cluster: Cluster, pod: KubeObject, message: Field) -> Iterator[Diagnosis]:
    """Yields what is wrong with the first faulty claim of a pod. `message` is the scheduler's."""
    for volume in pod["spec.volumes"]:
        name = volume["persistentVolumeClaim.claimName"]
        claim = cluster.get(_CLAIM, pod.namespace, name.text)
        is_reported = name and f'"{name.text}" not found' in message.text
        if claim and claim["status.phase"].text == "Pending":
            why, facts = _why_unbound(cluster, claim)
            reason = f"cannot be scheduled, as its volume claim {claim.name} is unbound: {why}"
            facts = [*facts[:3], message]
            yield Diagnosis(
                claim, reason, facts, is_cause=True, subject=pod.subject, since=pod.created
            )
            return
        if not claim and (is_reported or cluster.lacks(_CLAIM, pod.namespace, name.text)):
            reason = f"cannot be scheduled, as its volume claim {name.text} does not exist"
            missing = Diagnosis(pod, reason, [message, name], is_cause=True, since=pod.created)
            yield from refusing_quota(cluster, pod.namespace, _CLAIM, name.text, missing)
            return


def _why_unbound(cluster: Cluster, claim: KubeObject) -> tuple[str, list[Field]]:
    class_name = claim["spec.storageClassName"]
    event = claim.event(
        "ProvisioningFailed", "FailedBinding", "VolumeMismatch", "ExternalProvisioning"
    )
    said = [event.line] if event else [claim["status.phase"]]
    storage_class = cluster.get("StorageClass", "", class_name.text)
    provisioner = storage_class["provisioner"].text if storage_class else ""
    is_reported = event and f'"{class_name.text}" not found' in event.message
    volumes = cluster.all("PersistentVolume")
    has_volumes = any(one["spec.storageClassName"].text == class_name.text for one in volumes)
    if (is_reported or cluster.lacks("StorageClass", "", class_name.text)) and not has_volumes:
        return f"its storage class {class_name.text} does not exist", [*said, class_name]
    if provisioner and not provisioner.endswith("no-provisioner"):
        if event and event.is_warning:
            return f"provisioning fails with {explain(event.message).words}", said
        return f"the provisioner {provisioner} has made no volume for it", said
    named = cluster.get("PersistentVolume", "", claim["spec.volumeName"].text)
    candidates = [named] if named else volumes[:_MAX_VOLUMES_COMPARED]
    objections = [(list(_objections(claim, volume)), volume) for volume in candidates]
    if not objections:
        return "there is no persistent volume for it", said
    found, volume = min(objections, key=lambda pair: (len(pair[0]), _is_taken(claim, pair[1])))
    if found:
        why = " and ".join(words for words, _ in found)
        return f"the nearest volume, {volume.name}, {why}", [*said, *(fact for _, fact in found)]
    capacity, modes = volume["spec.capacity.storage"], volume["spec.accessModes"]
    why = (
        f"the free volume {volume.name} ({capacity.text}, {listed(modes.texts)}) does not match it"
    )
    # Only a manifest shows what a pending claim asks for.
    why += "" if claim.form is Form.MANIFEST else " in capacity, access mode or selector"
    return why, [*said, capacity, modes]


def _is_taken(claim: KubeObject, volume: KubeObject) -> bool:
    holder = volume["spec.claimRef"]
    is_own = (holder["namespace"].text, holder["name"].text) == (claim.namespace, claim.name)
    return bool(holder["name"]) and (not is_own or volume["status.phase"].text == "Released")


def _objections(claim: KubeObject, volume: KubeObject) -> Iterator[tuple[str, Field]]:
    """Yields each reason for which a volume cannot be bound to a claim."""
    wanted, offered = claim["spec"], volume["spec"]
    if _is_taken(claim, volume):
        holder = offered["claimRef"]
        state = "is already bound to" if volume["status.phase"].text == "Bound" else "is kept for"
        yield f"{state} the claim {holder['name'].text}", holder
    asked, has = wanted["storageClassName"], offered["storageClassName"]
    if asked.text != has.text:
        words = f"has the storage class {has.text or '(none)'}, not {asked.text or '(none)'}"
        yield words, has or asked
    asked, has = wanted["resources.requests.storage"], offered["capacity.storage"]
    if (read_quantity(asked.text) or 0) > (read_quantity(has.text) or float("inf")):
        yield f"has a capacity of {has.text}, and {asked.text} is asked for", asked
    asked, has = wanted["accessModes"], offered["accessModes"]
    if lacking := [mode for mode in asked.texts if mode not in has.texts]:
        yield f"lacks the access mode {listed(lacking)}", asked
    if not matches(wanted["selector"], volume.labels):
        yield "lacks the labels that the claim's selector asks for", wanted["selector"]
    asked, has = wanted["volumeMode"], offered["volumeMode"]
    if asked and has and asked.text != has.text:
        yield f"has the volume mode {has.text}, not {asked.text}", asked
