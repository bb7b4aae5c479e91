"""Starts a real OpenSearch, a real Jaeger, and moto, each on loopback."""

import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx2

from tests.support.program import RIGS, clean_environment
from tests.support.sshd import free_port

OPENSEARCH_SETTINGS = """\
discovery.type: single-node
network.host: 127.0.0.1
http.port: {port}
transport.port: {transport}
path.data: {folder}/data
path.logs: {folder}/logs
cluster.routing.allocation.disk.threshold_enabled: false
"""
JAVA_OPTIONS = """\
-Xms512m
-Xmx512m
-XX:+UseSerialGC
-XX:TieredStopAtLevel=1
-javaagent:agent/opensearch-agent.jar
"""
JAEGER_LISTENERS = """admin.http.host-port collector.grpc-server.host-port http-server.host-port
    collector.http-server.host-port query.grpc-server.host-port query.http-server.host-port
    collector.zipkin.host-port processor.jaeger-binary.server-host-port
    processor.jaeger-compact.server-host-port processor.zipkin-compact.server-host-port"""


@contextlib.contextmanager
def running_opensearch():
    """Gives a client whose base is the server's address."""
    program, port = RIGS / "opensearch/libexec/opensearch", free_port()
    user = "nobody" if os.getuid() == 0 else None  # it will not run as root
    with tempfile.TemporaryDirectory(prefix="opensearch-") as folder:
        settings = OPENSEARCH_SETTINGS.format(port=port, transport=free_port(), folder=folder)
        Path(folder, "opensearch.yml").write_text(settings)
        Path(folder, "jvm.options").write_text(JAVA_OPTIONS)
        shutil.copy(program / "config/log4j2.properties", folder)
        shutil.chown(folder, user or os.getuid())
        env = {
            "OPENSEARCH_JAVA_HOME": str(RIGS / "opensearch/lib/jvm"),
            "OPENSEARCH_PATH_CONF": folder,
            "OPENSEARCH_TMPDIR": folder,
        }
        ready = "/_cluster/health?wait_for_status=yellow"
        with _serving([program / "bin/opensearch"], port, ready, folder, env, user) as client:
            yield client


@contextlib.contextmanager
def running_jaeger(folder):
    """Gives a client of its queries, and the address that takes Zipkin's spans."""
    ports = {name: free_port() for name in JAEGER_LISTENERS.split()}
    argv = [RIGS / "jaeger/bin/jaeger-all-in-one"]
    argv += (f"--{name}=127.0.0.1:{port}" for name, port in ports.items())
    port, untraced = ports["query.http-server.host-port"], {"JAEGER_DISABLED": "true"}
    with _serving(argv, port, "/api/services", folder, untraced) as client:
        yield client, f"http://127.0.0.1:{ports['collector.zipkin.host-port']}/api/v2/spans"


@contextlib.contextmanager
def running_moto(folder):
    """Gives its address."""
    port = free_port()
    argv = [sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", str(port)]
    with _serving(argv, port, "/moto-api/data.json", folder):
        yield f"http://127.0.0.1:{port}"


@contextlib.contextmanager
def _serving(argv, port, ready, folder, env=None, user=None):
    log, env = Path(folder, "server.log"), clean_environment(folder) | (env or {})
    with (
        log.open("w") as out,
        subprocess.Popen(argv, cwd=folder, env=env, user=user, stdout=out, stderr=out) as server,
        httpx2.Client(base_url=f"http://127.0.0.1:{port}", timeout=120, trust_env=False) as client,
    ):
        try:
            while not _is_up(client, ready):
                assert server.poll() is None, log.read_text()
                time.sleep(0.2)
            yield client
        finally:
            server.kill()


def _is_up(client, path):
    try:
        return client.get(path).is_success
    except httpx2.TransportError:
        return False
