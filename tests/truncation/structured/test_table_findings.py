import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import listings, tables
from tests.support.digests import digest, word
from truncation.structured.tables import summarise_table

EACH_TABLE = pytest.mark.parametrize("table", tables.FAULTS, ids=lambda table: table.__name__)
FITS_OR_NOT = pytest.mark.parametrize("budget", [2500, 400_000])


@EACH_TABLE
@FITS_OR_NOT
def test_a_fault_is_a_finding_that_cites_a_shown_line(table, budget):
    text, (says, line_holds) = table(True), tables.FAULTS[table]
    made = digest(text, budget=budget)
    [finding] = made.findings
    assert says in finding.text
    assert line_holds in text.split("\n")[finding.line - 1]
    assert any(first <= finding.line <= last for first, last in made.shown)


@EACH_TABLE
@FITS_OR_NOT
def test_an_ordinary_table_has_no_finding(table, budget):
    made = digest(table(False), budget=budget)
    assert not made.findings
    assert not made.cut or made.strategy != "first_last"


@pytest.mark.parametrize(
    ("table", "says"),
    [
        (tables.du, "total 446,196, with nested paths counted once"),
        (tables.lsof, "196 rows, not counting 2,100 that repeat them for threads"),
        (tables.sockets, "State: ESTAB ×450, TIME-WAIT ×450, LISTEN ×1"),
        (tables.conntrack, "$1: tcp ×1,333, udp ×167"),
        (tables.sessions, "state: idle ×160, active ×40"),
        (tables.histogram, "largest: 450,000 (9.0%) shop.Type0"),
        (tables.nic, "rx_queue_*_packets ×64: total 6,402,016"),
    ],
)
def test_totals_and_counts_are_true(table, says):
    assert says in digest(table(False), budget=2500).text


def test_zeros_take_no_room_and_a_name_is_no_error():
    assert digest(tables.nstat(False), budget=2500).text.split("\n")[1:-1] == [
        "[242 values; the 240 that are 0 or empty are left out]",
        "242: TcpOutSegs  2000000  0.0",
        "243: TcpRetransSegs  1900  0.0",
    ]
    assert "OutOfMemoryError" not in digest(tables.histogram(False), budget=8000).text


def test_what_a_command_said_on_stderr_is_kept():
    denied = "du: cannot read directory '/srv/keys': Permission denied"
    rows = tables.du(False).splitlines()
    made = digest([*rows[:200], denied, *rows[200:]], "du /srv", exit_code=1)
    assert f"201: {denied}" in made.text
    assert "total 446,196" in made.text


def test_threads_do_not_multiply_the_memory_of_their_process():
    rows = [["PID", "LWP", "RSS", "COMMAND"]]
    rows += [[str(n // 50), str(n), str(1000 + n // 50), "java"] for n in range(900)]
    assert "total" not in digest(listings.aligned(rows), budget=2000).text


def test_a_number_too_wide_for_its_column_shifts_no_cell():
    rows = listings.process_table(300, busy=-1, zombie=-1).splitlines()
    rows[100] = "app          399  0.1  9.0 91234567890 8123456 ?  Sl   09:14   9:01 /usr/bin/java"
    assert "java (PID 399) has 8,123,456" in digest(rows, budget=2500).findings[0].text


def test_a_rare_value_is_found_among_many_common_ones():
    rows = [[f"job-{n}", "node-new" if n == 3210 else f"node-{n % 400}", "9d"] for n in range(4000)]
    text = digest(listings.aligned([["NAME", "PLACE", "AGE"], *rows]), budget=2000).text
    assert "job-3210  node-new" in text


def test_a_table_within_an_output_has_that_outputs_line_numbers():
    summary = summarise_table(tables.histogram(True).encode(), 1000, first_line=80)
    assert summary.findings[0].line == 82
    assert re.search(r"(?m)^82: .*shop.Session", summary.text)


@pytest.mark.parametrize(
    "line", ["{n:6}\tvalue = compute({n})", "Step {n} of 900 is done", "worker: {n}", "a{n} b c d"]
)
def test_other_text_is_no_table(line):
    assert digest([line.format(n=n) for n in range(900)], budget=2000).strategy == "first_last"


def test_prose_that_opens_with_a_table_is_not_counted_as_its_rows():
    prose = [f"The {word(n)} step reads each file once and stops." for n in range(300)]
    text = digest([*tables.inodes(False).splitlines(), "", *prose], budget=2000)
    assert text.strategy == "first_last"


@settings(max_examples=60)
@given(st.sampled_from(list(tables.FAULTS)), st.integers(0, 3000), st.data())
def test_a_damaged_table_fits_any_budget(table, budget, data):
    rows = table(True).splitlines()[: data.draw(st.integers(1, 120))]
    for _ in range(data.draw(st.integers(0, 4))):
        at = data.draw(st.integers(0, len(rows) - 1))
        rows[at] = rows[at][: data.draw(st.integers(0, 60))] + data.draw(st.text(" \t|=:-0²K%é"))
    assert len(digest(rows, budget=budget).text) <= budget
