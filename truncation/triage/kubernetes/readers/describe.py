"""Reads the objects in the output of `kubectl describe`, knowing each kind by its headings."""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise

from truncation.triage.evidence import EvidenceFile
from truncation.triage.kubernetes.objects import Form, KubeObject, Listing
from truncation.triage.kubernetes.readers import described_networking as networking
from truncation.triage.kubernetes.readers.described_pods import (
    Shape,
    annotations,
    conditions,
    pod,
    template,
)
from truncation.triage.kubernetes.readers.outline import At, LineSource, OutlineEntry, parse_outline
from truncation.triage.kubernetes.readers.tables import access_modes, event
from truncation.triage.kubernetes.selectors import read_selector

DESCRIPTION_START = r"Name:[ \t]+\S+ *\n(?:Namespace|Labels|Roles|Selector|IsDefaultClass):"

_START = re.compile(DESCRIPTION_START)
_EVENT = re.compile(
    r" +(Normal|Warning) +(\S+) +(\S+(?: \(x\d+ over \S+\))?)  (?: {0,40}\S+(?:, \S+)?  )?(.*)"
)
_COUNT = re.compile(r"(\d+) (\w+)")


def read_descriptions(file: EvidenceFile) -> Iterator[Listing]:
    lines = file.lines
    starts = [
        at
        for at, line in enumerate(lines[:-1])
        if line.startswith("Name:") and _START.match(f"{line}\n{lines[at + 1]}")
    ]
    by_kind: dict[str, list[KubeObject]] = {}
    for start, end in pairwise([*starts, len(lines)]):
        for one in _objects(file, start, end):
            by_kind.setdefault(one.kind, []).append(one)
    for objects in by_kind.values():
        # A few may have been picked by name, or by a label.
        yield Listing(
            objects, is_complete=len(objects) > 2 and len(by_kind.keys() - {"Event"}) == 1
        )


def _objects(file: EvidenceFile, start: int, end: int) -> Iterator[KubeObject]:
    """Yields the object that these lines describe, and its events."""
    lines = file.lines[start:end]
    entry = parse_outline(lines, start + 1)
    headings = {
        " ".join(child.key.split()[:3] if "  " in child.key else [child.key]) for child in entry
    }
    known = next((row for row in _KINDS if headings.issuperset(row[1].split("|"))), None)
    if not known:
        return
    kind, _, convert = known
    kind = kind or entry["Kind"].value
    shape = _config_map(lines, start + 1) if kind == "ConfigMap" else convert(entry)
    shape["metadata"] = _metadata(entry, kind) | shape.get("metadata", {})
    source = LineSource(file, start + 1)
    described = KubeObject(kind, source.unwrap(shape), source, Form.DESCRIPTION)
    yield described
    first_event = entry["Events"].line or end
    for number, line in enumerate(file.lines[first_event:end], first_event + 1):
        if found := _EVENT.match(line):
            about = {"kind": kind, "name": described.name, "namespace": described.namespace}
            value = event(about, found[1], found[2], found[3], found[4].strip(), is_counted=True)
            yield KubeObject("Event", value, LineSource(file, number), Form.DESCRIPTION)


def _metadata(entry: OutlineEntry, kind: str) -> Shape:
    owner_kind, _, owner = entry["Controlled By"].value.partition("/")
    return {
        "name": entry["Name"].fact,
        "namespace": entry["Namespace"].fact,
        "labels": entry["Labels"].labels,
        "annotations": None if kind == "Secret" else annotations(entry["Annotations"]),
        "creationTimestamp": (entry["CreationTimestamp"] or entry["Start Time"]).fact,
        "ownerReferences": [{"kind": owner_kind, "name": owner}] if owner else None,
    }


def _counts(entry: OutlineEntry) -> dict[str, At]:
    """Reads a value such as `3 desired | 2 available`."""
    return {word.lower(): At(entry.line, number) for number, word in _COUNT.findall(entry.value)}


def _controller(entry: OutlineEntry) -> Shape:
    replicas, pods = _counts(entry["Replicas"]), _counts(entry["Pods Status"])
    return {
        "spec": {
            "replicas": replicas.get("desired"),
            "selector": entry["Selector"].at(read_selector(entry["Selector"].value)),
            "template": template(entry["Pod Template"]),
        },
        "status": {
            "replicas": replicas.get("total") or replicas.get("current"),
            "updatedReplicas": replicas.get("updated"),
            "readyReplicas": replicas.get("available") or pods.get("running"),
            "desiredNumberScheduled": entry["Desired Number of Nodes Scheduled"].fact,
            "currentNumberScheduled": entry["Current Number of Nodes Scheduled"].fact,
            "numberReady": entry["Number of Nodes Scheduled with Available Pods"].fact,
            "conditions": conditions(entry["Conditions"]),
        },
    }


def _job(entry: OutlineEntry) -> Shape:
    pods = _counts(entry["Pods Statuses"])
    status = {key: pods.get(key) for key in ("active", "succeeded", "failed")}
    return {
        "spec": {"template": template(entry["Pod Template"])},
        "status": status | {"completionTime": entry["Completed At"].fact},
    }


def _cron_job(entry: OutlineEntry) -> Shape:
    job = {"spec": {"template": template(entry["Pod Template"])}}
    suspend = entry["Suspend"].at(entry["Suspend"].value == "True")
    return {"spec": {"schedule": entry["Schedule"].fact, "suspend": suspend, "jobTemplate": job}}


def _node(entry: OutlineEntry) -> Shape:
    taints = [
        At(line, {"key": re.split("[=:]", text)[0], "effect": text.rpartition(":")[2]})
        for line, text in entry["Taints"].values
    ]
    unschedulable = entry["Unschedulable"].at(entry["Unschedulable"].value == "true")
    return {
        "spec": {"taints": taints, "unschedulable": unschedulable},
        "status": {
            "conditions": conditions(entry["Conditions"]),
            "allocatable": entry["Allocatable"].pairs,
            "addresses": [{"type": one.key, "address": one.value} for one in entry["Addresses"]],
            "renewTime": entry["Lease"]["RenewTime"].fact,
        },
    }


def _claim(entry: OutlineEntry) -> Shape:
    spec = {
        "storageClassName": entry["StorageClass"].fact,
        "volumeName": entry["Volume"].fact,
        "accessModes": entry["Access Modes"].at(access_modes(entry["Access Modes"].value)),
    }
    return {"spec": spec, "status": {"phase": entry["Status"].fact}}


def _volume(entry: OutlineEntry) -> Shape:
    shape = _claim(entry)
    namespace, _, claim = entry["Claim"].value.partition("/")
    shape["spec"]["capacity"] = {"storage": entry["Capacity"].fact}
    shape["spec"]["claimRef"] = entry["Claim"].at({"namespace": namespace, "name": claim})
    return shape


def _storage_class(entry: OutlineEntry) -> Shape:
    mode = entry["VolumeBindingMode"].fact
    return {"provisioner": entry["Provisioner"].fact, "volumeBindingMode": mode}


def _quota(entry: OutlineEntry) -> Shape:
    rows = [(row.line, row.text.split()) for row in entry if ":" not in row.text]
    rows = [(line, cells) for line, cells in rows if len(cells) == 3 and cells[1][0].isdecimal()]
    used, hard = ({cells[0]: At(line, cells[at]) for line, cells in rows} for at in (1, 2))
    return {"spec": {"hard": hard}, "status": {"used": used, "hard": hard}}


def _autoscaler(entry: OutlineEntry) -> Shape:
    kind, _, name = entry["Reference"].value.partition("/")
    target = entry["Reference"].at({"kind": kind, "name": name})
    return {
        "spec": {"scaleTargetRef": target, "maxReplicas": entry["Max replicas"].fact},
        "status": {"conditions": conditions(entry["Conditions"])},
    }


def _disruption_budget(entry: OutlineEntry) -> Shape:
    status = entry["Status"]
    return {
        "spec": {"selector": entry["Selector"].at(read_selector(entry["Selector"].value))},
        "status": {
            "disruptionsAllowed": status["Allowed disruptions"].fact,
            "expectedPods": status["Total"].fact,
        },
    }


def _role_binding(entry: OutlineEntry) -> Shape:
    role = {"kind": entry["Role"]["Kind"].fact, "name": entry["Role"]["Name"].fact}
    keys = "kind", "name", "namespace"
    subjects = [dict(zip(keys, row.cells, strict=False)) for row in entry["Subjects"]][2:]
    return {"roleRef": role, "subjects": subjects}


def _custom(entry: OutlineEntry) -> Shape:
    """Reads the conditions of any other kind. Their keys are sorted, so each ends in its type."""
    found: list[Shape] = [{}]
    for child in entry["Status"]["Conditions"]:
        found[-1][child.key[:1].lower() + child.key[1:].replace(" ", "")] = child.fact
        if child.key == "Type":
            found.append({})
    return {"status": {"conditions": found[:-1]}}


def _config_map(lines: list[str], first: int) -> Shape:
    """Reads the data, which is printed with no indent: a key, four dashes, and the value."""
    keys = [at for at in range(len(lines) - 2) if lines[at + 1] == "----" and lines[at][-1:] == ":"]
    ends = (at for at, line in enumerate(lines) if line == "BinaryData" or line[:7] == "Events:")
    end = next((at for at in ends if keys and at > keys[-1]), len(lines))
    return {
        "data": {
            lines[at][:-1]: At(first + at + 2, "\n".join(lines[at + 2 : stop]).rstrip("\n"))
            for at, stop in pairwise([*keys, end])
        }
    }


def _nothing(_: OutlineEntry) -> Shape:
    return {}


# A kind, the headings that tell it from those below it, and what reads it
_KINDS: tuple[tuple[str, str, Callable[[OutlineEntry], Shape]], ...] = (
    ("Secret", "Type|Data|====", _nothing),
    ("ConfigMap", "Data|====", _nothing),
    ("", "API Version|Kind", _custom),
    ("Pod", "Node|Containers", pod),
    ("Deployment", "StrategyType", _controller),
    ("StatefulSet", "Update Strategy|Replicas", _controller),
    ("DaemonSet", "Desired Number of Nodes Scheduled", _controller),
    ("ReplicaSet", "Replicas|Pods Status", _controller),
    ("CronJob", "Schedule|Concurrency Policy", _cron_job),
    ("Job", "Pods Statuses", _job),
    ("Node", "Roles|Taints", _node),
    ("Service", "Selector|Type", networking.service),
    ("Endpoints", "Subsets", networking.endpoints),
    ("Ingress", "Default backend", networking.ingress),
    ("NetworkPolicy", "Created on|Spec", networking.network_policy),
    ("PersistentVolume", "Reclaim Policy|Claim", _volume),
    ("PersistentVolumeClaim", "StorageClass|Volume", _claim),
    ("StorageClass", "IsDefaultClass", _storage_class),
    ("HorizontalPodAutoscaler", "Reference|Max replicas", _autoscaler),
    ("PodDisruptionBudget", "Selector|Status", _disruption_budget),
    ("ServiceAccount", "Image pull secrets", _nothing),
    ("RoleBinding", "Role|Subjects", _role_binding),
    ("Role", "PolicyRule", _nothing),
    ("Namespace", "Status|Labels", lambda entry: {"status": {"phase": entry["Status"].fact}}),
    ("ResourceQuota", "Resource Used Hard", _quota),
    ("LimitRange", "Type Resource Min", _nothing),
)
