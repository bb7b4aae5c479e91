import math
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.series import DAY, FAULTS, SHAPES, START, faulty, healthy
from truncation.series.change import ChangeType
from truncation.series.detector import find_changes


def changes_in(values):
    return find_changes(values, [START + 300 * n for n in range(len(values))])


def days(count, level, noise=0.03):
    """`level` takes a sample's day and hour."""
    pick = random.Random(0)
    return [level(n // 288, n % 288 / 12) * pick.gauss(1, noise) for n in range(count * 288)]


def office(day, hour):
    return 80 if 9 <= hour < 18 else 20


def test_a_leap_shows_through_noise_that_grows_with_the_level():
    found = 0
    for seed in range(40):
        pick = random.Random(seed)
        values = [(20 if n < 18 else 160) * pick.lognormvariate(0, 0.45) for n in range(30)]
        found += any(abs(change.start - 18) <= 1 for change in changes_in(values))
    assert found >= 36


@pytest.mark.parametrize("size", [20, 60, 240, 2000])
def test_healthy_series_are_nearly_always_quiet(size):
    cases = [(shape, seed) for shape in SHAPES if shape != "long bursts" for seed in range(4)]
    loud = [case for case in cases if find_changes(*healthy(case[0], size, case[1])[::-1])]
    assert len(loud) <= 0.03 * len(cases), loud


@pytest.mark.parametrize("fault", FAULTS)
def test_a_planted_fault_is_found_at_its_time(fault):
    missed = []
    for shape in SHAPES:
        times, values, (first, last) = faulty(shape, fault, 1000, 0)
        if not any(first <= times[one.start] <= last for one in find_changes(values, times)[:5]):
            missed.append(shape)
    assert len(missed) <= 3, missed


def test_a_step_that_is_undone_is_one_change_with_its_levels():
    _, values = healthy("normal", 500, 0)
    values[200:300] = [value + 100 for value in values[200:300]]
    [step] = changes_in(values)
    assert (step.kind, step.start, step.end) == (ChangeType.STEP, 200, 300)
    assert (step.before, step.after) == pytest.approx((50, 150), rel=0.05)


def test_a_long_series_shows_a_spike_of_one_sample():
    times, values = healthy("normal", 50_000, 0)
    values[31_234] = 120
    assert [(one.kind, one.shown_at) for one in find_changes(values, times)] == [
        (ChangeType.SPIKE, 31_234)
    ]


@pytest.mark.parametrize("level", [20, 45, 160])
def test_an_odd_day_is_found_within_the_daily_cycle(level):
    values = days(
        14, lambda day, hour: level if day == 10 and 9 <= hour < 18 else office(day, hour)
    )
    first = changes_in(values)[0]
    assert abs(first.start - (10 * 288 + 108)) <= 3
    assert (first.before, first.after) == pytest.approx((80, level), rel=0.1)


@pytest.mark.parametrize("count", [2, 3, 14])
def test_a_daily_cycle_is_background_even_in_two_days(count):
    assert not changes_in(days(count, office))
    assert not changes_in(days(count, lambda day, hour: 50 + 30 * math.sin(hour / 24 * math.tau)))


@pytest.mark.parametrize("count", [14, 28])
def test_weekends_are_background(count):
    assert not changes_in(
        days(count, lambda day, hour: 20 if day % 7 in (3, 4) else office(day, hour))
    )


def test_traffic_that_halves_is_one_step_although_its_cycle_halves_too():
    values = days(14, lambda day, hour: office(day, hour) / (2 if (day, hour) >= (8, 11) else 1))
    [step] = changes_in(values)
    assert (step.start, step.end) == (8 * 288 + 132, len(values))
    assert (step.before, step.after) == pytest.approx((80, 40), rel=0.1)


def test_bursts_that_outgrow_all_before_are_found_where_they_begin():
    _, values = healthy("bursts", 4000, 1)
    first = next(n for n in range(2500, 4000) if values[n] > 70)
    values[first:] = [value * 2 if value > 50 else value for value in values[first:]]
    assert any(one.repeats and abs(one.start - first) < 150 for one in changes_in(values))


def test_a_nightly_job_hides_no_smaller_spike_at_another_hour():
    times, values = healthy("nightly job", 4032, 0)
    place = values.index(max(values[2000:2300])) + 140
    values[place] = 25
    assert [one.shown_at for one in find_changes(values, times) if one.score >= 1] == [place]
    assert times[-1] - times[0] > 13 * DAY


def test_a_leak_is_told_apart_from_the_restart_that_ends_it():
    found = changes_in([100 + 3 * n for n in range(300)] + [100] * 100)
    assert (ChangeType.DRIFT, 300) in [(one.kind, one.end) for one in found]


def test_a_change_below_the_least_that_matters_is_none():
    values = [1.5] * 50 + [4.5] * 50
    assert find_changes(values)
    assert not find_changes(values, min_change=5)


def test_a_state_that_drops_once_is_found():
    assert [one.start for one in changes_in([1] * 70 + [0] + [1] * 50)] == [70]


_NUMBERS = st.one_of(st.floats(-1e100, 1e100), st.sampled_from([0.0, 1.0, 5e-324]))


@given(
    st.lists(st.tuples(_NUMBERS, st.integers(1, 40)), max_size=12), st.sampled_from([0, 1, 7200])
)
def test_any_numbers_give_changes_within_the_series(runs, interval):
    values = [value for value, count in runs for _ in range(count)]
    for change in find_changes(values, [n * interval for n in range(len(values))]):
        assert 0 <= change.start <= change.shown_at < change.end <= len(values)
