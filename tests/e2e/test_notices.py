"""What a background job finds reaches the prompt and the channels."""

import psutil
import pytest

from shello.conversation import Store
from shello.jobs.status import all_jobs
from tests.support.channels import SECRET, ChannelServer, end_processes_of, settings_for
from tests.support.scripts import run

TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3


@pytest.fixture
def hook(shello, home):
    with ChannelServer() as server:
        shello.write_settings(settings_for(team=server))
        yield server
        end_processes_of(home)


def test_a_failure_and_a_recovery_reach_the_prompt_and_every_channel(shello, hook, home, tmp_path):
    with ChannelServer("slack") as stuck:
        stuck.answering.clear()
        mail = {"type": "command", "command": "cat >> mail"}
        team = {"type": "webhook", "url": "${TEAM}"}
        shello.write_settings(settings_for(stuck=stuck, team=team, mail=mail))
        shello.env["TEAM"] = hook.url
        (tmp_path / "why").write_text(f"<!channel> no entry with {TOKEN} at {hook.url}\n")
        terminal = shello.repl()
        terminal.run("/watch --every 0.1 test ! -e down || { cat why; false; } &")
        terminal.send("echo hlf typed\x1b[D" + "\x1b[D" * 7)
        terminal.wait_for("echo hlf typed")
        (tmp_path / "down").touch()
        terminal.wait_for("Failing: exit 1")
        terminal.wait_until(lambda: terminal.raw.count(b"\a") == 1)
        terminal.wait_for("echo hlf typed")
        assert "half typed" in terminal.run("a").splitlines()
        assert terminal.text.count("lf typed") == 2
        assert "<!channel> no entry with [masked" in hook.wait_for("Failing: exit 1")["text"]

        terminal.enter("echo wait$((1+1)); read -r; echo over")
        terminal.wait_for("wait2")
        (tmp_path / "down").unlink()
        hook.wait_for("Recovered")
        terminal.send("\r")
        terminal.wait_for("Recovered")
        terminal.wait_for_prompt()
        assert terminal.text.index("\nover") < terminal.text.index("Recovered")
        terminal.run("/jobs cancel latest")
        hook.wait_for("cancelled")
        kinds = [message["kind"] for message in hook.messages if message["kind"] != "finding"]
        assert kinds == ["failure", "recovery", "cancelled"]
        assert [terminal.text.count(word) for word in ("Failing", "Recovered", "cancelled")] == [
            1
        ] * 3
        terminal.wait_until(lambda: "Recovered" in (home / "mail").read_text())
        assert not stuck.messages
    stored = [home / "mail", *home.glob(".shello_cli/conv*"), *home.glob(".shello_cli/outbox/*/*")]
    for secret in (TOKEN, SECRET):
        assert secret not in "".join(hook.texts)
        assert not [path for path in stored if secret.encode() in path.read_bytes()]


def test_nothing_is_lost_when_the_channel_is_down_and_everything_is_killed(shello, hook, home):
    hook.is_down = True
    shello.run(stdin="/watch false &\n")
    terminal = shello.repl()
    terminal.wait_for("Failing: exit 1")
    terminal.wait_for("The channel team is failing: HTTP 503")
    psutil.Process(all_jobs(Store())[0].owner).kill()
    terminal.wait_for("The job has crashed")
    terminal.wait_until(lambda: len(list(home.glob(".shello_cli/outbox/*/[0-9]*.json"))) == 2)
    terminal.close()
    end_processes_of(home)

    hook.is_down = False
    terminal = shello.repl()
    hook.wait_for("crashed")
    assert [message["kind"] for message in hook.messages] == ["failure", "crashed"]
    terminal.run("true")
    assert "Job" not in terminal.text


def test_a_job_that_needs_approval_says_so_and_is_answered_in_shello(shello, model, hook):
    model.script(run("touch fixed"), "Done.")
    terminal = shello.repl()
    terminal.run("/goal fix it --check 'ls fixed' &")
    terminal.wait_for("Needs approval: touch fixed")
    assert "Answer it in Shello" in hook.wait_for("Needs approval: touch fixed")["text"]
    terminal.enter("/jobs resume latest")
    terminal.wait_for("[D] Deny")
    terminal.send("a")
    terminal.wait_for("The job is done")
    hook.wait_for("The check passes")
    assert [message["kind"] for message in hook.messages] == ["waiting", "done"]
    assert terminal.text.count("Needs approval: touch") == 1


def test_doctor_posts_nothing_and_a_test_message_is_one_command(shello, hook):
    unset, gone = {"type": "slack", "url": "${NOPE}"}, {"type": "command", "command": "no-such x"}
    shello.write_settings(settings_for(team=hook, unset=unset, gone=gone))
    checked = shello.run("doctor").stdout
    assert "✓ notify    team: webhook at 127.0.0.1" in checked
    assert "variable NOPE" in checked and "no program no-such" in checked
    assert not hook.tries
    tested = shello.run("notify", "test")
    assert (tested.returncode, len(hook.messages)) == (1, 1)
    assert "took the message" in tested.stdout and "variable NOPE" in tested.stderr
    assert SECRET not in checked + tested.stdout + tested.stderr
