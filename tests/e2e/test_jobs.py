"""Plans, goals and watches, in the foreground and after the terminal has closed."""

import contextlib
import re
import time

import psutil
import pytest

from shello.conversation import Store
from shello.jobs.status import all_jobs
from tests.support.model_server import Call
from tests.support.scripts import run
from tests.support.terminal import CTRL_C


@pytest.fixture(autouse=True)
def no_job_outlives_its_test(home):
    yield
    for job in all_jobs(Store()):
        if job.owner:
            psutil.Process(job.owner).terminate()


def plan_of(*steps):
    rows = [
        {"purpose": f"Do {command}", "command": command, "check": check, "undo": "the-way-back"}
        for command, check in steps
    ]
    return Call("write_plan", steps=rows)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def job_once(state):
    store = Store()
    wait_until(lambda: [job.state for job in all_jobs(store)] == [state])
    return all_jobs(store)[0]


def test_a_plan_is_made_read_only_and_run_through_the_gate(shello, model, tmp_path):
    model.script(run("touch early"), plan_of(("touch a", "test -e a")), "Low risk.")
    terminal = shello.repl()
    assert "the-way-back" in terminal.run("/plan make a")
    assert not list(tmp_path.iterdir())
    terminal.enter("/execute")
    terminal.wait_for("[D] Deny")
    terminal.send("a")
    terminal.wait_for("Every step is done")
    assert [path.name for path in tmp_path.iterdir()] == ["a"]


def test_a_plan_stops_at_a_failed_check_and_goes_on_without_repeating(shello, model, tmp_path):
    model.script(plan_of(("echo 1 >> ran", "test -e ready"), ("echo 2 >> ran", "true")), "Ok.")
    script = "/plan it\n/execute\necho between >> ran; touch ready\n/execute\n/execute\n"
    shown = shello.run("--yolo", stdin=script).stdout
    assert "To undo it: the-way-back" in shown
    assert (tmp_path / "ran").read_text().split() == ["1", "between", "2"]


@pytest.mark.parametrize("ampersand", ["", " &"])
def test_the_model_is_told_what_a_plan_ran_and_how_it_went(shello, model, home, ampersand):
    model.script(plan_of(("touch a", "ls a")), "Ok.", "Yes [cmd_002:1].", "a was missing")
    terminal = shello.repl("--yolo")
    terminal.run("/plan make a")
    terminal.run(f"/execute{ampersand}")
    if ampersand:
        job_once("done")
    assert "unverified" in terminal.run("?did it work")
    terminal.enter("/remember")
    terminal.wait_for("[Y] Yes")
    for request in model.requests[2:]:
        told = "\n".join(message.text for message in request.messages)
        assert re.search(r"(?s)\(exit 0\):? touch a.*\(exit 0\):? ls a", told)
        assert "check passes" in told
    assert len(model.requests) == 4
    report = shello.run("report", "latest").stdout
    assert "did it work" in report and "0 steps" not in report
    assert "touch a" in report.partition("**Done:**")[2].partition("**Check:**")[0]


def test_a_refused_step_does_not_send_an_earlier_output(shello, model):
    model.script(plan_of(("touch a", "true")), "Ok.", "No.")
    shello.run(stdin="/plan it\nenv; false\n/execute\n?why\n")
    told = "\n".join(message.text for message in model.requests[-1].messages)
    assert "Step 1 stopped" in told and '<untrusted_output id="cmd_001">' not in told


def test_a_watch_that_runs_is_shown_as_running_until_it_is_killed(shello, tmp_path):
    (tmp_path / "app.log").write_text("INFO all is well\n")
    shello.run(stdin="echo mine\n/watch tail -f app.log &\n")
    job = job_once("running")
    wait_until(lambda: "all is well" in shello.run(stdin="/jobs show latest\n").stdout)
    for shown in shello.run(stdin=f"/jobs show {job.id}\n"), shello.run("report", job.id):
        assert "running" in shown.stdout and "outcome unknown" not in shown.stdout
    assert "echo mine" in shello.run("report", "latest").stdout
    owner = psutil.Process(job.owner)
    for process in (*owner.children(recursive=True), owner)[::-1]:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()
    job_once("crashed")
    assert "outcome unknown" in shello.run(stdin=f"/jobs show {job.id}\n").stdout


def test_verify_runs_what_failed_where_it_failed(shello, tmp_path):
    (tmp_path / "sub").mkdir()
    shown = shello.run(stdin="test -e fixed\n/verify\ntouch fixed\ncd sub\n/verify\n").stdout
    assert re.findall("[✓✗].*", shown) == ["✗ It does not pass: exit 1.", "✓ It passes: exit 0."]


def test_verify_finds_the_projects_tests(shello, tmp_path):
    (tmp_path / "Makefile").write_text("test:\n\t@echo testing; exit 1\n")
    assert "It does not pass: exit 2" in shello.run(stdin="/verify\n").stdout


def test_a_goal_ends_when_its_check_passes_whatever_the_model_says(shello, model):
    model.script("It is all fixed.", run("touch fixed"), "Now it is.")
    done = shello.run("--yolo", stdin="/goal fix it --check 'ls fixed'\n")
    assert "The check passes, after 2 rounds" in done.stdout
    assert "No such file" in model.requests[0].last.text


def test_a_goal_stops_at_its_limit(shello, model):
    model.respond_with("It is all fixed.")
    done = shello.run(stdin="/goal fix it --check false --rounds 2\n")
    assert (done.returncode, len(model.requests)) == (1, 2)


@pytest.mark.parametrize("command", ["tail -f app.log", "--every 0.2 cat app.log"])
def test_a_watch_wakes_the_model_only_for_a_new_kind_of_error(shello, model, tmp_path, command):
    def log(line):
        with (tmp_path / "app.log").open("a") as file:
            print(line, file=file)

    log("INFO started")
    model.script("First diagnosis.", "Second diagnosis.")
    terminal = shello.repl()
    terminal.enter(f"/watch {command}")
    terminal.wait_for("INFO started")
    log("ERROR timeout after 30 ms")
    terminal.wait_for("First diagnosis.")
    log("ERROR timeout after 45 ms\nINFO still here")
    terminal.wait_for("INFO still here")
    log("ERROR disk is full")
    terminal.wait_for("Second diagnosis.")
    terminal.send(CTRL_C)
    terminal.wait_for_prompt()
    assert len(model.requests) == 2
    assert "disk is full" in model.requests[1].last.text


def test_a_job_outlives_its_terminal_and_waits_for_approval(shello, model, tmp_path):
    model.script(run("touch fixed"), "Done.")
    first = shello.repl()
    first.run("/goal fix it --check 'ls fixed' &")
    first.process.close()
    job = job_once("waiting")

    second = shello.repl()
    assert "Needs approval: touch fixed" in second.run("/jobs")
    assert "open in another Shello" in second.run(f"/resume {job.id}")
    assert not (tmp_path / "fixed").exists()
    second.enter(f"/jobs resume {job.id}")
    second.wait_for("[D] Deny")
    second.send("a")
    job_once("done")
    second.wait_for_prompt()
    # Not at that prompt, which the job's notice may redraw at any moment.
    assert "The check passes" in shello.run(stdin=f"/jobs show {job.id}\n").stdout


def test_cancelling_stops_the_jobs_command(shello, tmp_path):
    pid = tmp_path / "pid"
    shello.run(stdin="/watch echo $$ > pid; exec sleep 99 &\n")
    wait_until(lambda: pid.exists() and pid.read_text())
    assert "is cancelled" in shello.run(stdin=f"/jobs cancel {job_once('running').id}\n").stdout
    assert not psutil.pid_exists(int(pid.read_text()))


def test_after_a_crash_an_unknown_outcome_pauses_the_job(shello, model, tmp_path):
    pids = tmp_path / "pids"
    model.script(plan_of(("echo $$ >> pids; exec sleep 99", "true"), ("touch b", "true")), "Ok.")
    shello.run("--yolo", stdin="/plan it\n/execute &\n")
    wait_until(lambda: pids.exists() and pids.read_text())
    for pid in (job_once("running").owner, int(pids.read_text())):
        psutil.Process(pid).kill()

    resume = f"/jobs resume {job_once('crashed').id}\n"
    assert "outcome unknown" in shello.run("--yolo", stdin=resume).stdout
    wait_until(lambda: not job_once("paused").owner)
    shello.run("--yolo", stdin=resume)
    job_once("done")
    assert len(pids.read_text().split()) == 1
    assert (tmp_path / "b").exists()
