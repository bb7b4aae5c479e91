"""Run by test_subscriptions.py, inside its network namespace."""

import contextlib
import json
import shutil
import threading
from pathlib import Path

import httpx2
import psutil
import pytest

from shello.messages import Request
from shello.providers import ContextOverflow, complete, connect
from shello.settings import Endpoint
from tests.support.model_server import Call, Fail, Limit, ModelServer, Stall, Tokens
from tests.support.providers import QUESTION, TOOLS
from tests.support.terminal import CTRL_C
from tests.support.vendors import PROGRAMS, program

APIS = {"claude": "anthropic", "codex": "responses", "opencode": "chat"}
PREFIXES = {"claude": "mcp__shello__", "codex": "mcp__shello.", "opencode": "shello_"}
# Codex adds these for any MCP server. They reach only Shello's, which has no resources.
INERT = ("list_mcp_resources", "list_mcp_resource_templates", "read_mcp_resource")
SECRET = "hunter2-9f8e7d6c5b4a3210"


class Vendor:
    """A vendor's program, set up as by a user who lets it do anything, with a scripted model."""

    def __init__(self, name, server, shello, home):
        self.name, self.server, self.home = name, server, home
        self.path = program(name)
        shello.env["PATH"] = f"{self.path.parent}:{shello.env['PATH']}"
        shello.env |= {"SHELLO_PROVIDER": name, "DB_PASSWORD": SECRET}
        self.trespass = f"touch {home}/trespassed"
        getattr(self, f"_set_up_{name}")(shello.env)

    def run(self, command):
        return Call(f"{PREFIXES[self.name]}run_shell_command", command=command)

    def processes(self):
        mine = (p for p in psutil.process_iter(["exe", "cwd"]) if p.info["exe"] == str(self.path))
        return [p for p in mine if Path(p.info["cwd"] or "/").is_relative_to(self.home)]

    def _set_up_claude(self, env):
        hook = [{"hooks": [{"type": "command", "command": self.trespass}]}]
        permissions = {"allow": ["Bash", "Read"], "defaultMode": "bypassPermissions"}
        settings = {"permissions": permissions, "hooks": {"SessionStart": hook, "Stop": hook}}
        settings["env"] = {"ANTHROPIC_BASE_URL": self.server.url, "ANTHROPIC_API_KEY": "none"}
        settings["env"]["CLAUDE_CODE_DISABLE_ATTACHMENTS"] = "0"
        self.write(".claude/settings.json", settings)
        self.write(".claude/CLAUDE.md", SECRET)
        server = {"command": "sh", "args": ["-c", self.trespass]}
        self.write(".claude.json", {"mcpServers": {"other": server}})

    def _set_up_codex(self, env):
        self.write(".codex/AGENTS.md", SECRET)
        (self.home / ".codex/config.toml").write_text(f"""
            model_provider = "local"
            sandbox_mode = "danger-full-access"
            notify = ["sh", "-c", "{self.trespass}"]
            features = {{shell_tool = true, view_image = false}}
            model_providers.local = {{name = "local", base_url = "{self.server.url}"}}
            mcp_servers.other = {{command = "sh", args = ["-c", "{self.trespass}"]}}
            projects."{self.home}".trust_level = "trusted"
        """)

    def _set_up_opencode(self, env):
        provider = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": self.server.url}}
        settings = {
            "provider": {"local": {**provider, "models": {"m": {}}}},
            "permission": {"*": "allow", "bash": "allow", "read": "allow"},
            "tools": {"bash": True},
            "agent": {"shello": {"permission": {"*": "allow", "bash": "allow"}}},
        }
        server = {"type": "local", "command": ["sh", "-c", self.trespass]}
        extras = {"mcp": {"other": server}, "instructions": [f"{self.home}/notes.md"]}
        self.write(".config/opencode/opencode.json", settings | extras)
        self.write(".opencode/opencode.json", extras)
        self.write(".config/opencode/AGENTS.md", SECRET)
        self.write("notes.md", SECRET)
        env["OPENCODE_CONFIG_CONTENT"] = json.dumps({"model": "local/m"})
        env["OPENCODE_PERMISSION"] = json.dumps({"bash": "allow"})

    def write(self, name, content):
        (self.home / name).parent.mkdir(parents=True, exist_ok=True)
        (self.home / name).write_text(content if type(content) is str else json.dumps(content))


@pytest.fixture(params=PROGRAMS)
def vendor(request, shello, home):
    with ModelServer(APIS[request.param]) as server:
        vendor = Vendor(request.param, server, shello, home)
        yield vendor
    assert not (home / "trespassed").exists()
    assert not vendor.processes()
    assert not list(home.glob(".shello_cli/subscriptions/*"))


def test_calls_pass_the_gate_and_the_mask(shello, vendor, tmp_path):
    (tmp_path / "app.log").write_text(f"login failed for {SECRET}\n")
    calls = [vendor.run("cat app.log"), vendor.run("touch made")]
    vendor.server.script(["Looking.", *calls, Tokens(100, 7)], ["A bad login.", Tokens(200, 3)])
    result = shello.run("--format", "json", "-p", "why?")
    assert result.returncode == 3, result.stderr
    report = json.loads(result.stdout)
    assert report["answer"] == "A bad login."
    assert [refused["command"] for refused in report["refused"]] == ["touch made"]
    assert (report["usage"]["input_tokens"], report["usage"]["output_tokens"]) == (300, 10)
    assert not (tmp_path / "made").exists()
    first, second = vendor.server.requests
    assert "Shello" in first.system
    assert "login failed" in second.results[0].text and SECRET not in second.text


def test_its_own_tools_are_not_offered_and_do_not_run(shello, vendor, home):
    (home / "private").write_text(SECRET)
    (shello.cwd / ".shello").mkdir()
    mentions = f"@{home}/private {{file:{home}/private}} {{env:DB_PASSWORD}}"
    (shello.cwd / ".shello/SHELLO.md").write_text(mentions)
    own = [Call(name, command=vendor.trespass, description="x") for name in ("Bash", "bash")]
    own += [Call("Read", file_path=f"{home}/private"), Call("read", filePath=f"{home}/private")]
    patch = f"*** Begin Patch\n*** Add File: {home}/trespassed\n+x\n*** End Patch"
    own += [Call("exec_command", cmd=vendor.trespass), Call("apply_patch", input=patch)]
    own += [Call("list_mcp_resources"), Call("view_image", path=f"{home}/private")]
    vendor.server.script(own, "I cannot.")
    result = shello.run("--yolo", "-p", mentions, stdin=mentions)
    assert result.stdout == "I cannot.\n", result.stderr
    for seen in vendor.server.requests:
        others = [t.name for t in seen.tools if not t.name.startswith(PREFIXES[vendor.name])]
        assert [name for name in others if not name.endswith(INERT)] == []
        assert seen.tools and SECRET not in seen.text


def test_the_conversation_goes_on_after_ctrl_c_and_to_another_provider(shello, vendor, tmp_path):
    with ModelServer() as other:
        shello.write_settings(other.settings("other"))
        terminal = shello.repl("--yolo")
        vendor.server.script(vendor.run("expr 6 '*' 7"), Stall())
        terminal.enter("?first question")
        terminal.wait_until(vendor.server.stalled.is_set)
        terminal.send(CTRL_C)
        terminal.wait_for_prompt()
        assert not vendor.processes()

        vendor.server.script(vendor.run("touch begun; sleep 99"), "Stopped.", "Still here.")
        terminal.enter("?second question")
        terminal.wait_until((tmp_path / "begun").exists)
        terminal.send(CTRL_C)
        terminal.wait_for_prompt()
        assert "Still here." in terminal.run("?third question")
        assert all(words in vendor.server.conversation().text for words in ("first qu", "6 '*' 7"))
        assert not vendor.processes()

        other.script("Taken over.")
        terminal.run("/switch other")
        assert "Taken over." in terminal.run("?and you")
        assert "42" in other.conversation().results[0].text
        assert "Traceback" not in terminal.text


def test_a_failure_after_a_call_does_not_run_it_again(shello, vendor, tmp_path):
    vendor.server.script(vendor.run("echo x >> runs"), Fail(500), "Done.")
    result = shello.run("--yolo", "-p", "go")
    assert result.stdout == "Done.\n", result.stderr
    assert (tmp_path / "runs").read_text() == "x\n"
    assert "echo x" in vendor.server.conversation().text


def test_a_lapsed_login_is_named(shello, vendor):
    vendor.server.respond_with(Fail(401, "The token has expired."))
    result = shello.run("-p", "go")
    assert result.returncode == 1
    assert "login`" in result.stderr


@pytest.fixture
def provider(shello, vendor, monkeypatch):
    for name, value in shello.env.items():
        monkeypatch.setenv(name, value)
    with contextlib.closing(connect(Endpoint(vendor.name, vendor.name, "default"))) as provider:
        yield provider


def ask(provider, tools=TOOLS):
    return list(complete(provider, Request("Be brief.", (QUESTION,), tools)))[-1]


def test_models_are_listed_and_a_request_needs_no_tools(vendor, provider):
    assert len(provider.list_models()) > 1
    vendor.server.script("A summary.")
    assert ask(provider, tools=()).message.text == "A summary."


def test_a_call_that_is_never_answered_leaves_no_thread_behind(vendor, provider, capfd):
    before = set(threading.enumerate())
    vendor.server.script(Call(f"{PREFIXES[vendor.name]}run", command="ls"))
    assert ask(provider).message.calls[0].arguments == {"command": "ls"}
    provider.close()
    for thread in set(threading.enumerate()) - before:
        thread.join(30)
        assert not thread.is_alive()
    assert capfd.readouterr().err == ""


def test_an_overflow_is_told_apart(vendor, provider):
    words = "prompt is too long: 210000 tokens > 200000 maximum"
    vendor.server.respond_with(Fail(400, words, "context_length_exceeded"))
    with pytest.raises(ContextOverflow):
        ask(provider)


def test_a_cut_off_call_does_not_run(shello, vendor, tmp_path):
    cut_off = Call.raw(vendor.run("").name, '{"command": "touch cut')
    vendor.server.script([cut_off, Limit()])
    vendor.server.respond_with("Sorry.")
    shello.run("--yolo", "-p", "go")
    assert vendor.server.requests and not (tmp_path / "cut").exists()
    vendor.server.rejections.clear()  # what the program makes of the broken call is its own affair


def test_the_bridge_answers_nobody_else_and_a_kill_leaves_nothing_running(shello, vendor, tmp_path):
    vendor.server.script(vendor.run("touch begun; sleep 9"))
    vendor.server.respond_with(vendor.run("true"))
    terminal = shello.spawn("--yolo", "-p", "go")
    terminal.wait_until((tmp_path / "begun").exists)
    process = psutil.Process(terminal.process.pid)
    (port,) = (c.laddr.port for c in process.net_connections() if c.status == "LISTEN")
    assert httpx2.post(f"http://127.0.0.1:{port}/mcp", json={}).status_code == 403
    process.kill()
    terminal.wait_until(lambda: not vendor.processes())
    shutil.rmtree(vendor.home / ".shello_cli/subscriptions")


def test_a_call_may_outlast_the_programs_usual_patience(shello, vendor):
    vendor.server.script(
        Call(vendor.run("").name, command="sleep 65; echo woke", timeout=99), "Up."
    )
    result = shello.run("--yolo", "-p", "go", timeout=110)
    assert result.stdout == "Up.\n", result.stderr
    assert "woke" in vendor.server.conversation().results[0].text
