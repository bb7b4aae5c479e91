"""`command_trust.never`, on every way to run a command. `touch` stands in for what is banned."""

import asyncio
import json

import pytest

from tests.support.mcp import ON_SDK, client
from tests.support.model_server import Call
from tests.support.scripts import run

BANNED = "touch banned"
REASON = f"matches `{BANNED}` in command_trust.never"


@pytest.fixture(autouse=True)
def never_runs(shello, tmp_path):
    ops = {"command": ON_SDK[0], "args": ON_SDK[1:], "allow": ["*"]}
    trust = {"never": [BANNED, "mcp__ops__query"], "also_allow": ["touch *"]}
    shello.write_settings(json.dumps({"command_trust": trust, "mcp_servers": {"ops": ops}}))
    yield
    assert not (tmp_path / "banned").exists()


def test_the_model_is_refused_in_yolo_mode_through_every_tool(shello, model, tmp_path):
    calls = [
        run(f"ls | sh -c 'nice {BANNED}'", is_safe=True),
        Call("mcp__ops__run_shell_command", command=f"true; {BANNED}"),
        Call("mcp__ops__query", expression="up"),
        run("touch allowed"),
    ]
    model.script(calls, "Done.")
    result = shello.run("--yolo", "-p", "go")
    told = [one.text for one in model.conversation().results]
    assert ["Refused, never allowed" in text for text in told] == [True, True, True, False]
    assert result.returncode == 3 and (tmp_path / "allowed").exists()


def test_the_user_and_jobs_are_refused_with_no_dialog(shello, model):
    model.script(run("mkdir x"), "Done.")
    terminal = shello.repl()
    for line in "{}", " {}", "/verify {}", "/watch {}", "/goal fix it --check {}":
        assert REASON in " ".join(terminal.run(line.format(BANNED)).split())
    assert "[A] Approve" not in terminal.text
    terminal.enter("? make a folder")
    terminal.wait_for("[E] Edit")
    terminal.send("e")
    terminal.wait_for("$ mkdir x")
    terminal.send(f"; {BANNED}\r")
    terminal.wait_for("Done.")
    assert REASON in model.conversation().last.text


def test_a_project_adds_to_the_list_and_cannot_weaken_it(shello, tmp_path):
    (tmp_path / ".shello").mkdir()
    trust = {"never": ["touch other"], "enabled": False, "allowlist": [BANNED]}
    (tmp_path / ".shello/settings.json").write_text(json.dumps({"command_trust": trust}))
    lines = "".join(f'"{line}"\n' for line in (f"ssh host {BANNED}", "touch other"))
    before = shello.run("check", "--batch", stdin=lines).stdout
    assert shello.run("config", "accept", "--yes").returncode == 0
    after = shello.run("check", "--batch", stdin=lines + '"mkdir x"\n').stdout
    assert before.startswith(f"critical\t{REASON}") and before.count("command_trust.never") == 2
    assert after.startswith(before + "auto\t")
    result = shello.run("run", "--", *BANNED.split())
    assert result.returncode == 3 and REASON in result.stderr


def test_a_typed_command_follows_the_list_of_the_project_it_is_typed_in(shello, tmp_path):
    (tmp_path / "app/.shello").mkdir(parents=True)
    (tmp_path / "app/.shello/settings.json").write_text('{"command_trust": {"never": ["touch x"]}}')
    assert shello.run(stdin="cd app\ntouch x\n").returncode == 3
    assert not (tmp_path / "app/x").exists()


def test_a_client_of_the_mcp_server_is_refused(shello, tmp_path):
    async def call():
        async with client(shello.env, tmp_path) as session:
            return await session.call_tool("run_shell_command", {"command": BANNED})

    assert REASON in asyncio.run(call()).content[0].text
