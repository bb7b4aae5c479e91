"""Which failures and recoveries are announced."""

import random

import pytest

from shello.jobs.health import Health


def announced(results, every=5):
    health = Health()
    notices = (
        health.observe("exit 1" if result == "x" else "", 1000 + every * number)
        for number, result in enumerate(results)
    )
    return [notice.kind for notice in notices if notice]


@pytest.mark.parametrize(
    ("results", "kinds"),
    [
        ("....", []),
        ("xxx", ["failure"]),
        ("..xxx..xx.", ["failure", "recovery"] * 2),
        ("x." * 50, ["failure", "recovery"] * 2 + ["flapping"]),
        ("x." * 50 + "." * 5, ["failure", "recovery"] * 2 + ["flapping", "recovery"]),
        ("x." * 50 + "x" * 5, ["failure", "recovery"] * 2 + ["flapping", "failure"]),
        (("x" + "." * 200) * 4, ["failure", "recovery"] * 4),
    ],
)
def test_each_change_is_told_until_they_come_too_often(results, kinds):
    assert announced(results) == kinds


@pytest.mark.parametrize("every", [1, 5, 60, 300])
@pytest.mark.parametrize("share", [0.002, 0.02, 0.1, 0.5, 0.95])
def test_a_flaky_check_is_no_flood_and_its_last_state_is_told(every, share):
    chance, hours = random.Random(every), 6
    results = "".join("x" if chance.random() < share else "." for _ in range(hours * 3600 // every))
    for last, kind in (("x", "failure"), (".", "recovery")):
        kinds = announced(f"x{results}{last * (600 // every + 2)}", every)
        assert len(kinds) <= 10 * hours
        assert kinds[-1] == kind
