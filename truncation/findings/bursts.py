"""Finds when events came far more often than at other times, and which records they fell on."""

from collections import Counter
from collections.abc import Sequence
from math import log
from typing import Any, NamedTuple

from truncation.findings.dimensions import Dimension, Use

_EDGES = 24  # that are tried for each end, before the best is refined
_SLACK = 4.0  # log odds that a burst may lose by being said to last to the end
_MIN_EXPLAINED = 0.8  # of the excess events, by the values that a finding is narrowed to
_MAX_USUAL_SHARE = 0.62  # of all records, that those values may have
_MAX_VALUES, _MAX_DIMENSIONS = 3, 3


class Burst(NamedTuple):
    """Events `first` to `last`, by their indexes. Rates are events for each unit of position."""

    first: int
    last: int
    start: float
    end: float
    is_open: bool  # it lasts to the end
    rate: float
    usual_rate: float
    odds: float  # the log odds of two rates against one

    @property
    def count(self) -> int:  # type: ignore[override]
        return self.last - self.first + 1

    @property
    def excess(self) -> float:
        return self.count - self.usual_rate * (self.end - self.start)


def find_burst(positions: Sequence[float], size: float) -> Burst | None:
    """Returns the likeliest burst among events at these rising positions, from 0 to `size`."""
    total = len(positions)
    if total < 3 or size <= 0:
        return None

    def odds(first: int, last: int) -> float:
        """`last` may be one past the last event, for a burst that lasts to the end."""
        inside = min(last, total - 1) - first + 1
        span = (size if last == total else positions[last] + 1) - positions[first]
        share = span / size
        if inside < 2 or not 0 < share < 1 or inside <= total * share:
            return 0.0
        outside = total - inside
        calm = outside * log(outside / (total * (1 - share))) if outside else 0.0
        return inside * log(inside / (total * share)) + calm

    step = total // _EDGES + 1
    edges = [*range(0, total, step), total - 1, total]
    best, first, last = max((odds(a, b), a, b) for a in edges for b in edges if a < b)
    for _ in range(2):
        first = max(
            range(max(0, first - step), min(last, first + step)), key=lambda a: odds(a, last)
        )
        last = max(
            range(max(first + 1, last - step), min(total, last + step) + 1),
            key=lambda b: odds(first, b),
        )
    if not (best := odds(first, last)):
        return None
    is_open = odds(first, total) >= best - _SLACK - best / 100
    last = total - 1 if is_open else min(last, total - 1)
    start, end = positions[first], size if is_open else positions[last] + 1
    inside = last - first + 1
    usual = (total - inside) / max(size - (end - start), 1e-9)
    return Burst(first, last, start, end, is_open, inside / (end - start), usual, best)


class Narrowing(NamedTuple):
    """The values of a few dimensions that hold nearly all of some excess."""

    terms: list[tuple[Dimension, list[Any]]]

    @property
    def phrase(self) -> str:
        ordered = sorted(self.terms, key=lambda term: -term[0].use.value)
        return " ".join(dimension.phrase(values) for dimension, values in ordered)

    @property
    def subject(self) -> str:
        peers = (
            dimension.name_of(values[0])
            for dimension, values in self.terms
            if dimension.use is Use.PEER
        )
        return next(peers, "")

    def filter(self, rows: list[int]) -> list[int]:
        for dimension, values in self.terms:
            rows = [row for row in rows if dimension.values[row] in values]
        return rows


def narrow(
    dimensions: Sequence[Dimension], events: list[int], reference: list[int], weight: float
) -> Narrowing:
    """Returns the fewest fields that explain the events.

    Each row of `reference` would usually come with `weight` events, and the rest are the excess.
    """
    terms: list[tuple[Dimension, list[Any]]] = []
    while len(terms) < _MAX_DIMENSIONS:
        unused = (one for one in dimensions if all(one is not used for used, _ in terms))
        found = [
            (*term, one) for one in unused if (term := _explain(one, events, reference, weight))
        ]
        if not found:
            break
        _, values, dimension = max(found, key=lambda term: term[0])
        terms.append((dimension, values))
        events, reference = (Narrowing(terms[-1:]).filter(rows) for rows in (events, reference))
    return Narrowing(terms)


def _explain(
    dimension: Dimension, events: list[int], reference: list[int], weight: float
) -> tuple[float, list[Any]] | None:
    """Returns how well the fewest values of a dimension single the excess out, and those values."""
    counts = Counter(map(dimension.values.__getitem__, events))
    usual = Counter(map(dimension.values.__getitem__, reference))
    total = len(events) - weight * len(reference)
    excess = {value: count - weight * usual[value] for value, count in counts.items()}
    # A value that all records of this kind have says no more than the kind does.
    comparable = len(reference) - usual[None]
    if total <= 0 or not comparable or len(usual.keys() | counts.keys() - {None}) < 2:
        return None
    best = sorted(excess.keys() - {None}, key=excess.__getitem__, reverse=True)
    for size in range(1, (_MAX_VALUES if dimension.use is Use.PEER else 1) + 1):
        values = best[:size]
        explained = sum(map(excess.__getitem__, values)) / total
        share = sum(map(usual.__getitem__, values)) / comparable
        is_no_chance = (
            sum(map(counts.__getitem__, values)) * -log(max(share, 1e-3)) > 9
            if share < 1
            else False
        )
        if explained >= _MIN_EXPLAINED and share <= _MAX_USUAL_SHARE and is_no_chance:
            # Two values of equal weight are both needed, and a last one that adds little is not.
            return min(explained, 1) - share - size / 20, values
    return None
