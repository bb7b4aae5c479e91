"""Distinct errors: what is one kind, what is one error, and where they fall."""

import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from truncation import ErrorCounts
from truncation.findings.error_counts import MAX_DISTINCT_ERRORS

PYTHON = """\
Traceback (most recent call last):
  File "pay.py", line 3, in charge
    log.error("ERROR: connection refused")
billing.CardDeclined: the card has expired
"""
CHAINED = f"""\
{PYTHON}
During handling of the above exception, another exception occurred:

Traceback (most recent call last):
  File "web.py", line 9, in post
RuntimeError: the request is lost
"""
JAVA = """\
2027-01-02 03:00:00 ERROR the request failed
java.lang.IllegalStateException: no pool
\tat shop.Pool.take(Pool.java:4)
Caused by: java.net.ConnectException: Connection refused
\tat shop.Db.open(Db.java:8)
\t... 4 more
"""
GO = "panic: index out of range\n\ngoroutine 1 [running]:\nmain.main()\n\t/app/main.go:8 +0x1d\n"
MARGIN = "2027-01-02 03:00:00.1 77 ERROR shop.api [order: 9] "


def count_errors(text):
    counter = ErrorCounts()
    counter.feed(text.encode())
    counter.finish()
    return counter


def counts(text):
    return [(error.count, error.first) for error in count_errors(text).errors]


@pytest.mark.parametrize(
    ("trace", "named_by"),
    [
        (PYTHON, 4),
        ("ERROR the charge failed\n" + PYTHON, 5),
        (CHAINED, 4),
        (JAVA, 4),
        (GO, 1),
        ("".join(f"{MARGIN}{line}\n" for line in [*PYTHON.splitlines(), ""]), 4),
    ],
)
def test_a_trace_is_one_error(trace, named_by):
    assert counts(trace * 3) == [(3, named_by)]


@pytest.mark.parametrize(
    "form",
    [
        "ERROR login failed for user {}",
        "ERROR cannot schedule pod {}-7d9f8b6c5-qwxzp on any node",
        'level=error msg="the quota is used up" tenant={}',
        '{{"level":"error","msg":"the charge failed","who":"{}"}}',
        "ERROR cannot open /srv/{}/data for writing",
        "ERROR mail to {}@example.org was bounced",
    ],
)
def test_one_message_about_many_names_is_one_error(form):
    lines = [form.format(name) for name in ("mona", "li", "omar")]
    assert counts("\n".join(lines)) == [(3, 1)]


@pytest.mark.parametrize(
    "pair",
    [
        ("ERROR upstream gave status=502 again", "ERROR upstream gave status=503 again"),
        ("ERROR the job exited with code 1", "ERROR the job exited with code 137"),
        ('level=error msg="cannot read"', 'level=error msg="cannot write"'),
        ("ERROR pod ended with reason=OOMKilled", "ERROR pod ended with reason=Evicted"),
        ('{"level":"error","msg":"no route","code":"Stale"}', '{"level":"error","msg":"no route"}'),
        ("KeyError: 'region'", "KeyError: 'zone'"),
    ],
)
def test_codes_and_reasons_tell_errors_apart(pair):
    first, second = count_errors("\n".join(pair)).errors
    assert first.fingerprint != second.fingerprint


def test_a_new_error_is_reported_once_as_soon_as_its_line_ends():
    counter = ErrorCounts()
    assert counter.feed(b"10%\r100%\r\nINFO 0 errors\r\n\x1b[31mERROR\x1b[0m lost jo") == []
    (error,) = counter.feed(b"b 17\r\n")
    assert (error.first, error.text) == (3, "ERROR lost job 17")
    assert counter.feed(b"ERROR lost job 18\n") == []
    assert error.count == 2


@given(st.lists(st.integers(0, 700), max_size=12))
def test_how_the_output_arrives_changes_nothing(cuts):
    text = f"{JAVA}fine\n{CHAINED}{GO}é ERROR it broke\n{JAVA}"
    data, counter = text.encode(), ErrorCounts()
    for start, end in zip([0, *sorted(cuts)], [*sorted(cuts), None], strict=True):
        counter.feed(data[start:end])
    assert sorted((e.count, e.first) for e in counter.errors) == sorted(counts(text))


def test_a_fingerprint_is_the_same_in_another_process_and_output():
    line = b"2031-05-06T07:08:09Z ERROR db-9 gave status=503 to user li\n"
    script = f"import truncation as t; print(t.ErrorCounts().feed({line})[0].fingerprint)"
    other = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    (error,) = count_errors(
        "up\n2027-01-02T03:00:00Z ERROR db-2 gave status=503 to user mona"
    ).errors
    assert other.stdout.strip() == error.fingerprint


def test_a_giant_line_is_one_line_and_is_cut():
    (error,) = count_errors(
        f"{'x ' * 2_000_000}FATAL out of memory {'y ' * 500_000}\nfine\n"
    ).errors
    assert "FATAL out of memory" in error.text
    assert (error.first, len(error.text) < 3000) == (1, True)


def test_distinct_errors_are_bounded_and_the_rest_still_counted():
    names = (
        "".join("ghijklmnop"[int(digit)] for digit in str(n))
        for n in range(MAX_DISTINCT_ERRORS + 50)
    )
    counter = count_errors("".join(f"ERROR the {name} broke\n" for name in names))
    assert (len(counter.errors), counter.uncounted) == (MAX_DISTINCT_ERRORS, 50)


def test_errors_spread_over_time_across_midnight_and_else_over_lines():
    counter = count_errors(
        "23:59:00 up\n23:59:01 up\n23:59:02 ERROR lost\n00:00:58 up\nERROR lost\n"
    )
    assert [counter.reader.clock.spell(timestamp) for timestamp in counter.period] == [
        "23:59:00",
        "00:00:58",
    ]
    assert [
        sum(c) for c in zip(*(counter.histogram(e, 4) for e in counter.errors), strict=True)
    ] == [
        1,
        0,
        0,
        1,
    ]

    counter = count_errors(
        "built at 2020-01-01 10:00:00\n" + "fine\n" * 9000 + "ERROR lost\n" * 999
    )
    assert counter.period is None
    assert counter.histogram(counter.errors[0], 5) == [0, 0, 0, 0, 999]


def test_a_steady_rate_is_drawn_level():
    counter = count_errors("ERROR lost\n" * 9000)
    assert counter.histogram(counter.errors[0], 60) == [150] * 60
