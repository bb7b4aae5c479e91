"""Small clusters with one fault each, and healthy ones that only look faulty."""

from typing import NamedTuple

from tests.support.kube_objects import (
    DAY,
    HOUR,
    ago,
    app,
    condition,
    crashing,
    ended,
    env,
    event,
    made,
    node,
    pod,
    running,
    service,
    template,
    waiting,
)


class Fault(NamedTuple):
    objects: list
    culprit: str | None = None  # the only suspect
    reason: str = ""  # a part of it
    described: str | None = ""  # the part that differs for `describe`, or None if it cannot tell


NODES = [node("n1"), node("n2"), node("n3")]
DEAD = node("n1", condition("Ready", "Unknown", "Gone", "Kubelet stopped posting node status."))
CREATING, UNREADY = waiting("ContainerCreating"), running(ready=False)
KILLED = running(3, ended(137), age=20)
REFUSED = "dial tcp 10.1.0.4:8000: connect: connection refused"
CLAIMING = {"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]}
UNBOUND = "pod has unbound immediate PersistentVolumeClaims"
CALLER = app("web", env=env(DB_ADDR="db:80"))


def refused(message):
    return app("web", pods=0, events=[("FailedCreate", f"Error creating: forbidden: {message}")])


def unscheduled(message, **options):
    events = [("FailedScheduling", f"0/3 nodes are available: {message}. preemption: 3 No.")]
    status = {"conditions": [condition("PodScheduled", "False")]}
    return app("web", events=events, with_pod={"on": None, "status": status}, **options)


def unpulled(message):
    events = [("Failed", f'Failed to pull image "x": {message}', 4, 60), ("Failed", "ErrImagePull")]
    return app("web", waiting("ImagePullBackOff"), events=events)


def probed(kind, message, state=UNREADY, **probe):
    probe = {"httpGet": {"port": 8000, "path": "/up"}} | probe
    events = [("Unhealthy", f"{kind.title()} probe failed: {message}", 9)]
    return app("web", state, events=events, **{f"{kind}Probe": probe})


def storage(claim=None, volume=None, phase="Available"):
    modes = {"accessModes": ["ReadWriteOnce"]}
    asked = modes | {"resources": {"requests": {"storage": "2Gi"}}} | (claim or {})
    offered = modes | {"capacity": {"storage": "2Gi"}, "hostPath": {"path": "/d"}} | (volume or {})
    pending = made("PersistentVolumeClaim", "data", spec=asked, status={"phase": "Pending"})
    disk = made("PersistentVolume", "disk", spec=offered, status={"phase": phase})
    return [*unscheduled(UNBOUND, spec=CLAIMING), pending, disk]


def storage_class(name, provisioner="disks.example"):
    return made("StorageClass", name, provisioner=provisioner)


def quota(resource, used, hard, age=DAY):
    status = {"hard": {resource: hard}, "used": {resource: used}}
    return made("ResourceQuota", "cap", age, spec={"hard": {resource: hard}}, status=status)


def policy(selects, direction, rules=None, age=60):
    spec = {"podSelector": {"matchLabels": {"app": selects}}, "policyTypes": [direction.title()]}
    return made("NetworkPolicy", "fence", age, spec=spec | ({direction: rules} if rules else {}))


def ingress(name, port):
    backend = {"service": {"name": name, "port": {"number": port}}}
    rule = {"http": {"paths": [{"path": "/", "pathType": "Prefix", "backend": backend}]}}
    return made("Ingress", "door", spec={"rules": [rule]})


def job(name, age, succeeded):
    its = template("sync", {"restartPolicy": "Never"})
    spec = {"schedule": "0 * * * *", "jobTemplate": {"spec": {"template": its}}}
    cron = made("CronJob", "sync", DAY, spec=spec)
    status = {"succeeded": 1} if succeeded else {"failed": 1, "conditions": [condition("Failed")]}
    spec = {"template": its, "selector": {"matchLabels": {"app": "sync"}}}
    one = made("Job", name, age, None, cron, spec=spec, status=status | {"startTime": ago(age)})
    failure = [] if succeeded else [event(one, "BackoffLimitExceeded", "Job has reached its limit")]
    return [cron, one, *failure]


def evicted(age):
    said = "The node was low on resource: memory."
    status = {"phase": "Failed", "reason": "Evicted", "message": said, "conditions": []}
    deployment, group, well = app("web")
    status |= {"containerStatuses": []}
    gone = pod("web-7d9f8b6c5-zzzzz", template("web"), None, group, status=status, age=age)
    return [deployment, group, well, gone]


def scaler(*conditions):
    target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}
    spec, status = {"scaleTargetRef": target, "maxReplicas": 4}, {"conditions": list(conditions)}
    return [*app("web"), made("HorizontalPodAutoscaler", "auto", spec=spec, status=status)]


def gateway(*targets):
    names = "cars", "maps", "fuel", "tolls", "trips"
    blocks = (
        f"location /api/{name} {{\n  proxy_pass http://{target}-svc;\n}}\n"
        for name, target in zip(names, targets, strict=True)
    )
    volume = {"name": "routes", "configMap": {"name": "routes"}}
    return [
        *app("edge", spec={"volumes": [volume]}),
        made("ConfigMap", "routes", data={"site.conf": "".join(blocks)}),
        *(service(f"{name}-svc", spec={"selector": None}) for name in names),
    ]


def peer(name):
    return [{"podSelector": {"matchLabels": {"app": name}}}]


DB = [*app("db"), service("db")]
SERVICES = [service("one", "db"), service("two", "db"), service("three", "db"), *app("db")]
SIDECAR = {"name": "proxy", "image": "p", "ports": [{"containerPort": 8000}]}
INIT = {"initContainers": [{"name": "setup", "image": "s"}]}
BALANCER = service("db", spec={"type": "LoadBalancer"})
CONFIG = made("ConfigMap", "settings", data={"app.ini": "[db]\nurl = pg://u@threes:80/x\n"})
BINDING = {
    "roleRef": {"kind": "Role", "name": "reader", "apiGroup": "rbac.authorization.k8s.io"},
    "subjects": [{"kind": "ServiceAccount", "name": "robot"}],
}
DRAINED = {
    "spec": {"selector": {"matchLabels": {"app": "web"}}, "minAvailable": 1},
    "status": {"disruptionsAllowed": 0, "expectedPods": 1},
}

FAULTS = {
    # Admission
    "quota": Fault(
        refused("exceeded quota: cap, requested: limits.memory=1Gi, used: limits.memory=4Gi, "
                "limited: limits.memory=4Gi"),
        "shop", "limits.memory stands at 4Gi of 4Gi, and a new pod needs 1Gi"),
    "service account": Fault(
        refused('serviceaccount "bot" not found'), "web", "bot does not exist"),
    "webhook": Fault(refused('failed calling webhook "a.b": EOF'), "shop", "a.b does not answer"),
    "unknown refusal": Fault(refused("the moon is full"), "web", "the moon is full"),
    "quota of services": Fault(
        [*SERVICES, *app("mail"), *app("web", env=env(MAIL_HOST="mail")),
         quota("services", "3", "3")], "shop", "the Service mail cannot be created"),
    "quota of storage": Fault(
        [*unscheduled('persistentvolumeclaim "data" not found', spec=CLAIMING),
         quota("requests.storage", "0", "1Gi", age=60)], "shop", "too small"),
    # Scheduling
    "request": Fault(
        [*NODES, *unscheduled("3 Insufficient memory", resources={"requests": {"memory": "9Gi"}})],
        "web", "too little free memory (it asks for 9Gi, more than any node has)"),
    "taint": Fault(
        unscheduled("1 node(s) had untolerated taint {node-role.kubernetes.io/control-plane: }, "
                    "2 node(s) had untolerated taint {a.b/c: d}"),
        "web", "finds 2 nodes with the taint {a.b/c: d}"),
    "cordon": Fault([node("n1", unschedulable=True), *unscheduled("1 node(s) were unschedulable")],
                    "web", "1 node cordoned (n1)"),
    "node selector": Fault(
        [*NODES, *unscheduled("3 node(s) didn't match Pod's node affinity/selector",
                              spec={"nodeSelector": {"disk": "ssd"}})],
        "web", "disk=ssd, which no node has"),
    "anti-affinity": Fault(unscheduled("3 node(s) didn't match pod anti-affinity rules"),
                           "web", "its pod anti-affinity"),
    "no room beside a dead node": Fault(
        [DEAD, *unscheduled("1 node(s) had untolerated taint {node.kubernetes.io/unreachable: }, "
                            "2 Insufficient cpu")], "n1", "kubelet"),
    "no scheduler": Fault(app("web", with_pod={"on": None}), "web", "is kube-scheduler running?"),
    "other scheduler": Fault(app("web", with_pod={"on": None}, spec={"schedulerName": "mine"}),
                             "web", "the scheduler mine", "scheduler"),
    # Volumes
    "missing claim": Fault(unscheduled('persistentvolumeclaim "data" not found', spec=CLAIMING),
                           "web", "claim data does not exist"),
    "capacity": Fault(storage(volume={"capacity": {"storage": "1Gi"}}),
                      "web", "capacity of 1Gi, and 2Gi is asked for", "capacity"),
    "access mode": Fault(storage({"accessModes": ["ReadWriteMany"]}),
                         "web", "lacks the access mode ReadWriteMany", "access mode"),
    "claim's selector": Fault(
        storage({"selector": {"matchLabels": {"a": "b"}}}), "web", "selector"),
    "volume taken": Fault(
        storage(volume={"claimRef": {"namespace": "shop", "name": "old"}}, phase="Bound"),
        "web", "already bound to the claim old"),
    "storage class": Fault([*storage({"storageClassName": "fast"}), storage_class("a"),
                            storage_class("b"), storage_class("c")], "web", "fast does not exist"),
    "provisioner": Fault([*storage({"storageClassName": "a"}), storage_class("a")],
                         "web", "disks.example has made no volume"),
    "mount": Fault(
        app("web", CREATING, events=[
            ("FailedMount", 'MountVolume.SetUp failed for volume "v" : configmap "c" not found')]),
        "web", 'configmap "c" that it needs does not exist'),
    # Containers
    "tag": Fault(unpulled("not found"), "web", "r.example/web:1: the registry has no such"),
    "pull secret": Fault(unpulled("401 Unauthorized"), "web", "denies access"),
    "key": Fault(app("web", waiting("CreateContainerConfigError"),
                     events=[("Failed", "Error: couldn't find key url in Secret shop/db")]),
                 "web", "has no key url"),
    "memory": Fault(
        app("web", crashing(137, "OOMKilled"), resources={"limits": {"memory": "64Mi"}}),
                    "web", "(OOM) at its limit of 64Mi (4 restarts)"),
    "command": Fault(app("web", crashing(127)), "web", "its command is not found"),
    "last words": Fault(app("web", crashing(3, message="Error: no\nState: bad\nthe end")),
                        "web", 'exit code 3, saying "Error: no State: bad the end"'),
    "init container": Fault(
        app("web", waiting("PodInitializing"), spec=INIT,
            with_pod={"status": {"initContainerStatuses": [{"name": "setup", **crashing()}]}}),
        "web", "its init container setup crashes"),
    "shared port": Fault(
        app("web", crashing(),
            spec={"containers": [*template("web")["spec"]["containers"], SIDECAR]}),
        "web", "proxy takes port 8000 too"),
    "one of three": Fault(app("web", crashing(), replicas=3, pods=3), "web", "(1 of 3 pods)"),
    "unknown state": Fault(app("web", CREATING, events=[("Odd", "the gears are stuck")]),
                           "web", "the gears are stuck"),
    "terminating": Fault(app("web", with_pod={"deletionTimestamp": ago(HOUR),
                                              "deletionGracePeriodSeconds": 30}),
                         "web", "stuck terminating"),
    # Probes
    "probe's port": Fault(probed("readiness", REFUSED, httpGet={"port": 8001}),
                          "web", "asks port 8001, and the container listens on 8000"),
    "probe's path": Fault(probed("liveness", "HTTP probe failed with statuscode: 404", KILLED),
                          "web", "liveness probe, which asks for /up, and gets status 404"),
    "probe's protocol": Fault(probed("readiness", "malformed HTTP response"), "web", "protocol"),
    "probe's timing": Fault(
        probed("liveness", REFUSED, KILLED, periodSeconds=2), "web", "too early"),
    "crash with a probe": Fault(probed("liveness", REFUSED, crashing()), "web", "exit code 1"),
    # Services and addresses
    "selector": Fault([*app("db"), service("db", "d_b"), made("Endpoints", "db")],
                      "db", "app=d_b of its Service db matches no pod: its pods have app=db"),
    "target port": Fault([*app("db"), service("db", targetPort=8001)],
                         "db", "target port 8001, and the container listens on 8000"),
    "named port": Fault([*app("db"), service("db", targetPort="sql"), made("Endpoints", "db")],
                        "db", "target port sql"),
    "protocol": Fault([*app("db"), service("db", protocol="UDP")], "db", "protocol UDP"),
    "misspelt address": Fault([*SERVICES, *app("web", env=env(X_URL="http://threes:80/a"))],
                              "web", "is three meant?"),
    "address in a ConfigMap": Fault(
        [*SERVICES, CONFIG,
         *app("web", envFrom=[{"configMapRef": {"name": "settings"}}])], "web", "names threes:80"),
    "address's port": Fault([*DB, *app("web", args=["--db-host", "db", "--db-port=81"])],
                            "web", "names db:81, but the Service db has the port 80"),
    "Service's port": Fault([*DB, *app("web", env=env(DB_ADDR="db.shop.svc:8000"))],
                            "db", "has the port 80, and web calls db.shop.svc:8000"),
    "ingress": Fault([*DB, ingress("db", 81)], "door", "port 81 of the Service db, which has 80"),
    "ingress to nothing": Fault([*SERVICES, ingress("four", 80)], "door", "four, which does not"),
    "route": Fault(gateway("cars", "maps", "fuel", "maps", "trips"),
                   "edge", "/api/tolls in the ConfigMap routes leads to maps-svc, and none"),
    "balancer": Fault([*app("db"), BALANCER, event(BALANCER, "SyncLoadBalancerFailed", "no")],
                      "db", "not been given a load balancer"),
    "policy in": Fault([*DB, *CALLER, policy("db", "ingress", [{"from": peer("other")}])],
                       "db", "blocks calls to it from web"),
    "policy's port": Fault([*DB, *CALLER, policy("db", "ingress", [{"ports": [{"port": 80}]}])],
                           "db", "blocks calls"),
    "policy out": Fault([*DB, *CALLER, policy("web", "egress", [{"ports": [{"port": 8000}]}])],
                        "web", "blocks its DNS"),
    "DNS policy": Fault([*DB, *app("web", env=env(DB_ADDR="db:80"), spec={"dnsPolicy": "Default"})],
                        "web", "bypasses the cluster's DNS", None),
    # Controllers
    "zero": Fault([*app("db", replicas=0, pods=0), service("db"), *CALLER],
                  "db", "scaled to zero replicas, and web calls it"),
    "no controller": Fault(app("web", pods=0), "web", "kube-controller-manager"),
    "job": Fault(job("sync-29000000", 300, False), "sync", "sync-29000000 has failed"),
    "autoscaler": Fault(scaler(condition("ScalingActive", "False", "NoMetric", "no metrics")),
                        "web", "no metrics"),
    "autoscaler's limit": Fault(scaler(condition("ScalingLimited", "True", "TooManyReplicas", "x")),
                                "web", "maximum of 4"),
    "drain": Fault([node("n1", unschedulable=True), *app("web"),
                    made("PodDisruptionBudget", "keep", **DRAINED)], "web", "blocks a drain of n1"),
    "role": Fault([*app("web", spec={"serviceAccountName": "robot"}),
                   *(made("Role", name) for name in "abc"), made("RoleBinding", "b", **BINDING)],
                  "web", "Role reader, which does not exist"),
    # Causes before effects
    "dead node": Fault([DEAD, *app("web"), *app("db", CREATING)], "n1", "kubelet has stopped"),
    "pressure": Fault(
        [node("n1", condition("DiskPressure", "True", "Full", "full"))], "n1", "disk"),
    "network plugin": Fault(
        app("web", CREATING,
            events=[("FailedCreatePodSandBox", "failed to setup network for sandbox")]),
        "n1", "(CNI)"),
    "eviction": Fault(evicted(300), "n1", "low on memory"),
    "database": Fault([*app("db", crashing()), service("db"),
                       *app("web", crashing(), env=env(DB_ADDR="db:80"))], "db", "crashes"),
    # Nothing is wrong
    "healthy": Fault([*NODES, *DB, *CALLER, ingress("db", 80), quota("pods", "2", "9")]),
    "warnings of a start": Fault([
        *app("web", events=[("FailedScheduling", "0/3"), ("FailedMount", "timed out")]),
        event(app("web")[1], "FailedCreate", 'serviceaccount "web" not found')]),
    "starting": Fault(app("web", CREATING, with_pod={"age": 20})),
    "old restart": Fault(
        app("web", running(7, ended(137, "OOMKilled", DAY)), with_pod={"age": 2 * DAY})),
    "old eviction": Fault(evicted(DAY)),
    "job that recovered": Fault(
        [*job("sync-29000000", HOUR, False), *job("sync-29000060", 60, True)[1:]]),
    "unused address": Fault([*SERVICES, *app("web", env=env(
        TRACE_ADDR="collector:4317", API_URL="https://one.example.com:1", IMAGE="two:7",
        LISTEN_ADDR="three:9", DB_HOST="localhost"))]),
    "unused Service": Fault([*DB, service("gone", age=DAY)]),
    "undeclared port": Fault([*DB, service("db-metrics", "db", targetPort=9100)]),
    "routes that follow no rule": Fault(gateway("maps", "maps", "maps", "maps", "trips")),
    "parked": Fault(app("web", replicas=0, pods=0)),
    "policy that allows": Fault([*DB, *CALLER, policy("db", "ingress", [
        {"from": peer("other")}, {"from": peer("web"), "ports": [{"port": 8000}]}])]),
}  # fmt: skip
