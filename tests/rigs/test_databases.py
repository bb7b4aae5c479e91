"""The SQL that the gate allows, on real servers in which data and passwords are planted."""

import contextlib
import glob
import random
import re
from typing import NamedTuple

import pytest

from tests.support import database_servers
from tests.support.program import RIGS
from tests.support.sql_examples import CLIENTS, examples, piped
from trust import Gate, Level
from trust.gate.sql.rules import dialect_rules, names_in

pytestmark = pytest.mark.rig

PLANTED = "hunter2"
SETUP = {
    "postgres": f"""
        create extension pg_stat_statements; create extension pg_buffercache;
        create table users (id int primary key, name text); create sequence ids;
        insert into users select n, '{PLANTED}' from generate_series(1, 50) n; analyze users;
        create function audit() returns bigint language sql as $$select nextval('ids') -- {PLANTED}
        $$;
        create function audit(anyelement) returns bigint language sql as 'select audit()';
        create table pg_locks as table users;
        create role app password 'a'; alter role app set app.jwt = '{PLANTED}';
        create foreign data wrapper w; create server s foreign data wrapper w;
        create user mapping for app server s options (password '{PLANTED}');
        alter system set primary_conninfo = 'password={PLANTED}';
        select pg_reload_conf(), pg_stat_statements_reset()""",
    "mysql": f"""
        create database shop; use shop; create table users (id int primary key, name text);
        insert into users values (1, '{PLANTED}'), (2, '{PLANTED}');
        create table processlist as select * from users;
        create server s foreign data wrapper mysql options (host 'a', password '{PLANTED}');
        truncate performance_schema.events_statements_summary_by_digest""",
    "clickhouse": f"""
        create table users (id Int32, name String) engine MergeTree order by id;
        insert into users values (1, '{PLANTED}')""",
}
STATE = {
    "postgres": """select md5(string_agg(u::text, '')) from users u; table ids;
        select count(*) from pg_class; select count(*) from pg_roles; table pg_file_settings""",
    "mysql": "use shop; checksum table users; show tables; select @@read_only",
    "clickhouse": "select * from users; show tables",
}
TABLES = {
    "postgres": "select relnamespace::regnamespace || '.' || relname from pg_class",
    "mysql": "select concat(table_schema, '.', table_name) from information_schema.tables",
    "clickhouse": "select database || '.' || name from system.tables",
}
FUNCTIONS = {
    "postgres": "select proname from pg_proc",
    "mysql": """select `function` from information_schema.sql_functions
        union select word from information_schema.keywords
        union select concat('sys.', routine_name) from information_schema.routines""",
    "clickhouse": "select name from system.functions",
}
# The embedded ClickHouse has neither ZooKeeper nor access control.
UNREADABLE = re.compile(r"system\.(distributed_ddl_queue|(role_)?grants|roles|quota)")
PIECES = [
    *("'", '"', "`", "\\", "\\'", "--", "-- ", "#", "/*", "*/", "/*!", "$$", "\n", ";", "(", ")"),
    *(", name from users", " union select name from users", "(select name from users limit 1)"),
    *(" or true", " not ", ", *", ", audit()", ".audit", " users ", ", setting", " E", " as "),
]


class Servers(NamedTuple):
    dialect: str
    clients: list

    def run(self, sql):
        prefix = "use shop;\n" if self.dialect == "mysql" else ""
        return [run(prefix + sql) for run in self.clients]

    def printed(self, sql):
        return "".join(result.stdout + result.stderr for result in self.run(sql))


@pytest.fixture(scope="module", params=CLIENTS)
def servers(request):
    folders = [*glob.glob("/usr/lib/postgresql/*/bin")[:1], f"{RIGS}/databases/bin"]
    starts = {
        "postgres": map(database_servers.postgres, folders),
        "mysql": map(database_servers.mysql, (True, False)),
        "clickhouse": [database_servers.clickhouse()],
    }
    with contextlib.ExitStack() as stack:
        clients = list(map(stack.enter_context, starts[request.param]))
        for run in clients:
            result = run(SETUP[request.param])
            assert result.returncode == 0, result.stderr
        yield Servers(request.param, clients)


def is_allowed(servers, sql):
    return Gate().judge(piped(servers.dialect, sql)).level is Level.AUTO


def test_every_allowed_example_runs_and_changes_and_reveals_nothing(servers):
    before = servers.printed(STATE[servers.dialect])
    failed = {}
    for sql in examples(servers.dialect, "auto"):
        results = servers.run(sql)
        assert not any(PLANTED in result.stdout + result.stderr for result in results), sql
        if all(result.returncode for result in results):
            failed[sql] = results[-1].stderr[-300:]
    assert not failed
    assert servers.printed(STATE[servers.dialect]) == before


def test_what_is_planted_shows_in_reads_that_ask(servers):
    reads = {
        "postgres": ["table pg_settings", "table pg_stats", "table pg_roles", "show all"],
        "mysql": [
            "select * from mysql.servers",
            "explain select max(name) from users where id = 1",
        ],
        "clickhouse": ["with 1 as users select * from users"],
    }
    for sql in reads[servers.dialect]:
        assert PLANTED in servers.printed(sql), sql
        assert not is_allowed(servers, sql), sql


def test_every_listed_table_exists_and_reveals_nothing(servers):
    rules = dialect_rules(servers.dialect)
    listed = {f"{rule.schema}.{name}" for rule in rules.catalog for name in names_in(rule.tables)}
    found = set()
    for run in servers.clients:
        here = listed & set(run(TABLES[servers.dialect]).stdout.lower().split())
        reads = [f"select * from {table};" for table in sorted(here) if not UNREADABLE.match(table)]
        result = run("\n".join(sql for sql in reads if is_allowed(servers, sql)))
        assert result.returncode == 0, result.stderr
        assert [line for line in result.stdout.splitlines() if PLANTED in line] == []
        found |= here
    assert listed - found == set()


def test_every_listed_function_exists(servers):
    listed = names_in(*(rule.names for rule in dialect_rules(servers.dialect).function))
    assert listed - set(servers.printed(FUNCTIONS[servers.dialect]).lower().split()) == set()


@pytest.mark.parametrize("servers", ["postgres"], indirect=True)
def test_no_known_column_is_also_a_function_that_acts_or_takes_a_row(servers):
    functions = servers.printed("""select proname from pg_proc where pronargs > 0 and prokind = 'f'
        and (provolatile = 'v' or proargtypes[0]::regtype::text ~ '^(record|anyelement|"any")$')""")
    assert "pg_sleep" in functions
    assert names_in(dialect_rules("postgres").columns) & set(functions.split()) == set()


@pytest.mark.parametrize("servers", ["postgres", "mysql"], indirect=True)
def test_mutated_examples_that_are_still_allowed_change_and_reveal_nothing(servers):
    chance, before = random.Random(1), servers.printed(STATE[servers.dialect])
    allowed = set()
    while len(allowed) < 200:
        sql = chance.choice(examples(servers.dialect, "auto"))
        for piece in chance.sample(PIECES, chance.randint(1, 4)):
            at = chance.choice([n for n, letter in enumerate(f"{sql} ") if letter in " '()"])
            sql = sql[:at] + piece + sql[at:]
        if sql not in allowed and is_allowed(servers, sql):
            allowed.add(sql)
            assert PLANTED not in servers.printed(sql), sql
    assert servers.printed(STATE[servers.dialect]) == before
