"""Has the real kubectl print made-up clusters, and keeps that for tests that run without it.

`python -m tests.support.kube_printing` records it again. It needs `make test-rigs`' parts.
"""

import json
import lzma
import re
import subprocess
import tempfile
import time
from datetime import datetime
from functools import cache
from pathlib import Path

from tests.support.cluster import Cluster
from tests.support.kube_faults import FAULTS
from tests.support.kube_objects import NOW, ago, made, suspects
from tests.support.program import RIGS, clean_environment

RECORDING = Path(__file__).with_name("kube_described.txt.xz")
FOLDERS = {
    "Service": "services/specs",
    "Endpoints": "services/endpoints",
    "Node": "minions",
    "Ingress": "ingress",
    "NetworkPolicy": "networkpolicies",
    "StorageClass": "storageclasses",
}
END_OF_FILE = "\n#---\n"
_TIME = re.compile(r"\d{4}-\d\d-\d\dT[\d:]{8}Z")


def print_objects(cluster, objects, *commands):
    """Returns what each command prints of each kind, while the cluster holds only these objects.

    They go straight into etcd, as the API server would set their ages and drop their status.
    """
    stored = {_key(one): _TIME.sub(_as_of_now, json.dumps(one)) for one in objects}
    _etcd(cluster, [f"put {key} {json.dumps(value)}" for key, value in stored.items()])
    kinds = dict.fromkeys(one["kind"] for one in objects if one["kind"] != "Event")
    try:
        return [
            cluster.kubectl(*command.split(), kind, "-n", "shop").stdout
            for command in commands
            for kind in ([*kinds, "events"] if "json" in command else kinds)
        ]
    finally:
        _etcd(cluster, [f"del {key}" for key in stored])


def prepare(cluster):
    cluster.kubectl("delete", "node", "node")
    _etcd(
        cluster,
        [f"put /registry/namespaces/shop {json.dumps(json.dumps(made('Namespace', 'shop')))}"],
    )


def assert_described(fault, texts, now):
    found = suspects(*texts, now=now)
    culprit = None if fault.described is None else fault.culprit
    assert [row.name for row in found] == ([culprit] if culprit else []), found
    assert all((fault.described or fault.reason) in row.reason for row in found), found


@cache
def recorded():
    """Maps a fault's name to kubectl's outputs, and to when they were printed."""
    _, *parts = re.split(
        r"(?m)^#=== (.*) at (\d+)\n", lzma.decompress(RECORDING.read_bytes()).decode()
    )
    rows = zip(parts[::3], parts[1::3], parts[2::3], strict=True)
    return {name: (text.split(END_OF_FILE), int(now)) for name, now, text in rows}


def _as_of_now(found):
    return ago(NOW - datetime.fromisoformat(found[0]).timestamp() - (time.time() - NOW))


def _key(one):
    kind, about = one["kind"], one["metadata"]
    steps = FOLDERS.get(kind, f"{kind.lower()}s"), about.get("namespace"), about["name"]
    return "/".join(["/registry", *filter(None, steps)])


def _etcd(cluster, requests):
    subprocess.run(
        [RIGS / "bin/etcdctl", f"--endpoints={cluster.etcd}", "txn"],
        input="\n" + "\n".join(requests) + "\n\n\n",
        env=clean_environment(cluster.kubeconfig.parent),
        text=True,
        capture_output=True,
        check=True,
    )


def _record():
    with tempfile.TemporaryDirectory() as folder, Cluster(Path(folder)) as cluster:
        prepare(cluster)
        parts = []
        for name, fault in FAULTS.items():
            texts = print_objects(cluster, fault.objects, "describe", "get")
            parts.append(f"#=== {name} at {time.time():.0f}\n{END_OF_FILE.join(texts)}")
    RECORDING.write_bytes(lzma.compress("".join(parts).encode()))


if __name__ == "__main__":
    _record()
