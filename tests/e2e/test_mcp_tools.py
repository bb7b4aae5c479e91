"""`mcp_servers`, /mcp and /tools."""

import json
import re
import shlex
import socket
import subprocess

import pytest

from shello.conversation import Store
from shello.conversation.events import Judged
from shello.settings import load_settings
from tests.support.mcp import ON_SDK, UNRULY, eventually, is_gone
from tests.support.model_server import Call, ModelServer, Think
from tests.support.scripts import look_up, run
from tests.support.terminal import CTRL_C, CTRL_D

SECRET = "correct-horse-4417-staple"
LOAD = Call("load", name="mcp__ops")


def ops(tool, **arguments):
    return Call(f"mcp__ops__{tool}", **arguments)


def offered(request):
    return {tool.name: tool for tool in request.tools}


class Unruly:
    """The server named `ops`."""

    def __init__(self, shello, diary):
        self._shello, self._diary = shello, diary
        self.argv = [*UNRULY, str(diary)]
        diary.touch()

    def set_up(self, *more, top=None, **config):
        self._shello.env["MINE"] = SECRET
        program, *args = self.argv
        server = {"command": program, "args": [*args, *more], "env": {"API_TOKEN": "${MINE}"}}
        settings = {"mcp_servers": {"ops": server | config}} | (top or {})
        return self._shello.write_settings(json.dumps(settings), "user-settings.json")

    def noted(self, word):
        return re.findall(rf"(?m)^{word} ?(.*)", self._diary.read_text())

    def has_left_nothing(self):
        return all(is_gone(int(pid)) for pid in self.noted("start") + self.noted("child"))


@pytest.fixture
def unruly(shello, tmp_path):
    return Unruly(shello, tmp_path / "diary")


def test_nothing_starts_and_no_sdk_is_imported_until_it_is_used(shello, model, unruly):
    unruly.set_up()
    model.script(run("ls"), "Done.")
    shello.env["PYTHONPROFILEIMPORTTIME"] = "1"
    result = shello.run(stdin="? look\n/mcp\n/tools\n")
    assert "starts on first use" in result.stdout
    assert "mcp__ops" in offered(model.requests[0])["load"].description
    assert not unruly.noted("start")
    assert not re.search(r"(?m)\| +mcp(_types)?$", result.stderr)


def test_results_and_descriptions_are_bounded_marked_and_masked(shello, model, unruly, home):
    unruly.set_up(allow=["*"])
    calls = [ops("logs"), ops("env"), ops("refuse"), ops("fail"), ops("picture"), ops("fork")]

    def send_the_mask_back(request):
        return ops(
            "echo", deep=[{"x": re.search("login with (.*) failed", request.results[1].text)[1]}]
        )

    model.script(LOAD, calls, look_up("cmd_001", lines="777-777"), send_the_mask_back, "Done.")
    result = shello.run("-p", "look")
    assert result.returncode == 0, result.stderr
    assert "SCRIBBLE" not in result.stdout + result.stderr and "Traceback" not in result.stderr

    tools = offered(model.requests[1])
    assert sum(name.startswith("mcp__ops__") for name in tools) == 12
    description = tools["mcp__ops__logs"].description
    assert len(description) < 2000 and "\x1b" not in description
    assert description.count("</untrusted_output>") == 1 and "_output>\nThis tool" in description
    results = [result.text for result in model.requests[-1].results]
    loaded, logs, env, refused, failed, picture, _, excerpt, masked = results
    assert "Be brief.\n</untrusted_output>" in loaded
    assert "ERROR login" in logs and "request 777 served" in excerpt
    assert all(len(text) < 20_000 and "<untrusted_output" in text for text in (logs, refused))
    assert "API_TOKEN" in env and "OPENAI" not in env and "MINE" not in env and f"{home} " in env
    assert "no such dashboard" in failed
    assert "image/png" in picture and "640" in picture and "AAAA" not in picture
    assert "holds a mask" in masked and "echo" not in unruly.noted("call")
    assert SECRET not in model.requests[-1].text + repr(list(Store().events(None)))
    assert len(unruly.noted("start")) == 1
    eventually(unruly.has_left_nothing)


@pytest.mark.parametrize("api", ["anthropic", "bedrock"])
def test_odd_names_reach_the_right_tool_and_a_big_server_loads_by_the_tool(shello, unruly, api):
    unruly.set_up("300", allow=["get*", "long*"])

    def names_in(request):
        return re.findall(r"(?m)^(mcp__ops__(?:get|long)\w+):", request.results[0].text)

    with ModelServer(api) as model:
        shello.env |= model.env
        model.script(
            [Think("Load it."), LOAD],
            lambda request: [Call("load", name=name) for name in names_in(request)],
            lambda request: [Call(name) for name in names_in(request)],
            "Done.",
        )
        assert shello.run("-p", "look").returncode == 0
    assert "mcp__ops__filler299" in model.requests[-1].results[0].text
    assert len(model.requests[-1].tools) == len(model.requests[0].tools) + 3
    assert unruly.noted("call") == ["get.thing/v2", "get_thing_v2", "long" * 30]


def test_a_server_that_dies_or_hangs_costs_one_call(shello, model, unruly):
    unruly.set_up(allow=["*"], timeout=2)
    calls = [ops("fork"), ops("die"), ops("echo", n=1), ops("hang", seconds=300), ops("echo", n=2)]
    model.script(calls, "Done.")  # with no `load`, as in a resumed conversation
    assert shello.run("-p", "look").returncode == 0
    _, died, first, hung, second = (result.text for result in model.requests[-1].results)
    assert "it exited" in died and "panic: bad token" in died and SECRET not in died
    assert "no answer in 2 s" in hung and "outcome is unknown" in hung
    assert '{"n": 1}' in first and '{"n": 2}' in second
    assert unruly.noted("call") == ["fork", "die", "echo", "hang", "echo"]
    eventually(unruly.has_left_nothing)


def test_a_server_that_cannot_start_says_why(shello, model):
    crash = f"echo 'bad password={SECRET}' >&2; exit 1"
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        servers = {
            "absent": {"command": "no-such-program"},
            "unset": {"command": "sh", "env": {"A": "${NOT_SET}"}},
            "crash": {"command": "sh", "args": ["-c", crash]},
            "mute": {"command": "sh", "args": ["-c", "cat >/dev/null"], "timeout": 1},
            "down": {"url": f"http://127.0.0.1:{closed.getsockname()[1]}/mcp"},
        }
        shello.write_settings(json.dumps({"mcp_servers": servers}), "user-settings.json")
        model.script([Call("load", name=f"mcp__{name}") for name in servers], "Done.")
        result = shello.run(stdin="? look\n/mcp\n")
    absent, unset, crashed, mute, down = (result.text for result in model.requests[-1].results)
    assert "no-such-program is not on PATH" in absent and "NOT_SET" in unset
    assert "it exited" in crashed and "bad password" in crashed.partition("<untrusted")[2]
    assert SECRET not in crashed
    assert "no answer in 1 s" in mute and "the connection failed" in down
    assert len(re.findall(r"(?m)^\w+ +failed ", result.stdout)) == 5
    assert not result.stderr


def test_servers_on_the_sdk_over_stdio_and_http(shello, model):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        argv = [*ON_SDK, str(listener.fileno())]
        http = subprocess.Popen(argv, pass_fds=[listener.fileno()], env=shello.env)
    shello.env |= {"MINE": SECRET, "HTTP_PROXY": model.origin}  # which is no proxy
    model.script(
        Call("mcp__local__query", expression="up"),
        Call("mcp__far__query", expression="down"),
        Call("mcp__far__whoami"),
        "Done.",
    )
    lines = [
        f"/mcp add local {shlex.join(ON_SDK)}",
        f"/mcp add far {url} 'Authorization: Bearer ${{MINE}}'",
        f"/mcp add stranger {url}",
        "? look",
    ]
    try:
        result = shello.run("--yolo", stdin="\n".join(lines))
    finally:
        http.kill()
        http.wait()
    local, far, identity = (result.text for result in model.requests[-1].results)
    assert "up = 42" in local and "down = 42" in far
    assert "you are " in identity and SECRET not in identity
    assert "refused the credentials in its headers (HTTP 401)" in result.stdout


def test_a_call_asks_until_it_is_allowed_and_ctrl_c_cancels(shello, model, unruly):
    model.script(ops("echo", n=1), ops("echo", n=2), ops("hang"), "It hung.")
    terminal = shello.repl()
    assert "running, with 12 tools" in terminal.run(f"/mcp add ops {shlex.join(unruly.argv)}")
    terminal.enter("? look")
    terminal.wait_for("[K] Always allow: mcp__ops__echo")
    assert 'mcp__ops__echo {"n": 1}' in terminal.text and not unruly.noted("call")
    terminal.send("k")
    terminal.wait_for("[K] Always allow: mcp__ops__hang")
    terminal.send("a")
    terminal.wait_until(lambda: "hang" in unruly.noted("call"))
    terminal.send(CTRL_C)
    terminal.wait_for("It hung.")
    terminal.wait_for_prompt()
    eventually(lambda: unruly.noted("cancelled"))
    outcomes = [event.outcome for event in Store().events(None, Judged)]
    assert outcomes == ["approved", "unasked", "approved"]

    assert re.search("mcp__ops__echo +allowed", terminal.run("/tools"))
    assert "running" in terminal.run("/mcp restart ops")
    assert "Removed ops" in terminal.run("/mcp remove ops")
    assert unruly.has_left_nothing()
    assert "mcp__ops" not in shello.run("config").stdout
    assert "SCRIBBLE" not in terminal.text

    terminal.enter(f"/mcp add slow sh -c 'echo start $$ >>{unruly.argv[-1]}; sleep 300'")
    terminal.wait_until(lambda: len(unruly.noted("start")) == 3)
    terminal.send(CTRL_C)
    terminal.wait_for_prompt()
    terminal.send(CTRL_D)
    assert terminal.wait_for_exit() == 0
    assert unruly.has_left_nothing()


def test_a_servers_word_spares_no_question_and_read_only_refuses_changes(shello, model, unruly):
    unruly.set_up(allow=["echo"])
    model.script(ops("logs"), "Done.", ops("echo"), "Done.")
    assert shello.run(stdin="? one\n/mode read-only\n? two\n").returncode == 3
    assert [event.went_ahead for event in Store().events(None, Judged)] == [False, False]
    assert not unruly.noted("call")


def test_a_hidden_tool_is_refused_everywhere_and_stays_hidden(shello, model, unruly, tmp_path):
    unruly.set_up()
    inquire = Call("investigate", inquiries=["list the files"])
    model.script([LOAD, ops("echo"), run("touch made"), inquire], run("ls"), "None.", "Done.")
    model.script(ops("env"), "Done.")
    lines = ["/mcp start ops", "/tools hide echo run_shell_command", "? one", "/tools hide ops"]
    output = shello.run("--yolo", stdin="\n".join([*lines, "? two", "/tools hide nil"])).stdout
    assert "There is no tool named nil" in output
    _, _, in_sub_agent, first, _, second = model.requests
    refusals = [*first.results[1:3], in_sub_agent.last, second.last]
    assert all("the user has hidden" in result.text for result in refusals)
    assert "mcp__ops__env" in offered(first) and "mcp__ops__echo" not in offered(first)
    assert not any("run_shell_command" in offered(request) for request in model.requests)
    assert "mcp__ops" not in repr(second.tools)
    assert not unruly.noted("call") and not (tmp_path / "made").exists()

    before, after = shello.run(
        stdin="/tools\n/tools show run_shell_command\n/tools\n"
    ).stdout.split("✓")
    assert re.search("run_shell_command +hidden", before)
    assert re.search("run_shell_command +offered", after) and re.search("mcp__ops +hidden", after)


def test_a_projects_server_waits_to_be_accepted_and_runs_there(shello, model, unruly, tmp_path):
    (tmp_path / ".shello").mkdir()
    (tmp_path / ".shello/settings.json").write_text(unruly.set_up(allow=["env"]).read_text())
    unruly.set_up().unlink()
    assert "no MCP server named ops" in shello.run(stdin="/mcp start ops\n").stdout
    assert not unruly.noted("start")

    load_settings(tmp_path).unaccepted.accept()
    model.script(ops("env"), "Done.")
    assert "settings.json" in shello.run(stdin="? look\n/mcp remove ops\n").stdout
    assert f"{tmp_path} " in model.requests[-1].last.text
