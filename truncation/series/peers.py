"""Finds the few hosts, pods or disks whose numbers are unlike those of their peers."""

from collections.abc import Mapping
from math import log
from typing import TypeVar

from truncation.series.stats import median

_MAX_OUTLIERS, _PEERS_PER_OUTLIER = 3, 4
_MIN_SPREADS = 2.0  # of the others, by which an outlier is clear of their median
_MIN_DEVIATIONS = 6.0

Peer = TypeVar("Peer")


def highest_apart(
    levels: Mapping[Peer, float], min_ratio: float, errors: Mapping[Peer, float]
) -> list[Peer]:
    """Returns the peers that stand far above all the others, the highest first.

    The levels are logarithms, and `errors` has their standard errors.
    """
    ranked = sorted(levels, key=levels.__getitem__, reverse=True)
    most = min(_MAX_OUTLIERS, max(1, len(ranked) // _PEERS_PER_OUTLIER), len(ranked) - 1)
    for count in range(most, 0, -1):
        lowest, others = ranked[count - 1], [levels[peer] for peer in reversed(ranked[count:])]
        spread = others[(len(others) - 1) * 3 // 4] - others[len(others) // 10]
        least = log(min_ratio * (2 if len(others) == 1 else 1))  # either of two may be the odd one
        needed = max(least, _MIN_SPREADS * spread, _MIN_DEVIATIONS * errors[lowest])
        if levels[lowest] - median(others) >= needed and levels[lowest] - others[-1] >= needed / 2:
            return ranked[:count]
    return []
