"""A real login to an sshd on loopback, from each lane."""

import pytest

from tests.support.model_server import Call
from tests.support.sshd import USER, running_sshd
from tests.support.terminal import CTRL_C

pytestmark = pytest.mark.rig


@pytest.fixture
def ssh(tmp_path):
    """The command that logs in. Its key has a passphrase, and its host is not known yet."""
    with running_sshd(tmp_path, passphrase="open sesame") as port:
        yield f"ssh -F none -i id -o UserKnownHostsFile=known -p {port} {USER}@127.0.0.1"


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
