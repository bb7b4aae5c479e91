"""Triage over a real sshd. test_triage.py runs this in a network namespace."""

import json
import re
import shutil
import subprocess
import tempfile

import psutil
import pytest

from shello.conversation import Store, commands_in
from tests.support.shells import eventually
from tests.support.sshd import USER, free_port, running_sshd

CONFIG = """\
Host down
    Port {closed}
Host shared
    ControlMaster auto
    ControlPath {sockets}/%n
    ControlPersist 60
Host *
    HostName 127.0.0.1
    Port {port}
    User {user}
    IdentityFile {folder}/id
    IdentityAgent none
    HostKeyAlias rig
    UserKnownHostsFile {folder}/known
"""


@pytest.fixture
def ssh(shello, tmp_path):
    """Gives a wrapper that names the rig's config, and a function that counts the logins."""
    (log := tmp_path / "sshd.log").touch()
    with (
        running_sshd(tmp_path, log=log) as port,
        tempfile.TemporaryDirectory() as sockets,
    ):
        (tmp_path / "known").write_text(f"rig {(tmp_path / 'host.pub').read_text()}")
        values = {"port": port, "closed": free_port(), "sockets": sockets}
        (tmp_path / "config").write_text(CONFIG.format(folder=tmp_path, user=USER, **values))
        wrapper = tmp_path / "ssh"
        wrapper.write_text(f'#!/bin/sh\nexec {shutil.which("ssh")} -F {tmp_path}/config "$@"\n')
        wrapper.chmod(0o755)
        shello.env["PATH"] = f"{tmp_path}:{shello.env['PATH']}"
        yield wrapper, lambda: log.read_text().count("Accepted publickey")
        subprocess.run([wrapper, "-O", "exit", "shared"], capture_output=True)


def shared_connections():
    titles = (" ".join(one.info["cmdline"] or ()) for one in psutil.process_iter(["cmdline"]))
    return {title for title in titles if re.match(r"ssh: /tmp/shello-ssh-", title)}


def test_each_host_is_read_over_one_connection_that_is_then_closed(shello, ssh):
    _, logins = ssh
    before = shared_connections()

    done = shello.run("triage", "-H", "web{1..2},down", "--format=json", timeout=120)

    text = json.loads(done.stdout)["text"]
    print(text)
    assert done.returncode == 0
    assert re.search(r"Not looked at: .*down \(ssh: connect .* Connection refused\)", text)
    commands = [one.started.command for one in commands_in(Store().events(None)).values()]
    assert sum(command.startswith("ssh web2 ") for command in commands) > 2
    assert logins() == 2
    eventually(lambda: shared_connections() <= before)


def test_a_connection_that_the_user_shares_is_used_and_left_open(shello, ssh):
    wrapper, logins = ssh
    subprocess.run([wrapper, "shared", "true"], check=True)

    shello.run("triage", "-H", "shared", timeout=120)

    assert re.search(r"cmd_\d+  shared: disks\n", shello.run("show", "cmd_001").stdout)
    assert logins() == 1
    subprocess.run([wrapper, "-O", "check", "shared"], check=True)
