"""Finds where a series fell to nothing, which noise can hide from a test of means."""

import re

from truncation.series.change import ChangeType, SeriesChange
from truncation.series.stats import Values, mean, median

_NOTHING = 0.06  # of the early mean
_MIN_RUN = 3  # samples
_MIN_LEAD = 4  # times the next longest run
_MAX_CHANCE = 1e-3
_MIN_PAST_SHARE = 0.15
_SCORE = 3.0


def find_outage(values: Values) -> list[SeriesChange]:
    least = _NOTHING * mean(values[: len(values) // 3])
    if not 0 <= min(values) < least:
        return []
    marks = bytes(value < least for value in values)
    runs = sorted((run.span() for run in re.finditer(b"\1+", marks)), key=lambda s: s[0] - s[1])
    start, end = runs[0]
    rival = runs[1][1] - runs[1][0] if runs[1:] else 0
    if end - start < max(_MIN_RUN, _MIN_LEAD * rival) or start < _MIN_PAST_SHARE * len(values):
        return []
    usual_share = (sum(marks[:start]) + 1) / (start + 2)
    if usual_share > 0.5 or len(values) * usual_share ** (end - start) > _MAX_CHANCE:
        return []
    before, after = median(values[:start]), median(values[start:end])
    return [SeriesChange(ChangeType.STEP, start, end, before, after, _SCORE, start)]
