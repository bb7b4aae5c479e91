"""Finds when events came far more often than at other times."""

from collections.abc import Sequence
from math import log
from typing import NamedTuple

MIN_EVENTS = 5
_EDGES = 24  # that are tried for each end, before the best is refined
_SLACK = 4.0  # log odds that a burst may lose by being said to last to the end
_MIN_ODDS, _MIN_ODDS_OF_NEW = 18.0, 12.0  # of a surge, and of what was not there before
_MIN_RISE = 4.0  # times the usual rate
_MIN_EXCESS_SHARE = 0.2  # of all the events; a log with many bursts has no one that matters
_MIN_CALM_SHARE = 0.08  # of the log, before a burst: start-up is no change


class Burst(NamedTuple):
    """Events `first` to `last` of `total`, at positions `start` to `end` of `size`."""

    first: int
    last: int
    total: int
    start: int
    end: int
    size: int
    odds: float  # the log odds of two rates against one

    @property
    def events(self) -> int:
        return self.last - self.first + 1

    @property
    def is_open(self) -> bool:
        """Whether it lasts to the end."""
        return self.end == self.size

    @property
    def rate(self) -> float:
        return self.events / (self.end - self.start)

    @property
    def usual_rate(self) -> float:
        return (self.total - self.events) / max(self.size - (self.end - self.start), 1)

    @property
    def excess(self) -> float:
        return self.events - self.usual_rate * (self.end - self.start)

    @property
    def is_a_change(self) -> bool:
        """Whether it is sure, large, and the one burst that matters."""
        return (
            self.events >= MIN_EVENTS
            and self.start >= _MIN_CALM_SHARE * self.size
            and self.odds >= (_MIN_ODDS if self.first else _MIN_ODDS_OF_NEW)
            and self.rate >= _MIN_RISE * self.usual_rate
            and self.excess >= _MIN_EXCESS_SHARE * self.total
        )

    def events_of(self, events: list[int]) -> list[int]:
        return events[self.first : self.last + 1]

    def span_of(self, rows: list[int]) -> list[int]:
        return rows[self.start : self.end]


def find_burst(positions: Sequence[int], size: int) -> Burst | None:
    """Returns the likeliest burst among events at these rising positions, from 0 to `size`."""
    total = len(positions)
    if total < 3 or size <= 0:
        return None
    positions = [min(position, size - 1) for position in positions]

    def odds(first: int, last: int) -> float:
        """`last` may be one past the last event, for a burst that lasts to the end."""
        inside = min(last, total - 1) - first + 1
        span = (size if last == total else positions[last] + 1) - positions[first]
        share = span / size
        if inside < 2 or not 0 < share < 1 or inside <= total * share:
            return 0.0
        outside = total - inside
        calm = outside * log(outside / (total * (1 - share))) if outside else 0.0
        return inside * log(inside / (total * share)) + calm

    step = total // _EDGES + 1
    edges = [*range(0, total, step), total - 1, total]
    best, first, last = max((odds(a, b), a, b) for a in edges for b in edges if a < b)
    for _ in range(2):
        first = max(
            range(max(0, first - step), min(last, first + step)), key=lambda a: odds(a, last)
        )
        last = max(
            range(max(first + 1, last - step), min(total, last + step) + 1),
            key=lambda b: odds(first, b),
        )
    if not (best := odds(first, last)):
        return None
    is_open = odds(first, total) >= best - _SLACK - best / 100
    last = total - 1 if is_open else min(last, total - 1)
    end = size if is_open else positions[last] + 1
    return Burst(first, last, total, positions[first], end, size, best)
