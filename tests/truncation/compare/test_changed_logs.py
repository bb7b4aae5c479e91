import random
import re
from datetime import timedelta
from itertools import cycle

import pytest

from tests.support.differences import changes_of, difference_of
from tests.support.service_logs import FAULTS, LAYOUTS, START, service_log

SMALL = {"count": 1200}
THROUGHOUT = ["slow", "slow route", "slow host", "errors on a host", "errors on a route"]
THROUGHOUT += ["refusals", "flood", "surge", "slump", "silent host"]
CASES = [(fault, 0) for fault in THROUGHOUT] + [("slow", 0.6), ("silent host", 0.6)]


def timed(messages):
    return [f"{START + timedelta(seconds=n):%FT%TZ} {text}" for n, text in enumerate(messages)]


@pytest.mark.parametrize(("case", "layout"), list(zip(CASES, cycle(LAYOUTS))))
def test_a_fault_is_the_first_finding(case, layout):
    fault, onset = case
    before = service_log("", layout, seed=1, **SMALL)
    after = service_log(fault, layout, seed=2, onset=onset, **SMALL)
    first = difference_of(before, after).findings[0]
    assert all(re.search(pattern, first.text) for pattern in FAULTS[fault]), first.text
    assert bool(first.time) == bool(onset)
    assert 1 <= first.line <= len(after)


@pytest.mark.parametrize(("seed", "layout"), list(enumerate(LAYOUTS)))
def test_two_healthy_runs_have_no_finding_whatever_their_lengths(seed, layout):
    before = service_log("", layout, seed=seed, **SMALL)
    after = service_log("", layout, seed=seed + 50, count=400, seconds=600)
    for found in difference_of(before, after), difference_of(after, before):
        assert found.findings == found.changes == []
        assert sum(line.times for line in found.new) < 8


@pytest.mark.parametrize("write", [timed, list])
@pytest.mark.parametrize("routine", [0, 1000])
def test_one_error_against_thousands(write, routine):
    before, after = (
        write(["INFO served"] * routine + ["ERROR the ledger refused"] * times)
        for times in (1, 5000)
    )
    assert re.search("ledger refused.* rose .*×1 → ×5,000", changes_of(before, after)[0])
    assert re.search("ledger refused.* fell .*×5,000 → ×1", changes_of(after, before)[0])


@pytest.mark.parametrize(
    ("usual", "other", "share", "finding"),
    [
        ("version=2.4.1", "version=2.5.0", 1, "version: 2.4.1 → 2.5.0"),
        ("version=2.4.1", "version=2.5.0", 0.2, "version 2.5.0 is new (0% → 20% of records)"),
        ("timeout=30s", "timeout=5s", 1, "timeout: 30s → 5s"),
        ("cache=hit", "cache=miss", 0.5, "cache miss is new (0% → 50% of records)"),
        ("status=200", "status=302", 0.5, "status 302 is new (0% → 50% of records)"),
        ("pod=shop-7d9f8b6c5-x7k2p", "pod=shop-6b7c8d9f4-zzbcd", 1, None),
        ("pid=811", "pid=4420", 1, None),
    ],
)
def test_the_shares_of_values(usual, other, share, finding):
    before, after = (
        timed(f"INFO served path=/a {other if n % 10 < part * 10 else usual}" for n in range(300))
        for part in (0, share)
    )
    assert [one.text for one in difference_of(before, after).findings] == [finding] * bool(finding)


def test_a_setting_that_is_logged_once():
    before, after = (
        timed([f"INFO starting pid={pid} pool_size={size} took={pid}ms", *["INFO served"] * 50])
        for pid, size in ((800, 20), (150, 2))
    )
    assert changes_of(before, after) == ["pool_size: 20 → 2"]


def test_other_users_are_no_new_kinds_of_line():
    def log(seed):
        pick = random.Random(seed)
        names = ("".join(pick.choices("ghiklmnoprstu", k=6)) for _ in range(300))
        return timed(f"INFO a session was opened for {name} by the gateway" for name in names)

    found = difference_of(log(1), log(2))
    assert not found.has_changes and "the names in" in found.set_aside[1]


@pytest.mark.parametrize("times", [1, 50])
def test_late_lines_that_differ_only_in_hexadecimal_letters(times):
    lines = [f"job {n * 7919:x}0 was sent to db-a" for n in range(31_000)]
    late = [f"job {n}0 was sent to db-b" for n in range(times)]
    found = difference_of(lines[:9], ["hello", *lines, *late, "ERROR it broke"])
    assert [(one.first, one.times) for one in found.new] == [
        (31_002 + times, 1),
        (1, 1),
        (31_002, times),
    ]


def test_numbers_that_were_not_compared_are_owned_up_to():
    before, after = (timed([f"INFO took {ms} ms"] * 5) for ms in (5, 900))
    assert "not compared" in difference_of(before, after).caveats[0]
