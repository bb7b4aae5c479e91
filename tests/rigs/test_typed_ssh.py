"""A real login to an sshd on loopback, from each lane."""

import os
import pwd
import shutil
import socket
import subprocess

import pytest

from tests.support.model_server import Call
from tests.support.shells import eventually
from tests.support.terminal import CTRL_C

pytestmark = pytest.mark.rig


@pytest.fixture
def ssh(tmp_path):
    """The command that logs in. Its key has a passphrase, and its host is not known yet."""
    sshd = shutil.which("sshd", path="/usr/sbin:/usr/bin") or pytest.skip("sshd is not installed")
    for name, passphrase in (("host", ""), ("id", "open sesame")):
        subprocess.run(
            ["ssh-keygen", "-qt", "ed25519", "-N", passphrase, "-f", tmp_path / name], check=True
        )
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    if os.getuid() == 0:
        os.makedirs("/run/sshd", exist_ok=True)
    options = [f"ListenAddress=127.0.0.1:{port}", f"AuthorizedKeysFile={tmp_path}/id.pub"]
    options += ["StrictModes=no", "UsePAM=yes", f"PidFile={tmp_path}/pid"]
    argv = [sshd, "-D", "-f", os.devnull, "-h", tmp_path / "host", *(f"-o{o}" for o in options)]
    with subprocess.Popen(argv) as server:
        eventually((tmp_path / "pid").exists)
        user = pwd.getpwuid(os.getuid()).pw_name
        yield f"ssh -F none -i id -o UserKnownHostsFile=known -p {port} {user}@127.0.0.1"
        server.terminate()


def test_the_user_can_log_in_and_the_model_is_never_left_waiting(shello, model, ssh, home):
    terminal = shello.repl("--yolo")
    model.script(Call("run_shell_command", command=f"{ssh} true"), "Done.")
    terminal.run("?try it")
    assert "Host key verification failed" in model.conversation().last.text

    terminal.enter(f"!{ssh} -t 'stty size; trap \"exit 7\" INT; echo in-$((6*7)); cat'")
    terminal.wait_for("(yes/no")
    terminal.enter("yes")
    terminal.wait_for("Enter passphrase")
    terminal.enter("open sesame")
    terminal.wait_for("in-42")
    terminal.send(CTRL_C)
    terminal.wait_for_prompt()
    assert "40 100" in terminal.text
    assert "code 7" in terminal.run("echo code $?")
    stored = b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())
    assert b"sesame" not in stored + terminal.raw
