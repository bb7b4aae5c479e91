"""Reads the rows of `kubectl get` and `kubectl events`, knowing each kind by its columns."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any

from truncation.triage.evidence import EvidenceFile
from truncation.triage.kubernetes.objects import Form, KubeObject, Listing
from truncation.triage.kubernetes.readers.outline import LineSource
from truncation.triage.kubernetes.selectors import read_selector
from truncation.triage.kubernetes.values import read_age

Shape = dict[str, Any]
Row = defaultdict[str, str]

TABLE_START = r"(?:NAMESPACE {2,})?NAME {2,}[A-Z][A-Z() /_-]*$"
EVENT_ROW = (
    r"(?:([a-z0-9-]+) {2,})?((?:\d\w*|<\w+>)(?: \(x\d+ over \S+\))?) {2,}(Normal|Warning) +(\S+)"
    r" +(\w+)[\w.]*/(\S+) *(.*)"
)

_HEADER = re.compile(TABLE_START)
_EVENT_ROW = re.compile(EVENT_ROW)
_WIDE_EVENT = re.compile(r"(?:\S+(?:, \S+)? {2,}){0,2}(\S.*\S) {2,}\d\w* +(\d+) +\S+ *")
_HEADING = re.compile(r"\S+(?: \S+)*")
_GAP = re.compile(r"\s{2,}")
_EVENT_AGE = re.compile(r"(\S*)(?: \(x(\d+) over (\S+)\))?")
_RESTARTS = re.compile(r"(\d*)(?: \((\S+) ago\))?")
_UNSET = frozenset({"<none>", "<unset>", "<unknown>", "<pending>"})
_MODES = {"RWO": "ReadWriteOnce", "ROX": "ReadOnlyMany", "RWX": "ReadWriteMany"}
_PHASES = {"Completed": "Succeeded", "Evicted": "Failed", "Pending": "Pending"}
_ENDINGS = "Error", "OOMKilled", "ContainerCannotRun", "StartError"


def read_tables(file: EvidenceFile) -> Iterator[Listing]:
    lines = file.lines
    headers = [at for at, line in enumerate(lines) if _HEADER.match(line)]
    for start, end in pairwise([*headers, len(lines)]):
        columns = {found[0]: found.start() for found in _HEADING.finditer(lines[start])}
        known = (row for row in _KINDS if columns.keys() >= set(row[1].split("|")))
        kind, _, convert = next(known, ("", "", _nothing))
        if not kind:
            continue
        objects = []
        for at in range(start + 1, end):
            row = _row(lines[at], columns)
            if read_age(row["AGE"]) is None and row["AGE"] != "<invalid>":
                break
            value = convert(row)
            value["metadata"] = _metadata(row) | value.get("metadata", {})
            objects.append(KubeObject(kind, value, LineSource(file, at + 1), Form.TABLE))
        yield Listing(objects, is_complete=len(objects) > 1)


def read_events(file: EvidenceFile) -> Iterator[Listing]:
    """Knows events by their rows, since `tail` takes their header away."""
    events = []
    for number, line in enumerate(file.lines, 1):
        if found := _EVENT_ROW.match(line):
            namespace, age, level, reason, kind, name, rest = found.groups("")
            about = {"kind": kind, "name": name, "namespace": namespace}
            wide = _WIDE_EVENT.fullmatch(rest)
            value = event(about, level, reason, age, wide[1] if wide else rest, is_counted=False)
            value["count"] = wide[2] if wide else value["count"]
            events.append(KubeObject("Event", value, LineSource(file, number), Form.TABLE))
    if events:
        yield Listing(events, is_complete=False)


def event(
    about: Shape, kind: str, reason: str, age: str, message: str, *, is_counted: bool
) -> Shape:
    """Returns an event in the API's shape. `age` is such as `5s (x3 over 2m)`."""
    last, count, first = found.groups("") if (found := _EVENT_AGE.match(age)) else ("", "", "")
    return {
        "metadata": {"name": "event", "namespace": about["namespace"]},
        "involvedObject": about,
        "type": kind,
        "reason": reason,
        "message": message,
        "count": count or ("1" if is_counted else None),
        "firstTimestamp": read_age(first or last),
        "lastTimestamp": read_age(last),
    }


def access_modes(text: str) -> list[str]:
    modes = _MODES | {"RWOP": "ReadWriteOncePod"}
    return [modes.get(mode, mode) for mode in text.split(",") if mode]


def _row(line: str, columns: dict[str, int]) -> Row:
    """Cuts a row under its headings, as cells may be empty. A mask or a wide cell shifts them."""
    starts = list(columns.values())
    if all(line[at - 2 : at].isspace() or at > len(line) for at in starts[1:]):
        cells = [line[start:end].strip() for start, end in pairwise([*starts, len(line)])]
    else:
        cells = []
    if not cells or any("  " in cell for cell in cells[:-1]):
        cells = _GAP.split(line.strip(), len(starts) - 1)
    pairs = zip(columns, cells, strict=False)
    return defaultdict(str, {name: cell for name, cell in pairs if cell not in _UNSET})


def _metadata(row: Row) -> Shape:
    return {
        "name": row["NAME"].rpartition("/")[2],
        "namespace": row["NAMESPACE"],
        "creationTimestamp": read_age(row["AGE"]),
        "labels": read_selector(row["LABELS"])["matchLabels"],
    }


def _pod(row: Row) -> Shape:
    """Gives the pod one container, with no name, whose state is the row's."""
    ready, _, total = row["READY"].partition("/")
    word = row["STATUS"].removeprefix("Init:")
    count, ago = found.groups("") if (found := _RESTARTS.match(row["RESTARTS"])) else ("", "")
    state: Shape = {"terminated" if word in _ENDINGS else "waiting": {"reason": word}}
    container = {
        "ready": ready == total,
        "restartCount": count,
        "state": {"running": {}} if word == "Running" else state,
        "lastState": {"terminated": {"finishedAt": read_age(ago)}} if ago else {},
    }
    return {
        "metadata": {"deletionTimestamp": read_age("0s") if word == "Terminating" else None},
        "spec": {"nodeName": row["NODE"]},
        "status": {
            "phase": "Failed"
            if word in _ENDINGS and count == "0"
            else _PHASES.get(word, "Running"),
            "reason": word if word == "Evicted" else None,
            "podIP": row["IP"],
            "conditions": [{"type": "Ready", "status": str(ready == total)}],
            "containerStatuses": [] if word in _PHASES else [container],
        },
    }


def _controller(row: Row) -> Shape:
    ready, _, desired = row["READY"].partition("/")
    status = {"readyReplicas": ready, "replicas": row["CURRENT"] or None}
    return {"spec": {"replicas": desired or row["DESIRED"]}, "status": status}


def _daemon_set(row: Row) -> Shape:
    return {"status": {"desiredNumberScheduled": row["DESIRED"], "numberReady": row["READY"]}}


def _job(row: Row) -> Shape:
    status = {"succeeded": row["COMPLETIONS"].partition("/")[0]}
    return {"status": status | {"conditions": [{"type": row["STATUS"], "status": "True"}]}}


def _node(row: Row) -> Shape:
    states = row["STATUS"].split(",")
    roles = {f"node-role.kubernetes.io/{role}": "" for role in row["ROLES"].split(",") if role}
    return {
        "metadata": {"labels": roles | _metadata(row)["labels"]},
        "spec": {"unschedulable": "SchedulingDisabled" in states},
        "status": {
            "conditions": [{"type": "Ready", "status": str("Ready" in states)}],
            "addresses": [{"type": "InternalIP", "address": row["INTERNAL-IP"]}],
        },
    }


def _service(row: Row) -> Shape:
    ports = re.findall(r"(\d+)(?::\d+)?/(\w+)", row["PORT(S)"])
    spec = {
        "type": row["TYPE"],
        "clusterIP": row["CLUSTER-IP"],
        "ports": [{"port": port, "protocol": protocol} for port, protocol in ports],
        "selector": read_selector(row["SELECTOR"])["matchLabels"],
    }
    balancers = [{"ip": row["EXTERNAL-IP"]}] if row["EXTERNAL-IP"] else []
    return {"spec": spec, "status": {"loadBalancer": {"ingress": balancers}}}


def _endpoints(row: Row) -> Shape:
    return {"subsets": [{"addresses": [{"ip": row["ENDPOINTS"]}]}] if row["ENDPOINTS"] else []}


def _storage(row: Row) -> Shape:
    namespace, _, claim = row["CLAIM"].partition("/")
    spec = {
        "storageClassName": row["STORAGECLASS"],
        "accessModes": access_modes(row["ACCESS MODES"]),
        "capacity": {"storage": row["CAPACITY"]},
        "claimRef": {"namespace": namespace, "name": claim},
    }
    return {"spec": spec, "status": {"phase": row["STATUS"]}}


def _quota(row: Row) -> Shape:
    amounts = re.findall(r"(?<!\S)(\S+): (\w+)/(\w+)", f"{row['REQUEST']} {row['LIMIT']}")
    used, hard = ({amount[0]: amount[at] for amount in amounts} for at in (1, 2))
    return {"status": {"used": used, "hard": hard}}


def _nothing(_: Row) -> Shape:
    return {}


# A kind, the columns that tell it from those below it, and what reads a row
_KINDS: tuple[tuple[str, str, Callable[[Row], Shape]], ...] = (
    ("Pod", "READY|STATUS|RESTARTS|AGE", _pod),
    ("DaemonSet", "DESIRED|READY|UP-TO-DATE|AGE", _daemon_set),
    ("Deployment", "READY|UP-TO-DATE|AVAILABLE|AGE", _controller),
    ("ReplicaSet", "DESIRED|CURRENT|READY|AGE", _controller),
    ("Job", "COMPLETIONS|DURATION|AGE", _job),
    ("CronJob", "SCHEDULE|SUSPEND|AGE", _nothing),
    ("Node", "STATUS|ROLES|AGE|VERSION", _node),
    ("Service", "TYPE|CLUSTER-IP|PORT(S)|AGE", _service),
    ("EndpointSlice", "ADDRESSTYPE|AGE", _nothing),
    ("Endpoints", "ENDPOINTS|AGE", _endpoints),
    ("Ingress", "HOSTS|ADDRESS|PORTS|AGE", _nothing),
    ("NetworkPolicy", "POD-SELECTOR|AGE", _nothing),
    ("PersistentVolume", "RECLAIM POLICY|CLAIM|AGE", _storage),
    ("PersistentVolumeClaim", "VOLUME|ACCESS MODES|AGE", _storage),
    ("StorageClass", "PROVISIONER|RECLAIMPOLICY|AGE", _nothing),
    ("ResourceQuota", "REQUEST|LIMIT|AGE", _quota),
    ("HorizontalPodAutoscaler", "REFERENCE|MAXPODS|AGE", _nothing),
    ("PodDisruptionBudget", "ALLOWED DISRUPTIONS|AGE", _nothing),
    ("Secret", "TYPE|DATA|AGE", _nothing),
    ("ConfigMap", "DATA|AGE", _nothing),
    ("ServiceAccount", "SECRETS|AGE", _nothing),
    ("RoleBinding", "ROLE|AGE", _nothing),
    ("StatefulSet", "READY|AGE", _controller),
)
