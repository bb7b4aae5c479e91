"""What a background job finds reaches the prompt and the channels."""

import re
import time
from contextlib import closing

import psutil
import pytest

from shello.conversation import Conversation, Store
from shello.conversation.events import JobSet
from shello.jobs.status import all_jobs
from shello.jobs.timetable import read_timetable
from tests.support.channels import SECRET, ChannelServer, end_processes_of, settings_for
from tests.support.differences import text_of
from tests.support.scripts import run
from tests.support.service_logs import service_log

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


def test_a_notice_says_how_to_open_the_jobs_output_and_not_the_users(shello, hook):
    terminal = shello.repl()
    terminal.run("echo mine")
    terminal.run("/watch ls gone &")
    terminal.wait_for("To open it: ")
    terminal.wait_for_prompt()
    shown = terminal.run(re.findall(r"To open it: (.*)", terminal.text)[0])
    assert "No such file" in shown and "mine" not in shown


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


def test_a_schedule_refuses_what_would_be_asked_about_even_under_yolo(shello, tmp_path):
    lines = ("touch a", "cat ~/.ssh/id_rsa", "!./unknown.sh", "tail -f log", "/triage", "?why")
    done = shello.run("--yolo", stdin="".join(f"/schedule in 1s {line}\n" for line in lines))
    assert done.stdout.count("✗") == len(lines)
    assert done.stdout.count("only reads that need no approval") == 3
    assert not all_jobs(Store())


def test_a_scheduled_question_cannot_change_anything_under_yolo(shello, model, hook, tmp_path):
    model.script(run("touch changed"), "The disk is fine.")
    assert (
        "asks the model" in shello.run("--yolo", stdin="/schedule in 1s is the disk ok?\n").stdout
    )
    hook.wait_for("It ran once.")
    assert "says: The disk is fine." in hook.texts[0]
    assert "read-only" in model.requests[1].last.text
    assert not (tmp_path / "changed").exists()


def test_a_repeated_check_tells_its_first_result_and_what_changes(shello, hook, tmp_path):
    (state := tmp_path / "state").write_text("phase: Running")
    shello.run(stdin="/schedule every 1s cat state\n")
    assert "1: phase: Running" in hook.wait_for("exit 0")["text"]
    (tmp_path / "next").write_text("phase: Pending")
    (tmp_path / "next").replace(state)
    hook.wait_for("Running → Pending")
    state.unlink()
    assert "No such file" in hook.wait_for("Failing: exit 1")["text"]
    assert "Next run" in shello.run(stdin="/jobs\n/jobs cancel latest\n").stdout
    state.touch()
    shello.run(stdin="/jobs resume latest\n")
    hook.wait_for("Recovered")
    kinds = [message["kind"] for message in hook.messages]
    assert kinds == ["result", "finding", "failure", "cancelled", "recovery"]


def test_the_runs_that_were_slept_through_are_made_up_once(shello, hook, tmp_path):
    timetable, command = read_timetable("every 1m for 30m echo up", time.time() - 7200)
    with closing(Conversation(Store(), str)) as stored:
        stored.append(JobSet("schedule", str(tmp_path), command=command, timetable=timetable))
    shello.run(stdin="/jobs resume latest\n")
    hook.wait_for("It ran once.")
    assert "This ran 2 h late" in hook.texts[0]


def test_share_posts_exactly_what_it_showed_and_only_on_a_yes(shello, model, hook, tmp_path):
    lines = service_log("errors", "combined", count=800, onset=0.75)
    (tmp_path / "access.log").write_text(text_of(lines))
    model.script(f"It is {TOKEN}, see [cmd_002:1] and [cmd_009:1].")
    script = "/share\ncat access.log\necho $((6*7)) waiting; false\n?why\n"
    script += "/share\n/share\nno\n/share rolling back\ny\n"
    shown = shello.run(stdin=script).stdout
    assert "no finding or answer" in shown and shown.count("Not posted.") == 2
    (text,) = hook.texts
    assert f"\n{text}\n\nPost this to team" in shown and "Posted to team." in shown
    for part in ("rolling back", ": cat access.log", "502", "Asked: why", "[cmd_002:1] 42 waiting"):
        assert part in text
    assert "[cmd_009:1] is unverified" in text and TOKEN not in text


def test_share_posts_the_suspects_of_a_triage(shello, hook, tmp_path):
    lines = service_log("errors", "combined", count=800, onset=0.75)
    (tmp_path / "access.log").write_text(text_of(lines))
    shello.run(stdin="/triage access.log\n/share\ny\n")
    assert re.search(r"(?s)shello triage .*\n1\. .*502.*\n +\[cmd_\d+:\d+\] ", hook.texts[0])


def test_the_model_hears_what_a_job_found_and_never_a_channels_address(shello, model, hook, home):
    shello.write_settings(settings_for(team={"type": "webhook", "url": "${TEAM}"}))
    model.script("The file is missing.", "It failed.")
    terminal = shello.repl()
    terminal.run(f"export TEAM='{hook.url}'; env | grep TEAM")
    terminal.run("/watch ls gone &")
    hook.wait_for("says: The file is missing.")
    terminal.wait_for("says: The file is missing.")
    terminal.wait_for_prompt()
    terminal.run("?what did it find")
    assert re.search(r"<untrusted_output id=..job .*Failing: exit 2", model.requests[-1].text)
    assert "Started a watch" in terminal.run("/report")
    stored = [*home.glob(".shello_cli/conv*"), home / ".shello_cli/history"]
    assert SECRET not in model.requests[-1].text
    assert not [path for path in stored if SECRET.encode() in path.read_bytes()]


def test_a_flapping_watch_goes_quiet_and_then_tells_how_it_settled(shello, hook, tmp_path):
    (tmp_path / "check").write_text(
        "echo >> runs; n=$(wc -l < runs); [ $n -lt 14 -a $((n%2)) = 0 ]"
    )
    shello.run(stdin="/watch --every 0.01 sh check &\n")
    hook.wait_for("after 8 more changes")
    kinds = [message["kind"] for message in hook.messages]
    assert kinds == ["failure", "recovery"] * 2 + ["flapping", "failure"]
