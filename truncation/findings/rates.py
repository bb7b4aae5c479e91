"""Finds where the rate of a log's records jumped or dropped."""

from bisect import bisect_left
from itertools import pairwise
from math import log

from truncation.findings.narrowing import Narrowing, narrow
from truncation.profile.sampled_log import SampledLog
from truncation.series.stats import median, running_sums
from truncation.text.finding import Finding
from truncation.text.wording import factor, record_rates

_MAX_BINS, _MIN_BINS = 40, 13
_MIN_PER_BIN, _AMPLE_PER_BIN = 5, 25  # records
_MIN_RATIO = 2.5
_ROSE, _FELL = 2.2, 2.7  # strengths


def rate_findings(records: SampledLog) -> list[Finding]:
    """Returns the one stretch, if there is one, whose rate stands clear of all the rest."""
    times = [records.times[row] for row in records.rows]
    most = min(_MAX_BINS, len(times) // _MIN_PER_BIN, int(times[-1] - times[0]) // 2)
    bins = min(most, max(_MIN_BINS, len(times) // _AMPLE_PER_BIN))
    if not records.is_timed or bins < _MIN_BINS:
        return []
    width = (times[-1] - times[0]) / bins
    edges = [bisect_left(times, times[0] + width * n) for n in range(bins)] + [len(times)]
    counts = [after - before for before, after in pairwise(edges)]
    first, end = _best_stretch([log(count + 1) for count in counts])
    inside, outside = sorted(counts[first:end]), sorted(counts[:first] + counts[end:])
    if not _stands_clear(inside, outside):
        return []
    usual, rate = median(outside) / width, max(median(inside), 0.5) / width
    start = min(_edge(times, edges[first - 1], edges[first + 1], usual, rate), len(times) - 1)
    stop = len(times) if end == bins else _edge(times, edges[end - 1], edges[end + 1], rate, usual)
    during = records.rows[start : max(stop, start + 1)]
    where = Narrowing([])
    if rate > usual:
        others = records.rows[:start] + records.rows[stop:]
        where = narrow(records.dimensions, during, others, len(inside) / len(outside))
    moved = f"rose {factor(rate / usual)}" if rate > usual else f"fell {factor(usual / rate)}"
    when = records.when(during[0], None if end == bins else during[-1])
    scale = records.profile.everything.scale
    figures = records.about + record_rates(usual * scale, rate * scale)
    text = f"the rate {moved} {when} {where.phrase} ({figures})"
    strength = _ROSE if rate > usual else _FELL
    first, ended = during[0], None if end == bins else during[-1]
    plot = records.plot_rate("records", records.rows)
    return [
        records.finding(
            text, first, strength, subject=where.subject, began=first, ended=ended, plot=plot
        )
    ]


def _stands_clear(inside: list[int], outside: list[int]) -> bool:
    """Whether two sorted sets of counts are far apart, and hardly overlap."""
    low, high = sorted((inside, outside), key=median)
    return (
        high[len(high) // 10] > 1.4 * low[-1 - len(low) // 10] + 2 * _MIN_PER_BIN
        and median(high) >= _MIN_RATIO * median(low)
        and median(outside) >= _MIN_PER_BIN
    )


def _best_stretch(values: list[float]) -> tuple[int, int]:
    """Returns the run whose mean differs most surely from the rest. It is never the start-up."""
    sums, size = running_sums(values), len(values)

    def contrast(run: tuple[int, int]) -> float:
        length, inside = run[1] - run[0], sums[run[1]] - sums[run[0]]
        return (inside - sums[-1] * length / size) ** 2 / (length * (size - length))

    return max(
        ((a, b) for a in range(max(3, size // 8), size) for b in range(a + 1, size + 1)),
        key=contrast,
    )


def _edge(times: list[float], low: int, high: int, before: float, after: float) -> int:
    """Returns the index of the first record at the second rate."""
    pull = log(after / before)
    places = range(max(low, 0), min(high + 1, len(times)))
    return max(
        places, key=lambda n: (after - before) * (times[n] - times[low]) - pull * n, default=low
    )
