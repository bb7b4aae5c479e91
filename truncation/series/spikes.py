"""Finds brief rises and dips.

The series is cut into stretches, and smoothed over many widths. Each stretch has a peak above its
neighbours' level. Whatever the noise, such peaks have nearly a Gumbel distribution, whose tail
says how high one may be by chance.
"""

from collections.abc import Iterator
from math import sqrt
from operator import sub
from typing import NamedTuple

from truncation.series.recurrence import rare_among
from truncation.series.stats import Values, even_parts, mean, median, quantile, running_sums

_MIN_STRETCHES, _MAX_STRETCHES = 6, 56
_WIDTHS_PER_STRETCH = 3
_MIN_SCALES = 7.5  # of the Gumbel distribution, above its median
_MIN_SCALES_OF_ONE_SAMPLE = 10.0  # single samples have the heaviest tails
_MIN_DEVIATIONS, _FEW_STRETCHES = 5.2, 6  # with so few, the threshold is doubled
_SMALL_SAMPLE = 150  # samples, with which the threshold is doubled
_MIN_SCALE = 0.15  # of the usual peak: bounded noise has no tail to measure
_MIN_MARGIN = 0.3  # of the height that a peak goes beyond
_MIN_PAST_SHARE, _MIN_SPREADS, _MIN_REPEATS = 0.3, 2.0, 3  # for new highs
_TAIL, _MIN_TAIL_SCALES = 12, 13.0  # for a ceiling

_Scores = dict[int, tuple[float, int]]  # by stretch: a score, and how often the like came again


class Peak(NamedTuple):
    start: int
    end: int
    sign: int
    level: float  # around it
    score: float
    repeats: int


def find_peaks(values: Values, grain: float, min_score: float) -> list[Peak]:
    """Returns the surest first. `grain` is the least noise that the values can have."""
    sums, width = running_sums(values), 1
    found: list[Peak] = []
    while (count := len(values) // (_WIDTHS_PER_STRETCH * width)) >= _MIN_STRETCHES:
        smooth = values if width == 1 else [x / width for x in map(sub, sums[width:], sums)]
        found += _peaks_of_width(smooth, width, min(count, _MAX_STRETCHES), grain, min_score)
        width *= 3
    kept: list[Peak] = []
    for peak in sorted(found, key=lambda one: -one.score):
        if not any(_overlap(peak, other) for other in kept):
            kept.append(peak)
    return kept


def _overlap(one: Peak, other: Peak) -> bool:
    reach = min(one.end - one.start, other.end - other.start) + 3
    return one.start < other.end + reach and other.start < one.end + reach


def _peaks_of_width(
    smooth: Values, width: int, count: int, grain: float, min_score: float
) -> Iterator[Peak]:
    parts = even_parts(len(smooth), count)
    ordered = [sorted(smooth[start:end]) for start, end in parts]
    middles = [one[len(one) // 2] for one in ordered]
    # What starts high is a warm-up, but what ends high has just begun.
    before, after = [middles[0], *middles[:-1]], [*middles[1:], middles[-2]]
    caution = 1 + sqrt(_SMALL_SAMPLE / len(smooth)) * _SMALL_SAMPLE / (_SMALL_SAMPLE + len(smooth))
    floor = _MIN_DEVIATIONS * (1 + _FEW_STRETCHES / count) * _deviation(ordered, before, after)
    for sign, extreme, end in (1, max, -1), (-1, min, 0):
        levels = list(map(extreme, before, after))
        heights = [sign * (one[end] - level) for one, level in zip(ordered, levels, strict=True)]
        scales = caution * (_MIN_SCALES if width > 1 else _MIN_SCALES_OF_ONE_SAMPLE)
        threshold = max(floor, _threshold(heights, grain / sqrt(width), scales))
        found = {
            part: (heights[part] / threshold, repeats)
            for part, repeats in rare_among(heights, threshold * min_score, reach=1)
        }
        least = max(floor, _MIN_SCALES * grain * caution)
        others = [*_above_ceiling(heights, least).items(), *_new_highs(heights, least).items()]
        for part, (score, repeats) in [*found.items(), *others]:
            if score < min_score:
                continue
            top = smooth.index(ordered[part][end], *parts[part])
            first, last = _extent(smooth, top, levels[part], len(smooth) // count)
            if first:
                start = first + width // 2
                yield Peak(
                    start, max(last + width // 2, start + 1), sign, levels[part], score, repeats
                )


def _deviation(stretches: list[list[float]], before: Values, after: Values) -> float:
    """Returns the standard deviation of values from the level around their stretch."""
    deviations = [
        abs(value - (left + right) / 2)
        for stretch, left, right in zip(stretches, before, after, strict=True)
        for value in stretch[len(stretch) // 16 :: len(stretch) // 8 + 1]
    ]
    return quantile(sorted(deviations), 0.75) / 1.15


def _threshold(heights: Values, grain: float, scales: float) -> float:
    ordered = sorted(heights)[:-1]
    usual = max(median(ordered), 0)
    scale = max((quantile(ordered, 0.87) - usual) / 1.6, _MIN_SCALE * usual, grain / 2)
    return usual + scale * scales


def _new_highs(heights: Values, floor: float) -> _Scores:
    """Finds where peaks first went beyond all before and kept coming, and the highest of those."""
    calm = max(2 * _MIN_STRETCHES, round(_MIN_PAST_SHARE * len(heights)))
    for part in range(calm, len(heights)):
        *_, fourth, _, _, record = sorted(heights[: part - 1])
        margin = max(_MIN_MARGIN * record, _MIN_SPREADS * (record - fourth), floor - record)
        again = sum(height > record + margin for height in heights[part + 2 :])
        if heights[part] > record + margin > record and again >= _MIN_REPEATS:
            top, score = heights.index(max(heights)), min((heights[part] - record) / margin, 3)
            return {top: (score, 0)} | {part: (score, again)}
    return {}


def _above_ceiling(heights: Values, floor: float) -> _Scores:
    """Finds a peak or two far above the next highest, which bursts that are alike would hide.

    The gaps between the highest values give the scale of the tail that they are in.
    """
    if len(heights) < 4 * _TAIL:
        return {}
    top = sorted(heights, reverse=True)
    scale = mean([rank * (top[rank - 1] - top[rank]) for rank in range(3, _TAIL)])
    margin = max(_MIN_MARGIN * top[2], _MIN_TAIL_SCALES * scale, floor - top[2])
    if margin <= 0:
        return {}
    return {heights.index(height): ((height - top[2]) / margin, 0) for height in top[:2]}


def _extent(smooth: Values, top: int, level: float, reach: int) -> tuple[int, int]:
    """Returns the run around a peak that is over half its height."""
    half, sign = (smooth[top] + level) / 2, 1 if smooth[top] > level else -1
    first, last = top, top + 1
    while first > max(0, top - 2 * reach) and sign * (smooth[first - 1] - half) > 0:
        first -= 1
    while last < min(len(smooth), top + 2 * reach) and sign * (smooth[last] - half) > 0:
        last += 1
    return first, last
