import re

import pytest

from tests.support import listings
from truncation import Digester

ODD_PODS = {
    70: ("0/1", "CrashLoopBackOff", "212 (2m ago)"),
    400: ("0/1", "Pending", "0"),
    650: ("1/1", "Running", "48 (3m ago)"),
    801: ("1/2", "Running", "0"),
}
ODD_CONTAINERS = {100: "Exited (137) 2 minutes ago", 200: "Up 3 hours (unhealthy)"}
PODS = listings.pod_table(900, ODD_PODS)


def digest(text, budget):
    digester = Digester(budget=budget)
    digester.feed(text.encode())
    made = digester.finish()
    assert len(made.text) <= budget
    return made.text


@pytest.mark.parametrize(
    ("table", "odd", "counts"),
    [
        (PODS, ODD_PODS, "STATUS: Running ×898, CrashLoopBackOff ×1, Pending ×1"),
        (listings.container_table(300, ODD_CONTAINERS), ODD_CONTAINERS, "Up (healthy) ×298"),
        (listings.disk_table(400, full=333), [333], "Use% is 97% for /srv/volume/333; line 335"),
        (listings.process_table(600, busy=444, zombie=555), [444, 555], "STAT: S ×599, Z ×1"),
    ],
    ids=["kubectl", "docker", "df", "ps"],
)
@pytest.mark.parametrize("budget", [1200, 8000])
def test_the_header_and_the_odd_rows_are_kept_and_the_rest_counted(table, odd, counts, budget):
    text, lines = digest(table, budget), table.splitlines()
    shown = {int(n): row for n, row in re.findall(r"(?m)^(\d+): (.*)", text)}
    assert shown.keys() >= {1, *(row + 2 for row in odd)}
    assert all(row.split() == lines[n - 1].split() for n, row in shown.items())
    gaps = re.findall(r"(?m)^\[… (\d+)(?:-(\d+))?\]$", text)
    omitted = [n for first, last in gaps for n in range(int(first), int(last or first) + 1)]
    assert sorted([*shown, *omitted]) == list(range(1, len(lines) + 1))
    assert counts in text


def test_a_long_table_is_not_padded_with_routine_rows():
    assert len(digest(PODS, 8000)) < 2500


def test_many_rows_in_one_bad_state_leave_room_for_a_rare_one():
    odd = dict.fromkeys(range(300), ("0/1", "Evicted", "0")) | {700: ("0/1", "Init:0/2", "0")}
    text = digest(listings.pod_table(900, odd), 1500)
    assert "Evicted ×300" in text
    assert re.search(r"702: .*Init:0/2", text)


def test_columns_may_widen_and_errors_may_stand_among_the_rows():
    wider = listings.pod_table(500, {499: ("0/1", "CreateContainerConfigError", "0")})
    error = "error: the server closed the stream\n"
    text = digest(listings.pod_table(500, {}) + wider.partition("\n")[2] + error, 1500)
    assert "Running ×999, CreateContainerConfigError ×1" in text
    assert f"1002: {error}" in text


def test_an_error_at_the_end_of_a_long_row_is_kept():
    rows = [f"job-{n:03}  batch  finished" for n in range(400)]
    rows[200] = f"job-200  batch  {'step done, ' * 80}FATAL: the ledger is corrupt"
    text = digest("\n".join(["NAME     QUEUE  RESULT", *rows, ""]), 3000)
    assert "FATAL: the ledger is corrupt" in text


def test_several_tables_are_not_counted_as_one():
    services = listings.aligned([["NAME", "TYPE", "PORT(S)"], ["cart", "ClusterIP", "80/TCP"]])
    text = digest(f"{PODS}\n{services}", 3000)
    assert "[900 rows;" in text
    assert text.endswith("[1 row]\n903: NAME  TYPE  PORT(S)\n904: cart  ClusterIP  80/TCP\n")


def test_a_short_replica_count_stands_out_among_many_sizes():
    ready = [f"{n % 30 + 1 - (n == 222)}/{n % 30 + 1}" for n in range(400)]
    rows = [[f"web-{n}", count, "9d"] for n, count in enumerate(ready)]
    text = digest(
        "Warning: old client\n" + listings.aligned([["NAME", "READY", "AGE"], *rows]), 500
    )
    assert "READY: n/n ×399, 12/13 ×1]" in text
    assert "2: NAME" in text
    assert "225: web-222  12/13" in text
