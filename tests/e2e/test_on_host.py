"""`/on`: both lanes on a host behind a real sshd, or in a pod."""

import json
import shutil

import psutil
import pytest

from tests.support.hosts import pods, ssh_host
from tests.support.model_server import Call
from tests.support.shells import eventually
from tests.support.terminal import CTRL_C

SECRET = "h0st-0nly-s3cret-value"


@pytest.fixture
def host(shello, tmp_path_factory):
    with ssh_host(tmp_path_factory.mktemp("host"), shello.env) as host:
        (host.folder / "logs").mkdir()
        (host.folder / "logs/app.log").write_text("INFO up\nERROR the disk on the host is full\n")
        yield host


def run(command, **more):
    return Call("run_shell_command", command=command, **more)


def results(model):
    return [result.text for result in model.conversation().results]


def script(shello, *lines, args=()):
    done = shello.run(*args, stdin="".join(f"{line}\n" for line in lines))
    return done.stdout + done.stderr


def is_running(*argv):
    return any(one.info["cmdline"] == [*argv] for one in psutil.process_iter(["cmdline"]))


def test_both_lanes_share_one_login_and_leave_nothing_there(shello, model, host, tmp_path):
    files_before = {*host.folder.iterdir(), host.folder / "known"}
    terminal = shello.repl()
    assert "On web4" in terminal.run("/on web4")
    terminal.run(f"cd logs; n=41; export API_TOKEN={SECRET} STAGE=blue")
    shown = terminal.run("ll; echo $WHERE-$((n+1))")
    assert "app.log" in shown and "host-42" in shown and " web4  [" in shown

    terminal.send("cat ap\t")
    terminal.wait_for("cat app.log")
    terminal.run("")
    terminal.run(f"echo {SECRET} >note")
    model.script(run("echo $WHERE $STAGE; cat note; ls; cd .."), "Done.")
    assert "web4]─[" in terminal.run("why is the disk full?")
    assert "host blue" in results(model)[0] and "app.log" in results(model)[0]
    sent = json.dumps(model.conversation())
    assert "The user is on web4" in sent and f", in web4:{host.folder}/logs" in sent
    assert SECRET not in sent
    assert f"at {host.folder}." in terminal.run("echo at $PWD.")

    terminal.enter("while true; do echo tick-$n; sleep 5; done; echo went-$n")
    terminal.wait_for("tick-41")
    terminal.send(CTRL_C)
    terminal.wait_for_prompt()
    assert "code 130" in terminal.run("echo code $?") and "went-41" not in terminal.text

    terminal.enter("echo wait-$n; sleep 0.5")
    terminal.wait_for("wait-41")
    terminal.send("touch early\r")
    terminal.wait_for("⟩ touch early")
    terminal.send("\x15exit\r")  # Ctrl-U first
    terminal.wait_for("Left web4")
    terminal.wait_for_prompt()
    assert f"at {tmp_path}:." in terminal.run("echo at $PWD:$WHERE.")
    assert host.logins == 1
    assert set(host.folder.iterdir()) == files_before
    report = shello.run("report", "latest").stdout
    assert "Moved to web4" in report and "on ssh web4" in report


def test_a_lost_connection_is_said_and_nothing_runs_here(shello, model, host, tmp_path):
    terminal = shello.repl("--yolo")
    terminal.run("/on web4")
    terminal.run("cd logs; export STAGE=blue")
    with host.refusing():
        host.drop_connections()
        terminal.wait_for("The connection to web4 was lost")
        terminal.enter(f"touch {tmp_path}/typed")
        terminal.wait_for("Nothing was run")
        terminal.wait_for_prompt()
        model.script(run(f"touch {tmp_path}/asked"), "It is down.")
        terminal.run("?try it")
        assert "Nothing was run: cannot reach web4" in results(model)[0]
        assert "Permission denied" in results(model)[0]
        assert "You are still on web4" in terminal.run("/on web5")
    assert list(tmp_path.iterdir()) == []
    assert f"blue in {host.folder}/logs" in terminal.run("echo $STAGE in $PWD")

    model.script(run("echo half-$STAGE; sleep 7101"), "Lost.")
    terminal.enter("?again")
    eventually(lambda: is_running("sleep", "7101"))
    host.drop_connections()
    terminal.wait_for("Lost.")
    terminal.wait_for_prompt()
    assert "was lost as this ran. Its outcome is unknown" in results(model)[-1]
    eventually(lambda: not is_running("sleep", "7101"))

    terminal.enter("echo mid-$STAGE; sleep 7102")
    terminal.wait_for("mid-blue")
    host.drop_connections()
    terminal.wait_for("the outcome is unknown")


def test_every_tool_works_there_or_says_why_not(shello, model, host, tmp_path):
    (tmp_path / "app.log").write_text("ERROR this is the laptop\n")
    model.script(
        run("echo so-far; sleep 7103 | cat", timeout=0.5),
        run("touch changed"),
        Call("triage", input="app.log"),
        Call("investigate", inquiries=["Where are we?"]),
        run("echo $WHERE-$((6*7))"),
        "On the host.",
        "Done.",
    )
    shown = script(
        shello,
        "/on web-prod-1",
        "cd logs",
        "?look",
        "/errors app.log",
        "/errors none.log",
        "/verify",
    )
    stopped, changed, triaged, _ = results(model)
    assert "so-far" in stopped and "Stopped after 0.5 s" in stopped
    eventually(lambda: not is_running("sleep", "7103"))
    assert "needs a person's approval" in changed
    assert "cannot open a file on web-prod-1" in triaged
    assert "host-42" in model.conversation(-2).last.text
    assert "the disk on the host is full" in shown and "laptop" not in shown
    assert "Cannot read none.log in web-prod-1:" in shown
    assert [path.name for path in tmp_path.iterdir()] == ["app.log"]

    shown = script(shello, "echo $WHERE in $PWD", args=["--resume", "latest"])
    assert "This conversation is on web-prod-1" in shown
    assert f"host in {host.folder}/logs" in shown


def test_edits_are_made_there_and_undone_only_there(shello, model, host, tmp_path):
    text = "port = 80\r\nname = caf\xe9 %s \\n 'x'\r\n" + "# padding\r\n" * 20_000
    conf, twin = host.folder / "logs/real.conf", tmp_path / "app.conf"
    for file in conf, twin:
        file.write_bytes(text.encode())
    conf.chmod(0o640)
    (host.folder / "app.conf").symlink_to(conf)
    edit = Call("edit_file", path="app.conf", old="port = 80", new="port = 81")
    made = Call("edit_file", path="~/made", new="new\n")
    model.script(
        run("head -1 app.conf"), "Read.", edit, run("head -1 app.conf"), edit, made, "Done."
    )
    lines = "?read", "/on web4", "export LC_ALL=xx_XX", "?fix", "/on", "/undo"
    shown = script(shello, *lines, args=["--yolo"])
    assert "you have not read that text there" in results(model)[1]
    assert f"Edited web4:{conf}" in shown and "on web4. Go there first" in shown
    assert conf.read_bytes() == text.replace("80", "81").encode()
    assert conf.stat().st_mode & 0o777 == 0o640 and twin.read_bytes() == text.encode()
    assert (host.folder / "made").read_text() == "new\n"

    script(shello, "/on web4", "/undo app.conf", "/undo", args=["--resume", "latest"])
    assert conf.read_bytes() == text.encode() and not (host.folder / "made").exists()
    assert sorted(path.name for path in conf.parent.iterdir()) == ["app.log", "real.conf"]


def test_a_host_that_was_allowed_is_read_by_every_tool_in_that_conversation(shello, model, host):
    reads = run("ssh -T web4 expr 6 + 36"), Call("each", hosts=["web4"], command="uname")
    others = "ssh web5 uname", "ssh -l other web4 uname", "ssh web4 touch x"
    model.script(*reads, *map(run, others), "Done.")
    script(shello, "/on web4", "/on", "?look")
    assert ["Refused" in text for text in results(model)] == [False, False, True, True, True]
    assert "42" in results(model)[0]


@pytest.mark.rig
def test_a_job_may_read_the_hosts_that_its_conversation_could(shello, host):
    script(shello, "/on web4", "/on", "/schedule in 1s ssh web4 uname")
    eventually(lambda: "It ran once." in script(shello, "/jobs"))
    assert "A schedule runs only reads" in script(shello, "/schedule in 1s ssh web4 uname")


def test_a_script_runs_nothing_after_a_login_that_failed(shello, host, tmp_path):
    with host.refusing():
        done = shello.run(stdin="/on web4\ntouch meant-for-web4\n")
    shown = done.stdout + done.stderr
    assert "Cannot reach web4" in shown and "Permission denied" in shown
    assert done.returncode == 1 and list(tmp_path.iterdir()) == []


def test_a_plain_ssh_session_goes_with_the_next_question(shello, model, host):
    terminal = shello.repl()
    terminal.enter("ssh web4")
    terminal.wait_until(lambda: host.logins)
    terminal.enter(f"cat logs/app.log; echo password={SECRET}; exit")
    terminal.wait_for("closed")
    terminal.wait_for_prompt()
    model.script("The disk.")
    terminal.run("what was wrong there?")
    asked = model.conversation().last.text
    assert "the disk on the host is full" in asked and SECRET not in asked


@pytest.mark.parametrize("sh", ["dash", pytest.param("busybox", marks=pytest.mark.rig)])
def test_a_pod_with_no_bash_keeps_its_cluster(shello, model, tmp_path_factory, sh):
    path = shutil.which(sh) or pytest.skip(f"{sh} is not installed")
    folder = pods(tmp_path_factory.mktemp("pods"), shello.env, "api-0", sh=path)
    (folder / "context").write_text("prod-eu")
    terminal = shello.repl()
    assert 'pods "api-9" not found' in terminal.run("/on pod/api-9")
    assert "not the name of a pod" in terminal.run("/on pod/--all")
    assert "Name one host" in terminal.run("/on web{1..3}")
    terminal.enter("/on pod/api-0 -c app")
    terminal.wait_for("PROD")
    (folder / "context").write_text("staging")
    terminal.run("n=41; export STAGE=blue")
    terminal.enter("echo tick-$n; sleep 7104; echo went-$n")
    eventually(lambda: is_running("sleep", "7104"))
    terminal.send(CTRL_C)
    terminal.wait_for_prompt()
    assert "pod-41-130" in terminal.run("echo $WHERE-$n-$?") and "went-41" not in terminal.text
    assert "5000" in terminal.run(f"x={'a' * 5000}; echo ${{#x}}")

    model.script(run("echo $WHERE $STAGE"), run("touch made"), "Done.")
    terminal.enter("?look")
    terminal.wait_for("This changes production")
    assert "pod/api-0/app:" in terminal.text and "pod blue" in results(model)[0]
    last_call = (folder / "calls").read_text().splitlines()[-1]
    assert "--context=prod-eu --namespace=shop --container=app" in last_call


@pytest.mark.rig
def test_triage_and_jobs_run_behind_a_jump_host(shello, host):
    check = "/schedule in 1s echo $WHERE-$STAGE in $PWD"
    shown = script(shello, "/on behind", "cd logs; export STAGE=blue", "/triage", check)
    assert "behind" in shown and "this machine" not in shown
    eventually(lambda: f"host-blue in {host.folder}/logs" in script(shello, "/jobs show latest"))
    assert host.logins == 4  # the jump and the host, for the shell and for the job
    assert "on behind" in script(shello, "/jobs")


@pytest.mark.rig
def test_a_passphrase_is_asked_once_and_a_profile_that_hangs_is_left_out(
    shello, model, home, tmp_path_factory
):
    with ssh_host(tmp_path_factory.mktemp("host"), shello.env, passphrase="open sesame") as host:
        (host.folder / ".profile").write_text("exec sleep 7105\n")
        terminal = shello.repl()
        terminal.enter("/on web4")
        terminal.wait_for("Enter passphrase")
        terminal.enter("open sesame")
        terminal.wait_for("so they are left out")
        terminal.wait_for_prompt()
        model.script(run("echo so-far; sleep 7106"), run("echo in $HOME"), "Done.")
        terminal.enter("?look")
        eventually(lambda: is_running("sleep", "7106"))
        terminal.send(CTRL_C)
        terminal.wait_for("Done.")
        assert "so-far" in results(model)[0] and f"in {host.folder}" in results(model)[1]
        assert not is_running("sleep", "7105") and not is_running("sleep", "7106")
        assert host.logins == 1
    stored = b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())
    assert b"sesame" not in stored + terminal.raw


@pytest.mark.rig
def test_a_watch_follows_the_host_and_a_plan_stays_on_its_own(shello, model, host, tmp_path):
    step = {"purpose": "Mark", "command": "touch mark", "check": "ls mark", "undo": "none"}
    model.script(Call("write_plan", steps=[step]), "Planned.")
    model.respond_with("That is the disk.")
    terminal = shello.repl("--yolo")
    terminal.run("/on web4")
    terminal.run("/plan mark it")
    terminal.enter("/watch tail -f logs/app.log | cut -c1-80")
    eventually(lambda: is_running("tail", "-f", "logs/app.log"))
    with (host.folder / "logs/app.log").open("a") as log:
        log.write("FATAL cannot write the journal\n")
    terminal.wait_for("cannot write the journal")
    terminal.wait_for("That is the disk.")
    terminal.send(CTRL_C)
    terminal.wait_for_prompt()
    eventually(lambda: not is_running("tail", "-f", "logs/app.log"))
    terminal.run("/on")
    assert "the plan was written for web4" in terminal.run("/execute")
    terminal.run("/on web4")
    terminal.run("/execute")
    assert (host.folder / "mark").exists() and not (tmp_path / "mark").exists()
