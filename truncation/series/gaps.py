"""Finds where a series that is sampled regularly has no samples."""

from collections.abc import Iterator, Sequence

from truncation.series.change import ChangeType, SeriesChange
from truncation.series.stats import Values, jumps, median

_MIN_SAMPLES, _MIN_SAMPLES_TO_LAPSE = 12, 5
_MIN_MISSED = 5  # samples
_MIN_SHARE = 0.01  # of the series' time
_MAX_GAPS = 3  # with more, it is only sampled when something happens
_MIN_LEAD = 3.0  # times the longest interval that is no gap


def find_gaps(times: Values) -> list[SeriesChange]:
    if len(times) < _MIN_SAMPLES:
        return []
    intervals = jumps(times)
    ordered = sorted(intervals)
    least = max(
        (_MIN_MISSED + 1) * median(ordered),
        _MIN_SHARE * (times[-1] - times[0]),
        _MIN_LEAD * ordered[-1 - _MAX_GAPS],
    )
    if ordered[-1] < least or not is_regular(ordered):
        return []
    return [
        SeriesChange(ChangeType.GAP, place, place + 1, 1, 0, min(interval / least, 3), place)
        for place, interval in enumerate(intervals)
        if interval >= least
    ]


def find_lapses(timelines: Sequence[Values]) -> Iterator[tuple[bool, list[int]]]:
    """Yields the places of series that stop early (True) or start late (False) together.

    Where series come and go all the time, as pods do, none is yielded.
    """
    if len(timelines) < 2:
        return
    first, last = min(times[0] for times in timelines), max(times[-1] for times in timelines)
    for is_stop, edge, end in (True, last, -1), (False, first, 0):
        groups: dict[float, list[int]] = {}
        for place, times in enumerate(timelines):
            missed = abs(edge - times[end])
            if len(times) < _MIN_SAMPLES_TO_LAPSE or missed < 3 * _MIN_SHARE * (last - first):
                continue
            ordered = sorted(jumps(times))
            if is_regular(ordered) and missed >= _MIN_MISSED * ordered[-1] > 0:
                near = (one for one in groups if abs(one - missed) <= _MIN_MISSED * ordered[-1])
                groups.setdefault(next(near, missed), []).append(place)
        if len(groups) <= _MAX_GAPS:
            yield from ((is_stop, places) for places in groups.values())


def is_regular(intervals: Values) -> bool:
    """Whether most of these sorted intervals are alike."""
    return intervals[len(intervals) * 3 // 4] < 1.5 * intervals[len(intervals) // 4]
