"""Where along an output things happen, in bounded memory."""

from collections import Counter

_MOST_BINS = 256


class Spread:
    """Counts by second or by line, in bins that widen as they grow many."""

    def __init__(self) -> None:
        self._bins: dict[int, int] = {}
        self._width = 1

    def add(self, place: int, count: int = 1) -> None:
        key = place // self._width
        self._bins[key] = self._bins.get(key, 0) + count
        while len(self._bins) > _MOST_BINS:
            wider: Counter[int] = Counter()
            for key, held in self._bins.items():
                wider[key // 2] += held
            self._bins, self._width = dict(wider), self._width * 2

    def over(self, first: int, last: int, columns: int) -> list[int]:
        """The counts in equal steps from `first` to `last`."""
        counts = [0] * columns
        for key, held in self._bins.items():
            place = key * self._width + self._width // 2
            column = (place - first) * columns // (last - first + 1)
            counts[max(0, min(column, columns - 1))] += held
        return counts
