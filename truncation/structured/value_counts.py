"""Counts a column's values, a batch at a time, and remembers where they stood."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, Generic, TypeVar

Position = TypeVar("Position")

_MAX_UNIQUE_VALUES = 300  # a column with more that hardly repeat holds names or measures
_MAX_VALUES = 2000
_UNIQUE_SHARE = 0.8
_NUMERALS = str.maketrans("", "", "0123456789abcdef")


class ValueCounts(Generic[Position]):
    """How often each value of a column occurs, and a few of its locations."""

    def __init__(self, max_locations: int) -> None:
        self.total = 0
        self.counts: Counter[Any] = Counter()  # no longer kept up once it has overflowed
        self.locations: dict[Any, list[Position]] = {}
        self.overflowed = False
        self._max_locations = max_locations

    def add(
        self, values: list[Any], counts: Counter[Any], locate: Callable[[int], Position]
    ) -> None:
        self.total += len(values)
        if self.overflowed:
            return
        distinct = len(counts) if len(counts) > _MAX_VALUES else len(self.counts.keys() | counts)
        is_unique = distinct > _UNIQUE_SHARE * self.total
        is_numeric = bool(values) and type(values[0]) in (int, float)
        if distinct > (_MAX_UNIQUE_VALUES if is_unique or is_numeric else _MAX_VALUES):
            self.overflowed, self.locations = True, {}
            return
        self.counts.update(counts)
        if is_unique and self.total > 50:
            return
        # Among many values, finding each would be slow, and only the rare ones are shown.
        common = self.total if distinct <= _MAX_UNIQUE_VALUES else self.total / distinct / 2
        for value, count in counts.items():
            if self.counts[value] > max(1, common):
                continue
            locations = self.locations.setdefault(value, [])
            wanted = self._max_locations if self.counts[value] * 5 <= self.total else 1
            if len(locations) < wanted:
                locations += map(
                    locate, indexes_of(value, values, min(count, wanted - len(locations)))
                )

    def rare(self) -> Iterator[tuple[float, Any]]:
        """Yields each rare value, with the share that all the rare ones have together."""
        if not self.overflowed:
            yield from (one for one in rare_among(self.counts) if self.locations.get(one[1]))


def rare_among(counts: Counter[Any]) -> list[tuple[float, Any]]:
    """Returns each rare value, the rarest first, with the share that they all have together."""
    total, ranked = counts.total(), counts.most_common()
    usual, seen = 0, 0
    for _, usual in ranked:
        if (seen := seen + usual) * 2 >= total:
            break
    rare = [(value, n) for value, n in reversed(ranked) if n * 5 <= usual and n * 6 <= total]
    share = sum(count for _, count in rare) / max(1, total)
    return [(share, value) for value, _ in rare] if share <= 0.2 else []


def indexes_of(value: object, values: list[Any], limit: int) -> Iterator[int]:
    """Yields the first `limit` indexes at which a value stands."""
    index = -1
    with suppress(ValueError):
        for _ in range(limit):
            yield (index := values.index(value, index + 1))


def shapes_of(texts: list[str]) -> list[str]:
    """Returns the texts without their numbers and hashes."""
    shapes = "\0".join(texts).translate(_NUMERALS).split("\0")
    return shapes if len(shapes) == len(texts) else [text.translate(_NUMERALS) for text in texts]
