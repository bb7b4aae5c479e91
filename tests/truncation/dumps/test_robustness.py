"""What holds for every kind of dump: budgets, limits, and input that is damaged."""

import random
import re

import pytest

from tests.support import slow_logs, stack_dumps, traces
from tests.support.digests import amid, digest, text_of
from tests.support.stack_dumps import pool
from truncation import summarisers

THREADS = stack_dumps.shuffled(
    pool("http", 12, "locking", "lookup", "serve", waits="c0ffee01")
    + pool("refresher", 1, "reading", "fetch", "lookup", holds="c0ffee01")
    + pool("worker", 30, "idle", "work")
)
SPANS = traces.checkouts(4, lambda n: {"items": 12, "error": "declined" * (n == 2)})
PROFILE = {("deflate", "compress", "main"): 30, ("route", "main"): 9, ("parse", "main"): 9}
SAMPLES = {
    **{name: write(THREADS) for name, write in stack_dumps.WRITERS.items()},
    **{name: write(SPANS) for name, write in traces.WRITERS.items()},
    **{one.__name__: slow_logs.slow_log(one, slow_logs.calls()[:40]) for one in slow_logs.WRITERS},
    "perf": stack_dumps.perf_script(PROFILE),
    "collapsed": stack_dumps.collapsed(PROFILE) * 30,
}
ODD_NUMBERS = "0", "-1", "9" * 30, "9" * 5000, "1e999", "1.2.3", "null", '""'
each_sample = pytest.mark.parametrize("name", SAMPLES)


def damaged(text, r):
    for _ in range(r.randrange(1, 6)):
        at, other = r.randrange(len(text) + 1), r.randrange(len(text) + 1)
        text = r.choice(
            [
                text[: max(at, other)],
                text[min(at, other) :],
                text[:at] + text[at + r.randrange(200) :],
                text[:at] + text[other : other + 300] + text[at:],
                text[:at] + re.sub(r"\d+", r.choice(ODD_NUMBERS), text[at:], count=3),
                text[:at] + r.choice('\n\t "(){}[];:\\é') * r.choice([1, 1, 400]) + text[at:],
            ]
        )
    return text


def check(text, budget):
    made = digest(text, budget=budget)
    assert len(made.text) <= budget
    assert all(1 <= finding.line <= made.total_lines for finding in made.findings)
    assert all(1 <= first <= last <= made.total_lines for first, last in made.shown)
    return made


@each_sample
def test_damaged_input_gets_a_digest(name):
    r = random.Random(name)
    for _ in range(4):
        check(damaged(SAMPLES[name], r), r.choice([200, 700, 1500]))


@each_sample
def test_chunks_and_line_ends_change_nothing(name):
    text = SAMPLES[name]
    made = check(text, 1200)
    assert made.findings
    assert digest(text, budget=1200, chunk=997).text == made.text
    assert digest(text.replace("\n", "\r\n"), budget=1200).text == made.text


def test_an_ordinary_log_with_traces_of_errors_is_not_held():
    java = [
        'Exception in thread "pool-1" Error',
        "\tat shop.A.b(A.java:1)",
        "\tat shop.A.c(A.java:2)",
    ]
    go = ["goroutine 7 [running]:", "main.b(0x1)", "\t/src/a.go:1 +0x1d"]
    python = ["Traceback (most recent call last):", '  File "a.py", line 1, in b', "KeyError: 1"]
    head = text_of(amid([*java, *go, *python] * 9, 200)).encode()
    assert not [one for one in summarisers.summarisers_for(head) if ".dumps." in one.module]


def test_past_the_limit_the_digest_says_what_it_did(monkeypatch):
    small = tuple(one._replace(max_bytes=100_000) for one in summarisers.SUMMARISERS)
    monkeypatch.setattr(summarisers, "SUMMARISERS", small)
    made = digest(stack_dumps.jstack(stack_dumps.contended(5)), budget=4000)
    assert "digested as text: it is over 100.0 KB" in made.text


def test_the_panic_of_a_failed_command_is_its_headline():
    made = digest("panic: nil map\n\n" + SAMPLES["go"], budget=1500, exit_code=2)
    assert made.headline.endswith('"panic: nil map"')
    assert made.key_lines == (1,)
