"""A runbook's arguments stay text, and its file gives back the commands that went in."""

import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shello.errors import UsageError
from shello.notes.note import parse_note
from shello.notes.runbook import RunbookStep, filled, runbook_text, steps_in

PIECES = [*"ab '\"\\$`;|&<>*?~#!(){},=", "$(echo x)", "{{v}}", "{{w}}"]


@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join))
def test_bash_gets_a_whole_argument_as_it_was_given(value):
    command = """printf '%s\\n' {{ v }} "{{v}}" '{{v}}' --as={{v}} {{w}}-1 {{.Name}} {{end}}"""
    line = filled(command, {"v": value, "w": "web"}, "bash")
    printed = subprocess.run(["bash", "-c", line], capture_output=True, text=True).stdout
    assert printed.splitlines() == [*[value] * 3, f"--as={value}", "web-1", "{{.Name}}", "{{end}}"]


@pytest.mark.parametrize(
    "command",
    [
        "ssh host grep {{v}} log",
        "sudo sh -c 'echo {{v}}'",
        "echo {{v}} | xargs echo",
        "echo $(echo {{v}})",
        "psql -c \"select '{{v}}'\"",
        "cat <<E\n{{v}}\nE",
        "[[ {{v}} -gt 1 ]]",
        "ls deploy/{{v}}",
    ],
)
def test_where_quoting_would_not_hold_only_a_plain_value_is_taken(command):
    assert filled(command, {"v": "db-1.eu:5432"}, "bash") == command.replace(
        "{{v}}", "db-1.eu:5432"
    )
    with pytest.raises(UsageError, match="could be read as code"):
        filled(command, {"v": "a; b"}, "bash")


@pytest.mark.parametrize(
    ("value", "dialect"), [("--all", "bash"), ("", "bash"), ("a\nb", "bash"), ("a b", "cmd")]
)
def test_an_option_or_what_cannot_be_quoted_is_refused(value, dialect):
    with pytest.raises(UsageError, match="Not run"):
        filled("ls {{v}}", {"v": value}, dialect)


def test_only_arguments_become_parameters_and_the_file_gives_the_steps_back():
    commands = ["nginx -t && ls --nginx nginx2 /etc/nginx", "cat <<'E'\n```\n{{end}} 7\nE"]
    parameters = {"service": "nginx", "end": "7", "unused": "x"}
    text = runbook_text("fix", "Fix: it", parameters, [RunbookStep("Look", c) for c in commands])
    note = parse_note(
        text + "\n```text\nnot a step\n```\n", Path("fix.md"), "note", from_project=False
    )
    assert note.parameters == {"service": "nginx"}
    assert steps_in(note.body) == [
        ("Look", "nginx -t && ls --nginx nginx2 /etc/{{service}}"),
        ("Look", commands[1]),
    ]
