"""Sources through the program, against a stand-in. The rigs have real ones."""

import asyncio
import json
import re
from typing import get_args

import pytest
import yaml

from shello.settings.schema import SourceTypeName
from tests.support.alerts import error_ratio
from tests.support.http_service import HttpService
from tests.support.mcp import client
from tests.support.settings import use_keyring
from tests.support.steps import Call, Say
from tests.support.web_search import searxng

TOKEN = "vq81Lm0Zt5Rk2Wp7"
MAX_FIXED_CHARS = 4500


@pytest.fixture
def metrics(shello):
    def answer(request):
        sent = request.headers.get("authorization")
        return error_ratio(request) if sent == f"Bearer {TOKEN}" else (401, f"bad: {sent}".encode())

    with HttpService(answer) as service:
        config = {"type": "prometheus", "url": service.url, "token": "${MINE}"}
        shello.write_settings(yaml.safe_dump({"sources": {"metrics": config}}))
        shello.env["MINE"] = TOKEN
        yield service


def test_a_reply_has_findings_lines_and_sql(shello, metrics):
    done = shello.run("source", "metrics", "error_ratio", "--format", "json")
    finding = json.loads(done.stdout)["findings"][0]
    assert "checkout-2} rose from 0.01" in finding["text"]
    line = finding["line"]
    assert '"0.40' in shello.run("show", "cmd_001", "--lines", f"{line}-{line}").stdout
    sql = "select pod, min(line) as line from cmd_001 where value > 0.1 group by 1"
    rows = json.loads(shello.run("query", sql, "--format", "json").stdout)
    assert rows == [{"pod": "checkout-2", "line": line}]


def test_the_slash_command_takes_a_query_as_typed(shello, metrics):
    query = """sum by (pod) (error_ratio{a="it's --since"})"""
    lines = [f"/source metrics {query} --since 3h", "/source metrics --list metrics err"]
    done = shello.run(stdin="\n".join([*lines, "/source metrics rate(x", "/source logs x"]))
    assert (metrics.received[0].params["query"], metrics.received[0].params["step"]) == (
        query,
        "60",
    )
    assert re.search(r"pod=checkout-2 │▁+█+ +max 0.40", done.stdout)
    assert "\nerror_ratio\n" in done.stdout and "ALERTS" not in done.stdout
    assert "metrics answered 400: 1:7: unclosed bracket" in done.stdout
    assert "no source named 'logs'. The sources are: metrics." in done.stdout


def test_the_model_loads_the_tool_and_cites_a_reply(shello, model, metrics, home):
    def cite(seen):
        line = re.search(r"rose from .*; line (\d+)", seen.results[-1].text)[1]
        return Say(f"checkout-2 fails [cmd_002:{line}].")

    model.script(
        Call("load", name="source"),
        Call("source", name="metrics", query="rate(x"),
        Call("source", name="metrics", query="error_ratio", since="2h"),
        cite,
    )
    done = shello.run("-p", "why?")
    assert done.returncode == 0 and "unverified" not in done.stdout + done.stderr
    first, last = model.requests[0], model.requests[-1]
    assert "PromQL" not in first.text and "metrics: Prometheus. query: PromQL" in last.text
    assert re.search(r"(?s)<untrusted_output.*unclosed bracket", last.results[1].text)
    stored = b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())
    assert TOKEN not in last.text and metrics.url not in last.text and TOKEN.encode() not in stored


def test_the_fixed_prompt_and_tools_stay_small_with_every_type_of_source(shello, model):
    sources = {name: {"type": name, "description": "x" * 200} for name in get_args(SourceTypeName)}
    shello.write_settings(yaml.safe_dump({"sources": sources}))
    model.script(Say("Hello."))
    shello.run(stdin="?hi\n")
    request = model.requests[0]
    tools = json.dumps(request["tools"], separators=(",", ":"))
    assert "source: query" in tools
    assert len(request["messages"][0]["content"] + tools) < MAX_FIXED_CHARS


def test_the_tool_is_served_over_mcp(shello, metrics, tmp_path):
    async def scenario():
        async with client(shello.env, tmp_path) as session:
            return await session.call_tool("source", {"name": "metrics", "query": "error_ratio"})

    assert "checkout-2} rose" in asyncio.run(scenario()).content[0].text


def test_setup_proves_a_source_and_doctor_checks_it(shello, metrics, home):
    use_keyring(shello, "Working")
    settings = shello.write_settings("# mine\n")
    tries = [
        f"{metrics.url}/graph?g0.expr=up",
        "token",
        "wrong-token-1",
        "again",
        "",
        "token",
        TOKEN,
    ]
    done = shello.run("setup", "source", stdin="\n".join(["prometheus", "", *tries, ""]))
    assert "answered 401: bad: Bearer [credential]" in done.stdout
    assert "Prometheus answers queries" in done.stdout and "the system keyring" in done.stdout
    assert yaml.safe_load(settings.read_text()) == {
        "sources": {"metrics": {"type": "prometheus", "url": metrics.url}}
    }
    assert re.search("✓ source +metrics: Prometheus answers", shello.run("doctor").stdout)
    assert len(metrics.received) == 3


def test_the_models_web_search_is_masked_and_shown_and_its_results_are_untrusted(shello, model):
    secret = "ghp_" + "a1B2c3D4e5F6" * 3
    with HttpService(searxng) as engine, HttpService(lambda _: b"") as proxy:
        shello.write_settings(
            json.dumps({"sources": {"web": {"type": "searxng", "url": engine.url}}})
        )
        shello.env["http_proxy"] = proxy.url
        model.script(
            Call("load", name="source"),
            Call("source", name="web", query=f"too many clients {secret} [masked:token:0a1b2c]"),
            Call("run_shell_command", command="curl http://blog.invalid/fix"),
            Say("Use a pool."),
        )
        done = shello.run("-p", "why?")
    assert [one.params["q"] for one in engine.received] == ["too many clients"]
    assert "source web 'too many clients'\n" in done.stderr and secret not in done.stderr
    _, found, refused = model.requests[-1].results
    assert re.search(r"(?s)<untrusted_output.*max_connections", found.text)
    assert found.text.count("</untrusted_output>") == 1
    assert "needs a person's approval" in refused.text and not proxy.received
