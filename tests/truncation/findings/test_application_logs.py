"""What changed in logs that are not of requests, and what only looks like a change."""

import math
import random
import re
from datetime import timedelta

import pytest

from tests.support.digests import digest
from tests.support.service_logs import START

HOUR = 3600


def line(second, message, level="INFO", source=""):
    at = START + timedelta(seconds=second)
    prefix = f"{source}  | " if source else ""
    return second, f"{prefix}{at:%Y-%m-%d %H:%M:%S.%f}"[:-3] + f" {level} {message}"


def moments(pick, count, start=0, end=HOUR):
    return sorted(pick.uniform(start, end) for _ in range(count))


def work(pick, seconds, ms=40, source=""):
    return [
        line(at, f"Indexed batch {n} in {ms * pick.lognormvariate(0, 0.4):.0f} ms", source=source)
        for n, at in enumerate(seconds)
    ]


def usual(pick):
    return work(pick, moments(pick, 3000))


def findings_of(lines):
    return digest([text for _, text in sorted(lines)], "cat app.log", budget=8000).findings


def timer_bursts(pick):
    runs = (start + n / 20 for start in range(200, HOUR, 600) for n in range(150))
    return usual(pick) + [line(at, f"Purged session {pick.randrange(10**6)}") for at in runs]


def errors_at_each_rotation(pick):
    runs = (start + n for start in range(400, HOUR, 600) for n in range(8))
    return usual(pick) + [line(at, "Token expired, refreshing", "ERROR") for at in runs]


def daily_cycle(pick):
    days = moments(pick, 9000, end=72 * HOUR)
    return work(pick, [t for t in days if pick.random() < 0.55 + 0.45 * math.sin(t / 13751)])


def office_hours(pick):
    return work(pick, [t for t in moments(pick, 9000, end=72 * HOUR) if 7 < t / HOUR % 24 < 16])


def counters(pick):
    return [
        line(at, f"Committed offset={9000 + 17 * n} uptime={at:.0f}s processed {n * 3} so far")
        for n, at in enumerate(moments(pick, 2000))
    ]


def offsets_of_partitions(pick):
    return [
        line(at, f"Fetched partition={n % 6} offset={(n % 6 + 1) * 500 + n * 9}")
        for n, at in enumerate(moments(pick, 2000))
    ]


def process_ids(pick):
    return [
        line(at, f"Worker {400 + n * 3 + pick.randrange(9)} finished its job")
        for n, at in enumerate(moments(pick, 1500))
    ]


def sawtooth_heap(pick):
    beats = range(0, HOUR, 5)
    return [line(at, f"Stats heap={200 + at % 420 * 2 + pick.randrange(9)}MB") for at in beats]


def warm_up(pick):
    return work(pick, moments(pick, 150, end=120), ms=500) + work(pick, moments(pick, 3000, 120))


def small_canary(pick):
    sizes = {"web-1": 1500, "web-2": 1400, "web-3": 1550, "web-4": 40}
    return [one for name, n in sizes.items() for one in work(pick, moments(pick, n), source=name)]


def different_services(pick):
    speeds = {"cache-1": 2, "api-1": 40, "mailer-1": 900, "auth-1": 25}
    return [one for name, ms in speeds.items() for one in work(pick, moments(pick, 600), ms, name)]


def job_that_ends(pick):
    steps = [line(at, f"Applied migration {at}", source="migrate-1") for at in range(40)]
    return steps + work(pick, moments(pick, 2000), source="api-1")


def one_large_customer(pick):
    return [
        line(at, f"Synced tenant={pick.choices(['acme', 'b', 'c', 'd'], [80, 9, 6, 5])[0]} rows=5")
        for at in moments(pick, 3000)
    ]


def rare_unrelated_errors(pick):
    errors = "Mail bounced", "Image is corrupt", "Client hung up", "Bad signature"
    return usual(pick) + [line(at, pick.choice(errors), "ERROR") for at in moments(pick, 14)]


def clumps_of_a_few_requests(pick):
    return [line(at + n / 100, f"Step {n} done") for at in (0, 2, 5, 7, 55, 58) for n in range(15)]


QUIET = [
    *(timer_bursts, errors_at_each_rotation, daily_cycle, office_hours, counters, process_ids),
    *(offsets_of_partitions, sawtooth_heap, warm_up, small_canary, different_services),
    *(job_that_ends, one_large_customer, rare_unrelated_errors, clumps_of_a_few_requests),
]


def new_error_with_traces(pick):
    trace = "\njava.net.SocketTimeoutException: Read timed out\n\tat c.l.Db.call(Db.java:41)"
    old = [line(at, "Mail bounced", "ERROR") for at in moments(pick, 400)]
    new = [line(at, f"Cannot save order {n}{trace}", "ERROR") for n, at in _late(pick, 120)]
    return usual(pick) + old + new, "new error.*Cannot save order"


def surge_of_a_usual_error(pick):
    seconds = moments(pick, 100) + moments(pick, 900, 2400)
    return usual(pick) + [line(at, "Mail bounced", "ERROR") for at in seconds], "bounced.*surged"


def new_warning(pick):
    new = [line(at, f"Retrying shard {n % 5}", "WARN") for n, at in _late(pick, 300)]
    return usual(pick) + new, "Retrying shard"


def queue_that_grows(pick):
    depths = ((at, 20 + pick.randrange(9) + max(0, at - 2400)) for at in range(0, HOUR, 10))
    return usual(pick) + [line(at, f"Status: queue depth {n}") for at, n in depths], "queue depth"


def pool_that_empties(pick):
    free = ((at, pick.randrange(30, 45) if at < 2400 else 0) for at in range(0, HOUR, 10))
    return usual(pick) + [line(at, f"Pool stats idle={n} max=50") for at, n in free], "idle"


def heartbeat_that_stops(pick):
    return usual(pick) + [line(at, "Renewed lease") for at in range(5, 2401, 10)], "Renewed lease"


def replica_that_stops(pick):
    ends = {"web-1": HOUR, "web-2": 2400, "web-3": HOUR}
    lines = [work(pick, moments(pick, end // 4, end=end), source=n) for n, end in ends.items()]
    return [one for own in lines for one in own], "web-2 stopped"


def tenant_that_floods(pick):
    lines = [line(at, f"Synced tenant=t{pick.randrange(30)} rows=5") for at in moments(pick, 3000)]
    return lines + [line(at, "Synced tenant=t7 rows=5") for _, at in _late(pick, 2000)], "t7"


def loop_of_one_message(pick):
    loop = [line(at, "Reconnecting to broker") for _, at in _late(pick, 900)]
    return usual(pick) + loop, "Reconnecting to broker"


def _late(pick, count):
    return enumerate(moments(pick, count, 2400))


CHANGED = [
    *(new_error_with_traces, surge_of_a_usual_error, new_warning, queue_that_grows),
    *(pool_that_empties, heartbeat_that_stops, replica_that_stops, tenant_that_floods),
    loop_of_one_message,
]


@pytest.mark.parametrize("make", QUIET)
def test_what_is_routine_is_no_finding(make):
    assert [finding.text for finding in findings_of(make(random.Random(1)))] == []


@pytest.mark.parametrize("make", CHANGED)
def test_the_first_finding_names_the_change_and_its_time(make):
    lines, pattern = make(random.Random(1))
    first, *_ = findings_of(lines)
    assert re.search(pattern, first.text)
    assert "T02:35" <= first.time[10:16] <= "T02:41"  # a drift's start is known roughly
