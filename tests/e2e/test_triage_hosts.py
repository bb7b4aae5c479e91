"""Triage of hosts, with stand-ins for ssh and for their programs."""

import re

import pytest

from tests.support.steps import Call
from tests.support.triage import StandInHosts

DIALOG = "[D] Deny"


@pytest.fixture
def hosts(shello, tmp_path):
    return StandInHosts(tmp_path / "hosts", shello.env)


def test_each_host_is_read_and_one_that_is_down_is_named(shello, hosts):
    text = shello.run("triage", "-H", "web{1..2},down").stdout

    disks = re.search(r"(cmd_\d+)  web2: disks\n", shello.run("show", "cmd_001").stdout)[1]
    assert "100% /data" in shello.run("show", disks).stdout
    assert "down (ssh: connect to host down port 22: Connection refused)" in text
    assert "(not installed)" in text
    assert sum("-- down env" in call for call in hosts.calls) == 1
    assert sum("-O exit" in call for call in hosts.calls) == 3


def test_with_no_argument_it_is_this_machine_and_a_probe_of_ones_own_is_examined(shello, hosts):
    rows = "echo 'INFO job done'; " * 5 + "echo 'ERROR ledger is corrupt'; " * 30
    shello.write_settings(f'probes: {{ledger: {{command: "{rows}"}}}}')

    text = shello.run("triage").stdout

    assert text.startswith("Triage of this machine (") and "ledger is corrupt" in text


def test_the_models_first_use_of_a_host_asks(shello, model, hosts):
    read = Call("triage", hosts=["web2"])
    model.script(read, read, read, "Done.")
    terminal = shello.repl()

    terminal.enter("?look")
    terminal.wait_for(DIALOG)
    assert "first use of 1 host: web2" in terminal.text and "shello triage -H web2" in terminal.text
    terminal.send("d")
    terminal.wait_until(lambda: terminal.text.count(DIALOG) == 2)
    assert hosts.calls == []
    terminal.send("a")
    terminal.wait_for("Done.")

    assert ["Triage of web2" in result.text for result in model.requests[-1].results] == [0, 1, 1]
