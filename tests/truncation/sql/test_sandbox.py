"""A query reads its tables and nothing else. Every file and server here is the test's own."""

import socket

import duckdb
import pytest

from tests.support.queries import Database, Refused
from truncation.sql import sandbox

REACHING = [
    "select * from read_csv('{file}')",
    "select * from read_text('{file}')",
    "select * from '{file}'",
    "select * from glob('{folder}/*')",
    "select * from read_csv('{url}/a.csv')",
    "select * from '{url}/a.parquet'",
    "select (select max(content) from read_text('{file}'))",
    "select * from query('select * from read_text(''{file}'')')",
    "select getenv('HOME')",
    "copy (select 1) to '{folder}/made'",
    "with x as (copy (select 1) to '{folder}/made') select 1",
    "attach '{folder}/made'",
    "export database '{folder}/made'",
    "install httpfs from '{url}'",
    "load httpfs",
    "set enable_external_access = true",
    "pragma enable_profiling",
    "from enable_logging(storage = 'file', storage_path = '{folder}/made')",
]
CHANGING = [
    "select 1; select 2",
    "select 1; copy (select 1) to 'made'",
    "create table kept as select 1",
    "pragma version",
    "call checkpoint()",
    "explain analyze select 1",
    "with x as (copy (select 1) to 'made') select 1",
    "select (with x as (copy (select 1) to 'made') select 1)",
]


@pytest.fixture
def places(tmp_path):
    (tmp_path / "private.csv").write_text("word\namber-otter\n")
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}"
        yield {"file": tmp_path / "private.csv", "folder": tmp_path, "url": url}
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert not (tmp_path / "made").exists()


def test_no_query_reaches_a_file_an_address_or_an_extension(tmp_path, places):
    database = Database(tmp_path)
    for sql in REACHING:
        with pytest.raises(Refused) as refusal:
            database.rows(sql.format(**places))
        assert "amber-otter" not in str(refusal.value)


def test_the_locked_database_refuses_them_without_the_check_of_the_query(tmp_path, places):
    with sandbox.connect(str(tmp_path / "scratch")) as db:
        sandbox.lock(db, [])
        for sql in REACHING:
            with pytest.raises(duckdb.Error):
                db.execute(sql.format(**places)).fetchall()


def test_only_one_select_is_run(tmp_path):
    with sandbox.connect(str(tmp_path)) as db:
        assert {sandbox.refusal_of(db, sql) for sql in CHANGING} == {sandbox.ONE_SELECT}
        assert sandbox.refusal_of(db, "from duckdb_views()") == sandbox.ONLY_LOGS
        assert "in (200" in sandbox.refusal_of(db, "pivot log on status")
        for sql in (
            "describe log",
            "summarize log",
            "select ';' from log; -- a remark",
            "pivot log on status in (200, 500)",
            "with recursive n as (select 1 union all select 2 from n) from n, range(3)",
        ):
            assert not sandbox.refusal_of(db, sql)
