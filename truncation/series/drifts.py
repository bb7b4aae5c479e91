"""Finds numbers that move one way in many small steps, as a leak does."""

from itertools import pairwise
from math import sqrt

from truncation.series.change import ChangeType, SeriesChange
from truncation.series.stats import Values, even_parts, median, scatter

_MAX_BINS, _MIN_BINS = 12, 6
_MIN_DEVIATIONS = 8.0
_MAX_STEP = 0.42  # of the whole rise, between two bins
_MAX_DETOUR = 1.35  # all the steps up and down, against the whole rise
_CALM = 0.04  # of the whole rise, within which it has not begun


def find_drift(values: Values, min_per_bin: int = 2) -> SeriesChange | None:
    """Returns the drift that lasts to the end, if there is one, however small it is."""
    if (bins := min(_MAX_BINS, len(values) // min_per_bin)) < _MIN_BINS:
        return None
    return _drift_in_bins(values, bins) or _drift_in_bins(values, _MIN_BINS)


def _drift_in_bins(values: Values, bins: int) -> SeriesChange | None:
    """Fewer bins tell the start less well, and are less shaken by noise."""
    parts = even_parts(len(values), bins)
    levels = [median(values[start:end]) for start, end in parts]
    if not (rise := levels[-1] - levels[0]):
        return None
    steps = [(after - before) / rise for before, after in pairwise(levels)]
    if max(steps) >= _MAX_STEP or sum(map(abs, steps)) >= _MAX_DETOUR:
        return None
    threshold = _MIN_DEVIATIONS * scatter(values[: parts[bins // 2][0]]) / sqrt(len(values) / bins)
    if abs(rise) < threshold:
        return None
    calm = sum(abs(level - levels[0]) < _CALM * abs(rise) for level in levels)
    score = abs(rise) / max(threshold, abs(rise) / 10)
    return SeriesChange(
        ChangeType.DRIFT,
        parts[calm - 1][0],
        len(values),
        levels[0],
        levels[-1],
        score,
        len(values) - 1,
    )
