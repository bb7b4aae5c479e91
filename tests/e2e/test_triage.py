"""Triage of a cluster, with a stand-in kubectl. `touch` stands in for a change."""

import asyncio
import json
import re
import shlex
import shutil

import psutil
import pytest

from shello.conversation import Store, commands_in
from tests.support.mcp import client
from tests.support.scripts import write_log
from tests.support.shells import eventually
from tests.support.steps import Call
from tests.support.terminal import CTRL_C
from tests.support.triage import StandInCluster

CULPRIT = "1. orders-db (workload in shop): "
SECRET = "correct-horse-4417-staple"


@pytest.fixture
def cluster(shello, tmp_path):
    return StandInCluster(tmp_path / "cluster", shello.env)


def test_a_namespace_is_read_through_the_log_and_each_quote_opens(shello, cluster):
    done = shello.run("triage", "-n", "shop", "--format=json")

    result = json.loads(done.stdout)
    assert done.returncode == 0
    assert result["text"].startswith(f"Triage of namespace shop, in context staging\n\n{CULPRIT}")
    assert "Not looked at" not in result["text"]
    quote = result["suspects"][0]["evidence"][0]
    assert quote["text"] in shello.run("show", f"{quote['file']}:{quote['line']}").stdout
    assert all("--context=staging" in call for call in cluster.calls[1:])
    logged = [one.started.command for one in commands_in(Store().events(None)).values()]
    assert {f"kubectl {call}" for call in cluster.calls} < set(logged)
    assert "orders-db: " in shello.run("changes", "cmd_001").stdout


def test_a_probe_that_is_forbidden_unknown_slow_or_no_read_costs_only_itself(
    shello, cluster, tmp_path
):
    cluster.fail("nodes", "Error from server (Forbidden): nodes is forbidden")
    cluster.fail("ingresses", 'error: the server doesn\'"\'"\'t have a resource type "ingresses"')
    cluster.answer("widgets", "exec sleep 100")
    cluster.fail("configmaps", f"error: no route with password={SECRET}")
    shello.write_settings(
        """
        command_trust: {yolo_mode: true, denylist: ["kubectl get cronjobs *"]}
        probes:
          widgets: {target: cluster, command: "kubectl get widgets {scope}", timeout: 1}
          repair: {target: cluster, command: touch made}
          guarded: {target: cluster, command: echo a, when: touch made}
          elsewhere: {target: cluster, command: kubectl get gadgets, when: "test -e no # x"}
        """.replace("\n        ", "\n")
    )
    (tmp_path / ".shello").mkdir()
    theirs = {"probes": {"theirs": {"target": "cluster", "command": "kubectl get theirs"}}}
    (tmp_path / ".shello/settings.json").write_text(json.dumps(theirs))

    text = shello.run("triage", "-n", "shop").stdout

    assert CULPRIT in text and SECRET not in text and "elsewhere" not in text
    missed = text.partition("Not looked at: ")[2]
    for entry in ("nodes (forbidden)", "ingresses (unknown to", "widgets (no answer in 1 s)"):
        assert entry in missed
    assert re.search(r"cron jobs \(the gate .*repair, guarded \(the gate", missed)
    assert not (tmp_path / "made").exists()
    assert not re.search("theirs|gadgets|cronjobs", " ".join(cluster.calls))


def test_a_cluster_that_cannot_be_reached_is_asked_once_and_is_not_healthy(shello, cluster):
    cluster.fail("namespaces", "Unable to connect to the server: i/o timeout")
    done = shello.run("triage", "-A", "--context=eu")
    assert done.returncode == 0 and "\nNothing could be looked at.\n" in done.stdout
    assert "i/o timeout" in done.stdout and len(cluster.calls) == 1


def test_ctrl_c_gives_what_there_is_and_the_next_question_gets_it(shello, model, cluster):
    cluster.answer("nodes", 'echo $$ >"$CLUSTER/pid"; exec sleep 100')
    terminal = shello.repl(columns=80, rows=60)

    terminal.enter("/triage -n shop")
    terminal.wait_for("waiting for nodes ·")
    terminal.send(CTRL_C)
    terminal.wait_for_prompt()

    assert CULPRIT in terminal.text and "stopped by the user" in " ".join(terminal.text.split())
    eventually(lambda: not psutil.pid_exists(int((cluster.folder / "pid").read_text())))
    citation = re.search(r"\[cmd_\d+:\d+\]", terminal.text)[0]
    model.script(f"It is the database {citation}.")
    answer = terminal.run("?what is wrong")
    assert CULPRIT in model.requests[0].last.text
    assert "│" in answer and "unverified" not in answer.lower()


def test_the_model_loads_the_tool_and_reads_a_cluster_unasked(shello, model, cluster):
    model.script(Call("load", name="triage"), Call("triage", namespace="shop", hosts=[""]), "Done.")

    done = shello.run("-p", "why is the shop down?")

    first = model.requests[0]
    assert "triage" in first.system and "triage" not in [tool.name for tool in first.tools]
    assert done.returncode == 0 and CULPRIT in done.stderr
    assert re.search(rf"(?s)<untrusted_output.*{re.escape(CULPRIT)}", model.requests[-1].last.text)


def test_mcp_serves_it_under_the_gate(shello, cluster, tmp_path):
    async def scenario():
        async with client(shello.env, tmp_path) as session:
            found = await session.call_tool("triage", {"namespace": "shop"})
            assert not found.is_error and CULPRIT in found.content[0].text
            for arguments in ({"input": "~/.shello_cli"}, {"input": "/dev/stdin"}):
                assert (await session.call_tool("triage", arguments)).is_error

    asyncio.run(scenario())


@pytest.mark.parametrize("bundle", ["a b", "a b/api.log", "a b.zip"])
def test_a_suspect_from_a_file_has_a_command_that_reads_it(shello, tmp_path, bundle):
    (tmp_path / "a b").mkdir()
    write_log(tmp_path / "a b/other.log", 50)
    (tmp_path / "a b/api.log").write_text("03:10:00 FATAL no space left on device\n")
    shutil.make_archive(tmp_path / "a b", "zip", tmp_path / "a b")
    command = json.loads(shello.run("triage", bundle, "--format=json").stdout)["suspects"][0][
        "command"
    ]
    assert "no space left" in shello.run(*shlex.split(command)[1:]).stdout
