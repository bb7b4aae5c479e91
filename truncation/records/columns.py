"""Bulk operations on columns, which hold one value for each line."""

from collections import deque
from collections.abc import Callable, Sequence
from itertools import compress
from operator import not_
from typing import Any, TypeVar

from truncation.records.parsers.base import Column, Columns
from truncation.records.values import MISSING

_SPREAD, _VARIED = 60, 40  # lines
_GOLDEN = 0.618034  # the fractions of its multiples fall evenly, in no cycle
_Item = TypeVar("_Item")
_NOT_PUNCTUATION = bytes(set(range(256)) - set(b'\n=[]{}"'))


def converted(column: Column, convert: Callable[[Any], Any]) -> list[Any]:
    """Converts each distinct value once. A missing one becomes None."""
    results = {value: None if value in MISSING else convert(value) for value in set(column)}
    return list(map(results.__getitem__, column))


def filled(first: Column | None, second: Column) -> Column:
    """Returns `first`, with the value of `second` wherever it has none."""
    if first is None:
        return second
    if all(first):
        return first
    return [b if a is None or a == "" else a for a, b in zip(first, second, strict=True)]


def fill_all(columns: Columns, others: Columns) -> None:
    for name, other in others.items():
        columns[name] = filled(columns.get(name), other)


class Assembly:
    """The columns of a block, put together from parts that each cover some of its lines."""

    def __init__(self, lines: Sequence[str]) -> None:
        self.rest = lines  # those that no part covers yet
        self.columns: Columns = {}
        self._size = len(lines)
        self._places: Sequence[int] = range(len(lines))
        self._lists: dict[str, list[Any]] = {}

    def add(self, part: Columns, matched: Column) -> None:
        """Takes the values for those of `rest` that `matched` marks."""
        if all(matched):
            self.put(part, self._places)
            self.rest = self._places = ()
            return
        self.put(part, list(compress(self._places, matched)))
        others = list(map(not_, matched))
        self.rest = list(compress(self.rest, others))
        self._places = list(compress(self._places, others))

    def put(self, part: Columns, places: Sequence[int]) -> None:
        if len(places) == self._size:
            self.columns |= part
            return
        for name, values in part.items():
            if name not in self._lists:
                self.columns[name] = self._lists[name] = [None] * self._size
            deque(map(self._lists[name].__setitem__, places, values), maxlen=0)


def spread_sample(items: Sequence[_Item], size: int) -> list[_Item]:
    """Returns about `size` items, from all over.

    The steps are uneven: where each request logs three lines, every third would be of one kind.
    """
    if (step := len(items) // size | 1) == 1:
        return list(items)
    starts = enumerate(range(0, len(items), step))
    return [items[min(start + int(n * _GOLDEN % 1 * step), len(items) - 1)] for n, start in starts]


def varied_sample(lines: Sequence[str]) -> list[str]:
    """Returns a spread sample, and with it a line for each pattern of punctuation."""
    sample = spread_sample(lines, _SPREAD)
    if len(sample) == len(lines):
        return sample
    outlines = "\n".join(lines).encode(errors="replace").translate(None, _NOT_PUNCTUATION)
    by_outline = dict(zip(outlines.split(b"\n"), lines, strict=True))
    return sample + spread_sample(list(by_outline.values()), _VARIED)
