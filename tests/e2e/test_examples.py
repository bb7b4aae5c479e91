"""The example incidents, and looking at them with /errors, /diff and time windows."""

import re
import shlex

import pytest

from tests.support.incident import example
from tests.support.scripts import look_up, run, write_log


@pytest.mark.parametrize(
    ("name", "evidence"),
    [
        ("database", ["the primary moved", "Connection refused"]),
        ("disk", ["No space left on device", "TRACE_UPLOADS=1"]),
        ("build", ["test_region_317", "6000 != 5997"]),
    ],
)
def test_the_digest_holds_the_cause_and_nothing_is_left(shello, tmp_path, name, evidence):
    shello.env["TMPDIR"] = str(tmp_path)
    digest = shello.run("run", "--", *shlex.split(example(name)))
    whole = shello.run("show", "cmd_001").stdout
    assert digest.returncode != 0
    assert [words for words in evidence if words not in digest.stdout] == []
    assert whole.count("\n") > 1000
    assert len(digest.stdout) < len(whole) / 3
    assert shello.run("run", "--", *shlex.split(example(name, "--healthy"))).returncode == 0
    assert list(tmp_path.iterdir()) == []


def test_the_walk_through(shello):
    runs = f"{example('database', '--healthy')}\n{example('database')}\n"
    looks = "/errors\n/diff cmd_001 cmd_002\n/show cmd_002 --since 10m --grep WARNING\n"
    shown = shello.run(stdin=runs + looks).stdout
    errors, _, rest = shown.partition("of 2 kinds in cmd_002")[2].partition("New in cmd_002")
    new, _, window = rest.partition("Set aside: ")
    assert re.search(
        r"\d+× ·{20,21}[▁-█]{9,10} first at line \d+, [\d:]+\n +ConnectionRefusedError", errors
    )
    assert "17× " in errors
    assert "the primary moved" in new
    assert "avatar" not in new
    assert "the primary moved" in window


def test_diff_alone_compares_the_last_command_with_its_run_before(shello, tmp_path):
    lines = "echo up > a\ncat a\n/diff\necho down > a\ncat a\n/diff\n/errors\n/errors cmd_9\n"
    shown = shello.run(stdin=lines).stdout
    assert "has run only once" in shown
    assert re.search(r"(?s)cmd_002 \(cat a\) → cmd_004.*\+ 1 │ down.*- 1 │ up", shown)
    assert "No line of cmd_004 (cat a) reads like an error" in shown
    assert re.search("✗ .*cmd_0*9", shown)


def test_the_model_and_the_user_look_up_the_same_window(shello, model, tmp_path):
    rows = write_log(tmp_path / "app.log", 5000)
    wanted = [row for row in rows if "T03:04:07Z" in row]
    model.script(
        run("cat app.log"), look_up("cmd_001", since="03:04:07", until="03:04:07", jq=""), "Seen."
    )
    shello.run("-p", "what happened?")
    result = model.requests[-1]["messages"][-1]["content"]
    assert re.findall(r"(?m)^\d+: (.*)", result) == wanted
    shown = shello.run("show", "cmd_001", "--since", "03:04:07", "--until", "03:04:07")
    assert shown.stdout.splitlines() == wanted
    assert shello.run("show", "cmd_001", "--since", "soon").returncode == 2
