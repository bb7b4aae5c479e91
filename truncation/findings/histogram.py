"""A histogram that stays small however long the output is."""

from collections import Counter

_MAX_BINS = 256


class Histogram:
    """Counts by second or by line, in bins that widen as they grow many."""

    def __init__(self) -> None:
        self._bins: dict[int, int] = {}
        self._width = 1

    @property
    def last(self) -> int:
        """The end of the last bin that holds a count, or 0."""
        filled = (key for key, count in self._bins.items() if count > 0)
        return max(((key + 1) * self._width - 1 for key in filled), default=0)

    def add(self, position: int, count: int = 1) -> None:
        key = position // self._width
        self._bins[key] = self._bins.get(key, 0) + count
        while len(self._bins) > _MAX_BINS:
            wider: Counter[int] = Counter()
            for key, in_bin in self._bins.items():
                wider[key // 2] += in_bin
            self._bins, self._width = dict(wider), self._width * 2

    def over(self, first: int, last: int, columns: int) -> list[int]:
        """Returns the counts from `first` to `last`, in at most `columns` equal steps."""
        length = max(1, last - first + 1)
        counts = [0] * (columns := min(columns, length))
        for key, in_bin in self._bins.items():
            start = min(max(0, key * self._width - first), length - 1)
            end = min(max(start + 1, (key + 1) * self._width - first), length)
            column = start * columns // length
            # A bin that straddles two columns is shared, or a steady rate would seem to ripple.
            border = -(-(column + 1) * length // columns)
            beyond = round(in_bin * max(0, end - border) / (end - start))
            counts[column] += in_bin - beyond
            counts[min(column + 1, columns - 1)] += beyond
        return counts
