"""Many machines, on a real sshd and a real kube-apiserver. All of it is on loopback."""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.support.cluster import Cluster
from tests.support.fleet_logs import POOL_ERROR, service_log
from tests.support.program import RIGS
from tests.support.sshd import USER, free_port, running_sshd

pytestmark = pytest.mark.rig

CONFIG = """\
Host down
    Port {closed}
Host stranger
    HostKeyAlias stranger
Host impostor
    HostKeyAlias impostor
Host web3
    SetEnv RIG_DISK=98
Host web*
    ControlMaster auto
    ControlPath {sockets}/%n
    ControlPersist 30
    RemoteCommand echo for logins only
    RequestTTY force
Host *
    HostName 127.0.0.1
    Port {port}
    User {user}
    IdentityFile {folder}/id
    IdentityAgent none
    HostKeyAlias rig
    UserKnownHostsFile {folder}/known
    SetEnv RIG_DISK=40
"""


@pytest.fixture
def sockets(shello, tmp_path):
    """ssh finds its config by the account and not by $HOME, so a wrapper names the rig's."""
    with running_sshd(tmp_path) as port, tempfile.TemporaryDirectory() as sockets:
        keys = {"rig": "host.pub", "impostor": "id.pub"}
        known = "".join(f"{name} {(tmp_path / key).read_text()}" for name, key in keys.items())
        (tmp_path / "known").write_text(known)
        facts = {"port": port, "closed": free_port(), "user": USER, "sockets": sockets}
        (tmp_path / "config").write_text(CONFIG.format(folder=tmp_path, **facts))
        wrapper = tmp_path / "ssh"
        wrapper.write_text(f'#!/bin/sh\nexec {shutil.which("ssh")} -F {tmp_path}/config "$@"\n')
        wrapper.chmod(0o755)
        shello.env["PATH"] = f"{tmp_path}:{shello.env['PATH']}"
        yield Path(sockets)
        for socket in Path(sockets).iterdir():
            subprocess.run([wrapper, "-O", "exit", socket.name], capture_output=True)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    if not (RIGS / "bin/kube-apiserver").exists():
        pytest.skip("kube-apiserver is not installed")
    with Cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        logs = {f"shop-{n}": service_log(n) for n in range(5)}
        logs |= {"shop-odd": service_log(9, odd=POOL_ERROR), "shop-new": None}
        cluster.add_pods(logs, "shop", containers=("app", "proxy"))
        cluster.add_pods({"other": b"hello\n"}, "other")
        yield cluster


def test_hosts_keys_and_refusals(shello, sockets, tmp_path):
    known = (tmp_path / "known").read_text()
    hosts = "web{1..4},down,stranger,impostor"
    digest = shello.run("each", "-H", hosts, 'echo "/data  $RIG_DISK% used"').stdout
    assert digest.startswith("3 of 7 hosts alike, 1 different, 3 did not answer")
    assert re.search(r"web3 .*\n.*/data  98% used", digest)
    assert re.search(r"down .*\n.*Connection refused", digest)
    assert re.search(r"stranger .*impostor .*\n.*Host key verification failed", digest)
    assert (tmp_path / "known").read_text() == known


def test_a_shared_connection_is_used_again(shello, sockets):
    def client_port():
        digest = shello.run("each", "-H", "web1", "echo from $SSH_CLIENT").stdout
        return re.search(r"from 127.0.0.1 (\d+)", digest)[1]

    assert client_port() == client_port()
    assert [socket.name for socket in sockets.iterdir()] == ["web1"]


def test_the_logs_of_the_pods_that_match(shello, cluster):
    shello.env["KUBECONFIG"] = str(cluster.kubeconfig)
    cluster.asked.clear()
    digest = shello.run("each", "-l", "app=shop").stdout
    assert digest.startswith("5 of 7 pods alike, 1 different, 1 did not answer")
    assert re.search(rf"shop-odd .*\n.*{POOL_ERROR}", digest)
    assert re.search(r"shop-new .*\n.*waiting to start", digest)
    assert {container for _, container, _ in cluster.asked} == {"app"}


def test_the_options_reach_the_kubelet(shello, cluster):
    shello.env["KUBECONFIG"] = str(cluster.kubeconfig)
    annotation = "kubectl.kubernetes.io/default-container=proxy"
    cluster.add_pods({"mesh": service_log(1, 9)}, "mesh", containers=("app", "proxy"))
    cluster.kubectl("annotate", "pod", "mesh", annotation)
    options = ["--context=rig", "-n", "default", "--since=15m", "--previous", "--merge"]
    assert "Merged by time" in shello.run("each", "-l", "app in (mesh)", *options).stderr
    query = {"previous": "true", "sinceSeconds": "900", "timestamps": "true"}
    assert cluster.asked[-1] == ("mesh", "proxy", query)
    shello.run("each", "-l", "app=mesh", "-c", "app")
    assert cluster.asked[-1] == ("mesh", "app", {})


def test_what_kubectl_refuses_is_reported(shello, cluster):
    shello.env["KUBECONFIG"] = str(cluster.kubeconfig)
    assert "could not list the pods" in shello.run("each", "-l", "a=b", "--context=none").stderr
    assert "No pod matches" in shello.run("each", "-l", "app=shop", "-n", "empty").stderr
    digest = shello.run("each", "-l", "app=other", "-c", "missing", "--", "uptime").stdout
    assert re.search(r"Did not answer.*other .*\n.*missing", digest)
