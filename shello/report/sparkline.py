"""Draws counts as one line of bars."""

from collections.abc import Sequence
from math import ceil

from truncation import ErrorCounts

_BARS = "·▁▂▃▄▅▆▇█"


def sparkline(counts: Sequence[int]) -> str:
    """Returns a bar for each count. It rounds up, so one error beside a million still shows."""
    peak = max(1, *counts)
    return "".join(_BARS[ceil(max(0, count) * (len(_BARS) - 1) / peak)] for count in counts)


def axis_labels(error_counts: ErrorCounts) -> tuple[str, str]:
    """Returns the times or line numbers that the first and last columns stand for."""
    if not (error_counts.period and (clock := error_counts.reader.clock)):
        return "line 1", f"line {error_counts.lines:,}"
    first, last = map(clock.spell, error_counts.period)
    return first, last
