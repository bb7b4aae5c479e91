"""Shello with no terminal: in CI, in pipes, and under other agents."""

import json
import os
import signal
import subprocess

import psutil
import pytest

from tests.support.model_server import Call, Fail, Limit, Say, Tokens
from tests.support.program import SHELLO
from tests.support.scripts import ERROR, look_up, run, write_log


def test_piped_input_is_cached_and_digested(shello, model, tmp_path):
    write_log(tmp_path / "job.log")
    log = (tmp_path / "job.log").read_text()
    model.script("The database.")
    assert shello.run("-p", "why?", stdin=log).stdout == "The database.\n"
    assert ERROR in model.requests[0].last.text
    assert len(model.requests[0].last.text) < 16_000
    assert shello.run("show", "cmd_001").stdout == log


def test_json_names_the_answer_commands_usage_and_conversation(shello, model):
    model.script(
        [Say("Looking."), run("ls /no/such"), Tokens(100, 10)], [Say("Gone."), Tokens(200, 5, 90)]
    )
    result = json.loads(shello.run("-p", "why?", "--format", "json").stdout)
    assert result["answer"] == "Gone."
    assert result["commands"] == [
        {"command": "ls /no/such", "exit_code": 2, "cache_id": "cmd_001", "stopped": False}
    ]
    assert result["usage"].items() >= {"input_tokens": 300, "cached_tokens": 90}.items()
    assert result["conversation"] in shello.run("sessions").stdout


def test_what_would_ask_is_refused_with_exit_code_3(shello, model, tmp_path):
    model.script(run("ls && touch made"), "Could not.")
    done = shello.run("-p", "go")
    assert (done.returncode, done.stdout) == (3, "Could not.\n")
    assert "Refused" in model.requests[1].last.text
    assert not (tmp_path / "made").exists()


def test_yolo_runs_changes_but_nothing_critical(shello, model, tmp_path):
    shello.write_settings("command_trust:\n  denylist: ['touch forbidden']\n")
    model.script([run("touch made"), run("touch forbidden")], "Half.")
    assert shello.run("--yolo", "-p", "go").returncode == 3
    assert [path.name for path in tmp_path.iterdir()] == ["made"]


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        (Fail(401, "Bad key."), "Bad key"),
        ([Say("It is becau"), Limit()], "limit on output tokens"),
        (Say(""), "empty answer"),
        (run("echo again"), "same call again and again"),
    ],
)
def test_a_turn_that_fails_exits_1_with_the_cause(shello, model, step, cause):
    model.respond_with(step)
    done = shello.run("-p", "go")
    assert done.returncode == 1
    assert cause in done.stderr


@pytest.mark.parametrize(("setting", "steps"), [("max_steps: 3", 3), ("max_turn_tokens: 2000", 2)])
def test_a_limit_ends_the_turn_and_names_its_setting(shello, model, setting, steps):
    shello.write_settings(setting)
    model.respond_with(lambda _: [run(f"echo {len(model.requests)}"), Tokens(1000, 1)])
    done = shello.run("-p", "go")
    assert (done.returncode, len(model.requests)) == (1, steps)
    assert setting.partition(":")[0] in done.stderr


def test_bad_calls_run_nothing_and_tell_the_model_why(shello, model, tmp_path):
    calls = {
        "complete JSON": Call.raw("run_shell_command", '{"command": "touch x'),
        "no tool named": Call("rm", path="x"),
        "missing required field `command`": Call("run_shell_command"),
        "empty": run("  "),
        "cmd_042": look_up("cmd_042"),
    }
    model.script(list(calls.values()), "Sorry.")
    assert shello.run("--yolo", "-p", "go").returncode == 0
    for cause, result in zip(calls, model.requests[1].results, strict=True):
        assert cause in result.text
    assert not list(tmp_path.iterdir())


def test_with_no_model_it_exits_2_and_still_shows_the_digest(shello):
    done = shello.run("-p", "why?", stdin=ERROR)
    assert (done.returncode, done.stdout) == (2, "")
    assert ERROR in done.stderr
    assert "shello setup" in done.stderr
    show = done.stderr.partition("Whole output: shello ")[2].splitlines()[0]
    assert shello.run(*show.split()).stdout == ERROR


def test_lines_on_stdin_are_handled_as_if_typed(shello, model):
    model.script("An answer.")
    script = (
        "export N=4\nfor n in 1 $N; do\n echo n=$n\ndone\ncat\nwhat is all this?\n/quit\necho no"
    )
    done = shello.run(stdin=script)
    assert done.returncode == 0
    assert done.stdout.startswith("n=1\nn=4\n")
    assert done.stdout.endswith("An answer.\n")


def test_a_character_that_stdout_lacks_is_degraded(shello, model):
    shello.env["PYTHONIOENCODING"] = "cp1252"
    model.script(run("echo →"), "a → b")
    done = shello.run("-p", "go", stdin=b"")
    assert done.returncode == 0
    assert done.stdout in (b"a ? b\n", "a → b\n".encode())  # a frozen binary ignores the variable


def test_run_prints_the_digest_and_passes_the_exit_code_on(shello, tmp_path):
    write_log(tmp_path / "app.log")
    done = shello.run("run", "--budget", 2000, "--", "sh", "-c", "cat app.log; exit 7")
    assert done.returncode == 7
    assert ERROR in done.stdout
    assert len(done.stdout) <= 2000
    assert "shello show cmd_001 --conversation standalone" in done.stdout
    assert shello.run("run", "--", "echo a | tr a z").stdout.endswith("z\n")
    shello.env["ENV"] = "staging"
    assert "piped staging" in shello.run("run", "--", "echo $(cat) $ENV", stdin="piped").stdout
    assert shello.run("run", "--", "no-such-program", "x").returncode == 127


@pytest.mark.parametrize(("number", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_signal_stops_the_command_too(shello, model, tmp_path, number, code):
    os.mkfifo(tmp_path / "pid")
    model.script(run("echo $$ > pid; exec sleep 99"))
    with subprocess.Popen(
        [SHELLO, "--yolo", "-p", "go"],
        env=shello.env,
        cwd=tmp_path,
        stdin=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        child = int((tmp_path / "pid").read_text())
        process.send_signal(number)
    assert process.returncode == code
    assert not psutil.pid_exists(child)
