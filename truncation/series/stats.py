"""The statistics that the detectors share."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from operator import sub

Values = Sequence[float]

_FEW_LEVELS, _SAME_LEVEL = 12, 0.04  # the latter is a share of the usual value


def quantile(ordered: Values, share: float) -> float:
    """Interpolates among sorted values."""
    place = share * (len(ordered) - 1)
    low = int(place)
    return ordered[low] + (place - low) * (ordered[min(low + 1, len(ordered) - 1)] - ordered[low])


def median(values: Iterable[float]) -> float:
    ordered = sorted(values)
    return (ordered[len(ordered) // 2] + ordered[(len(ordered) - 1) // 2]) / 2


def mean(values: Values) -> float:
    return sum(values) / len(values)


def jumps(values: Values) -> list[float]:
    """Returns how far each value is from the next."""
    return list(map(abs, map(sub, values[1:], values)))


def scatter(values: Values) -> float:
    """Returns the standard deviation from each value to the next, which no step widens."""
    steps = sorted(jumps(values))
    return steps[len(steps) * 2 // 3] / 1.37 if steps else 0.0


def running_sums(values: Values) -> list[float]:
    return list(accumulate(values, initial=0.0))


def even_parts(size: int, count: int) -> list[tuple[int, int]]:
    """Returns the starts and ends of `count` runs that cover `size` items."""
    return list(pairwise(size * n // count for n in range(count + 1)))


def resolution(values: Values) -> float:
    """Returns the step to which the values seem to be rounded. A change of one such is none."""
    distinct = sorted(set(values))
    usual = abs(median(values[:: len(values) // 200 + 1]))
    if distinct == [0, 1] and usual:
        return 0.0  # a state, such as `up`
    is_whole = all(value % 1 == 0 for value in distinct[:200])
    # Among few levels, those that nearly agree are one, as 0.132 and 0.134 are beside 0.066.
    least = _SAME_LEVEL * usual if len(distinct) <= _FEW_LEVELS else 0
    step = min((jump for jump in jumps(distinct) if jump > least), default=0.0)
    return min(step, max(usual / 2, is_whole))
