"""Finds a number in a log that moves one way in many small steps, as a leak does."""

from itertools import pairwise
from math import exp, sqrt
from statistics import median

from truncation.findings.narrowing import Narrowing
from truncation.profile.measures import Measure, Residuals, ratio, scatter
from truncation.profile.sampled_log import SampledLog
from truncation.text.finding import Finding

_MAX_BINS, _MIN_BINS = 12, 6
_MIN_RATIO = 1.5
_MIN_DEVIATIONS = 8.0
_MAX_STEP = 0.42  # of the whole rise, between two bins
_MAX_DETOUR = 1.35  # all the steps up and down, against the whole rise


def find_drift(
    records: SampledLog, measure: Measure, past: Residuals, where: Narrowing
) -> Finding | None:
    rows = measure.rows
    if (bins := min(_MAX_BINS, len(rows) // (2 if measure.is_gauge else 4))) < _MIN_BINS:
        return None
    parts = [rows[len(rows) * n // bins : len(rows) * (n + 1) // bins] for n in range(bins)]
    levels = [median(map(past.__getitem__, part)) for part in parts]
    change, noise = levels[-1] - levels[0], scatter([past[row] for row in rows])
    if ratio(change) < _MIN_RATIO or abs(change) < _MIN_DEVIATIONS * noise / sqrt(len(parts[0])):
        return None
    heights = list(map(exp, levels))
    is_counter = not measure.is_gauge and all(
        measure.values[before] <= measure.values[after] for before, after in pairwise(rows)
    )
    is_warming_up = change < 0 and measure.is_timing
    if is_counter or is_warming_up or not _is_gradual(heights):
        return None
    calm = sum(abs(height - heights[0]) < abs(heights[-1] - heights[0]) / 25 for height in heights)
    first, few = parts[calm - 1][0], max(1 if len(rows) < 50 else 3, len(rows) // 100)
    text = (
        f"{measure.name} {'climbs' if change > 0 else 'falls'} steadily {where.phrase}"
        f" from {measure.spell(rows[:few])} to {measure.spell(rows[-few:])}"
        f" between {records.spell(first)} and {records.spell(rows[-1])}"
    )
    strength = measure.strength(change)
    return records.finding(text, rows[-1], strength, subject=where.subject, began=first)


def _is_gradual(heights: list[float]) -> bool:
    rise = heights[-1] - heights[0]
    steps = [(after - before) / rise for before, after in pairwise(heights)]
    return max(steps) < _MAX_STEP and sum(map(abs, steps)) < _MAX_DETOUR
