"""Gives a described pod, or a pod template, the API's shape."""

import re
from typing import Any

from truncation.triage.kubernetes.readers.outline import At, OutlineEntry
from truncation.triage.kubernetes.values import read_age

Shape = dict[str, Any]

_PORT = re.compile(r"(\d+)/(\w+)(?: \(([\w-]+)\))?")
_PROBE = re.compile(
    r"(\S+) (.*) delay=(\d+)s timeout=(\d+)s period=(\d+)s #?success\w*=\d+ #?failure\w*=(\d+)"
)
_PROBE_TARGET = re.compile(r"(?:(\w+)://)?[^/]*:([\w-]+)(\S*)")
_PROBE_ACTIONS = {"http-get": "httpGet", "tcp-socket": "tcpSocket", "grpc": "grpc"}
_KEY_REFERENCE = re.compile(r"<set to the key '(.*)' (?:of|in) (config map|secret) '(.*)'>")
_FIELD_REFERENCE = re.compile(r"\((?:v1:\S+|(?:limits|requests)\.\S+)\)$")
_MOUNT = re.compile(r"(.*) from (\S+) \((r[ow])")


def pod(entry: OutlineEntry) -> Shape:
    status = entry["Status"]
    phase, _, overdue = status.value.partition(" (lasts ")
    return {
        "metadata": {
            "creationTimestamp": entry["Start Time"].fact,
            "deletionTimestamp": status.at(read_age(overdue.rstrip(")"))) if overdue else None,
        },
        "spec": pod_spec(entry) | {"nodeName": entry["Node"].at(entry["Node"].value.split("/")[0])},
        "status": {
            "phase": status.at(phase),
            "reason": entry["Reason"].fact,
            "message": entry["Message"].fact,
            "podIP": entry["IP"].fact,
            "hostIP": entry["Node"].value.partition("/")[2],
            "conditions": conditions(entry["Conditions"]),
            "initContainerStatuses": [
                _status(one) for one in entry["Init Containers"] if one["State"]
            ],
            "containerStatuses": [_status(one) for one in entry["Containers"] if one["State"]],
        },
    }


def template(entry: OutlineEntry) -> At | None:
    metadata = {"labels": entry["Labels"].labels, "annotations": annotations(entry["Annotations"])}
    return entry.at({"metadata": metadata, "spec": pod_spec(entry)})


def pod_spec(entry: OutlineEntry) -> Shape:
    return {
        "serviceAccountName": entry["Service Account"].fact,
        "initContainers": list(map(_container, entry["Init Containers"])),
        "containers": list(map(_container, entry["Containers"])),
        "volumes": list(map(_volume, entry["Volumes"])),
        "nodeSelector": entry["Node-Selectors"].labels,
        "tolerations": entry["Tolerations"].values,
        "readinessGates": [{"conditionType": row.cells[0]} for row in entry["Readiness Gates"]][1:],
    }


def annotations(entry: OutlineEntry) -> Shape:
    pairs = ((line, text.partition(":")) for line, text in entry.values)
    return {key: At(line, value.strip()) for line, (key, _, value) in pairs}


def conditions(entry: OutlineEntry) -> list[At]:
    """Reads a table of conditions, whose columns differ from kind to kind."""
    header, *rows = entry.children or [entry]
    keys = [name[:1].lower() + name[1:] for name in header.cells]
    rows = [row for row in rows if not row.text.startswith("--")]
    return [At(row.line, dict(zip(keys, row.cells, strict=False))) for row in rows]


def _container(entry: OutlineEntry) -> At:
    ports = entry["Port"] or entry["Ports"]
    return At(entry.line, {
        "name": entry.key,
        "image": entry["Image"].fact,
        "command": entry["Command"].at(entry["Command"].values),
        "args": entry["Args"].at(entry["Args"].values),
        "ports": ports.at([
            {"containerPort": int(number[:9]), "protocol": protocol, "name": name or None}
            for number, protocol, name in _PORT.findall(ports.value)
        ]),
        "resources": {"limits": entry["Limits"].pairs, "requests": entry["Requests"].pairs},
        "livenessProbe": _probe(entry["Liveness"]),
        "readinessProbe": _probe(entry["Readiness"]),
        "startupProbe": _probe(entry["Startup"]),
        "env": list(map(_variable, entry["Environment"])),
        "envFrom": list(map(_variable_source, entry["Environment Variables from"])),
        "volumeMounts": [
            At(mount.line, {"mountPath": found[1], "name": found[2], "readOnly": found[3] == "ro"})
            for mount in entry["Mounts"]
            if (found := _MOUNT.match(mount.text))
        ],
    })  # fmt: skip


def _probe(entry: OutlineEntry) -> At | None:
    if not (found := _PROBE.match(entry.value)):
        return None
    keys = "initialDelaySeconds", "timeoutSeconds", "periodSeconds", "failureThreshold"
    probe: Shape = dict(zip(keys, found.groups()[2:], strict=True))
    if found[1] in _PROBE_ACTIONS and (target := _PROBE_TARGET.match(found[2])):
        scheme, port, path = target.groups("")
        action = {"port": port, "scheme": scheme.upper() or None, "path": path or None}
        probe[_PROBE_ACTIONS[found[1]]] = action
    else:
        probe["exec"] = {"command": [found[2].strip("[]")]}
    return entry.at(probe)


def _variable(entry: OutlineEntry) -> At:
    variable: Shape = {"name": entry.key}
    if found := _KEY_REFERENCE.match(entry.value):
        reference = "secretKeyRef" if found[2] == "secret" else "configMapKeyRef"
        variable["valueFrom"] = {reference: {"key": found[1], "name": found[3]}}
    elif not _FIELD_REFERENCE.search(entry.value):
        variable["value"] = "\n".join(text for _, text in entry.values)
    return At(entry.line, variable)


def _variable_source(entry: OutlineEntry) -> At:
    name, *words = entry.text.split()
    reference = "secretRef" if "Secret" in words else "configMapRef"
    return At(entry.line, {reference: {"name": name, "optional": words[-1:] == ["true"]}})


def _volume(entry: OutlineEntry) -> At:
    optional = entry["Optional"].value == "true"
    sources: dict[str, Shape] = {
        "PersistentVolumeClaim": {"persistentVolumeClaim": {"claimName": entry["ClaimName"].fact}},
        "ConfigMap": {"configMap": {"name": entry["Name"].fact, "optional": optional}},
        "Secret": {"secret": {"secretName": entry["SecretName"].fact, "optional": optional}},
        "HostPath": {"hostPath": {"path": entry["Path"].fact}},
    }
    return At(entry.line, {"name": entry.key, **sources.get(entry["Type"].value.split(" ")[0], {})})


def _status(entry: OutlineEntry) -> At:
    return At(entry.line, {
        "name": entry.key,
        "ready": entry["Ready"].at(entry["Ready"].value == "True"),
        "restartCount": entry["Restart Count"].fact,
        "state": _state(entry["State"]),
        "lastState": _state(entry["Last State"]),
    })  # fmt: skip


def _state(entry: OutlineEntry) -> Shape:
    details = {
        "reason": entry["Reason"].fact,
        "message": entry["Message"].fact,
        "exitCode": entry["Exit Code"].fact,
        "startedAt": entry["Started"].fact,
        "finishedAt": entry["Finished"].fact,
    }
    return {entry.value.lower(): entry.at(details)}
