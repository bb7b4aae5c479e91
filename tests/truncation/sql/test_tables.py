"""What a log's table holds, and when a stored one is used."""

import gzip
import json
import os
import tarfile

import pytest

from tests.support.queries import Database, Refused, app_log, at, proxy_log
from truncation.sql import extract, tables


@pytest.fixture
def db(tmp_path):
    return Database(tmp_path)


@pytest.fixture
def reads(monkeypatch):
    """Lists the sources that are read. Tables are stored however new and small their files."""
    monkeypatch.setattr(tables, "MIN_AGE_SECONDS", -1)
    monkeypatch.setattr(tables, "MIN_STORED_BYTES", 0)
    names, original = [], extract.extract
    monkeypatch.setattr(
        extract,
        "extract",
        lambda source, *rest: names.append(source.name) or original(source, *rest),
    )
    return names


def record(n, /, **fields):
    return json.dumps({"time": at(n).isoformat(), "msg": "served", **fields})


def test_a_field_has_the_narrowest_type_that_holds_all_its_values(db):
    first = {"n": 1, "x": 1, "id": "007", "ok": True, "mixed": 5, "long": 10**19, "a": {"b": 2}}
    last = {"n": "-", "x": 2.5, "id": "8", "ok": False, "mixed": "n/a", "long": 1, "N": None}
    log = db.write("a.log", [record(0, **first), record(1, **last)])
    assert db.rows("select n, x, id, ok, mixed, long, a.b from log", log) == [
        (1, 1.0, "007", True, "5", str(10**19), 2),
        (None, 2.5, "8", False, "n/a", "1", None),
    ]
    with pytest.raises(Refused, match="try_cast"):
        db.rows("select avg(mixed) from log", log)


def test_a_trace_is_part_of_its_record(db):
    lines = [
        "2027-01-02 03:10:00Z ERROR it broke",
        "  at a.b(B.java:1)",
        "2027-01-02 03:10:01Z INFO up",
    ]
    assert db.rows("select line, level, message from log", db.write("a.log", lines)) == [
        (1, "error", "it broke\n  at a.b(B.java:1)"),
        (3, "info", "up"),
    ]


def test_a_wrong_name_lists_the_right_ones(db):
    log = db.write("proxy.log", proxy_log(20))
    for sql, message in {
        "select l.statsu from log l": "no column statsu. Did you mean status.*upstream.*request_id",
        'select 1 from log where path = "/pay"': "single quotes",
        "select 1 from logs": "no table logs. The tables are: log",
    }.items():
        with pytest.raises(Refused, match=message):
            db.rows(sql, log)
    with pytest.raises(Refused, match="no column user"):
        db.rows("select user from log", db.write("app.log", app_log(3)))


def test_a_whole_row_has_the_columns_that_the_query_does_not_name(db):
    ((row,),) = db.rows("select l from log l limit 1", db.write("proxy.log", proxy_log(20)))
    assert (row["status"], row["request_id"]) == (200, "r00000x")


@pytest.mark.parametrize("workers", [1, 3])
def test_a_rare_field_is_counted_from_its_first_line(db, monkeypatch, workers):
    monkeypatch.setattr(extract, "_BYTES_A_WORKER", 300_000)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(workers), raising=False)
    rare = {4_401: 1, 9_003: 2, 16_777: 4}
    lines = (record(n, **({"db": {"tries": rare[n]}} if n in rare else {})) for n in range(18_000))
    sql = "select sum(db.tries), count(*), max(line), sum(line) filter (db.tries = 2) from log"
    assert db.rows(sql, db.write("a.log", lines)) == [(7, 18_000, 18_000, 9_004)]


def test_a_status_that_is_noticed_late_is_counted_from_its_first_line(db):
    def line(n):
        return record(n, **({"res": {"statusCode": 503}} if n == 5_001 or n > 9_000 else {}))

    log = db.write("a.log", map(line, range(10_000)))
    assert db.rows("select count(status), min(line) filter (status = 503) from log", log) == [
        (1_000, 5_002)
    ]


def test_times_are_the_same_whatever_else_is_selected(db):
    lines = (
        f"{at(n * 9):%H:%M:%S} INFO step {n} of a job that runs all night" for n in range(12_000)
    )
    sql = "select epoch(max(time) - min(time)) from (select * from log)"
    assert db.rows(sql, db.write("a.log", lines)) == [(11_999 * 9,)]


def test_a_log_in_another_zone_says_that_time_is_in_utc(db):
    log = db.write("a.log", ["2027-01-02T05:10:00+02:00 INFO up"] * 3)
    assert db.rows("select distinct time from log", log) == [(at(0),)]
    assert db.notes == ["`time` is in UTC, and the log's own clock is at +0200"]


def test_files_directories_and_archives_merge_by_time(db, tmp_path):
    (tmp_path / "logs").mkdir()
    db.write("logs/proxy.log", proxy_log(3))
    (tmp_path / "logs/app.log.gz").write_bytes(gzip.compress("\n".join(app_log(3)).encode()))
    with tarfile.open(tmp_path / "logs.tgz", "w:gz") as archive:
        archive.add(tmp_path / "logs", "logs")
    for inputs in (["logs"], ["logs.tgz"], ["logs/app.log.gz", "logs/proxy.log"]):
        rows = db.rows("select parse_filename(source), line from log", *inputs)
        assert rows == [(name, n) for n in (1, 2, 3) for name in ("proxy.log", "app.log.gz")]


def test_what_cannot_be_read_is_named(db, tmp_path):
    (tmp_path / "cut.log.gz").write_bytes(gzip.compress("\n".join(app_log()).encode())[:-900])
    (tmp_path / "core").write_bytes(b"\x7fELF" + bytes(range(256)) * 9)
    ((count,),) = db.rows("select count(*) from log", "cut.log.gz", "core", db.write("empty", []))
    assert 0 < count < 600
    assert db.gaps[0] == "cut.log.gz is cut short" and "core: it is binary" in db.gaps[1]
    with pytest.raises(Refused, match="no column status: the input has no records"):
        db.rows("select status from log", "empty")
    assert db.rows("select max(time) from log", db.write("words", ["up", "down"])) == [(None,)]
    assert db.notes == ["no time was found in words"]


def test_a_stored_table_serves_until_its_file_changes(db, reads, tmp_path):
    log, sql = db.write("a.log", proxy_log(200)), "select count(*) as n from log where status = 502"
    assert db.rows(sql, log) == db.rows(sql.replace(" n ", " other "), log) == [(2,)]
    assert len(reads) == 1
    assert db.rows("select count(distinct path), max(status) from log", log) == [(3, 502)]
    assert db.rows(sql, log) == [(2,)] and len(reads) == 2

    path, before = tmp_path / log, os.stat(tmp_path / log)
    path.write_text(path.read_text().replace(" 502 ", " 200 ", 1))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert db.rows(sql, log) == [(1,)]
    assert sorted(path.suffix for path in db.store.iterdir()) == [".json", ".parquet"]


def test_a_stored_table_is_not_asked_for_a_field_that_was_never_sought(db, reads):
    log = db.write(
        "a.log", (record(n, **({"tries": 3} if n == 5_001 else {})) for n in range(9_000))
    )
    assert db.rows("select count(*) from log", log) == [(9_000,)]
    assert db.rows("select sum(tries) from log", log) == [(3,)]


def test_a_file_that_has_just_changed_is_not_stored(db, monkeypatch):
    monkeypatch.setattr(tables, "MIN_STORED_BYTES", 0)
    monkeypatch.setattr(tables, "MIN_AGE_SECONDS", 3_600)
    db.rows("select count(*) from log", db.write("a.log", app_log(9)))
    assert not list(db.store.iterdir())


def test_the_oldest_tables_go_at_the_limit_and_so_does_what_a_killed_run_left(db, reads):
    sql, names = "select max(text) from log", [db.write(n, app_log(50)) for n in "abc"]
    db.rows(sql, "a")
    db.limit = sum(path.stat().st_size for path in db.store.glob("*.parquet")) * 5 // 2
    (db.store / "4999999-left").mkdir()
    for name in (*names, "b", "c", "a"):
        db.rows(sql, name)
    assert reads == ["a", "b", "c", "a"]
    assert len(list(db.store.iterdir())) == 4
