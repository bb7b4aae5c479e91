"""A real kube-apiserver on loopback. No pod runs: a stub in the kubelet's place serves the logs."""

import contextlib
import json
import ssl
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import trustme

from tests.support.fleet import pod
from tests.support.program import RIGS, clean_environment
from tests.support.sshd import free_port

KUBECONFIG = """\
current-context: rig
clusters: [{{name: rig, cluster: {{server: "{server}", certificate-authority: "{authority}"}}}}]
users: [{{name: admin, user: {{token: rig}}}}]
contexts: [{{name: rig, context: {{cluster: rig, user: admin}}}}]
"""


class Cluster:
    """`logs` maps a pod's name to its log. `asked` holds what the kubelet was asked for."""

    TOKENS = "rig,admin,1,system:masters\n"
    API_OPTIONS = ("--disable-admission-plugins=ServiceAccount",)

    def __init__(self, folder):
        self.kubeconfig = folder / "kubeconfig"
        self.logs = {}
        self.asked = []
        self._folder = folder
        self._running = contextlib.ExitStack()

    def __enter__(self):
        with contextlib.ExitStack() as on_failure:
            on_failure.push(self._running)
            self._start_control_plane()
            self._start_node()
            on_failure.pop_all()
        return self

    def __exit__(self, *_):
        self._running.close()

    def kubectl(self, *words, stdin=None, check=True):
        argv = [RIGS / "bin/kubectl", f"--kubeconfig={self.kubeconfig}", *words]
        env = clean_environment(self._folder)
        return subprocess.run(
            argv, input=stdin, env=env, text=True, capture_output=True, check=check
        )

    def add_pods(self, logs, app, containers=("app",)):
        self.logs |= logs
        self._create(pod(name, containers, labels={"app": app}) for name in logs)

    def add_pod(self, manifest, logs):
        """With its status, and a log for each container."""
        name = manifest["metadata"]["name"]
        self.logs[name] = logs
        self._create([manifest])
        status = json.dumps({"status": manifest["status"]})
        self.kubectl("patch", "pod", name, "--subresource=status", "--type=merge", "-p", status)

    def _create(self, items):
        listed = [{"apiVersion": "v1", **item} for item in items]
        manifest = json.dumps({"apiVersion": "v1", "kind": "List", "items": listed})
        self.kubectl("create", "--validate=false", "-f", "-", stdin=manifest)

    def _start(self, program, *options):
        log = self._running.enter_context((self._folder / f"{program}.log").open("w"))
        argv, env = [RIGS / "bin" / program, *options], clean_environment(self._folder)
        server = subprocess.Popen(argv, cwd=self._folder, env=env, stdout=log, stderr=log)
        self._running.enter_context(server)
        self._running.callback(server.kill)

    def _start_control_plane(self):
        etcd, peer, port = f"http://127.0.0.1:{free_port()}", free_port(), free_port()
        self.etcd = etcd
        trustme.CA().private_key_pem.write_to_path(self._folder / "accounts.key")
        (self._folder / "tokens").write_text(self.TOKENS)
        self._start(
            "etcd",
            f"--listen-client-urls={etcd}",
            f"--advertise-client-urls={etcd}",
            f"--listen-peer-urls=http://127.0.0.1:{peer}",
            "--unsafe-no-fsync",
        )
        self._start(
            "kube-apiserver",
            f"--etcd-servers={etcd}",
            f"--secure-port={port}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            "--cert-dir=.",
            "--token-auth-file=tokens",
            "--service-account-key-file=accounts.key",
            "--service-account-signing-key-file=accounts.key",
            "--service-account-issuer=rig",
            *self.API_OPTIONS,
        )
        server, authority = f"https://127.0.0.1:{port}", self._folder / "apiserver.crt"
        self.server, self.authority = server, authority
        self.kubeconfig.write_text(KUBECONFIG.format(server=server, authority=authority))
        deadline = time.monotonic() + 90
        while self.kubectl("get", "namespace", "default", check=False).returncode:
            assert time.monotonic() < deadline, (self._folder / "kube-apiserver.log").read_text()
            time.sleep(0.5)

    def _start_node(self):
        kubelet = ThreadingHTTPServer(("127.0.0.1", 0), _Kubelet)
        kubelet.cluster = self
        kubelet.socket.listen(128)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        trustme.CA().issue_cert("127.0.0.1").configure_cert(context)
        kubelet.socket = context.wrap_socket(kubelet.socket, server_side=True)
        threading.Thread(target=kubelet.serve_forever, daemon=True).start()
        self._running.callback(kubelet.server_close)
        self._running.callback(kubelet.shutdown)
        status = {
            "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
            "daemonEndpoints": {"kubeletEndpoint": {"Port": kubelet.server_port}},
        }
        self._create([{"kind": "Node", "metadata": {"name": "node"}, "status": status}])


class _Kubelet(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        url = urlsplit(self.path)
        *_, name, container = url.path.split("/")
        self.server.cluster.asked.append((name, container, dict(parse_qsl(url.query))))
        log = self.server.cluster.logs[name]
        log = log.get(container) if isinstance(log, dict) else log
        body = f'container "{container}" is waiting to start'.encode() if log is None else log
        self.send_response(400 if log is None else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
