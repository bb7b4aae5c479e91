"""The installed program on all four APIs, and one conversation across them."""

import contextlib
import json

import pytest

from tests.support.model_server import (
    APIS,
    KEY,
    Call,
    Drop,
    Fail,
    ModelServer,
    Stall,
    Think,
    Tokens,
)
from tests.support.terminal import CTRL_C

# Each API is followed once by each of the others.
TOUR = "chat responses chat anthropic chat bedrock responses anthropic responses bedrock anthropic"
TOUR = [*TOUR.split(), "bedrock", "chat"]


def run(command):
    return Call("run_shell_command", command=command)


@pytest.mark.parametrize("api", APIS)
def test_one_question_through_faults_runs_each_command_once(shello, tmp_path, api):
    step = [Think("SECRET THOUGHT"), "Looking.", run("echo x >> runs"), run("expr 6 '*' 7")]
    cut_off = Call.raw("run_shell_command", '{"command": "touch cut')
    with ModelServer(api) as server:
        server.script([*step, Drop()], [*step, Tokens(100, 10)], Fail(429))
        server.script([cut_off, Tokens(200, 5, cached=90)], ["It is 42.", Tokens(300, 5)])
        shello.env |= server.env
        result = shello.run("--yolo", "--format", "json", "-p", "what is it?")
    assert result.returncode == 0, result.stderr
    report = json.loads(result.stdout)
    assert report["answer"] == "It is 42."
    assert (report["usage"]["input_tokens"], report["usage"]["cached_tokens"]) == (600, 90)
    assert result.stderr.count("Retrying") == 2
    assert (tmp_path / "runs").read_text() == "x\n"
    assert not (tmp_path / "cut").exists()
    _, answer, refusal = server.conversation().results
    assert "42" in answer.text and "JSON" in refusal.text
    assert "SECRET THOUGHT" in server.conversation().text


def test_a_refused_key_fails_with_its_remedy_and_is_not_shown(shello):
    with ModelServer() as server:
        server.respond_with(Fail(401, f"Incorrect API key provided: {KEY}"))
        shello.env |= server.env
        result = shello.run("-p", "why?")
    assert (result.returncode, result.stdout, len(server.requests)) == (1, "", 1)
    assert "shello setup" in " ".join(result.stderr.split())
    assert KEY not in result.stderr and "Traceback" not in result.stderr


@pytest.fixture
def servers(shello):
    with contextlib.ExitStack() as stack:
        servers = {api: stack.enter_context(ModelServer(api)) for api in APIS}
        for server in servers.values():
            server.models.append(f"{server.model}-2")
        sections = (server.settings(f"my-{api}") for api, server in servers.items())
        shello.write_settings("provider: my-chat\n" + "".join(sections))
        yield servers


def test_switching_in_every_direction_after_a_call_and_after_ctrl_c(shello, servers):
    terminal = shello.repl("--yolo")
    for stop, api in enumerate(TOUR):
        server = servers[api]
        terminal.run(f"/switch my-{api}")
        # The stall comes with a result unanswered, so that is where the next API takes over.
        server.stalled.clear()
        server.script([Think(f"thought on {api}"), run(f"echo stop-{stop}")], ["Half", Stall()])
        terminal.enter(f"?question {stop}")
        terminal.wait_until(server.stalled.is_set)
        terminal.send(CTRL_C)
        terminal.wait_for_prompt()

        seen = server.conversation()
        assert all(f"question {n}" in seen.text for n in range(stop + 1))
        assert f"stop-{stop}" in seen.last.text
        assert stop == 0 or f"stop-{stop - 1}" in seen.results[-2].text
        assert [other for other in APIS if f"thought on {other}" in seen.text] == [api]


def test_another_model_takes_over_after_ctrl_c_in_the_first_of_two_calls(shello, servers, tmp_path):
    terminal = shello.repl("--yolo")
    for api, server in servers.items():
        terminal.run(f"/switch my-{api}")
        calls = [run(f"touch {api}; sleep 99"), run("touch second")]
        server.script([Think("SECRET THOUGHT"), *calls], Stall(), f"Answered on {api}.")
        terminal.enter("?look")
        terminal.wait_until((tmp_path / api).exists)
        terminal.send(CTRL_C)
        terminal.wait_until(server.stalled.is_set)
        terminal.send(CTRL_C)
        terminal.wait_for_prompt()
        terminal.run(f"/model {server.models[1]}")
        assert f"Answered on {api}." in terminal.run("?and now")

        seen = server.conversation()
        assert seen["model"] == server.models[1]
        assert f"touch {api}" in seen.text and "SECRET THOUGHT" not in seen.text
    assert not (tmp_path / "second").exists()
