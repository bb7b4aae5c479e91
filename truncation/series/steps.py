"""Finds where a series moved to a new level and stayed there for a while.

The series is averaged in blocks of many sizes. A step is a block whose two neighbours on one side
stand clear of the two on the other, by far more than blocks of that size usually differ.
"""

from collections.abc import Iterator
from math import sqrt
from operator import sub
from typing import NamedTuple

from truncation.series.change import ChangeType, SeriesChange
from truncation.series.recurrence import rare_among
from truncation.series.stats import Values, even_parts, mean, median, quantile, running_sums

_MIN_BLOCKS, _MAX_BLOCKS = 10, 400
_MIN_DEVIATIONS = 4.2
_SMALL_SAMPLE = 14  # blocks, with which the threshold is doubled
_MIN_AGREEMENT = 0.5  # of an edge's rise, that the levels on its sides must show
_RETURNED = 0.35  # of a step, that may remain when it is over
_MIN_LENGTH = 3  # samples; a shorter step is a spike
_MAX_SHORT, _MIN_SIDE = 120, 8  # samples
_MIN_MULTIPLE = 4
_MIN_CLEAR = 0.8  # of the samples after a leap, that lie above all before it


class Edge(NamedTuple):
    place: int  # the first sample at the new level
    rise: float
    width: int  # of the blocks in which it shows best
    score: float
    repeats: int


def find_edges(values: Values, grain: float, min_score: float) -> list[Edge]:
    """Returns the steps in order of time. `grain` is the least noise that values can have."""
    sums = running_sums(values)
    found: list[Edge] = []
    count = min(len(values), _MAX_BLOCKS)
    while count >= _MIN_BLOCKS:
        found += _edges_in_blocks(sums, count, grain, min_score)
        count = count * 3 // 5
    kept: list[Edge] = []
    for edge in sorted(found, key=lambda one: -one.score):
        if not any(_is_same(edge, other) for other in kept):
            kept.append(edge)
    return sorted(kept)


def find_multiple(values: Values, grain: float) -> Iterator[SeriesChange]:
    """Finds a leap to several times the level, in a series too short to average its noise away.

    Latencies scatter in proportion to their level, so the new level's noise can hide the step.
    """
    size = len(values)
    if size > _MAX_SHORT or min(values) <= 0:
        return
    for start in range(_MIN_SIDE, size - _MIN_SIDE + 1):
        old, new = values[:start], values[start:]
        top, before, after = max(old), median(old), median(new)
        is_clear = sum(value > top for value in new) >= _MIN_CLEAR * len(new)
        is_sudden = min(new[:_MIN_LENGTH]) > max(top, _MIN_MULTIPLE / 2 * median(old[-_MIN_SIDE:]))
        score = sqrt(after / max(before, grain) / _MIN_MULTIPLE)
        if is_clear and is_sudden and score >= 1:
            yield SeriesChange(ChangeType.STEP, start, size, before, after, score, start)
            return


def steps_at(edges: list[Edge], values: Values) -> Iterator[SeriesChange]:
    """Yields the steps at these edges. One that is undone is one change, with an end."""
    size = len(values)
    cuts, told = [0, *(edge.place for edge in edges), size, size], 0
    for edge, first, limit, beyond in zip(edges, cuts, cuts[2:], cuts[3:], strict=False):
        start, reach = edge.place, max(8 * edge.width, size // 20)
        old, new = slice(max(first, start - reach), start), slice(start, min(limit, start + reach))
        if start <= told or start == limit:
            continue
        for middle in median, mean:  # bursts move only the mean
            level = middle(values[old])
            if (rise := middle(values[new]) - level) / edge.rise > _MIN_AGREEMENT:
                break
        else:
            continue
        if abs(level + rise - middle(values[:start])) < _RETURNED * abs(rise):
            continue  # it is the end of something, and brings back what was usual
        later = values[limit : min(beyond, limit + reach)]
        if later and (middle(later) - level) / rise < _RETURNED:
            end = limit
        else:
            end = start + _longest_excess(values[start:], level + rise / 2, rise)
            end = size if size - end <= max(edge.width, (end - start) // 20) else end
        is_over = end < size and abs(middle(values[end : end + reach]) - level) < abs(rise) / 2
        told = end if is_over and (end <= limit or end - start <= reach) else told
        after = middle(values[start : min(new.stop, end)])
        near = (n for n in range(start, end) if abs(values[n] - after) <= abs(rise) / 2)
        kind = ChangeType.SPIKE if end - start < _MIN_LENGTH and end < size else ChangeType.STEP
        score = max(one.score for one in edges if one is edge or one.place == end)
        yield SeriesChange(
            kind, start, end, after - rise, after, score, next(near, start), edge.repeats
        )


def _longest_excess(values: Values, threshold: float, rise: float) -> int:
    """Returns how many of the first values are, on the whole, beyond a threshold."""
    sums = running_sums([(value - threshold) * rise for value in values])
    return max(1, sums.index(max(sums)))


def _is_same(one: Edge, other: Edge) -> bool:
    reach = 2 * max(one.width, other.width) if one.rise * other.rise > 0 else 0
    return abs(one.place - other.place) <= reach


def _edges_in_blocks(sums: Values, count: int, grain: float, min_score: float) -> Iterator[Edge]:
    blocks = even_parts(len(sums) - 1, count)
    width = (len(sums) - 1) // count
    levels = [(sums[end] - sums[start]) / (end - start) for start, end in blocks]
    differences = sorted(map(abs, map(sub, levels[2:], levels)))
    # The greatest may be those of the step itself, and of its end.
    noise = max(
        quantile(differences[: -4 if count >= 16 else -2], 0.85) / 1.44, grain / sqrt(width)
    )
    threshold = noise * _MIN_DEVIATIONS * (1 + _SMALL_SAMPLE / count)
    if differences[-1] <= threshold * min_score:
        return
    lows, highs = list(map(min, levels, levels[1:])), list(map(max, levels, levels[1:]))
    for sign, gaps in (1, map(sub, lows[3:], highs)), (-1, map(sub, lows, highs[3:])):
        heights = [0.0, 0.0, *gaps, 0.0, 0.0]
        for block, repeats in rare_among(heights, threshold * min_score, reach=2):
            place = _best_split(sums, blocks[block - 2][0], blocks[block + 2][1], sign)
            yield Edge(place, sign * heights[block], width, heights[block] / threshold, repeats)


def _best_split(sums: Values, start: int, end: int, sign: int) -> int:
    """Returns where the cumulative sum is furthest from its chord."""
    slope = (sums[end] - sums[start]) / (end - start)
    return min(range(start + 1, end), key=lambda n: sign * (sums[n] - slope * n))
