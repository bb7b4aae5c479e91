"""The gate for a line that runs on another machine, and for a login that the user has allowed."""

import pytest

from trust import CommandContext, Gate, GatePolicy, Level, Target

WEB = Target("ssh", "web4")
PRODUCTION = Target("ssh", "db-prod", production=True)


def on(host, command, cwd="/srv", policy=None):
    context = CommandContext(cwd, {"HOME": "/home/deploy"}, machine=(host,))
    return Gate(policy or GatePolicy()).judge(command, context)


def test_only_a_change_on_a_production_host_counts_as_one():
    read, change = on(PRODUCTION, "df -h"), on(PRODUCTION, "touch x")
    assert (read.level, read.production, read.targets) == (Level.AUTO, False, (PRODUCTION,))
    assert (change.level, change.production, change.allow_pattern) == (Level.ASK, True, "")


def test_what_is_always_allowed_still_asks_on_a_production_host():
    policy = GatePolicy(also_allow=("touch *",))
    assert on(WEB, "touch x", policy=policy).level is Level.AUTO
    assert on(PRODUCTION, "touch x", policy=policy).level is Level.ASK


@pytest.mark.parametrize(
    ("cwd", "command"),
    [
        ("/home/deploy/.ssh", "cat id_rsa"),
        ("/home/deploy/.ssh", "cat *"),
        ("/home/deploy", "grep -r key ."),
        ("/srv", "cat .en?"),
        ("/srv", "cat ~/.aws/credentials"),
    ],
)
def test_credentials_are_known_by_the_directory_there(cwd, command):
    assert on(WEB, command, cwd).reads_credentials


def test_a_line_that_sh_reads_otherwise_asks_where_there_is_no_bash():
    hidden = r"echo $'\' ; touch x ; #'"
    context = CommandContext("/", machine=(WEB,), lacks_bash=True)
    assert on(WEB, hidden).level is Level.AUTO
    assert Gate().judge(hidden, context).level is Level.ASK
    assert Gate().judge("echo $((1 + 2))", context).level is Level.AUTO


def test_this_machines_cluster_is_not_taken_for_the_hosts(tmp_path):
    (tmp_path / "config").write_text("current-context: laptop\n")
    context = CommandContext("/srv", {"KUBECONFIG": f"{tmp_path}/config"}, machine=(WEB,))
    verdict = Gate().judge("kubectl scale deploy/api --replicas=2", context)
    assert verdict.unknown_target and "laptop" not in str(verdict.targets)


@pytest.mark.parametrize(
    ("command", "level"),
    [
        ("ssh web4 uptime", Level.AUTO),
        ("ssh -qT -o ConnectTimeout=3 web4 'df -h | head'", Level.AUTO),
        ("ssh web4", Level.ASK),
        ("ssh web4 touch x", Level.ASK),
        ("ssh web4 cat .ssh/id_rsa", Level.ASK),
        ("ssh web5 uptime", Level.ASK),
        ("ssh root@web4 uptime", Level.ASK),
        ("ssh -A web4 uptime", Level.ASK),
        ("ssh -J other web4 uptime", Level.ASK),
        ("ssh web4 -o HostName=other uptime", Level.ASK),
        ("ssh web4 ssh web4 uptime", Level.ASK),
        ("ssh $(cat name) uptime", Level.ASK),
        ("kubectl exec web4 -- uptime", Level.ASK),
    ],
)
def test_an_allowed_login_covers_reads_over_that_very_login(command, level):
    context = CommandContext("/srv", allowed_logins=frozenset({"web4"}))
    assert Gate().judge(command, context).level is level
