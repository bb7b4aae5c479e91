"""Reduces what a finding is about to a few equal steps of time, for a chart."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise
from math import ceil, floor

from truncation.series.series import Series
from truncation.series.stats import median
from truncation.text.finding import Plot

_MAX_STEPS_OF_SAMPLES, _MAX_STEPS_OF_RECORDS = 120, 60
_MIN_STEPS = 5
_MIN_PER_MEDIAN = 3  # records in a step, on average


def plot_of_samples(series: Series, label: str) -> Plot | None:
    """Each step has its most unusual sample, so that a spike or a dip survives."""
    times, values = series.times, series.values
    if len(values) < _MIN_STEPS or times[-1] <= times[0]:
        return None
    margin = (times[-1] - times[0]) / (len(times) - 1) / 2
    start, end = times[0] - margin, times[-1] + margin
    usual = median(values[:: len(values) // 200 + 1])
    extremes = [
        max(min(values[a:b]), max(values[a:b]), key=lambda one: abs(one - usual)) if a < b else None
        for a, b in _steps(times, start, end, min(len(times), _MAX_STEPS_OF_SAMPLES))
    ]
    return _plot(label, series.unit, start, end, extremes)


def plot_of_rate(
    times: Sequence[float], period: tuple[float, float], label: str, scale: float
) -> Plot | None:
    """Returns how often something was logged. Each of the sorted `times` stands for `scale`."""
    start, end, count = _whole_seconds(period, _MAX_STEPS_OF_RECORDS)
    per_second = scale * count / (end - start)
    counts = [after - first for first, after in _steps(times, start, end, count)]
    unit, seconds = ("/min", 60) if max(counts) * per_second < 10 else ("/s", 1)
    return _plot(label, unit, start, end, [one * per_second * seconds for one in counts])


def plot_of_medians(
    times: Sequence[float], values: Sequence[float], label: str, unit: str
) -> Plot | None:
    most = min(_MAX_STEPS_OF_RECORDS, len(times) // _MIN_PER_MEDIAN)
    start, end, count = _whole_seconds((times[0], times[-1]), max(most, _MIN_STEPS))
    medians = [median(values[a:b]) if a < b else None for a, b in _steps(times, start, end, count)]
    return _plot(label, unit, start, end, medians)


def _whole_seconds(period: tuple[float, float], most: int) -> tuple[int, int, int]:
    """Returns the start, end and number of steps. A part of a step would look like a dip."""
    end = floor(period[1]) + 1
    length = end - floor(period[0])
    width = ceil(length / most)
    return end - length // width * width, end, length // width


def _steps(times: Sequence[float], start: float, end: float, count: int) -> list[tuple[int, int]]:
    edges = (bisect_left(times, start + (end - start) * n / count) for n in range(count + 1))
    return list(pairwise(edges))


def _plot(
    label: str, unit: str, start: float, end: float, values: Sequence[float | None]
) -> Plot | None:
    rounded = tuple(None if one is None else float(f"{one:.4g}") for one in values)
    is_finite = all(one is None or abs(one) < 1e300 for one in rounded)
    if len(rounded) < _MIN_STEPS or not is_finite:
        return None
    return Plot(" ".join(label.split()), unit, start, end, rounded)
