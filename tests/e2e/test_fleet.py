"""Many machines, with stand-ins for ssh and kubectl. `touch` stands in for a change."""

import json
import os
import re
import signal

import psutil
import pytest

from shello.conversation import Store, commands_in
from tests.support.fleet import Fleet
from tests.support.fleet_logs import POOL_ERROR, service_log
from tests.support.scripts import look_up
from tests.support.shells import eventually
from tests.support.steps import Call
from tests.support.terminal import CTRL_C

DIALOG = "[D] Deny"
HOSTS = ["web1", "web2", "web3"]
WAIT = "touch began; echo $$ >pid; exec sleep 100"


@pytest.fixture
def fleet(shello, tmp_path):
    fleet = Fleet(tmp_path / "fleet", shello.env)
    fleet.add(*HOSTS, disk="/data 41% used\n")
    return fleet


def each(**arguments):
    return Call("each", **arguments)


def ask(terminal, model, call, key=None):
    """Has the model make one call, and gives the dialog if a key is to answer one."""
    model.script(call, "Done.")
    dialogs = terminal.text.count(DIALOG)
    terminal.enter("?look")
    if key:
        terminal.wait_until(lambda: terminal.text.count(DIALOG) > dialogs)
        dialog = terminal.text.rpartition("APPROVAL REQUIRED")[2]
        terminal.send(key)
    terminal.wait_for_prompt()
    return dialog if key else None


def test_there_is_one_digest_and_each_target_has_a_cache_id(shello, fleet):
    fleet.add("web4", disk="/data 98% used\n")
    result = shello.run("each", "-H", "web{1..5},web1", "--", "echo I am $HOST; cat disk")
    assert result.returncode == 1
    assert result.stdout.startswith("3 of 5 hosts alike, 1 different, 1 did not answer.")
    odd = re.search(r"Different.*web4 \((cmd_\d+)\)\n.*:2\] /data 98% used", result.stdout)
    assert re.search(r"Did not answer.*web5.*\n.*Connection refused", result.stdout)
    assert shello.run("show", odd[1]).stdout == "I am web4\n/data 98% used\n"
    roster = shello.run(*result.stderr.splitlines()[-1].split()[1:]).stdout
    assert re.search(rf"web4 +{odd[1]} +exit code 0", roster)
    assert len(fleet.calls) == 5


def test_with_no_id_show_and_errors_mean_the_fleet_run_and_not_its_last_target(shello, fleet):
    shown = shello.run(stdin="/each -H web1,web2 -- cat disk\n/show\n/errors\n").stdout
    assert len(re.findall(r"web[12] +cmd_00[23] +exit code 0", shown)) == 2
    assert "/show cmd_001 lists their ids" in shown


def test_words_stay_words_and_hosts_can_come_from_a_file(shello, fleet, tmp_path):
    (tmp_path / "hosts").write_text("# web\r\nweb1\r\n\r\nweb2 # spare\r\n", encoding="utf-16")
    result = shello.run("each", "--hosts-file", "hosts", "--", "echo", "a;  touch b", "$HOST")
    assert (result.returncode, fleet.having("b")) == (0, [])
    assert "2 of 2 hosts alike" in result.stdout
    assert "a;  touch b $HOST" in result.stdout


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--hosts=web1,-V", "true"], "not the name of a host"),
        (["--hosts=sam@-V", "true"], "not the name of a host"),
        (["--hosts=web1;true", "true"], "not the name of a host"),
        (["--hosts=web{1..999999999}", "true"], "over 1,000 hosts"),
        (["--hosts=web1"], "Give a command"),
        (["true"], "either hosts or a selector"),
        (["-l", "a=b", "--since", "yesterday"], "such as 15m"),
        (["--hosts-file", "nowhere", "true"], "Cannot read"),
    ],
)
def test_bad_input_runs_nothing(shello, fleet, words, message):
    result = shello.run("each", *words)
    assert (result.returncode, fleet.calls) == (2, [])
    assert message in result.stderr


def test_no_more_run_at_once_than_asked(shello, fleet):
    fleet.add("web4", "web5", "web6")
    script = "echo + >>../turns; sleep 0.1; echo - >>../turns"
    assert shello.run("each", "-P", "2", "-H", "web{1..6}", script).returncode == 0
    turns = (fleet.folder / "turns").read_text().split()
    assert len(turns) == 12
    assert max(turns[:n].count("+") - turns[:n].count("-") for n in range(12)) <= 2


def test_a_timeout_stops_a_read_but_never_a_change(shello, fleet):
    read = shello.run("each", "--timeout", "0.2", "-H", "web1", "sleep 100")
    assert "Did not answer (1), stopped after 0.2 s: web1" in read.stdout
    change = shello.run("each", "--timeout", "0.2", "-H", "web1", "sleep 0.6; touch made")
    assert (change.returncode, fleet.having("made")) == (0, ["web1"])


def test_a_read_that_hangs_does_not_hold_up_the_answer(shello, fleet):
    fleet.add("web4")
    os.mkfifo(fleet.folder / "web4/disk")
    result = shello.run("each", "-H", "web{1..4}", "cat disk")
    assert "3 of 4 hosts alike, 1 did not answer" in result.stdout
    assert re.search("long silent.*: web4", result.stdout)


def test_ctrl_c_stops_all_and_starts_no_more(shello, fleet):
    terminal = shello.repl()
    terminal.enter(f"/each -P 2 -H web1,web2,web3 -- {WAIT}")
    terminal.wait_for("0 of 3 · waiting for web1, web2")
    eventually(lambda: len(fleet.having("pid")) == 2)
    terminal.send(CTRL_C)
    terminal.wait_for_prompt()
    assert "stopped by the user, outcome unknown: web1" in terminal.text
    assert "not started: web3" in terminal.text and "may still be running" in terminal.text
    assert fleet.having("began") == ["web1", "web2"]
    assert not any(psutil.pid_exists(int(path.read_text())) for path in fleet.folder.glob("*/pid"))


def test_a_crash_leaves_unknown_outcomes_only_where_it_had_begun(shello, fleet):
    terminal = shello.spawn(
        "each", "-P", "1", "-H", "web1,web2,web3", f"test $HOST = web1 || {{ {WAIT}; }}"
    )
    terminal.wait_until(lambda: fleet.having("pid"))
    terminal.close()
    commands = commands_in(Store().events(Store().resolve("latest"))).values()
    assert [(command.started.targets, command.status) for command in commands] == [
        (("ssh web1", "ssh web2", "ssh web3"), "outcome unknown"),
        (("ssh web1",), "exit 0"),
        (("ssh web2",), "outcome unknown"),
    ]


def test_a_run_that_is_told_to_end_logs_the_end_of_all_that_had_begun(shello, fleet):
    terminal = shello.spawn("each", "-P", "1", "-H", "web1,web2", WAIT)
    terminal.wait_until(lambda: fleet.having("pid"))
    terminal.process.kill(signal.SIGTERM)
    assert terminal.wait_for_exit() == 128 + signal.SIGTERM
    commands = commands_in(Store().events(Store().resolve("latest"))).values()
    assert [command.status for command in commands] == ["stopped, outcome unknown"] * 2


def test_one_production_host_among_others_has_the_banner(shello, model, fleet):
    fleet.add("prod-web1")
    change = each(hosts=["web1", "prod-web1"], command="touch made")
    terminal = shello.repl()
    ask(terminal, model, change, "d")
    assert "PRODUCTION" in terminal.text


def test_what_the_user_types_asks_only_if_it_is_critical(shello, fleet):
    shello.write_settings("command_trust:\n  denylist: ['touch grave']\n")
    refused = shello.run("each", "-H", "web1", "ls && touch grave")
    assert (refused.returncode, fleet.calls) == (3, [])
    terminal = shello.repl()
    assert "2 of 2 hosts alike" in terminal.run("/each -H web1,web2 -- echo 'a  b' | tee made")
    assert (fleet.folder / "web2/made").read_text() == "a  b\n"
    terminal.enter("/each -H web1,web2 -- touch grave")
    terminal.wait_for(DIALOG)
    assert "CRITICAL" in terminal.text
    terminal.send("d")
    terminal.wait_for("Not run")
    assert fleet.having("grave") == []


def test_the_first_use_of_a_host_asks_and_later_reads_do_not(shello, model, fleet):
    terminal = shello.repl()
    read = each(hosts=["web1", "web2"], command="cat disk", is_safe=True)
    terminal.run("/mode ai")
    assert "ssh web1, web2" in ask(terminal, model, read, "d")
    assert fleet.calls == []
    assert "first use of 2 hosts" in ask(terminal, model, read, "a")
    terminal.run("/mode ask")
    ask(terminal, model, read)
    assert len(fleet.calls) == 4
    assert "1 host: web3" in ask(terminal, model, each(hosts=HOSTS, command="cat disk"), "d")
    for command in ("touch made", "env", "ssh web3 uptime"):
        assert command in ask(terminal, model, each(hosts=["web1"], command=command), "d")
    assert len(fleet.calls) == 4


def test_the_pods_that_were_approved_are_those_that_run(shello, model, fleet):
    (fleet.folder / "context").write_text("prod-eu\n")
    fleet.list_pods("web1", "web2", containers=("app", "proxy"))
    model.script(each(selector="app=web", command="touch made"), "Done.")
    terminal = shello.repl()
    terminal.enter("?fix them")
    terminal.wait_for(DIALOG)
    for part in ("PRODUCTION", "kubernetes prod-eu/shop", "pod web1, web2"):
        assert part in terminal.text
    (fleet.folder / "context").write_text("other\n")
    fleet.list_pods(*HOSTS)
    terminal.send("a")
    terminal.wait_for("Done.")
    assert fleet.having("made") == ["web1", "web2"]
    scope = "--context=prod-eu --namespace=shop --container=app"
    assert f"exec web2 {scope} -- sh -c touch made" in fleet.calls
    assert "web2/app" in terminal.text and "and not in: proxy" in model.conversation().last.text


def test_the_model_reads_logs_unasked_and_can_cite_what_it_was_shown(shello, model, fleet):
    for seed, pod in enumerate(HOSTS):
        fleet.add(pod, log=service_log(seed, 900, errors=0))
    fleet.add(
        "web4", log=service_log(9, 900, errors=0, odd=f"{POOL_ERROR} password=hunter2hunter2")
    )
    fleet.list_pods(*HOSTS, "web4", "web5")
    model.script(
        each(selector="app=web", since="15m", merge=True, parallel=1),
        look_up("cmd_007", grep="exhausted"),
        "It is web4 [cmd_005:601], and not [cmd_005:300].",
    )
    result = json.loads(shello.run("-p", "why?", "--format", "json").stdout)
    digest, merged = model.conversation(1).last.text, model.conversation(2).last.text
    assert "3 of 5 pods alike, 1 different, 1 did not answer" in digest
    assert "is waiting to start" in digest
    assert "Merged by time: cmd_007, 3,600 lines" in digest
    assert re.search(r"web4 \| .*pool exhausted", merged)
    assert [bool(citation["doubt"]) for citation in result["citations"]] == [False, True]
    assert "hunter2" not in json.dumps(model.requests)
    assert all("--since=15m --timestamps" in call for call in fleet.calls[2:])
    report = shello.run("report", "latest").stdout
    assert all(f"pod {pod}" in report for pod in (*HOSTS, "web4", "web5"))
    assert "in cmd_001" not in report and "ERROR pool exhausted" in report
    timeline = "\n".join(re.findall(r"(?m)^\| \d\d:.*", report))
    assert re.findall(r"(?m)^\| .*kubectl logs (\w+)", timeline) == ["web5"]


def test_with_nobody_to_ask_the_model_reaches_no_host(shello, model, fleet):
    model.script(each(hosts=HOSTS, command="uptime"), "Refused.")
    assert (shello.run("-p", "load?").returncode, fleet.calls) == (3, [])


def test_the_model_is_given_the_users_fleet_run_unless_it_read_credentials(shello, model, fleet):
    model.script("Fine.", look_up("cmd_004"), "Refused.")
    lines = ["/each -H web1 -- cat disk", "?well", "/each -H web1 -- env", "?and now"]
    shello.run(stdin="\n".join(lines) + "\n")
    assert "41% used" in model.conversation(0).last.text
    assert "read credentials" in model.conversation(2).last.text
    assert "HOST=web1" not in json.dumps(model.requests)


def test_a_command_that_fails_in_a_pod_is_an_answer(shello, fleet):
    fleet.add("web4")
    fleet.list_pods(*HOSTS, "web4")
    result = shello.run("each", "-l", "app=web", "cat disk")
    assert re.search("Different, exit code 1: web4.*\n.*No such file", result.stdout)
    fleet.list_pods()
    assert "No pod matches app=web" in shello.run("each", "-l", "app=web").stderr


def test_every_container_is_read_and_named(shello, fleet):
    fleet.add(*HOSTS, proxy="ready\n", app="serving\n")
    fleet.add("web2", app="FATAL no disk\n")
    fleet.list_pods(*HOSTS, containers=("proxy", "app"))
    result = shello.run("each", "-l", "app=web", "--merge")
    assert result.stdout.startswith("2 of 3 pods alike, 1 different.")
    assert re.search(r"web2/app .*\n.*FATAL no disk", result.stdout)
    assert "web2/app   | FATAL no disk" in shello.run("show", "cmd_008").stdout


def test_a_busy_host_is_tried_again_and_a_commands_255_is_an_answer(shello, fleet):
    (fleet.folder / "web2/busy").mkdir()
    result = shello.run("each", "-H", "web{1..4}", "echo ran >>runs; exit 255")
    assert result.stdout.startswith("3 of 4 hosts alike, 1 did not answer.")
    assert "exit code 255: web1" in result.stdout and "not run: web4" in result.stdout
    assert [path.read_text() for path in fleet.folder.glob("*/runs")] == ["ran\n"] * 3
    assert len(fleet.calls) == 5


def test_the_outlier_is_not_evicted_when_the_cache_overflows(shello, fleet):
    shello.write_settings("cache_limit_mb: 1\n")
    pods = [f"p{n}" for n in range(24)]
    fleet.add(*pods, log=service_log(1, 3000))
    fleet.add("p1", log=service_log(2, 3000, odd=POOL_ERROR))
    fleet.list_pods(*pods)
    result = shello.run("each", "-P", "2", "-l", "app=web")
    assert "no room to keep" in result.stderr
    assert POOL_ERROR in result.stdout
    assert "starting shop" in result.stdout
