"""Finds where a series became much noisier, or went flat."""

from collections.abc import Iterator
from math import sqrt

from truncation.series.change import MIN_EFFECT, ChangeType, SeriesChange, effect
from truncation.series.stats import Values, jumps, mean, quantile
from truncation.series.steps import find_edges

_MIN_SAMPLES = 100
_MIN_SIDE, _MIN_SIDE_SHARE = 20, 0.02  # of the samples, before and after
_MIN_RATIO, _MIN_USUAL_RATIO = 3.0, 2.0
_CREDIT = 1.4  # the ratios vouch for it too, so it need not be as sure as a step


def find_noise_changes(
    values: Values, grain: float, min_score: float, min_change: float
) -> Iterator[SeriesChange]:
    """Looks for steps in how far each value is from the next."""
    if len(values) < _MIN_SAMPLES:
        return
    moves = jumps(values)
    # The root tames spikes, which would pass for noise.
    edges = find_edges(list(map(sqrt, moves)), sqrt(grain) / 2, min_score / _CREDIT)
    cuts = [0, *(edge.place for edge in edges), len(moves)]
    told = 0
    for edge, first, end in zip(edges, cuts, cuts[2:], strict=False):
        start = edge.place
        shortest = max(_MIN_SIDE, _MIN_SIDE_SHARE * len(moves))
        if start == told or min(start - first, end - start) < shortest:
            continue
        before, after = mean(moves[first:start]), mean(moves[start:end])
        wild = sorted(values[start:end] if after > before else values[first:start])
        low, high = quantile(wild, 0.05), quantile(wild, 0.95)
        is_wide = high - low >= min_change and effect(low, high) >= MIN_EFFECT
        # Rare bursts move the mean, but not the upper quartile.
        calm, usual = sorted(
            quantile(sorted(moves[a:b]), 0.75) for a, b in ((first, start), (start, end))
        )
        if (
            is_wide
            and usual > _MIN_USUAL_RATIO * calm
            and max(before, after) >= _MIN_RATIO * min(before, after)
        ):
            told = end
            yield SeriesChange(
                ChangeType.NOISE, start + 1, end + 1, before, after, edge.score * _CREDIT, start + 1
            )
