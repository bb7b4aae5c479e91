"""One incident, from a lock in PostgreSQL to the team's webhook. Only the model is scripted."""

import json
import re
import subprocess
from glob import glob

import pytest

from tests.support.channels import ChannelServer, end_processes_of
from tests.support.database_servers import postgres
from tests.support.monitoring import running_alertmanager, running_prometheus
from tests.support.program import Program
from tests.support.shells import eventually
from tests.support.shop import running_shop
from tests.support.steps import Call, Say

pytestmark = [pytest.mark.rig, pytest.mark.timeout(300)]

ERROR_RATIO = 'sum(rate(http_requests_total{code="502"}[5s])) / sum(rate(http_requests_total[5s]))'
RULE = {"alert": "CheckoutErrors", "expr": f"{ERROR_RATIO} > 0.5", "labels": {"severity": "page"}}
SESSIONS = "select pid, application_name, state, query from pg_stat_activity where state ~ 'idle'"


@pytest.fixture
def run_sql():
    with postgres(max(glob("/usr/lib/postgresql/*/bin"), default="")) as run:
        yield run


@pytest.fixture
def hook(shello, run_sql, tmp_path, home):
    """Starts the shop and its monitoring, and tells Shello of them."""
    with (
        running_shop(tmp_path, run_sql) as exporter,
        running_alertmanager(tmp_path) as manager,
        running_prometheus(
            tmp_path, rules=[RULE], alertmanager=manager, scrape=exporter
        ) as metrics,
        ChannelServer() as channel,
    ):
        sources = {
            "metrics": {"type": "prometheus", "url": metrics},
            "pages": {"type": "alertmanager", "url": manager},
        }
        shello.write_settings(json.dumps({"sources": sources, "notify": {"team": channel.config}}))
        socket = run_sql("show unix_socket_directories").stdout.strip()
        shello.env |= {"PGHOST": socket, "PGUSER": "postgres"}
        yield channel
        end_processes_of(home)


def name_the_holder(seen):
    """Answers from what PostgreSQL printed, and cites its line."""
    result = seen.results[-1].text
    pid = re.search(r"(\d+)\|migration\|idle in transaction", result)[1]
    return Say(f"Session {pid} holds a lock on orders [{re.search(r'cmd_[0-9]+', result)[0]}:1].")


def test_from_a_lock_to_the_message_at_the_webhook(shello, model, hook, tmp_path):
    eventually(lambda: (tmp_path / "access.log").read_text().count('" 200 ') > 300)
    assert shello.run("alerts").stdout == "Nothing is firing in pages.\n"
    without_model = {k: v for k, v in shello.env.items() if not k.startswith(("OPENAI", "SHELLO"))}
    watcher = Program(without_model, shello.cwd)
    watcher.run(stdin="/watch tail -n 1000 -F access.log &\n")
    eventually(lambda: "checkout" in watcher.run(stdin="/jobs show latest\n").stdout)
    assert not hook.messages

    env, pipes = shello.env | {"PGAPPNAME": "migration"}, {"stdin": subprocess.PIPE, "text": True}
    with subprocess.Popen(["psql", "-Xq"], env=env, **pipes) as migration:
        print("begin; lock table orders;", file=migration.stdin, flush=True)
        assert hook.wait_for("502")["kind"] == "finding"
        eventually(lambda: "CheckoutErrors" in shello.run("alerts").stdout)

        model.script(Call("run_shell_command", command=f'psql -Atc "{SESSIONS}"'), name_the_holder)
        terminal = shello.repl(rows=80)
        shown = terminal.run("/alerts CheckoutErrors")
        assert f"metrics: {ERROR_RATIO}" in shown and "holds a lock on orders" in shown
        terminal.enter("/share")
        terminal.wait_for("Post this to team")
        terminal.enter("y")
        shared = hook.wait_for("holds a lock on orders")["text"]
        assert "migration|idle in transaction|lock table orders" in shared
        assert "unverified" not in shared

    eventually(lambda: "Nothing is firing" in shello.run("alerts").stdout)
