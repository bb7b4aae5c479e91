"""Finds a number whose values in some records are unlike those in the usual records."""

from itertools import pairwise
from math import log, sqrt
from typing import NamedTuple

from truncation.compare.significance import Share
from truncation.findings.bursts import find_burst
from truncation.findings.narrowing import Narrowing, narrow
from truncation.profile.dimensions import Dimension, Use
from truncation.profile.measures import MIN_ROWS, Measure, ratio
from truncation.profile.sampled_log import Rows
from truncation.series.stats import median
from truncation.text.wording import percent

_MIN_TIMING_RATIO, _MIN_OTHER_RATIO = 2.0, 3.0
_MIN_RATIO_OF_MANY, _MANY_ROWS = 1.5, 500  # so many durations show a smaller change
_MIN_DEVIATIONS = 6.0  # of a median
_FAR_DEVIATIONS = (2.0, 3.2)  # at which one value counts as far from the usual
_MIN_ODDS_TO_NARROW, _MIN_ODDS_OF_PART, _MIN_ODDS_OF_TAIL = 8.0, 20.0, 30.0
_MIN_FAR_RATIO, _MIN_TAIL_RATIO = 2.0, 6.0
_MIN_MILLISECONDS = 1.0  # by which a duration must move
_MAD_TO_DEVIATION, _MEDIAN_ERROR = 1.48, 1.25  # of a normal distribution


class Shift(NamedTuple):
    """Records whose values are far from the usual."""

    measure: Measure
    rows: Rows
    usual: Rows  # their like among the usual records
    change: float  # the logarithm of the ratio
    where: Narrowing
    span: tuple[int, int | None] | None = None  # its first and last rows, unless it is throughout
    tail: tuple[float, float] | None = None  # the usual share and its own, if only some are slow

    @property
    def figures(self) -> str:
        own, usual = (self.measure.spell(rows) for rows in (self.rows, self.usual))
        if not self.tail:
            return f"median {usual} → {own}"
        shares = " → ".join(map(percent, self.tail))
        return f"{shares} of records, at about {own}; the usual median is {usual}"


class Reference:
    """The usual values of a number. Each path or kind of message is compared with its own."""

    def __init__(self, measure: Measure, usual: Rows, dimensions: list[Dimension]) -> None:
        self._measure, self._dimensions = measure, dimensions
        self._residuals: dict[int, float] = {}
        self._group_of: dict[int, int] = {}
        is_usual = set(usual).__contains__
        for number, group in enumerate(measure.groups):
            if len(known := list(filter(is_usual, group))) >= MIN_ROWS:
                level = median(map(measure.logs.__getitem__, known))
                self._residuals |= {row: measure.logs[row] - level for row in group}
                self._group_of |= dict.fromkeys(group, number)
        self._usual = [row for row in usual if row in self._residuals]
        self._values = [self._residuals[row] for row in self._usual]
        self._noise = _MAD_TO_DEVIATION * median(map(abs, self._values or [0]))
        self._usual_far: dict[float, Share] = {}

    def shift_in(self, rows: Rows, sign: int) -> Shift | None:
        """`sign` is +1 for a rise and -1 for a fall."""
        rows = [row for row in rows if row in self._residuals]
        if len(rows) < MIN_ROWS or self._counts_up(rows):
            return None
        least = 0.75 * log(_MIN_TIMING_RATIO if self._measure.is_timing else _MIN_OTHER_RATIO)
        limits = sorted({max(n * self._noise, least) for n in _FAR_DEVIATIONS})
        found = (self._far_part(rows, sign * limit) for limit in limits)
        part = next(filter(None, found), None)
        whole = self._step(rows, Narrowing([]), sign)
        return (whole or part) if not part or part.tail else part

    def typical_row(self, shift: Shift) -> int:
        """Returns the record whose value is the median of the shift."""
        return sorted(shift.rows, key=self._residuals.__getitem__)[len(shift.rows) // 2]

    def _counts_up(self, rows: Rows) -> bool:
        """Whether it is a running total, which says only how long the program has run."""
        values = list(map(self._measure.values.__getitem__, rows))
        return len(set(values)) > MIN_ROWS and all(a <= b for a, b in pairwise(values))

    def _far_part(self, rows: Rows, limit: float) -> Shift | None:
        """Narrows the values past a limit to a time, and to the fewest fields."""
        if limit not in self._usual_far:
            usual_far = sum(value / limit > 1 for value in self._values)
            self._usual_far[limit] = Share(usual_far, len(self._values))
        usual, far = self._usual_far[limit], {r for r in rows if self._residuals[r] / limit > 1}
        if not Share(len(far), len(rows)).exceeds(usual, 1, _MIN_ODDS_TO_NARROW):
            return None
        during, span = _span(rows, far)
        where = narrow(self._dimensions, [r for r in during if r in far], during, usual.rate)
        during, span = _span(where.filter(rows), far)
        slow = [row for row in during if row in far]
        if len(alike := where.filter(self._usual)) >= MIN_ROWS and where.terms:
            usual = Share(sum(self._residuals[row] / limit > 1 for row in alike), len(alike))
        own, overall = Share(len(slow), len(during)), Share(len(slow), len(where.filter(rows)))
        if not own.exceeds(usual, _MIN_FAR_RATIO, _MIN_ODDS_OF_PART):
            return None
        if overall.rate < _MIN_FAR_RATIO * usual.rate:  # the usual records have such spells too
            return None
        if step := self._step(during, where, 1 if limit > 0 else -1):
            return step._replace(span=span)
        is_slow = limit > 0 and self._measure.is_timing
        if is_slow and overall.exceeds(usual, _MIN_TAIL_RATIO, _MIN_ODDS_OF_TAIL):
            change = median(map(self._residuals.__getitem__, slow))
            tail = usual.rate, own.rate
            shift = Shift(self._measure, slow, self._like(slow, where), change, where, span, tail)
            return shift if self._is_noticeable(shift) else None
        return None

    def _step(self, rows: Rows, where: Narrowing, sign: int) -> Shift | None:
        if len(rows) < MIN_ROWS:
            return None
        level = median(map(self._residuals.__getitem__, rows))
        if sign * level < log(_MIN_RATIO_OF_MANY):
            return None
        usual = self._like(rows, where)
        change = level - median(map(self._residuals.__getitem__, usual))
        error = _MEDIAN_ERROR * self._noise * sqrt(1 / len(rows) + 1 / len(usual))
        least = _MIN_TIMING_RATIO if self._measure.is_timing else _MIN_OTHER_RATIO
        if self._measure.is_timing and sign > 0 and min(len(rows), len(usual)) >= _MANY_ROWS:
            least = _MIN_RATIO_OF_MANY
        if ratio(change) < least or sign * change < _MIN_DEVIATIONS * error:
            return None
        shift = Shift(self._measure, rows, usual, change, where)
        return shift if self._is_noticeable(shift) else None

    def _like(self, rows: Rows, where: Narrowing) -> Rows:
        """Returns the usual records of the same groups. A host may have no past of its own."""
        groups = set(map(self._group_of.__getitem__, rows))
        usual = [row for row in self._usual if self._group_of[row] in groups]
        anywhere = Narrowing([term for term in where.terms if term[0].use is Use.OTHER])
        choices = where.filter(usual), anywhere.filter(usual)
        return next((rows for rows in choices if len(rows) >= MIN_ROWS), usual)

    def _is_noticeable(self, shift: Shift) -> bool:
        values = self._measure.values
        own, usual = (median(map(values.__getitem__, rows)) for rows in (shift.rows, shift.usual))
        return self._measure.unit != "ms" or abs(own - usual) > _MIN_MILLISECONDS


def _span(rows: Rows, far: set[int]) -> tuple[Rows, tuple[int, int | None] | None]:
    """Returns the rows of the stretch that holds the far values, and its ends if it is not all."""
    burst = find_burst([place for place, row in enumerate(rows) if row in far], len(rows))
    if not (burst and burst.is_a_change):
        return rows, None
    during = burst.span_of(rows)
    return during, (during[0], None if burst.is_open else during[-1])
