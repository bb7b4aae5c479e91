"""Draws numbers as one line of bars."""

from collections.abc import Sequence
from math import ceil

_BARS = "·▁▂▃▄▅▆▇█"


def sparkline(values: Sequence[float | None]) -> str:
    """Returns a bar for each value, from zero or the lowest up, and a space for each None.

    It rounds up, so one error beside a million still shows.
    """
    known = [value for value in values if value is not None]
    low = min([0, *known])
    height = max([low, *known]) - low or 1
    steps = len(_BARS) - 1
    return "".join(" " if v is None else _BARS[ceil((v - low) / height * steps)] for v in values)
