import re

import pytest

from tests.support.digests import clock, digest, word
from tests.support.slow_logs import WRITERS, Call, calls, mysql, postgresql, slow_log
from truncation.dumps.slow_queries.normalise import sql_shape

RANKED = "queries by total time"


@pytest.mark.parametrize("write", WRITERS, ids=lambda one: one.__name__)
def test_queries_rank_by_total_time(write):
    text = slow_log(write, calls())
    made = digest(text)
    assert made.strategy == RANKED
    assert "401 calls of 3 distinct, 200 s" in made.text
    assert "other line" not in made.text
    ranked = re.findall(r"(?m)^\[(.*? calls?)\b.*\n(\d+): .*(orders|users|audit)", made.text)
    assert [(facts, table) for facts, _, table in ranked] == [
        ("160 s, 80.0%: 100 calls", "orders"),
        ("30 s, 15.0%: 300 calls", "users"),
        ("10 s, 5.0%: 1 call", "audit"),
    ]
    assert "audit" in "".join(text.split("\n")[int(ranked[2][1]) - 1 :][:2])
    assert any(re.search("orders.* takes 80% of the query time", one.text) for one in made.findings)


@pytest.mark.parametrize(
    ("query", "shape"),
    [
        ("SELECT a1 FROM t2 WHERE x = -1.5e3 AND y=0xFF;", "SELECT a1 FROM t2 WHERE x = ? AND y=?"),
        ("INSERT INTO t VALUES (1, 'a'), (2, NULL)", "INSERT INTO t VALUES (?)"),
        ("SELECT 1 -- it's\nFROM t WHERE a = '/* x'", "SELECT ? FROM t WHERE a = ?"),
        (
            r"""SELECT "Id" FROM t WHERE p = 'C:\' AND q = $1""",
            'SELECT "Id" FROM t WHERE p = ? AND q = ?',
        ),
        ("SELECT * FROM t WHERE id IN (1, 2, 3", "SELECT * FROM t WHERE id IN (?"),
    ],
)
def test_the_shape_of_a_query(query, shape):
    assert sql_shape(query.encode(), is_mysql=False) == shape


def test_rows_examined_are_given_for_a_call():
    assert "50,000 rows examined and 1 returned a call" in digest(slow_log(mysql, calls())).text


def test_an_even_load_has_no_finding_and_what_is_left_out_is_counted():
    made = digest(slow_log(mysql, [Call(word(n % 50), 1000, n) for n in range(500)]))
    assert made.findings == ()
    assert "[not shown: 30 more, with 300 calls, 300 s, 60.0%]" in made.text


def test_a_query_that_comes_late_says_when():
    log = slow_log(mysql, [*calls(), *[Call("search", 9000, n) for n in range(90)]])
    assert digest(log).findings[0].text.endswith(f"first at {clock(401)}")


def test_preparing_a_query_adds_time_but_no_call():
    steps = "parse S_1", "bind S_1", "execute S_1"
    log = [f"{clock(n)} LOG:  duration: 100.0 ms  {steps[n % 3]}: SELECT $1" for n in range(600)]
    assert "200 calls of 1 distinct, 60 s" in digest(log).text


def test_a_database_log_keeps_its_errors():
    entries = [postgresql(n, call) for n, call in enumerate(calls())]
    for n in range(0, 400, 2):
        entries[n] += f"2031-03-04 00:00:00.000 UTC [9] LOG:  connection received: port={n}\n"
    entries[201] += "2031-03-04 00:03:21.000 UTC [9] ERROR:  deadlock detected\n"
    text = "".join(entries)
    made = digest(text, budget=4000)
    number = int(re.search(r"(?m)^(\d+): .*ERROR: +deadlock detected", made.text)[1])
    assert made.strategy == RANKED
    assert "deadlock detected" in text.split("\n")[number - 1]


def test_a_log_with_few_slow_queries_gets_the_usual_digest():
    others = [f"{clock(n)} LOG:  checkpoint complete: wrote {n} buffers\n" for n in range(3000)]
    made = digest(slow_log(postgresql, calls()) + "".join(others))
    assert made.strategy != RANKED
    assert any("takes 80% of the query time" in finding.text for finding in made.findings)
