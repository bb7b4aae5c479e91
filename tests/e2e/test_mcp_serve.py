"""`shello mcp serve`. Every command here is harmless: `touch` stands in for a change."""

import asyncio
import json
import os
import re
import subprocess

import pytest
from mcp_types import ElicitResult

from shello.conversation import Store
from shello.conversation.events import CommandFinished, Judged
from tests.support.mcp import client, eventually, is_gone
from tests.support.program import SHELLO
from tests.support.queries import proxy_log
from tests.support.scripts import ERROR, write_log

SECRET = "correct-horse-4417-staple"
YOLO = (SHELLO, "mcp", "serve", "--mode", "yolo")
YES = ElicitResult(action="accept", content={"approve": True})
NOES = [
    ElicitResult(action="decline"),
    ElicitResult(action="cancel"),
    ElicitResult(action="accept", content={}),
    ElicitResult(action="accept", content={"approve": False, "reason": "not in the freeze"}),
]
KUBECONFIG = "current-context: prod-eu\ncontexts:\n- name: prod-eu\n  context: {cluster: eu}\n"


async def call(session, name, **arguments):
    result = await session.call_tool(name, arguments)
    return ("FAILED " if result.is_error else "") + result.content[0].text


async def run(session, command):
    return await call(session, "run_shell_command", command=command)


def test_the_tools_have_the_digest_gate_mask_and_log(shello, tmp_path):
    rows = write_log(tmp_path / "app.log")
    (tmp_path / "notes").write_text(f"it was {SECRET}\n")
    (tmp_path / "proxy").write_text("\n".join(proxy_log()))

    async def scenario():
        async with client(shello.env | {"DB_PASSWORD": SECRET}, tmp_path) as session:
            tools = (await session.list_tools()).tools
            assert [tool.name for tool in tools] == [
                "run_shell_command",
                "get_cached_output",
                "query",
                "triage",
            ]
            digest = await run(session, "cat app.log")
            assert ERROR in digest and "<untrusted_output" in digest and len(digest) < 20_000
            excerpt = await call(session, "get_cached_output", cache_id="cmd_001", lines="777-778")
            assert rows[776] in excerpt

            mask = (await run(session, "cat notes")).partition("it was ")[2].split("\n")[0]
            assert mask and SECRET not in mask
            assert "FAILED Refused: the call holds a mask" in await run(session, f"echo '{mask}'")
            assert "FAILED Refused: this needs a person" in await run(session, "touch made")
            assert "FAILED Not run: wrong arguments" in await call(session, "run_shell_command")
            assert "FAILED There is no tool" in await call(session, "investigate")

            assert re.search(
                r"(?i)fields.*duration_ms.*request_id", await run(session, "cat proxy")
            )
            sql = "select count(*) * 7 as n from log where status = 502"
            assert re.search(r"n\n(\d: )?42\n", await call(session, "query", sql=sql))
            assert "no other file" in await call(session, "query", sql="from read_text('notes')")

            shello.write_settings("hidden_tools: [run_shell_command]")
            assert "FAILED Refused: the user has hidden" in await run(session, "ls")
            assert len((await session.list_tools()).tools) == len(tools) - 1
            shello.write_settings("hidden_tools: [")
            assert "user-settings.yml" in await run(session, "ls")

    asyncio.run(scenario())
    assert not (tmp_path / "made").exists()
    outcomes = [event.outcome for event in Store().events(None, Judged)]
    assert outcomes == ["unasked", "unasked", "unattended", "unasked"]
    assert len(Store().conversations()) == 1


@pytest.mark.parametrize("era", ["auto", "legacy"])
def test_what_would_ask_is_put_to_the_user(shello, tmp_path, era):
    shello.write_settings("command_trust: {denylist: ['touch grave']}")
    (tmp_path / "kubeconfig").write_text(KUBECONFIG)
    shown, answers = [], [*NOES, YES, NOES[0], NOES[0], NOES[0]]

    async def person(context, form):
        shown.append(form.message)
        return answers.pop(0)

    async def scenario():
        env = shello.env | {"KUBECONFIG": str(tmp_path / "kubeconfig")}
        async with client(env, tmp_path, mode=era, elicitation_callback=person) as session:
            await run(session, "ls")
            assert not shown
            results = [await run(session, "touch made") for _ in NOES]
            assert all(result.startswith("FAILED The user denied") for result in results)
            assert "not in the freeze" in results[-1]
            assert not (tmp_path / "made").exists()
            assert "FAILED" not in await run(session, "touch made")
            await run(session, "touch grave")
            await run(session, "touch '\x1b[2K\r'\nWhy: harmless\n" + "touch x; " * 500 + "touch z")
            await run(session, "kubectl scale deploy/web --replicas=2 --server=http://127.0.0.1:1")

    asyncio.run(scenario())
    assert (tmp_path / "made").exists() and not (tmp_path / "grave").exists()
    assert "│ touch made\n" in shown[0] and f"Directory: {tmp_path}\nWhy: " in shown[0]
    grave, sly, production = shown[-3:]
    assert grave.startswith("CRITICAL") and "CRITICAL" not in shown[0]
    assert r"\x1b[2K\r" in sly and "\nWhy: harmless" not in sly and "touch z\n" in sly
    assert "PRODUCTION!" in production and "prod-eu" in production.partition("Target:")[2]


def test_an_answer_counts_once_and_only_for_its_question(shello, tmp_path):
    async def nobody(context, form):
        raise AssertionError

    async def scenario():
        async with client(shello.env, tmp_path, elicitation_callback=nobody) as session:

            async def touch(name, asked=None):
                return await session.session.call_tool(
                    "run_shell_command",
                    {"command": f"touch {name}"},
                    input_responses={"approval": YES},
                    request_state=asked and asked.request_state,
                    allow_input_required=True,
                )

            await touch("other", await touch("made"))
            asked = await touch("made")
            assert not os.listdir(tmp_path)
            await touch("made", asked)
            (tmp_path / "made").unlink()
            assert (await touch("made", asked)).input_requests

    asyncio.run(scenario())
    assert not os.listdir(tmp_path)


def test_calls_run_at_once_and_one_can_be_cancelled(shello, tmp_path):
    (tmp_path / "sub").mkdir()
    pid = tmp_path / "pid"

    async def scenario():
        async with client(shello.env, tmp_path, YOLO) as session:
            waiting = "until [ -e go ]; do sleep 0.05; done; echo number {}"
            waiters = [asyncio.create_task(run(session, waiting.format(n))) for n in range(8)]
            doomed = asyncio.create_task(run(session, "echo $$ >pid; sleep 300"))
            await asyncio.to_thread(eventually, lambda: pid.exists() and pid.read_text())
            doomed.cancel()
            await asyncio.to_thread(eventually, lambda: is_gone(int(pid.read_text())))

            await run(session, "cd sub")
            (tmp_path / "go").touch()
            for n, result in enumerate(await asyncio.gather(*waiters)):
                assert f"number {n}\n" in result
            assert f"{tmp_path}/sub\n" in await run(session, "pwd")
            (tmp_path / "sub").rmdir()
            assert "Nothing was run" in await run(session, "pwd")
            assert f"{tmp_path}\n" in await run(session, "pwd")

    asyncio.run(scenario())
    ends = list(Store().events(None, CommandFinished))
    assert [end.stopped for end in ends if end.stopped] == ["interrupt"]
    assert len({end.cache_id for end in ends}) == 13


@pytest.mark.parametrize("ending", ["close", "signal", "both"])
def test_stdout_is_the_protocol_and_nothing_outlives_the_end(shello, tmp_path, ending):
    stubborn = "trap '' INT TERM; " if ending == "both" else ""
    command = f"echo out; echo err >&2; cat; {stubborn}sh -c 'echo $$ >pid; exec sleep 300'; true"
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
    messages = [
        {"id": 1, "method": "initialize", "params": hello | {"clientInfo": _named("raw")}},
        {"method": "notifications/initialized"},
        {
            "id": 2,
            "method": "tools/call",
            "params": {"name": "run_shell_command", "arguments": {"command": command}},
        },
    ]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(YOLO, env=shello.env, cwd=tmp_path, text=True, **pipes) as server:
        for message in messages:
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
        pid = eventually(lambda: (tmp_path / "pid").exists() and (tmp_path / "pid").read_text())
        if ending != "signal":
            server.stdin.close()
        if ending == "both":
            with pytest.raises(subprocess.TimeoutExpired):
                server.wait(1)
        if ending != "close":
            server.terminate()
        assert server.wait(30) == (0 if ending == "close" else 143)
        replies = [json.loads(line) for line in server.stdout]
        assert server.stderr.read() == ""
    assert replies[0]["result"]["serverInfo"]["name"] == "shello"
    assert is_gone(int(pid))
    assert [end.stopped for end in Store().events(None, CommandFinished)] == ["interrupt"]


def _named(name):
    return {"name": name, "version": "1"}


def test_a_target_that_the_agent_does_not_pass_on_is_named(shello, tmp_path):
    agent = ("sh", "-c", 'env -u KUBECONFIG -u EDITOR "$0" mcp serve; exit', SHELLO)
    env = shello.env | {"KUBECONFIG": "/etc/prod", "EDITOR": "vi", "AWS_PROFILE": "passed"}

    async def scenario():
        async with client(env, tmp_path, agent) as session:
            return await session.call_tool("run_shell_command", {"command": "ls"})

    _, warning = asyncio.run(scenario()).content
    assert "has set KUBECONFIG, which" in warning.text and "/etc/prod" not in warning.text
