"""Finds a number in a log that stepped or spiked, in all its records or in some.

Each value that is far from its own past is an event. A burst of those says which records to look
at, and the step is sought in these. Where the median stays, the burst is a slow tail.
"""

from math import log

from truncation.findings.bursts import Burst, find_burst
from truncation.findings.narrowing import Narrowing, narrow
from truncation.profile.measures import MIN_ROWS, Measure, Residuals
from truncation.profile.sampled_log import Rows, SampledLog
from truncation.series.stats import median, scatter
from truncation.series.steps import find_edges, steps_at
from truncation.text.finding import Finding
from truncation.text.wording import factor, percent

PAST_SHARE = 0.15  # of a group's values, that are its past
MIN_OTHER_RATIO, _MIN_TIMING_RATIO = 3.0, 2.0
_DEVIATIONS = (2.0, 3.2)  # from its past, at which a value counts as far
_MIN_ODDS, _MIN_ODDS_TO_NARROW, _MIN_ODDS_OF_TAIL = 20.0, 8.0, 40.0
_MIN_EXCESS_SHARE = 0.4  # of the far values; with less, it is one of many such bursts
_GRAIN = 0.01  # the least noise of a logarithm
_MIN_SCORE = 0.6  # of a step, which a burst has made likely already
_MIN_TAIL_RISE = 6.0
_TAIL_STRENGTH, _FALL_DISCOUNT = 2.7, 0.8


def find_shift(records: SampledLog, measure: Measure, past: Residuals, sign: int) -> Finding | None:
    """`sign` is +1 for a rise and -1 for a fall."""
    noise = scatter([past[row] for row in measure.rows])
    least = _MIN_TIMING_RATIO if measure.is_timing and sign > 0 else MIN_OTHER_RATIO
    for threshold in sorted({max(n * noise, 0.75 * log(least)) for n in _DEVIATIONS}):
        far = {row for row in measure.rows if sign * past[row] > threshold}
        if not (burst := _burst_among(measure.rows, far)) or burst.odds < _MIN_ODDS_TO_NARROW:
            continue
        during = burst.span_of(measure.rows)
        events = [row for row in during if row in far]
        where = narrow(records.dimensions, events, during, burst.usual_rate)
        narrowed = measure._replace(rows=where.filter(measure.rows))
        burst = _burst_among(narrowed.rows, far) if where.terms else burst
        finding = _step(records, narrowed, past, where, sign * log(least))
        if not finding and sign > 0 and measure.is_timing and burst and _is_sure(burst):
            finding = _slow_tail(records, narrowed, far, burst, where)
        if finding:
            return finding
    return None


def _burst_among(rows: Rows, far: set[int]) -> Burst | None:
    return find_burst([place for place, row in enumerate(rows) if row in far], len(rows))


def _is_sure(burst: Burst) -> bool:
    return (
        burst.odds >= _MIN_ODDS
        and burst.end - burst.start >= MIN_ROWS
        and burst.start >= max(MIN_ROWS, PAST_SHARE * burst.size / 2)
        and burst.excess >= _MIN_EXCESS_SHARE * burst.total
    )


def _step(
    records: SampledLog, measure: Measure, past: Residuals, where: Narrowing, least: float
) -> Finding | None:
    """`least` is the logarithm of the least ratio, and is negative for a fall."""
    rows, logs = measure.rows, [past[row] for row in measure.rows]
    edges = find_edges(logs, _GRAIN, _MIN_SCORE)
    steps = [
        step
        for step in steps_at(edges, logs)
        if step.end - step.start >= MIN_ROWS and not step.repeats
        if step.start >= max(MIN_ROWS, PAST_SHARE * len(rows) / 2)
    ]
    if not (step := max(steps, key=lambda one: one.rise / least, default=None)):
        return None
    before, during, is_open = rows[: step.start], rows[step.start : step.end], step.end == len(rows)
    change = median(logs[step.start : step.end]) - median(logs[: step.start])
    # A fall early on is a warm-up, and a short spell of fast requests harms nobody.
    is_harmless = step.start < PAST_SHARE * len(rows) or (measure.is_timing and not is_open)
    if change / least < 1 or (change < 0 and is_harmless):
        return None
    times, usual, odd, scope = measure.contrast(before, during, change)
    text = (
        f"{measure.name} {'rose' if change > 0 else 'fell'} {factor(times) if times else ''}"
        f" {records.when(during[0], None if is_open else during[-1])} {where.phrase}"
        f" ({records.about}median {usual} → {odd}{scope})"
    )
    strength = measure.strength(change) - (_FALL_DISCOUNT if change < 0 else 0)
    ended, plot = None if is_open else during[-1], measure.plot(records, where.phrase)
    return records.finding(
        text, during[0], strength, subject=where.subject, began=during[0], ended=ended, plot=plot
    )


def _slow_tail(
    records: SampledLog, measure: Measure, far: set[int], burst: Burst, where: Narrowing
) -> Finding | None:
    if burst.rate < _MIN_TAIL_RISE * burst.usual_rate or burst.odds < _MIN_ODDS_OF_TAIL:
        return None
    slow = [row for row in burst.span_of(measure.rows) if row in far]
    text = (
        f"{measure.name} has a slow tail"
        f" {records.when(slow[0], None if burst.is_open else slow[-1])} {where.phrase}"
        f" ({percent(burst.usual_rate)} → {percent(burst.rate)} of records, at about"
        f" {measure.spell(slow)}; median {measure.spell(measure.rows[: burst.start])})"
    )
    label = f"records of high {measure.name} {where.phrase}"
    plot = records.plot_rate(label, [row for row in measure.rows if row in far])
    ended = None if burst.is_open else slow[-1]
    return records.finding(
        text, slow[0], _TAIL_STRENGTH, subject=where.subject, began=slow[0], ended=ended, plot=plot
    )
