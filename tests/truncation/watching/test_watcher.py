import random
import re
from datetime import timedelta
from itertools import cycle, groupby

import pytest

from tests.support.differences import text_of
from tests.support.service_logs import FAULTS, LAYOUTS, START, requests, service_log
from truncation.watching.watcher import Watcher
from trust import Masker

SECONDS, TICK = 400, 20
WAKING = ["slow", "errors", "refusals", "silent host"]


def follow(fault, layout, seed=0, watcher=None):
    """Returns each alert with the second at which it came. The fault sets in half-way."""
    watcher, alerts = watcher or Watcher(), []
    made = requests(fault, seed=seed, count=900, seconds=SECONDS, onset=0.5)
    for tick, batch in groupby(made, key=lambda one: (one.at - START) // timedelta(seconds=TICK)):
        now, text = (tick + 1) * TICK, text_of(map(LAYOUTS[layout], batch))
        found = watcher.feed(text.encode(), now) + watcher.feed(b"", now + 1)
        alerts += ((now, alert) for alert in found)
    return alerts


def poll(outputs, **options):
    """Returns what each run reports: a finding's text, or the line of a new error."""
    watcher, reports = Watcher(**options), []
    for run, output in enumerate(outputs):
        alerts = watcher.feed(text_of(output).encode(), run * 5) + watcher.end_run(run * 5)
        reports += ((run, one.text or one.line) for one in alerts if not one.is_background)
    return reports


@pytest.mark.parametrize(("fault", "layout"), list(zip(WAKING, cycle(LAYOUTS))))
def test_a_fault_wakes_it_once_and_the_background_never(fault, layout):
    ((second, alert),) = follow(fault, layout)
    assert all(re.search(pattern, alert.text) for pattern in FAULTS[fault]), alert.text
    assert SECONDS / 2 < second < SECONDS / 2 + 120


def test_a_log_that_falls_silent_is_reported_once():
    watcher = Watcher()
    for second, line in enumerate(service_log(count=100)[:80]):
        watcher.feed(f"{line}\n".encode(), second), watcher.feed(b"", second + 0.5)
    said = {at: one.text for at in range(80, 900, 10) for one in watcher.feed(b"", at)}
    assert list(said) == [110] and said[110].startswith("nothing has been logged for 30")


def test_errors_from_before_the_watch_are_background_and_a_new_kind_is_not():
    watcher, usual = Watcher(), ["INFO served"] * 49 + ["ERROR the cache is cold"]
    watcher.feed(text_of(usual * 4).encode(), 0)
    assert [(one.line, one.is_background) for one in watcher.feed(b"", 1)] == [(50, True)]
    watcher.feed(text_of([*usual, "ERROR the disk is full"]).encode(), 5)
    assert [(one.line, one.is_background) for one in watcher.feed(b"", 6)] == [(251, False)]


@pytest.mark.parametrize(("failing", "reports"), [(1, []), (5, [(0, 1)])])
def test_failed_requests_in_a_short_log_count_only_if_they_are_many(failing, reports):
    lines = [line for line in service_log(layout="combined", count=50) if '" 200 ' in line][:10]
    lines[:failing] = (line.replace('" 200 ', '" 503 ') for line in lines[:failing])
    assert poll([lines]) == reports


def test_a_log_that_is_read_again_and_again_counts_each_record_once():
    lines = service_log("slow", count=900, seconds=SECONDS, onset=0.5)
    for tail in 200, 9000:
        ((run, text),) = poll(lines[max(0, end - tail) : end] for end in range(100, 900, 100))
        assert "duration" in text and run in (4, 5)


def test_a_resumed_watch_knows_what_it_has_reported():
    watcher = Watcher()
    watcher.recall([b"ERROR the disk is full\n"], 0)
    watcher.feed(b"ERROR the disk is full\nERROR the queue is gone\n", 1)
    assert [one.line for one in watcher.end_run(1)] == [3]


def pods(status="Running", restarts=0, age=1):
    return [
        "NAME   STATUS             RESTARTS   AGE",
        f"web    {status:<16}   {restarts:<8}   {age}s",
    ]


@pytest.mark.parametrize(
    ("outputs", "reports"),
    [
        ([[f"replicas: {n}"] for n in (3, 3, 3, 0, 0, 3, 0)], [(3, "replicas: 3 → 0")]),
        ([[f"replicas: {n}"] for n in (3, 2, 2, 2, 2)], [(3, "replicas: 3 → 2")]),
        ([["up"], ["down"], ["down"], ["up"], ["down"]], [(1, "line 1: up → down")]),
        (
            [pods(restarts=max(0, n - 3), age=n) for n in range(9)],
            [(4, "web RESTARTS: 0 → 1")],
        ),
        (
            [pods(status) for status in ("Running", "Pending", "Running", "Pending")],
            [(1, "web STATUS: Running → Pending")],
        ),
        ([pods()] * 4 + [[*pods(), "db     Pending            0          1s"]] * 2, [(4, "db is")]),
        ([[f"used: {n}%"] for n in range(60, 99)], [(30, "used: 89% → 90%")]),
        ([[f"depth: {n}"] for n in (31, 52, 40, 66, 35, 58, 47, 900, 950)], [(7, "47 → 900")]),
    ],
)
def test_a_value_that_changes_between_runs_is_reported_once(outputs, reports):
    found = poll(outputs)
    assert [run for run, _ in found] == [run for run, _ in reports]
    assert all(words in text for (_, text), (_, words) in zip(found, reports, strict=True))


@pytest.mark.parametrize("seed", range(3))
def test_what_always_moves_is_background(seed):
    pick = random.Random(seed)

    def output(run):
        loads = ", ".join(f"{pick.uniform(0.1, 0.9):.2f}" for _ in range(3))
        return [
            f" 03:{run:02}:07 up 2 days,  3:{run:02},  1 user,  load average: {loads}",
            f"requests_total: {run * 40 + pick.randrange(30)}",
            f"latency: {pick.lognormvariate(3, 0.4):.1f}ms",
            f"connections: {pick.randrange(20, 60)}",
            f"request_id: {pick.getrandbits(64):x}",
            f"disk: {820 + run // 9}G",
        ]

    assert poll(map(output, range(60))) == []


def test_alerts_quote_only_masked_text():
    outputs = [[f"DB_PASSWORD={word}"] for word in ("tr0ub4dor-and-3", "c0rrect-h0rse-9")]
    ((_, text),) = poll(outputs, redactor=Masker(b"key").stream)
    assert text.startswith("DB_PASSWORD: ") and not re.search("tr0ub|h0rse", text)
