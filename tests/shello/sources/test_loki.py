"""Loki, against a stand-in."""

import json
import time

import pytest

from shello.sources.errors import SourceError
from tests.support.sources import ask, configure
from tests.support.stores.incident import ODD_POD, findings_in, log_lines
from tests.support.stores.loki import Loki

SHOP = '{namespace="shop"}'


@pytest.fixture
def loki():
    with Loki() as server:
        server.config = {"type": "loki", "url": server.url}
        yield server


def lines_of(reply):
    return [json.loads(line)["log"] for line in reply.data.splitlines()]


def fill(loki, per_moment):
    """Logs numbered lines from three pods, with as many at each moment as is given."""
    start = time.time() - 600
    for moment, count in enumerate(per_moment):
        for _ in range(count):
            number = len(loki.entries)
            loki.add(start + moment, f"line {number}", namespace="shop", pod=f"p{number % 3}")
    return [line for _, _, line in loki.entries]


def test_the_digest_names_a_planted_fault_and_sql_reads_its_line(loki, shello):
    for seconds, pod, line in log_lines():
        loki.add(seconds, line, namespace="shop", pod=pod)
    configure(logs=loki.config)
    assert shello.run("source", "logs", SHOP).returncode == 0
    (finding,) = json.loads(shello.run("digest", "cmd_001", "--format", "json").stdout)["findings"]
    assert "rose" in finding["text"] and ODD_POD in finding["text"]
    sql = f"select pod from cmd_001 where line = {finding['line']} and latency_ms > 0"
    assert json.loads(shello.run("query", sql, "--format", "json").stdout) == [{"pod": ODD_POD}]


def test_loki_counts_and_the_series_that_moved_is_a_finding(loki):
    for seconds, pod, line in log_lines("errors on a host", count=4000):
        loki.add(seconds, line, namespace="shop", pod=pod)
    counts = f'sum by (pod) (count_over_time({SHOP} |= "handled" [1m]))'
    assert ask(loki.config, counts, since="28m").summary.startswith("6 series every 15 s")
    loki.entries += [entry for entry in loki.entries[-1500:] if entry[0]["pod"] == ODD_POD] * 9
    assert ODD_POD in findings_in(ask(loki.config, counts, since="28m", until="1m"))[0]


@pytest.mark.parametrize("per_moment", [[1] * 30, [7] * 9, [1, 9, 1, 9, 9, 2], [9, 1], [3]])
def test_no_line_is_lost_or_doubled_at_the_edge_of_a_page(loki, per_moment):
    written, loki.max_entries = fill(loki, per_moment), 10
    reply = ask(loki.config, SHOP)
    assert (sorted(lines_of(reply)), reply.partial) == (sorted(written), "")


def test_lines_come_oldest_first_and_a_limit_keeps_the_latest(loki):
    written, loki.max_entries = fill(loki, [1] * 30), 10
    reply = ask(loki.config, SHOP, limit=25)
    assert lines_of(reply) == written[5:]
    assert "more lines than the limit of 25, so it starts at 20" in reply.partial
    assert not ask(loki.config, SHOP, limit=30).partial


def test_more_lines_at_one_moment_than_a_page_holds_are_owned_up_to(loki):
    written, loki.max_entries = fill(loki, [2, 15, 2]), 10
    reply = ask(loki.config, SHOP)
    assert lines_of(reply)[:2] == written[:2] or lines_of(reply)[:2] == written[1::-1]
    assert len(set(lines_of(reply))) == 14
    assert "only 10 of the lines at" in reply.partial


def test_the_range_is_an_hour_unless_another_is_given(loki):
    loki.add(time.time() - 4000, "old", namespace="shop")
    loki.add(time.time() - 3000, "new", namespace="shop", time="a label")
    assert lines_of(ask(loki.config, SHOP)) == ["new"]
    assert lines_of(ask(loki.config, SHOP, since="2h")) == ["old", "new"]
    assert json.loads(ask(loki.config, SHOP).data)["time_label"] == "a label"


def test_a_warning_makes_a_reply_partial(loki):
    loki.warnings = ["maximum number of series (500) reached for a single query"]
    assert ask(loki.config, SHOP).partial == loki.warnings[0]


def test_a_bad_query_shows_lokis_message(loki):
    with pytest.raises(SourceError, match="parse error at line 1, col 1"):
        ask(loki.config, "{namespace=shop}")


def test_labels_and_their_values_are_listed(loki):
    fill(loki, [3])
    assert ask(loki.config, list="labels").data == b"namespace\npod\n"
    assert ask(loki.config, 'pod {pod!="p1"}', list="values").data == b"p0\np2\n"
    ask(loki.config, "../../push", list="values")
    assert loki.received[-1].path == "/loki/api/v1/label/..%2F..%2Fpush/values"
