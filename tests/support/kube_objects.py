"""Made-up Kubernetes objects, healthy unless they are told otherwise."""

import json
import time
from datetime import UTC, datetime

import yaml

from truncation.triage.analysers import observe
from truncation.triage.evidence import EvidenceFile
from truncation.triage.render import TriageRenderer

NOW = int(time.time())
HOUR, DAY = 3600, 86400
GROUPS = {
    "apps/v1": "Deployment ReplicaSet StatefulSet DaemonSet ControllerRevision",
    "batch/v1": "Job CronJob",
    "networking.k8s.io/v1": "Ingress NetworkPolicy",
    "storage.k8s.io/v1": "StorageClass",
    "autoscaling/v2": "HorizontalPodAutoscaler",
    "policy/v1": "PodDisruptionBudget",
    "rbac.authorization.k8s.io/v1": "Role RoleBinding",
}
CLUSTER_WIDE = "Node", "PersistentVolume", "StorageClass", "Namespace"
HASH = "7d9f8b6c5"


def ago(seconds):
    return f"{datetime.fromtimestamp(NOW - seconds, UTC):%Y-%m-%dT%H:%M:%SZ}"


def made(kind, name, age=30 * 60, labels=None, owner=None, metadata=None, **parts):
    version = next((group for group, kinds in GROUPS.items() if kind in kinds.split()), "v1")
    about = {"name": name, "uid": f"{kind}-{name}", "creationTimestamp": ago(age)}
    about |= {} if kind in CLUSTER_WIDE else {"namespace": "shop"}
    about |= {"labels": labels} if labels else {}
    if owner:
        named = {key: owner["metadata"][key] for key in ("name", "uid")}
        typed = {key: owner[key] for key in ("kind", "apiVersion")}
        about["ownerReferences"] = [named | typed | {"controller": True}]
    return {"apiVersion": version, "kind": kind, "metadata": about | (metadata or {}), **parts}


def event(about, reason, message, count=5, last=10, first=200, kind="Warning"):
    involved = {key: about["metadata"].get(key, "") for key in ("name", "namespace", "uid")}
    return made(
        "Event",
        f"{involved['name']}.{reason.lower()}.{len(message)}",
        first,
        involvedObject=involved | {"kind": about["kind"]},
        reason=reason,
        message=message,
        type=kind,
        count=count,
        source={"component": "kubelet"},
        firstTimestamp=ago(first),
        lastTimestamp=ago(last),
    )


def condition(name, status="True", reason="", message="", age=120):
    said = {"reason": reason, "message": message}
    said = {key: value for key, value in said.items() if value}
    return {"type": name, "status": status, "lastTransitionTime": ago(age), **said}


def node(name, *conditions, labels=None, **spec):
    conditions = conditions or [condition("Ready", "True", "KubeletReady", "posting", DAY)]
    room = {"cpu": "4", "memory": "8Gi", "pods": "110"}
    status = {
        "conditions": [one | {"lastHeartbeatTime": ago(0)} for one in conditions],
        "allocatable": room,
        "capacity": room,
    }
    return made("Node", name, 9 * DAY, labels, spec=spec, status=status)


def template(name, spec=None, **container):
    own = {"name": "app", "image": f"r.example/{name}:1", "ports": [{"containerPort": 8000}]}
    pod_spec = {"containers": [own | container]} | (spec or {})
    return {"metadata": {"labels": {"app": name}}, "spec": pod_spec}


def running(restarts=0, last=None, ready=True, age=600):
    state = {"running": {"startedAt": ago(age)}}
    return {"ready": ready, "restartCount": restarts, "state": state, "lastState": last or {}}


def waiting(reason, restarts=0, last=None, **more):
    state = {"waiting": {"reason": reason, **more}}
    return {"ready": False, "restartCount": restarts, "state": state, "lastState": last or {}}


def ended(code, reason="Error", age=30, **more):
    times = {"startedAt": ago(age + 5), "finishedAt": ago(age)}
    return {"terminated": {"exitCode": code, "reason": reason, **times, **more}}


def crashing(code=1, reason="Error", **more):
    return waiting("CrashLoopBackOff", 4, ended(code, reason, **more))


def pod(name, pod_template, state=None, owner=None, on="n1", status=None, age=30 * 60, **about):
    state, spec = state or running(), pod_template["spec"]
    states = [state, *[running()] * len(spec["containers"])]
    own = {
        "phase": "Running" if "running" in state["state"] or state["restartCount"] else "Pending",
        "startTime": ago(age),
        "conditions": [condition("Ready", str(state["ready"]))],
        "containerStatuses": [
            {"name": one["name"], **its}
            for one, its in zip(spec["containers"], states, strict=False)
        ],
    }
    spec = spec | ({"nodeName": on} if on else {})
    status = (own if on else {"phase": "Pending"}) | (status or {})
    labels = pod_template["metadata"]["labels"]
    return made("Pod", name, age, labels, owner, about, spec=spec, status=status)


def replica_set(owner, pod_template, revision=1, replicas=1, made_pods=1, age=30 * 60, hash=HASH):
    name, selector = f"{owner['metadata']['name']}-{hash}", owner["spec"]["selector"]
    about = {"annotations": {"deployment.kubernetes.io/revision": str(revision)}}
    spec = {"replicas": replicas, "selector": selector, "template": pod_template}
    status = {"replicas": made_pods}
    return made("ReplicaSet", name, age, None, owner, about, spec=spec, status=status)


def app(name, state=None, *, events=(), replicas=1, pods=1, spec=None, with_pod=None, **container):
    """A Deployment, its ReplicaSet and its pods. `events` are of the first pod, or of the set."""
    its = template(name, spec, **container)
    wanted = {"replicas": replicas, "selector": {"matchLabels": {"app": name}}, "template": its}
    deployment = made("Deployment", name, spec=wanted, status={"replicas": pods})
    group = replica_set(deployment, its, replicas=replicas, made_pods=pods)
    members = [
        pod(f"{name}-{HASH}-x{n:04}", its, None if n else state, group, **(with_pod or {}))
        for n in range(pods)
    ]
    about = (members or [group])[0]
    return [deployment, group, *members, *(event(about, *one) for one in events)]


def service(name, selects=None, age=30 * 60, spec=None, **port):
    own = {"selector": {"app": selects or name}, "clusterIP": "10.0.0.9"} | (spec or {})
    ports = [{"port": 80, "targetPort": 8000} | port]
    return made("Service", name, age, spec=own | {"ports": ports})


def env(**values):
    return [{"name": name, "value": value} for name, value in values.items()]


def listing(objects):
    return {"apiVersion": "v1", "items": objects, "kind": "List"}


def as_json(objects):
    return json.dumps(listing(objects), indent=4, sort_keys=True)


def as_yaml(objects):
    return yaml.safe_dump(json.loads(as_json(objects)))


def observed(*texts, baseline=None, now=NOW):
    files = [EvidenceFile(str(n), text.encode()) for n, text in enumerate(texts)]
    return observe(files, baseline and [EvidenceFile("before", baseline.encode())], now)


def suspects(*texts, **options):
    """Returns the suspects, once each quote is seen to start on the line that it cites."""
    rows = TriageRenderer(observed(*texts, **options)).suspects().suspects
    for row in rows:
        assert row.evidence and row.command.startswith(("kubectl ", "helm history ")), row
        for quote in row.evidence:
            line = texts[int(quote.file)].split("\n")[quote.line - 1]
            assert quote.text.split()[0] in line, (quote, line)
    return rows
