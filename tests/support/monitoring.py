"""A real Prometheus and Alertmanager on loopback."""

import contextlib
import shutil
import subprocess
import time
from urllib.request import urlopen

import pytest
import yaml

from tests.support.shells import eventually
from tests.support.sshd import free_port


def installed(name):
    return shutil.which(name, path="/usr/sbin:/usr/bin") or pytest.skip(f"{name} is not installed")


def answers(url):
    with contextlib.suppress(OSError), urlopen(url, timeout=5):
        return True
    return False


@contextlib.contextmanager
def serving(argv, folder, ready_url):
    log = folder / f"{argv[0]}.log"
    argv = [installed(argv[0]), *argv[1:]]
    with log.open("w") as file, subprocess.Popen(argv, cwd=folder, stderr=file) as server:
        try:
            eventually(lambda: server.poll() is not None or answers(ready_url))
            assert server.poll() is None, log.read_text()
            yield
        finally:
            server.terminate()


@contextlib.contextmanager
def running_alertmanager(folder):
    """Gives its address."""
    config = {"route": {"receiver": "nobody"}, "receivers": [{"name": "nobody"}]}
    (folder / "alertmanager.yml").write_text(yaml.safe_dump(config))
    address = f"127.0.0.1:{free_port()}"
    argv = ["prometheus-alertmanager", "--config.file=alertmanager.yml", "--storage.path=am"]
    argv += [f"--web.listen-address={address}", "--cluster.listen-address="]
    with serving(argv, folder, f"http://{address}/-/ready"):
        yield f"http://{address}"


@contextlib.contextmanager
def running_prometheus(folder, history=None, rules=(), alertmanager="", scrape=""):
    """Gives its address. `history` maps a series to its value by the seconds before now."""
    if history:
        _backfill(folder, history)
    config = {"global": {"scrape_interval": "1s", "evaluation_interval": "1s"}}
    config["rule_files"] = ["rules.yml"]
    if alertmanager:
        config["alerting"] = {"alertmanagers": [_target(alertmanager)]}
    if scrape:
        config["scrape_configs"] = [{"job_name": "shop", **_target(scrape)}]
    (folder / "prometheus.yml").write_text(yaml.safe_dump(config))
    (folder / "rules.yml").write_text(
        yaml.safe_dump({"groups": [{"name": "all", "rules": [*rules]}]})
    )
    address = f"127.0.0.1:{free_port()}"
    argv = ["prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=data"]
    argv += [f"--web.listen-address={address}", "--rules.alert.resend-delay=1s"]
    with serving(argv, folder, f"http://{address}/-/ready"):
        yield f"http://{address}"


def _target(url):
    return {"static_configs": [{"targets": [url.removeprefix("http://")]}]}


def _backfill(folder, history):
    now = int(time.time())
    lines = (
        f"{series} {value(ago)} {now - ago}\n"
        for series, value in history.items()
        for ago in range(4500, 0, -15)
    )
    (folder / "history.txt").write_text("".join(lines) + "# EOF\n")
    argv = [
        installed("promtool"),
        "tsdb",
        "create-blocks-from",
        "openmetrics",
        "history.txt",
        "data",
    ]
    subprocess.run(argv, cwd=folder, check=True, capture_output=True)
