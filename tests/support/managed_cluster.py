"""A cluster with its real controller manager and scheduler, and RBAC.

No container runs: `start_pods` reports of each pod what a kubelet would.
"""

import json
import ssl
import time
from datetime import UTC, datetime
from functools import cached_property
from urllib.request import Request, urlopen

from tests.support.cluster import Cluster

CAPACITY = {"cpu": "8", "memory": "32Gi", "pods": "2000"}
QUIET_LOG = b"".join(b"INFO served request %d\n" % number for number in range(40))


def stamp(seconds_ago=0):
    return f"{datetime.fromtimestamp(time.time() - seconds_ago, UTC):%Y-%m-%dT%H:%M:%SZ}"


def deployment(name, replicas=1, container=(), **pod):
    first = {"name": "app", "image": f"registry.example/{name}:1", "ports": [{"containerPort": 80}]}
    labels = {"app": name}
    template = {
        "metadata": {"labels": labels},
        "spec": {"containers": [first | dict(container)], **pod},
    }
    spec = {"replicas": replicas, "selector": {"matchLabels": labels}, "template": template}
    return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": spec}


def service(name, app=None, target_port=80):
    spec = {"selector": {"app": app or name}, "ports": [{"port": 80, "targetPort": target_port}]}
    return {"apiVersion": "v1", "kind": "Service", "metadata": {"name": name}, "spec": spec}


class ManagedCluster(Cluster):
    """`viewer_kubeconfig` is that of the user `viewer`, who has no rights until a role is bound."""

    TOKENS = Cluster.TOKENS + "viewer,viewer,2\n"
    API_OPTIONS = (
        "--authorization-mode=RBAC",
        "--disable-admission-plugins=TaintNodesByCondition",
        "--service-cluster-ip-range=10.96.0.0/16",
    )

    def __enter__(self):
        super().__enter__()
        try:
            self._start_controllers()
        except BaseException:
            self.__exit__()
            raise
        return self

    @cached_property
    def viewer_kubeconfig(self):
        path = self._folder / "viewer"
        path.write_text(self.kubeconfig.read_text().replace("token: rig", "token: viewer"))
        return path

    def apply(self, namespace, *manifests):
        if self.kubectl("create", "namespace", namespace, check=False).returncode == 0:
            self.wait_until(lambda: self.list(namespace, "serviceaccounts"))
        listed = json.dumps({"apiVersion": "v1", "kind": "List", "items": manifests})
        self.kubectl("apply", "--validate=false", f"-n={namespace}", "-f", "-", stdin=listed)

    def list(self, namespace, kind):
        return self.call("GET", f"namespaces/{namespace}/{kind}")["items"]

    def call(self, method, path, body=None):
        headers = {"Authorization": "Bearer rig", "Content-Type": "application/merge-patch+json"}
        data = body and json.dumps(body).encode()
        request = Request(f"{self.server}/api/v1/{path}", data, headers, method=method)
        with urlopen(request, context=self._tls) as reply:
            return json.load(reply)

    def wait_until(self, condition, seconds=180):
        deadline = time.monotonic() + seconds
        while not (result := condition()):
            assert time.monotonic() < deadline, "the controllers did not get there"
            time.sleep(0.3)
        return result

    def start_pods(self, namespace, app, count=1, status=None, log=QUIET_LOG):
        """Waits for `count` new pods to be scheduled, and gives their containers a status."""

        def scheduled():
            pods = [
                pod
                for pod in self.list(namespace, "pods")
                if pod["metadata"]["labels"]["app"] == app and pod["spec"].get("nodeName")
                if pod["metadata"]["name"] not in self.logs
            ]
            return len(pods) >= count and pods

        for pod in self.wait_until(scheduled):
            name, number = pod["metadata"]["name"], len(self.logs) + 2
            self.logs[name] = log and b"".join(
                b"%s %s" % (stamp().encode(), line) for line in log.splitlines(keepends=True)
            )
            reported = _pod_status(pod, f"10.244.{number // 250}.{number % 250 + 1}", status)
            self.call("PATCH", f"namespaces/{namespace}/pods/{name}/status", {"status": reported})

    def set_node(self, name, ready="True", reason="KubeletReady", message=""):
        condition = {"type": "Ready", "status": ready, "reason": reason, "message": message}
        condition |= {"lastHeartbeatTime": stamp(), "lastTransitionTime": stamp()}
        status = {"capacity": CAPACITY, "allocatable": CAPACITY, "conditions": [condition]}
        self.call("PATCH", f"nodes/{name}/status", {"status": status})

    @cached_property
    def _tls(self):
        return ssl.create_default_context(cafile=self.authority)

    def _start_controllers(self):
        self.set_node("node")
        shared = f"--kubeconfig={self.kubeconfig}", "--secure-port=0", "--leader-elect=false"
        shared += "--kube-api-qps=500", "--kube-api-burst=500"
        # That one would soon find out that no kubelet sends heartbeats.
        self._start("kube-controller-manager", *shared, "--controllers=*,-nodelifecycle")
        self._start("kube-scheduler", *shared)


def _pod_status(pod, address, status):
    ready = "False" if status else "True"
    containers = [
        {"name": one["name"], "image": one["image"], "imageID": "", "restartCount": 0}
        | {"ready": not status, "state": {"running": {"startedAt": stamp()}}}
        | (status or {})
        for one in pod["spec"]["containers"]
    ]
    conditions = {"PodScheduled": "True", "Initialized": "True"}
    conditions |= {"ContainersReady": ready, "Ready": ready}
    return {
        "phase": "Pending" if status and "lastState" not in status else "Running",
        "podIP": address,
        "podIPs": [{"ip": address}],
        "startTime": stamp(),
        "containerStatuses": containers,
        "conditions": [
            {"type": name, "status": value, "lastTransitionTime": stamp()}
            for name, value in conditions.items()
        ],
    }
