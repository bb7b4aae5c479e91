"""Tells a movement that is news from one that a series makes all the time."""

import re
from bisect import bisect_left
from collections.abc import Iterator

from truncation.series.change import ALIKE, ChangeType, SeriesChange
from truncation.series.cycles import MIN_CYCLES
from truncation.series.stats import Values, jumps, mean, median, scatter
from truncation.times.clock import DAY

_MAX_RARE = 4  # with more of its like, it is a habit
_MAX_REGULAR_SPREAD = 0.12  # of the interval between those that come on a schedule
_MIN_CALM_SHARE = 0.25  # of the series, before a habit that is new
_MIN_AREA_RATIO = 4.5  # of a change that is news, to the many of its height
_MIN_BURST = 8.0  # standard deviations
_NEARLY = 0.45  # of a burst's height
_MAX_PEAKS = 8


def rare_among(heights: Values, threshold: float, reach: int) -> Iterator[tuple[int, int]]:
    """Yields the place of each peak over the threshold that is news, and how often it came again.

    Of a new habit, only the first is news. A peak is the highest within `reach` of it.
    """
    least = threshold * ALIKE
    peaks = [
        place
        for place, height in enumerate(heights)
        if height > least
        and height > max(heights[max(0, place - reach) : place], default=0)
        and height >= max(heights[place : place + reach + 1])
    ]
    told = set()
    for peak in sorted(peaks, key=lambda place: -heights[place])[:_MAX_PEAKS]:
        if heights[peak] <= threshold:
            return
        alike = [place for place in peaks if heights[place] >= ALIKE * heights[peak]]
        if len(alike) <= _MAX_RARE and not _is_regular(alike, len(heights)):
            yield peak, 0
        elif _is_new(alike, len(heights)) and alike[0] not in told:
            told.add(alike[0])
            yield alike[0], len(alike) - 1


def is_one_of_many(change: SeriesChange, values: Values) -> bool:
    """Whether the series often goes as far as in this change, and for nearly as long."""
    if abs(change.rise) < _MIN_BURST * scatter(values):
        return False  # it is amid the noise, against which it has been measured
    level = median(values[max(0, 2 * change.start - change.end - 20) : change.start])
    excess = [(value - level) / change.rise for value in values]
    marks = bytearray(share > _NEARLY for share in excess)
    marks[change.start : change.end] = bytes(change.end - change.start)
    areas = [sum(excess[run.start() : run.end()]) for run in re.finditer(b"\1+", marks)]
    own = sum(excess[change.start : change.end])
    return len(areas) >= _MAX_RARE and own < _MIN_AREA_RATIO * sorted(areas)[-2]


def is_on_schedule(change: SeriesChange, times: Values, values: Values) -> bool:
    """Whether the same came a day or a week apart, in a series too short to show that cycle."""
    start, span = times[change.start], times[-1] - times[0]
    is_long = times[change.end - 1] - start >= DAY / 4  # as a weekend's lull is
    for period in (DAY, 7 * DAY) if is_long else (DAY,):
        if not period < span < MIN_CYCLES * period or change.start < 2:
            continue
        reach = max(2, int(len(times) * period / span / 24))  # an hour of a day
        own = _rise_at(change, change.start, reach, values)
        places = (bisect_left(times, start + shift) for shift in (-period, period))
        rises = (_rise_at(change, n, reach, values) for n in places if 1 < n < len(values) - 1)
        if own and any(ALIKE < rise / own < 1 / ALIKE for rise in rises):
            return True
    return False


def _rise_at(change: SeriesChange, place: int, reach: int, values: Values) -> float:
    """Returns how large a change of this kind and length the series makes at some place."""
    before = values[max(0, place - 2 * reach) : place]
    if change.kind is ChangeType.SPIKE:
        around = values[max(0, place - reach) : place + reach]
        return (max if change.rise > 0 else min)(around) - median(before)
    after = values[place : place + min(change.end - change.start + 1, 3 * reach)]
    if change.kind is ChangeType.NOISE:
        return mean(jumps(after)) - mean(jumps(before))
    return median(after) - median(before)


def _is_regular(places: list[int], size: int) -> bool:
    """Whether they are evenly spaced, from the series' start to its end."""
    if len(places) < 3:
        return False
    intervals = jumps(places)
    longest = max(intervals)
    is_even = longest - min(intervals) <= _MAX_REGULAR_SPREAD * longest + 1
    return is_even and max(places[0], size - places[-1]) <= 1.2 * longest + 2


def _is_new(places: list[int], size: int) -> bool:
    """Whether the calm before the first is too long to be chance."""
    interval = (places[-1] - places[0]) / (len(places) - 1)
    return places[0] >= max(_MIN_CALM_SHARE * size, 4 * interval)
