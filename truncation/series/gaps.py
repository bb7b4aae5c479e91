"""Finds where a series that is sampled regularly has no samples."""

from truncation.series.change import Change, Kind
from truncation.series.stats import Values, jumps, median

_MIN_SAMPLES = 12
MIN_MISSED = 5  # samples
_MIN_SHARE = 0.01  # of the series' time
_MAX_GAPS = 3  # with more, it is only sampled when something happens
_MIN_LEAD = 3.0  # times the longest interval that is no gap


def find_gaps(times: Values) -> list[Change]:
    if len(times) < _MIN_SAMPLES:
        return []
    intervals = jumps(times)
    ordered = sorted(intervals)
    least = max(
        (MIN_MISSED + 1) * median(ordered),
        _MIN_SHARE * (times[-1] - times[0]),
        _MIN_LEAD * ordered[-1 - _MAX_GAPS],
    )
    if ordered[-1] < least or ordered[len(ordered) // 4] * 2 <= ordered[len(ordered) * 3 // 4]:
        return []
    return [
        Change(Kind.GAP, place, place + 1, 1, 0, min(interval / least, 3), place)
        for place, interval in enumerate(intervals)
        if interval >= least
    ]
