"""Run by test_mcp_clients.py, inside its network namespace. Set up as docs/mcp.md says."""

import json
import subprocess

import pytest

from shello.conversation import Store
from shello.conversation.events import Judged
from tests.support.model_server import Call, ModelServer
from tests.support.scripts import ERROR, write_log
from tests.support.vendors import program

SECRET = "correct-horse-4417-staple"


def call(tool, **arguments):
    return Call(f"mcp__shello__{tool}", **arguments)


@pytest.mark.parametrize("approves", [True, False])
def test_claude_code(shello, tmp_path, home, approves):
    rows = write_log(tmp_path / "app.log")
    (tmp_path / "notes").write_text(f"it was {SECRET}\n")
    # With no terminal, a hook stands in for the person who is shown the form.
    answer = {"hookEventName": "Elicitation", "action": "accept", "content": {"approve": approves}}
    hook = f"cat >{home}/form; echo '{json.dumps({'hookSpecificOutput': answer})}'"
    settings = {"hooks": {"Elicitation": [{"hooks": [{"type": "command", "command": hook}]}]}}

    with ModelServer("anthropic") as model:
        env = shello.env | {"ANTHROPIC_BASE_URL": model.url, "ANTHROPIC_API_KEY": "none"}

        def claude(*arguments):
            subprocess.run(
                [program("claude"), *arguments],
                env=env | {"DB_PASSWORD": SECRET},
                cwd=tmp_path,
                stdin=subprocess.DEVNULL,
                timeout=90,
                check=True,
            )

        model.script(
            call("run_shell_command", command="cat app.log"),
            call("get_cached_output", cache_id="cmd_001", lines="777-777"),
            call("run_shell_command", command="cat notes"),
            call("run_shell_command", command="touch made"),
            "Done.",
        )
        claude("mcp", "add", "shello", "--", "shello", "mcp", "serve")
        claude("-p", "look", "--allowedTools", "mcp__shello", "--settings", json.dumps(settings))

    digest, excerpt, notes, _ = (result.text for result in model.requests[-1].results)
    assert ERROR in digest and rows[776] in excerpt
    assert "it was" in notes and SECRET not in model.requests[-1].text
    assert "touch made" in json.loads((home / "form").read_text())["message"]
    assert (tmp_path / "made").exists() == approves
    assert list(Store().events(None, Judged))[-1].outcome == ("approved" if approves else "denied")
