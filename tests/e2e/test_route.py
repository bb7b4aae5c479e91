import json

import pytest

from tests.support.program import SHARED
from tests.support.routing import install


def batch(shello, lines):
    done = shello.run("route", "--batch", stdin="".join(json.dumps(line) + "\n" for line in lines))
    return [line.split("\t")[0] for line in done.stdout.splitlines()]


def test_it_gives_a_lane_and_a_reason_and_runs_nothing(shello):
    assert shello.run("route", "touch made").stdout == "shell\t“touch” is a program\n"
    assert not (shello.cwd / "made").exists()


def test_it_asks_the_shell_and_calls_all_that_would_not_run_model(shello, home):
    (home / ".bashrc").write_text("echo welcome; alias kk=true; release() { :; }\n")
    shell = ["kk get svc", "release v2", "exit", "/bin/ls", " ls"]
    model = ["", "/help", "gerp -r x", "Winter2031!", " why so", "ls\nwhy?", "-x", "a\u2028b"]
    assert batch(shello, shell + model) == ["shell"] * len(shell) + ["model"] * len(model)


def test_wrong_use_is_named(shello):
    done = shello.run("route", "--batch", stdin='\ufeff"ls"\r\nls\n')
    assert (done.returncode, done.stdout.split()[0]) == (2, "shell")
    assert "Line 2 is not a JSON string" in done.stderr
    assert shello.run("route").returncode == 2


def test_the_public_table(shello, home):
    table = SHARED / "tables/routing.jsonl"
    if not table.exists():
        pytest.skip("needs the public data")
    rows = [json.loads(line) for line in table.read_bytes().splitlines()]
    names = {name for row in rows for name in row["needs"] if "/" not in name} - {"", ".", ".."}
    shello.env["PATH"] = install(home / "programs", names)
    results = list(zip(rows, batch(shello, [row["line"] for row in rows]), strict=True))

    def share_right(key, value):
        right = [lane == row["route"] for row, lane in results if row[key] == value]
        return sum(right) / len(right)

    assert share_right("route", "model") >= 0.995
    assert share_right("route", "shell") >= 0.99
    assert share_right("source", "model-labelled") >= 0.95
