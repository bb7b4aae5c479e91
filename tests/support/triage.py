"""Stand-ins for triage: a kubectl that serves the example outage as of now, and some hosts."""

import json
import re
import shutil
import time
from datetime import UTC, datetime

import yaml

from tests.support.program import ROOT

EXAMPLE = ROOT / "examples/outage"
EXAMPLE_ENDS = datetime(2027, 1, 2, 3, 10, tzinfo=UTC).timestamp()
HEALTHY_PODS = "checkout-5b8f7d9c4-m7wzt", "storefront-6d4c8b7f5-q9hkd", "payment-7c9d5f6b8-x2lqp"
KUBECTL = r"""#!/bin/sh
printf '%s\n' "$*" >>"$CLUSTER/calls"
[ -e "$CLUSTER/$2.sh" ] && exec sh "$CLUSTER/$2.sh"
case "$1 $2" in
"config current-context") echo staging ;;
"get namespaces") echo namespace/shop ;;
"get secrets") echo "No resources found in shop namespace." >&2 ;;
get*)
    echo "Warning: this is a stand-in" >&2
    cat "$CLUSTER/$2.json" 2>/dev/null || echo '{"items": [], "kind": "List"}' ;;
logs*) cat "$CLUSTER/$2.log" 2>/dev/null || true ;;
esac
"""
SSH = r"""#!/bin/sh
echo "$*" >>"$HOSTS/calls"
case "$*" in *"-O check"*) exit 255 ;; *"-O exit"*) exit ;; esac
while [ "$1" != -- ]; do shift; done
[ "$2" = down ] && echo "ssh: connect to host down port 22: Connection refused" >&2 && exit 255
HOST="$2" exec sh -c "$3"
"""
DF = r"""#!/bin/sh
echo "Filesystem 1024-blocks Used Available Capacity Mounted on"
[ "$HOST" = web1 ] && echo "/dev/sdb1 9000000 900000 8100000 10% /data" && exit
echo "/dev/sdb1 9000000 9000000 0 100% /data"
"""


class StandInCluster:
    def __init__(self, folder, env):
        self.folder = folder
        (folder / "bin").mkdir(parents=True)
        (folder / "bin/kubectl").write_text(KUBECTL)
        (folder / "bin/kubectl").chmod(0o755)
        (folder / "calls").touch()
        for path in EXAMPLE.glob("*.yaml"):
            text = json.dumps(yaml.safe_load(path.read_text()), indent=4)
            (folder / f"{path.stem}.json").write_text(_as_of_now(text) + "\n")
        for path in EXAMPLE.glob("logs/*"):
            (folder / path.name).write_text(_as_of_now(path.read_text()))
        env["CLUSTER"], env["PATH"] = str(folder), f"{folder}/bin:{env['PATH']}"

    def make_healthy(self, namespace="shop", node="node-1"):
        """Leaves only pods that are ready, and have logged nothing."""
        for path in (*self.folder.glob("*.json"), *self.folder.glob("*.log")):
            path.unlink()
        pods = [_ready_pod(name, namespace, node) for name in HEALTHY_PODS]
        (self.folder / "pods.json").write_text(
            json.dumps({"kind": "List", "items": pods}, indent=4)
        )
        return self

    def answer(self, kind, script):
        """Has a shell script answer for one kind."""
        (self.folder / f"{kind}.sh").write_text(script)

    def fail(self, kind, message):
        self.answer(kind, f"echo '{message}' >&2; exit 1")

    @property
    def calls(self):
        return (self.folder / "calls").read_text().splitlines()


def _ready_pod(name, namespace, node):
    replica_set, _, _ = name.rpartition("-")
    owner = {"kind": "ReplicaSet", "name": replica_set, "controller": True}
    labels = {"pod-template-hash": replica_set.rpartition("-")[2]}
    metadata = {"name": name, "namespace": namespace, "labels": labels, "ownerReferences": [owner]}
    status = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}
    status["containerStatuses"] = [{"name": "app", "ready": True, "state": {"running": {}}}]
    spec = {"nodeName": node, "containers": [{"name": "app"}]}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec, "status": status}


def _as_of_now(text):
    shift = time.time() - EXAMPLE_ENDS

    def shifted(found):
        moment = datetime.fromisoformat(found[0]).timestamp() + shift
        return f"{datetime.fromtimestamp(moment, UTC):%Y-%m-%dT%H:%M:%SZ}"

    return re.sub(r"\d{4}-\d\d-\d\dT[\d:]{8}Z", shifted, text)


class StandInHosts:
    """Hosts whose only program is a stand-in `df`, so that no probe reads the real machine."""

    def __init__(self, folder, env):
        self.folder = folder
        self.path = folder / "programs"
        self.path.mkdir(parents=True)
        for name in ("bash", "sh", "env"):
            (self.path / name).symlink_to(shutil.which(name))
        for name, script in (("ssh", SSH), ("df", DF)):
            (self.path / name).write_text(script)
            (self.path / name).chmod(0o755)
        (folder / "calls").touch()
        env["HOSTS"], env["PATH"] = str(folder), str(self.path)

    @property
    def calls(self):
        return (self.folder / "calls").read_text().splitlines()
