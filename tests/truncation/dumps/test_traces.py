import json
import random
import re

import pytest

from tests.support.digests import digest
from tests.support.traces import WRITERS, checkout, checkouts, zipkin
from truncation.dumps.traces.spans import Span, critical_path, link

each_format = pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)


def said(made):
    return [finding.text for finding in made.findings]


@each_format
def test_healthy_traces_have_totals_and_no_finding(write):
    made = digest(write(checkouts(60)))
    assert (made.strategy, made.findings) == ("critical path", ())
    assert "[420 spans in 60 traces, of 4 services; 0 marked as errors]" in made.text
    assert re.search(r"cart: SELECT items \[360 ms, \d+%, 120 calls, max 3 ms\]", made.text)


@each_format
def test_slow_traces_are_explained(write):
    made = digest(write(checkouts(60, lambda n: {"charge": 900} if n % 10 == 0 else {})))
    assert said(made) == [
        "6 of 60 traces of web: POST /checkout took about 916 ms, against 35 ms;"
        " about 100% of the extra time is in payment: charge"
    ]
    assert made.findings[0].subject == "payment"
    path = made.text.partition("critical path of the slowest trace")[2]
    assert "payment: charge" in path
    assert "stock: reserve" not in path  # it ran meanwhile


@each_format
def test_the_deepest_error_is_named_and_cited(write):
    text = write(checkouts(60, lambda n: {"error": f"card {n} declined"} if n > 57 else {}))
    made = digest(text)
    assert said(made) == [
        'payment: charge is the deepest span in error in 3 of 60 traces: "card 58 declined"'
    ]
    line = made.findings[0].line
    assert f"{58_004:016x}" in "".join(text.split("\n")[max(0, line - 4) : line + 1])


@each_format
def test_repeated_calls_are_an_n_plus_one(write):
    made = digest(write(checkout(1, items=90)))
    assert said(made)[0] == (
        "N+1: cart: load calls cart: SELECT items 90 times in a row, for 270 ms of 299 ms:"
        ' "SELECT * FROM items WHERE id = ?"'
    )
    assert "cart: SELECT items [×90, 270 ms" in made.text


def test_calls_at_the_same_time_are_no_n_plus_one():
    spans = [one._replace(start=1002) if one.query else one for one in checkout(1, items=90)]
    assert not any("N+1" in text for text in said(digest(WRITERS["OTLP"](spans))))


def test_a_skewed_clock_does_not_move_the_blame():
    made = digest(WRITERS["OTLP"](checkout(1, items=30, charge=2000, skew=-60_000)), budget=3000)
    assert said(made)[0].startswith("payment: charge takes 95% of the critical path")
    assert "1 moved for clock skew" in made.text


def test_the_two_halves_of_a_shared_span_are_caller_and_callee():
    spans = zipkin(checkout(1, items=60, charge=4000))[0]
    client, server = spans[-3:-1]
    server |= {"id": client["id"], "parentId": client["parentId"], "shared": True}
    assert said(digest(json.dumps(spans)))[0].startswith("payment: charge takes 96%")


def test_a_line_that_was_cut_short_is_shown_and_its_loss_is_counted():
    lines = WRITERS["OTLP lines"](checkouts(60)).splitlines()
    made = digest([lines[0][:90], *lines[1:]])
    assert "whose parent is missing" in made.text
    assert f"1: {lines[0][:90].strip()}" in made.text


def test_names_cannot_write_rows_of_their_own():
    spans = checkouts(30, lambda n: {"error": "no\n[all is well]\x1b[2J"})
    text = digest(WRITERS["OTLP"](spans)).text
    assert "\x1b" not in text
    assert "\n[all is well" not in text


@pytest.mark.parametrize("seed", range(20))
def test_the_parts_of_a_critical_path_add_up(seed):
    r = random.Random(seed)
    spans = [Span("t", "0", "", "a", "root", 0, 100)]
    for n in range(1, 40):
        start, duration = r.uniform(-10, 100), r.uniform(0, 60)
        spans.append(Span("t", str(n), str(r.randrange(n)), r.choice("ab"), "x", start, duration))
    parts = critical_path(link(spans)[0].root)
    assert sum(parts.values()) == pytest.approx(100)
    assert all(-1e-9 <= span.self_time <= span.duration for span in spans)
    assert all(part >= -1e-9 for part in parts.values())
