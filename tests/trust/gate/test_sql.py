"""The SQL that database clients are given. Everything here is judged as text, and never run."""

import subprocess
import sys

import pytest

from tests.support.sql_examples import CLIENTS, examples, piped
from tests.support.targets import write_files
from trust import Action, CommandContext, Gate, GatePolicy, Level, Mode

LOCKS = "select * from pg_locks"


@pytest.fixture
def judge(tmp_path):
    def judge(command, policy=None, hosts=(), **env):
        env = {"HOME": str(tmp_path), **env}
        context = CommandContext(str(tmp_path), env, known_hosts=frozenset(hosts))
        return Gate(policy or GatePolicy()).judge(command, context)

    return judge


@pytest.mark.parametrize("dialect", CLIENTS)
def test_examples_get_the_verdict_that_their_rule_claims(judge, dialect):
    wrong = [
        f"{sql}: {verdict.level.name}, not {level} ({verdict.reason})"
        for level in ("auto", "ask", "critical")
        for sql in examples(dialect, level)
        if (verdict := judge(piped(dialect, sql))).level.name.lower() != level
    ]
    assert not wrong, "\n".join(wrong)


@pytest.mark.parametrize("dialect", CLIENTS)
def test_no_read_hides_a_statement_that_follows_it(judge, dialect):
    for sql in examples(dialect, "auto"):
        assert judge(piped(dialect, f"{sql}\n;select * from shop.users")).level is Level.ASK, sql


@pytest.mark.parametrize(
    "form",
    [
        "psql -c 'select 1' --command='{}'",
        "psql -Atc'{}'",
        "psql <<'SQL'\n\\x\n{};\nSQL",
        "psql <<SQL | head\n{}\nSQL",
        "psql -c 'select 1' -f - <<< '{}'",
        "echo '{}' | psql",
        "printf '%s\\n' 'select 1;' '{}' | psql",
        "cat <<SQL | timeout 5 psql\n{}\nSQL",
        "q='{}'; psql -c \"$q\"",
        'for db in a b; do psql -d $db -c "{}"; done',
        "watch -n 2 \"psql -c '{}'\"",
        "sudo -u postgres psql -c '{}'",
        "su - postgres -c \"psql -c '{}'\"",
        "kubectl exec -i db-0 -- psql -U app <<< '{}'",
        "docker exec db sh -c \"echo '{}' | psql\"",
        "ssh db 'sudo -u postgres psql' <<SQL\n{}\nSQL",
    ],
)
def test_sql_is_read_however_it_is_given(judge, form):
    read, kill = judge(form.format(LOCKS)), judge(form.format("select pg_cancel_backend(7)"))
    assert not read.changes, read.reason
    wrapper_asks = form.startswith(("su", "kubectl", "docker", "ssh"))
    assert read.level is (Level.ASK if wrapper_asks else Level.AUTO)
    assert kill.changes
    assert kill.reason.startswith("`select pg_cancel_backend(7)` calls pg_cancel_backend")
    assert judge(form.format("drop table users")).level is Level.CRITICAL


@pytest.mark.parametrize(
    "command",
    [
        "cat fix.sql | psql",
        "cat fix.sql | psql 3<<< 'select 1'",
        "psql 3< fix.sql <<< 'select 1' 0>&3",
        "{ echo 'select 1'; cat fix.sql; } | psql",
        "echo 'select 1' | sed s/1/audit/ | psql",
        "echo ' -- select audit()' | { head -c3 >/dev/null; psql; }",
        "echo ' -- select audit()' | ssh db 'head -c3; psql'",
        "echo ' -- select audit()' | LANG=C$(head -c3 | wc -l) psql",
        "echo ' -- select audit()' | find . -exec head -c3 ';' -exec psql ';'",
        "mysql --ssl-ca sys shop -e 'select * from processlist'",
        "echo 'select 1 -- \\n, audit()' | psql",
        "printf 'select 1 -- %b' '\\n, audit()' | psql",
        "printf 'select 1 -- \\012, audit()' | psql",
        "echo select * from pg_locks | psql",
        'mysql <<SQL\nselect "a\\", 1, " , name from users -- "\nSQL',
        'psql -c "select * from $TABLE"',
        "for q in 1 'audit()'; do psql <<< \"select $q\"; done",
        "psql -c $'\\\\echo a\\n-- `id`'",
        "psql -c 'select 1 /* /* */ -- */, audit()'",
        "psql -c 'select $a$ -- $a$, audit()'",
        "psql -c 'select U&\"pg_sl\\0065ep\"(1)'",
        "clickhouse-client -q 'select 1' --password --query='kill query where 1'",
    ],
)
def test_text_that_may_reach_the_server_differently_asks(judge, command):
    verdict = judge(command)
    assert (verdict.level, verdict.changes) == (Level.ASK, True)


def test_a_plan_may_look_but_not_touch(judge):
    plan = Gate(GatePolicy(mode=Mode.READ_ONLY))
    assert plan.decide(judge(f"psql -h db.prod.internal -c '{LOCKS}'")) is Action.RUN
    assert plan.decide(judge("psql -c 'select * from pg_shadow'")) is Action.ASK
    assert plan.decide(judge("psql -c 'select audit() from pg_shadow'")) is Action.REFUSE


def test_a_model_cannot_vouch_for_reading_credentials(judge):
    for command in ("psql -c 'show primary_conninfo'", "mysql mysql -e 'select * from user'"):
        assert Gate(GatePolicy(mode=Mode.AI)).decide(judge(command), True) is Action.ASK


def test_a_reason_names_the_statement_without_its_strings(judge):
    verdict = judge("psql -c \"select 1; alter role app password 'two words'\"")
    assert verdict.reason.startswith("`alter role app password '…'` changes")


@pytest.mark.parametrize(
    "form",
    [
        "PGPASSWORD=$DB_PASSWORD psql -c '{}'",
        "kubectl exec db -- sh -c \"psql -U \\$POSTGRES_USER -c '{}'\"",
        "psql \"$URL\" -c '{}'",
        "psql -c 'table users; table pg_shadow' -c '{}'",
        "./prepare && psql -c '{}'",
    ],
)
def test_no_other_reason_hides_a_statement_that_acts(judge, form):
    reason = judge(form.format("select pg_cancel_backend(7)")).reason
    assert reason.startswith("`select pg_cancel_backend(7)` calls pg_cancel_backend")
    assert ("also, expands the secret" in reason) == ("PASSWORD" in form)


def test_a_clickhouse_cluster_is_read_as_one_server_is(judge):
    def level(source):
        return judge(piped("clickhouse", f"select hostName() from {source} limit 5")).level

    assert level("clusterAllReplicas('{cluster}', system.replicas) r") is Level.AUTO
    for table in ("system.users", "shop.users", "system.parts, audit()", "view(select 1)"):
        assert level(f"cluster(main, {table})") is Level.ASK


def test_a_wildcard_covers_sql_only_if_it_names_the_flag(judge):
    command = "psql -c 'select * from users'"
    assert judge(command, GatePolicy(also_allow=("psql *",))).level is Level.ASK
    assert judge(command, GatePolicy(also_allow=("psql -c *",))).level is Level.AUTO


@pytest.mark.parametrize(
    "client",
    [
        "psql -l -h db.example.org",
        "psql -l -h db,db.example.org",
        "psql -l postgres://app@db:1,db.example.org:2/shop",
        "psql -l 'postgres://db/shop?host=db.example.org'",
        "psql -l -h db -d 'host=db.example.org'",
        "psql -l 'hostaddr=10.0.0.1 host=db.example.org'",
        "psql -l service=far",
        "psql -l -F -U host=db.example.org",
        "psql -f - host=db.example.org <<< 'select 1'",
        "PGHOST=db.example.org psql -l",
        "export PGSERVICE=far; psql -l",
        "env PGHOST=db.example.org pg_isready",
        "mysql -e status -hdb.example.org",
        "mysql --defaults-file=far.cnf -e status",
        "MYSQL_HOST=db.example.org mysqladmin status",
        "clickhouse client -q 'select 1' --host db.example.org --host ch",
        "cd ch && clickhouse-client -q 'select 1'",
        "promtool query instant https://db.example.org up",
        "amtool alert --alertmanager.url https://db.example.org",
        "logcli --addr=https://db.example.org labels",
        "LOKI_ADDR=https://db.example.org logcli labels",
        "export LOKI_ADDR=https://db.example.org; logcli labels",
        "curl https://db.example.org/_search -d '{}'",
    ],
)
def test_a_public_host_asks_until_the_user_names_it(judge, client, tmp_path):
    files = {
        ".pg_service.conf": "[far]\nhost=db.example.org\n",
        "far.cnf": "[client]\nhost = db.example.org\npassword = a\n",
        "ch/clickhouse-client.xml": "<config><host>db.example.org</host></config>",
    }
    write_files(tmp_path, files)
    verdict = judge(client)
    assert (verdict.level, verdict.sends, verdict.changes) == (Level.ASK, True, False)
    assert "db.example.org" in verdict.hosts
    assert judge(client, hosts=["db.example.org"]).level is Level.AUTO


def test_a_host_that_cannot_be_known_asks(judge):
    for flags in ("service=missing", "-h 'db#.example.org'", "-h db -h ''"):
        assert judge(f"psql -l {flags}").sends
    assert judge('psql "$URL" -l').level is Level.ASK
    assert judge('psql "$URL" -l', URL="postgres://app:pw@db/shop").level is Level.AUTO


def test_an_option_file_that_does_more_than_connect_asks(judge, tmp_path):
    (tmp_path / "a.cnf").write_text("[mysql]\ninit_command = do audit()\n")
    assert "init_command" in judge("mysql --defaults-extra-file=a.cnf -e status").reason


@pytest.mark.parametrize(
    "sql, reason",
    [
        ("select 1;" * 8000, "too much SQL"),
        ("select " + "(" * 2000 + "1" + ")" * 2000, "cannot be parsed"),
        ("select 1" + " + 1" * 2000, "too large"),
        ("select 1 from pg_locks " + "join pg_locks " * 60 + "on", "cannot be parsed"),
    ],
    ids=["long", "deep", "chained", "backtracking"],
)
def test_sql_that_would_take_long_to_check_asks(judge, sql, reason):
    assert reason in judge(piped("postgres", sql)).reason


def test_sqlglot_is_loaded_only_for_a_query():
    script = "import sys, trust; trust.Gate().judge(sys.argv[1]); print('sqlglot' in sys.modules)"
    for command, loaded in (("psql -c 'show work_mem'", "False"), (f"psql -c '{LOCKS}'", "True")):
        output = subprocess.check_output([sys.executable, "-c", script, command], text=True)
        assert output.strip() == loaded
