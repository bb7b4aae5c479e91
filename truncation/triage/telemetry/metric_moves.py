"""Finds the level to which a series has moved, from its baseline or from its own beginning."""

from collections.abc import Sequence
from typing import NamedTuple

from truncation.series.change import ChangeType
from truncation.series.detector import find_changes
from truncation.series.series import Series
from truncation.series.stats import median, quantile

_MIN_LONG_SERIES = 120  # samples, from which the detector can tell a series' habits
_OPENING_PARTS, _LASTING_PARTS = 4, 8  # the share of a short series that is usual, and is a level
_MIN_MARGIN = 1.5  # over what is high in the usual samples
_HIGH = 0.9


class Move(NamedTuple):
    usual: float
    level: float
    start: int  # the first sample that has moved
    end: int  # the last
    shown_at: int
    high: float = 0.0  # what the usual samples reach

    @property
    def rise(self) -> float:
        return self.level - self.usual

    @property
    def ratio(self) -> float:
        return self.level / self.usual if self.usual > 0 else float("inf")


def usual_values(series: Series, baseline: Sequence[float]) -> Sequence[float]:
    return baseline or series.values[: max(1, len(series.values) // _OPENING_PARTS)]


def find_rise(series: Series, baseline: Sequence[float]) -> Move | None:
    """Returns the highest level that has lasted, if it is clear of the usual samples."""
    values = series.values
    if len(values) >= _MIN_LONG_SERIES and not baseline:
        return _detected_rise(series)
    ordered = sorted(usual_values(series, baseline))
    usual, high = median(ordered), quantile(ordered, _HIGH)
    if max(values) <= _MIN_MARGIN * high:
        return None
    width = max(1, len(values) // _LASTING_PARTS)
    starts = range(0, len(values) - width + 1, max(1, width // _LASTING_PARTS))
    level, place = max((min(values[n : n + width]), n) for n in starts)
    if level <= _MIN_MARGIN * high:
        return None
    moved = [n for n, value in enumerate(values) if value > (high + level) / 2]
    return Move(usual, level, moved[0], moved[-1], values.index(level, place), high)


def find_fall(series: Series, baseline: Sequence[float]) -> Move | None:
    """Returns the lowest level that has lasted: a rise of what is missing from the top."""
    top = max(*series.values, *baseline, 0)
    missing = series._replace(values=[top - value for value in series.values])
    move = find_rise(missing, [top - value for value in baseline])
    return move and move._replace(
        usual=top - move.usual, level=series.values[move.shown_at], high=0
    )


def _detected_rise(series: Series) -> Move | None:
    for change in find_changes(series.values, series.times):
        if change.kind in (ChangeType.STEP, ChangeType.SPIKE, ChangeType.DRIFT) and change.rise > 0:
            last = min(change.end, len(series.values)) - 1
            return Move(change.before, change.after, change.start, last, change.shown_at)
    return None
