"""Finds a series' daily or other cycle, so that it can be set aside as background."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from math import exp, log
from operator import mul, sub, truediv
from typing import NamedTuple

from truncation.series.stats import Values, jumps, mean, median, quantile, running_sums
from truncation.times.clock import DAY

_CLOCK_PERIODS = (3_600, DAY, 7 * DAY)
MIN_CYCLES, _MIN_SAMPLES_PER_CYCLE = 2.9, 20
_MAX_PHASES, _SECTORS = 288, 48  # of one cycle: for its level, and for its noise
_MAX_UNEXPLAINED = 0.75  # of the deviation, for a cycle to count
_MIN_GAIN = 0.8  # of the deviation that a shorter cycle leaves, for a longer one to be taken
_SHARP_EDGE = 0.2  # of the cycle's range, from one sample to the next
_MAX_FACTOR = 1_000  # between the extremes of a series whose cycle may be a factor
_MAX_TRIED = 6_000  # samples


class Cycle(NamedTuple):
    period: float
    swing: list[float]  # for each sample, how far from the middle the cycle puts it
    is_factor: bool = False  # the swing multiplies the level, as that of traffic does

    def removed_from(self, values: Values) -> list[float]:
        return list(map(truediv if self.is_factor else sub, values, self.swing))

    def expected(self, place: int, level: float) -> float:
        return level * self.swing[place] if self.is_factor else level + self.swing[place]


def find_cycle(times: Values, values: Values) -> Cycle | None:
    interval = median(jumps(times[:500]))
    shortest, longest = _MIN_SAMPLES_PER_CYCLE * interval, (times[-1] - times[0]) / MIN_CYCLES
    periods = {*_CLOCK_PERIODS, *_period_of_crossings(times, values)}
    stride = len(values) // _MAX_TRIED | 1
    best, least = 0.0, _MAX_UNEXPLAINED
    for period in sorted(one for one in periods if 0 < shortest <= one <= longest):
        left = _unexplained(times[::stride], values[::stride], period, interval)
        if left < least:
            best, least = period, left * _MIN_GAIN
    if not best:
        return None
    swing, misses = _fitted(times, values, best, interval)
    if 0 < max(values) < _MAX_FACTOR * min(values):
        powers, shares = _fitted(times, list(map(log, values)), best, interval)
        if sum(map(mul, shares, values)) < _MIN_GAIN * sum(misses):
            return Cycle(best, list(map(exp, powers)), is_factor=True)
    return Cycle(best, swing)


def evened(times: Values, values: Values, period: float, grain: float) -> list[float]:
    """Shrinks the deviations at times of the cycle that always have large ones.

    So a nightly job is background, even if its start varies, and hides nothing at other hours.
    """
    deviations = _levelled(times, values, period)
    count = max(1, min(_SECTORS, int(period / median(jumps(times[:500])) / 2)))
    sectors = [int((time - times[0]) / period * count) for time in times]
    if sectors[-1] > _SECTORS * len(times):  # a time far astray
        return list(values)
    peaks = [0.0] * (sectors[-1] + 1)
    for sector, deviation in zip(sectors, map(abs, deviations), strict=True):
        if deviation > peaks[sector]:
            peaks[sector] = deviation
    nearby = list(map(max, [0.0, *peaks], peaks, [*peaks[1:], 0.0]))
    usual = [quantile(sorted(nearby[sector::count]), 0.3) for sector in range(count)]
    calm = max(1.5 * median(usual), grain)
    shrink = [1 - calm / max(one, calm) for one in usual]
    return [
        value - deviation * shrink[sector % count]
        for value, deviation, sector in zip(values, deviations, sectors, strict=True)
    ]


def _fitted(
    times: Values, values: Values, period: float, interval: float
) -> tuple[list[float], Iterator[float]]:
    """Returns the swing at each sample, and how far the sample is from it."""
    levelled = _levelled(times, values, period)
    swing = _swing(times, levelled, period, interval)
    return _loosened(swing, levelled), map(abs, map(sub, levelled, swing))


def _unexplained(times: Values, values: Values, period: float, interval: float) -> float:
    """Returns the share of the deviation that a cycle leaves, less what chance would explain."""
    levelled = _levelled(times, values, period)
    swing = _swing(times, levelled, period, interval)
    per_phase = len(values) / _phase_count(period, interval)
    left = sum(map(abs, map(sub, levelled, swing))) * per_phase / max(per_phase - 1.3, 0.1)
    return left / (sum(map(abs, levelled)) or 1e-300) if any(swing) else 1.0


def _levelled(times: Values, values: Values, period: float) -> list[float]:
    """Takes each cycle's own level from it, so that a step or a drift does not blur the shape."""
    levelled: list[float] = []
    size = 0
    for _, run in groupby((time - times[0]) // period for time in times):
        start, end = len(levelled), len(levelled) + len(list(run))
        size = max(
            size, end - start
        )  # the last cycle may be a part, and borrows from the one before
        level = median(values[max(0, end - size) : end])
        levelled += [value - level for value in values[start:end]]
    return levelled


def _phase_count(period: float, interval: float) -> int:
    return min(_MAX_PHASES, round(period / interval))


def _swing(times: Values, levelled: Values, period: float, interval: float) -> list[float]:
    count = _phase_count(period, interval)
    origin, scale = times[0] - interval / 2, count / period
    phases = [int((time - origin) * scale) % count for time in times]
    groups = defaultdict(list)
    for phase, value in zip(phases, levelled, strict=True):
        groups[phase].append(value)
    usual = {phase: median(group) for phase, group in groups.items()}
    return list(map(usual.__getitem__, phases))


def _loosened(swing: list[float], levelled: Values) -> list[float]:
    """Lets each sharp edge of the cycle come a little early or late."""
    sharp, loose = (max(swing) - min(swing)) * _SHARP_EDGE, swing.copy()
    for edge in (n for n, jump in enumerate(jumps(swing)) if jump > sharp):
        first, end = max(0, edge - 1), edge + 3
        low, high = min(swing[first:end]), max(swing[first:end])
        near = slice(max(0, first - 5), end + 5)
        offset = median(map(sub, levelled[near], swing[near]))  # as on the day of a step
        loose[first:end] = [min(max(value - offset, low), high) for value in levelled[first:end]]
    return loose


def _period_of_crossings(times: Values, values: Values) -> Iterator[float]:
    """Yields the interval at which the series rises through its middle, if that is regular."""
    width = len(values) // 300 + 1
    sums = running_sums(values)
    smooth = list(map(sub, sums[width::width], sums[::width]))
    ordered = sorted(smooth)
    low, high = quantile(ordered, 0.1), quantile(ordered, 0.9)
    low, high = low + (high - low) / 3, high - (high - low) / 3
    rises, is_low = [], False
    for place, value in enumerate(smooth):
        if is_low and value > high:
            rises.append(times[place * width])
        is_low = value < low or (is_low and value <= high)
    if len(intervals := jumps(rises)) >= 2 and (usual := median(intervals)):
        regular = [one for one in intervals if abs(one - usual) < usual / 5]
        if len(regular) >= 0.7 * len(intervals):
            period = (rises[-1] - rises[0]) / max(1, round((rises[-1] - rises[0]) / mean(regular)))
            yield next((one for one in _CLOCK_PERIODS if abs(one - period) < one / 20), period)
