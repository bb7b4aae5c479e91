"""What Shello finds in an output is shown under the command, with no model."""

import json
import re

import pytest

from tests.support import listings
from tests.support.digests import clock, requests, text_of
from tests.support.scripts import run
from tests.support.terminal import CTRL_D

CITED = re.compile(r"▸ .*?\[(cmd_\d+:(\d+))\]", re.DOTALL)
FAILURE = "ERROR pool [red]exhausted[/red] \x1b]0;owned\x07\x1b[5mfor good"


@pytest.fixture
def log(tmp_path):
    rows = [*requests(400), *(f"{clock(n)} {FAILURE}" for n in range(400, 460))]
    (tmp_path / "app.log").write_text(text_of(rows))
    (tmp_path / "calm.log").write_text(text_of(rows[:400]))
    return rows


def test_findings_follow_a_typed_command_and_outlast_the_conversation(shello, log):
    terminal = shello.repl()
    assert "▸" not in terminal.run("cat calm.log")
    found = CITED.search(terminal.run("cat app.log"))
    assert "pool [red]exhausted[/red]" in " ".join(found[0].split())
    assert b"owned" not in terminal.raw.partition("▸".encode())[2]
    assert log[int(found[2]) - 1][:20] in terminal.run(f"/show [{found[1]}]")
    terminal.enter("/quit")
    terminal.wait_for_exit()

    assert found[1] in shello.run("report").stdout.partition("## Findings")[2]
    assert CITED.search(shello.repl("--resume", "latest").text)[1] == found[1]


def test_nothing_follows_a_program_that_took_the_screen_or_the_keyboard(shello, log):
    terminal = shello.repl()
    assert "▸" not in terminal.run(r"cat app.log; printf '\e[?1049h\e[?1049l'")
    terminal.enter("cat app.log; echo wait$((1+1)); cat >/dev/null")
    terminal.wait_for("wait2")
    terminal.send("hello\r" + CTRL_D)
    terminal.wait_for_prompt()
    assert "▸" not in terminal.text


def test_findings_follow_the_models_command_but_stay_off_a_piped_stdout(shello, model, log):
    model.script(*[run("cat app.log"), "The pool."] * 2)
    done = shello.run("-p", "why is it failing?")
    assert done.stdout == "The pool.\n"
    assert CITED.search(done.stderr)
    done = shello.run(stdin="cat app.log\nwhy is it failing?\n")
    assert "The pool." in done.stdout
    assert "▸" not in done.stdout


def test_json_too_long_for_the_screen_is_followed_by_its_outline(shello, tmp_path):
    (tmp_path / "pods.json").write_text(json.dumps(listings.pod_list(230)))
    (tmp_path / "pod.json").write_text(json.dumps(listings.pod(1), indent=1))
    terminal = shello.repl()
    assert "Outline" not in terminal.run("""echo '{"a": [1, 2]}'""")
    assert ".spec.containers  array, 1 item" in terminal.run("cat pod.json")
    outline = terminal.run("cat pods.json").partition("What stands out:")[2]
    assert "OOMKilled" in outline.replace("\n", "")
    assert len(outline.splitlines()) < 30
