"""SQL through the installed program, the prompt and the model's tool."""

import csv
import io
import json
import random
import re
import shlex
import stat

import psutil
import pytest

from tests.support.program import ROOT
from tests.support.queries import app_log, proxy_log
from tests.support.steps import Call
from truncation import QueryError
from truncation.sql import runner
from truncation.sql.messages import SqlRequest

SECRET = "Zq8vLm3Xw9Tk2Rb7Yn5H"
ENDLESS = "select count(*) from range(1000000000000) where hash(range) = 7"


@pytest.fixture(autouse=True)
def logs(tmp_path):
    (tmp_path / "proxy.log").write_text("\n".join(proxy_log()) + "\n")
    (tmp_path / "app.log").write_text("\n".join(app_log()) + "\n")


def query(sql):
    return Call("query", sql=sql)


def test_the_manuals_queries_run(shello):
    blocks = re.findall(r"(?ms)^```sh\n(.*?)^```", (ROOT / "docs/query.md").read_text())
    slow, followed = (
        json.loads(shello.run(*shlex.split(block)[1:], "--format", "json").stdout)
        for block in blocks
    )
    assert len(slow) == 10 * 3 * 2
    assert next(row for row in slow if row["p99"] > 20) == {
        "minute": "2027-01-02T03:15:00Z",
        "path": "/cart",
        "upstream": "10.0.1.2:8080",
        "p99": 2500,
    }
    assert [row["source"] for row in followed] == ["proxy.log", "app.log"]
    assert " 502 " in followed[0]["text"] and "the pool is empty" in followed[1]["text"]


def test_each_format_keeps_types_and_leaves_text_as_text(shello):
    shello.env["TZ"] = "Asia/Tokyo"
    sql = """select time, time::timestamptz as zoned, -status as n, 1 / 0 as x, null as no,
        true as ok, '=1+1' as formula,
        chr(27) || '[2J' || chr(155) || 'a' || chr(10) || 'b' as said from log"""
    line = next(proxy_log())
    table, as_json, as_csv = (
        shello.run("query", sql, "--format", form, stdin=line).stdout
        for form in ("table", "json", "csv")
    )
    time = "2027-01-02T03:10:00Z"
    values = [time, time, -200, None, None, True, "=1+1", "\x1b[2J\x9ba\nb"]
    assert [list(row.values()) for row in json.loads(as_json)] == [values]
    cells = [time, time, "-200", "inf", "", "true", "'=1+1", "a\nb"]
    assert list(csv.reader(io.StringIO(as_csv)))[1:] == [cells]
    assert re.search(r"03:10:00 +-200 +inf +true +=1\+1 +a\\nb\n", table)
    assert not re.search("[\x1b\x9b]", table + as_json + as_csv)


def test_a_wrong_format_in_the_settings_names_its_file_and_row(shello):
    shello.write_settings("log_formats:\n  shop: {template: '{time} {level'}\n")
    done = shello.run("query", "from log", "app.log")
    assert done.returncode == 2
    assert "user-settings.yml" in done.stderr and "log_formats.shop" in done.stderr


def test_an_output_that_the_cache_holds_in_part_gives_a_partial_answer(shello, tmp_path, home):
    shello.write_settings("cache_limit_mb: 1")
    noise = random.Random(1).randbytes
    lines = (f"2027-01-02T03:10:00Z INFO sent {noise(500).hex()}\n" for _ in range(4_000))
    (tmp_path / "big.log").write_text("".join(lines))
    sql = "select count(*) = 4000 as whole, max(line) from log"
    shown = shello.run(stdin=f"cat big.log | cut -c1-\n/query {sql}\n/query {sql} big.log\n").stdout
    assert re.search(r"false +4000\n.*\n.*partial: cmd_001 was too large for the cache", shown)
    assert re.search(r"true +4000\n1 row · cmd_003\n", shown)


def test_at_the_prompt(shello, home):
    terminal = shello.repl(rows=100)
    terminal.run("cat proxy.log | tail -n 600")
    by_minute = "date_trunc('minute', time) m, upstream, max(duration_ms) worst"
    shown = terminal.run(f"/query select {by_minute} from log group by all order by all")
    assert "10.0.1.2:8080 │▁▁▁▁▁█████ max 2,500" in shown
    assert "20 rows · times are UTC · cmd_002" in shown
    assert re.search(r"\b5\n", terminal.run("/query select count(*) from cmd_002 where worst > 99"))
    joined = "select count(*) from proxy join app using (request_id) where status = 502 *.log"
    assert re.search(r"\b6\n", terminal.run(f"/query {joined}"))
    assert "The tables are: log, cmd_001" in terminal.run("/query from logs")
    shown = terminal.run(" /query from log where request_id = 'r00107x'")
    assert "status │ 502" in shown and shown.splitlines()[-2] == "1 row · times are UTC"

    store = home / ".shello_cli/cache/tables"
    modes = {stat.S_IMODE(path.stat().st_mode) for path in (store, *store.rglob("*"))}
    assert modes == {0o600, 0o700}

    terminal.enter(f"/query {ENDLESS}")
    repl = psutil.Process(terminal.process.pid)

    def busy():
        children = repl.children(recursive=True)  # the binary has a launcher above it
        return [one for one in children if "sql" in one.cmdline() and one.num_threads() > 1]

    terminal.wait_until(busy)
    terminal.send("\x03")
    terminal.wait_for_prompt()
    assert not busy()
    terminal.enter("/exit")
    terminal.wait_for_exit()
    assert not list(store.iterdir())


def test_the_model_sees_only_masked_text_and_can_cite_a_result(shello, model, tmp_path):
    later = "amber-otter-4417"
    record = {"time": "2027-01-02T03:10:00Z", "msg": f"signed in with {later}", "password": SECRET}
    (tmp_path / "auth.log").write_text(json.dumps(record) + "\n")
    (tmp_path / "vars").write_text(f"export DB_PASSWORD={later}\n")
    guesses = f"count(*) filter (text like '%{SECRET[:5]}%' or text like '%otter%') as hits"
    spaced = "max(array_to_string(string_split(substr(text, 30), ''), ' ')) as spelled"
    model.script(
        query("select count(*) from cmd_001"),
        "One.",
        [
            query(f"select {guesses}, {spaced} from cmd_001"),
            query("select pasword from cmd_001"),
            query("from cmd_002"),
        ],
        "None [cmd_005:2].",
    )
    typed = (
        "cat auth.log\n/query select max(password) p from log\n?count\nsource vars\n?look closer\n"
    )
    shown = shello.run(stdin=typed).stdout
    found, wrong, bare = (result.text for result in model.requests[-1].results[-3:])
    assert "0," in found and "m a s k e d" in found
    assert " ".join(SECRET[:4]) not in found and "o t t e r" not in found
    assert "Did you mean password?" in wrong
    assert "Refused" in bare and SECRET in shown and SECRET not in model.requests[-1].text
    assert "cmd_005:2" in shown and "unverified" not in shown


@pytest.mark.parametrize(
    ("sql", "limit"),
    [("select sleep_ms(100000)", "1 s"), ("select len(repeat('x', 1000000000))", "200 MB")],
)
def test_a_query_is_stopped_at_its_limits(tmp_path, monkeypatch, sql, limit):
    monkeypatch.setattr(runner, "MAX_MEMORY", 200_000_000)
    process = runner.SqlProcess()
    process.send(SqlRequest(sql, {}, str(tmp_path), 0, 1 if limit == "1 s" else 60, "1"))
    with pytest.raises(QueryError, match=f"stopped at its limit of ({limit}|memory)"):
        list(process.batches())
    process.close()


def test_errors_never_says_that_a_command_that_failed_had_none(shello, tmp_path):
    (tmp_path / "calm.log").write_text("2027-01-02T03:10:00Z INFO stopping\n" * 3)
    typed = "cat calm.log; (exit 52)\n/errors\ncat calm.log\n/errors\n/errors *.log\n"
    shown = shello.run(stdin=typed).stdout
    assert re.search(r"cmd_001 failed with exit 52, though .*\n  2027.*stopping", shown)
    assert "No errors in cmd_002" in shown and "No errors in cmd_001" not in shown
    assert "12 errors of 2 kinds in *.log" in shown
