"""Dumps through the installed program, which masks them before it summarises them."""

import gzip
import json
import subprocess
import sys

from tests.support import slow_logs, traces

STUCK = """
import faulthandler, threading
lock = threading.Lock()
lock.acquire()
waiting = threading.Semaphore(0)
def charge():
    waiting.release(); lock.acquire()
for _ in range(60):
    threading.Thread(target=charge, daemon=True).start()
for _ in range(60):
    waiting.acquire()
faulthandler.dump_traceback()
"""


def test_a_real_dump_of_python_threads_is_folded(shello, tmp_path):
    (tmp_path / "stuck.py").write_text(STUCK)
    dump = subprocess.run([sys.executable, tmp_path / "stuck.py"], capture_output=True, text=True)
    made = json.loads(shello.run("digest", "--format", "json", stdin=dump.stderr).stdout)
    assert " of 61 threads are in charge" in made["findings"][0]["text"]
    assert len(made["text"]) < 1500


def test_a_compressed_slow_log_is_ranked(shello, tmp_path):
    log = slow_logs.slow_log(slow_logs.mysql, slow_logs.calls())
    (tmp_path / "slow.log.gz").write_bytes(gzip.compress(log.encode()))
    assert "[160 s, 80.0%: 100 calls" in shello.run("digest", tmp_path / "slow.log.gz").stdout


def test_a_secret_in_a_span_stays_masked(shello):
    error = "cannot reach postgres://shop:hunter2hunter2@db/shop"
    spans = traces.checkouts(40, lambda n: {"error": error})
    said = shello.run("digest", stdin=traces.WRITERS["Jaeger"](spans)).stdout
    assert "payment: charge is the deepest span in error in 40 of 40 traces" in said
    assert "hunter2" not in said
