"""`shello digest` reads files however they are packed, and as far as they go."""

import bz2
import gzip
import io
import lzma
import signal
import subprocess
import tarfile
import time
import zipfile

import pytest

from tests.support.digests import amid, requests, text_of
from tests.support.program import SHELLO
from tests.support.shells import eventually
from truncation.text.inputs import InputReader
from truncation.text.zstd import zstd

ERROR = "ERROR the ledger refused the write"
LOG = text_of(amid([ERROR], 20_000)).encode()
QUIET = text_of(requests(3000)).encode()


def tar_of(files, mode="w"):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode=mode) as archive:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return packed.getvalue()


def zip_of(files):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return packed.getvalue()


def read(*paths):
    reader = InputReader(map(str, paths))
    return {file.name: b"".join(file.chunks) for file in reader}, reader.problems


PACKERS = {
    "gz": gzip.compress,
    "bz2": lambda data: bz2.compress(data, 1),
    "xz": lambda data: lzma.compress(data, preset=0),
    "zst": zstd.compress,
    "tgz": lambda data: tar_of({"app.log": data}, "w:gz"),
    "tar.zst": lambda data: zstd.compress(tar_of({"app.log": data})),
    "tar": lambda data: tar_of({"app.log": data}),
}


@pytest.mark.parametrize("suffix", PACKERS)
def test_a_packed_file_is_read_whole_or_as_far_as_it_goes(tmp_path, suffix):
    packed, path = PACKERS[suffix](LOG), tmp_path / f"app.{suffix}"
    path.write_bytes(packed)
    files, problems = read(path)
    assert (list(files.values()), problems) == ([LOG], [])

    path.write_bytes(packed[: len(packed) * 4 // 5])
    files, problems = read(path)
    (text,) = files.values()
    assert LOG.startswith(text) and ERROR.encode() in text
    assert problems[0].endswith("is cut short")


def test_archives_within_archives_are_opened(tmp_path):
    inner = {"node/b.log.gz": gzip.compress(b"b\n"), "c.zip": zip_of({"c.log": b"c\n"})}
    (tmp_path / "all.zip").write_bytes(zip_of({"a.log": b"a\n", "in.tgz": tar_of(inner, "w:gz")}))
    files = {"a.log": b"a\n", "in.tgz/node/b.log.gz": b"b\n", "in.tgz/c.zip/c.log": b"c\n"}
    assert read(tmp_path / "all.zip") == (files, [])


def test_rotated_files_come_oldest_first(tmp_path):
    names = ["a.log.10", "a.log.2.gz", "a.log.1", "a.log", "b-20310101", "b-20310102", "b"]
    for name in names:
        (tmp_path / name).write_bytes(gzip.compress(b"") if name.endswith("gz") else b"")
    assert list(read(tmp_path)[0]) == names


def test_each_line_of_a_directory_is_shown_under_its_file(shello, tmp_path):
    (logs := tmp_path / "logs").mkdir()
    (logs / "api.log").write_bytes(QUIET)
    (logs / "core").write_bytes(b"\x7fELF" + bytes(5000))
    (logs / "ledger.log.gz").write_bytes(gzip.compress(LOG.decode().encode("utf-16")))
    (logs / "web.log").write_bytes(QUIET)
    text = shello.run("digest", "logs", "--budget", 1500).stdout
    assert len(text) <= 1500
    assert text.partition(ERROR)[0].rpartition("==> ")[2].startswith("ledger.log.gz <==")
    assert shello.run("show", "cmd_001", "--lines", "3003").stdout.startswith("[binary file")


def test_a_file_that_is_cut_short_is_partial_wherever_it_is_used(shello, tmp_path):
    (tmp_path / "app.log.gz").write_bytes(gzip.compress(LOG)[:-5000])
    done = shello.run("digest", "app.log.gz")
    assert done.returncode == 0 and ERROR in done.stdout
    assert "partial: app.log.gz is cut short" in done.stdout
    assert "partial: app.log.gz is cut short" in shello.run("show", "cmd_001").stderr


@pytest.mark.parametrize("name", ["plain.gz", "plain.zip", "plain.tgz", "empty", "absent"])
def test_an_input_with_nothing_to_read_is_refused_by_name(shello, tmp_path, name):
    (tmp_path / "empty").mkdir()
    if "." in name:
        (tmp_path / name).write_bytes(QUIET)
    done = shello.run("digest", name)
    assert (done.returncode, done.stdout) == (1, "")
    assert name in done.stderr and "Traceback" not in done.stderr


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stream_is_readable_as_it_runs_and_kept_when_it_is_stopped(shello, ending):
    pipes = dict.fromkeys(["stdin", "stdout"], subprocess.PIPE)
    with subprocess.Popen([SHELLO, "digest"], env=shello.env, **pipes) as running:
        running.stdin.write(text := QUIET + ERROR.encode())
        running.stdin.flush()
        while (shown := shello.run("show", "cmd_001", stdin=b"")).stdout != text:
            time.sleep(0.1)
        assert b"still running" in shown.stderr
        running.send_signal(ending)
        printed = running.stdout.read().decode()
    after = shello.run("show", "cmd_001", stdin=b"")
    assert after.stdout == text
    if ending == signal.SIGKILL:
        # The binary's second process counts as running until init has reaped it.
        eventually(lambda: b"ends early" in shello.run("show", "cmd_001", stdin=b"").stderr)
    else:
        assert running.returncode in (128 + ending, -ending)
        assert ERROR in printed and "partial: reading was interrupted" in printed
