"""Triage of a real machine: namespaces of its own, with a real full disk and hung processes."""

import json
import shutil
import subprocess
import sys

import pytest

from tests.support.http_service import HttpService
from tests.support.program import SHELLO
from tests.support.sources import configure

ISOLATED = ["unshare", "--map-root-user", "--net", "--pid", "--kill-child", "--mount-proc"]
# A new /run hides the machine's own systemd and container engines.
SETUP = """
mount -t tmpfs none /run && mkdir /run/data && mount -t tmpfs -o size=4m none /run/data || exit 77
wait_for() { until grep -q "$2" /proc/$1/stat; do sleep 0.05; done; }
"""
# A parent sleeps in state D until its child has started a program, which this one never does.
HANG = "import os; os.posix_spawn('/bin/true', ['true'], {}, file_actions=[(0, 0, 'fifo', 0, 0)])"
FAULTS = f"""
ln -s /bin/bash writer; ln -s /bin/bash frozen; ln -s "$2" hung; mkfifo fifo fifo2
exec 3>'/run/data/app 1.log'; head -c 5000000 /dev/zero >&3; rm '/run/data/app 1.log'
./writer -c 'read <fifo2' & wait_for $! '(writer) S'; exec 3>&-
./frozen -c 'kill -STOP $$' & wait_for $! '(frozen) T'
./hung -c "{HANG}" & wait_for $! '(hung) D'
"""


@pytest.fixture
def triage(shello, tmp_path):
    if not shutil.which("unshare") or subprocess.run([*ISOLATED, "true"]).returncode:
        pytest.skip("namespaces are not allowed here")

    def run(script):
        script = f'{SETUP}{script}\n"$1" triage --format json'
        argv = [*ISOLATED, "bash", "-c", script, "bash", SHELLO, sys.executable]
        done = subprocess.run(argv, env=shello.env, cwd=tmp_path, capture_output=True, timeout=90)
        if done.returncode == 77:
            pytest.skip("mounts are not allowed here")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return run


def test_a_deleted_file_comes_before_the_disk_it_fills_and_hung_processes_are_named(triage):
    result = triage(FAULTS)
    reasons = {one["name"]: one["reason"] for one in result["suspects"]}
    full = "the disk /run/data is full: 100% of 4.2 MB used"
    assert next(name for name in reasons if full in reasons[name]) == "writer"
    assert "a deleted file of 4.2 MB open" in reasons["writer"]
    assert "/run/data/app 1.log" in reasons["writer"]
    assert any(full in one["reason"] for one in result["suspects"] if one["kind"] == "host")
    assert "state T" in reasons["frozen"]
    assert "state D" in reasons["hung"]


def test_with_no_fault_every_main_probe_is_understood_and_nothing_hangs(triage):
    """The machine's own load and disks show through, so the host itself may be a suspect."""
    result = triage("")
    looked_at = result["text"].partition("\nLooked at: ")[2].partition("\n")[0]
    for topic in ("load", "memory", "processes", "descriptors", "deleted files", "disks", "inodes"):
        assert topic in looked_at
    assert "no known kind" not in result["text"]
    assert "/run/data" not in result["text"]
    assert "state " not in result["text"]


def test_the_sources_are_asked_about_this_machine(triage):
    with HttpService(lambda _: []) as outside:  # which its network does not reach
        configure(
            pager={"type": "alertmanager", "url": outside.url},
            web={"type": "searxng", "url": outside.url},
        )
        missed = triage("")["text"].partition("Not looked at: ")[2]
    assert "alerts of pager (cannot be reached" in missed and "web" not in missed
