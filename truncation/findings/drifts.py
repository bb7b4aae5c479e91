"""Turns a drift that `series` finds in a log's number, such as a leak, into a finding."""

from itertools import pairwise
from math import exp, log

from truncation.findings.narrowing import Narrowing
from truncation.profile.measures import Measure, Residuals, ratio
from truncation.profile.messages import UNNAMED_VALUE
from truncation.profile.sampled_log import SampledLog
from truncation.series import drifts
from truncation.text.finding import Finding

_MIN_RATIO = 1.5


def find_drift(
    records: SampledLog, measure: Measure, past: Residuals, where: Narrowing
) -> Finding | None:
    rows = measure.rows
    heights = [exp(past[row]) for row in rows]
    drift = drifts.find_drift(heights, 2 if measure.is_gauge else 4)
    if not drift or ratio(change := log(drift.after / drift.before)) < _MIN_RATIO:
        return None
    is_counter = not measure.is_gauge and all(
        measure.values[before] <= measure.values[after] for before, after in pairwise(rows)
    )
    is_warming_up = change < 0 and measure.is_timing
    may_be_an_id = measure.name.startswith(UNNAMED_VALUE) and not measure.unit
    if is_counter or is_warming_up or may_be_an_id:
        return None
    first, few = rows[drift.start], max(1 if len(rows) < 50 else 3, len(rows) // 100)
    text = (
        f"{measure.name} {'climbs' if change > 0 else 'falls'} steadily {where.phrase}"
        f" from {measure.spell(rows[:few])} to {measure.spell(rows[-few:])}"
        f" between {records.spell(first)} and {records.spell(rows[-1])}"
    )
    strength = measure.strength(change)
    plot = measure.plot(records, where.phrase)
    return records.finding(text, rows[-1], strength, subject=where.subject, began=first, plot=plot)
