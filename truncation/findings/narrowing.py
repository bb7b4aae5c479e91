"""Narrows a finding to the fewest fields that explain it."""

from collections import Counter
from collections.abc import Sequence
from math import log
from typing import Any, NamedTuple

from truncation.profile.dimensions import Dimension, Use

_MIN_EXPLAINED = 0.8  # of the excess events, by the values that a finding is narrowed to
_MAX_USUAL_SHARE = 0.62  # of all records, that those values may have
_MIN_ODDS = 9.0  # log odds, against the events falling on those values by chance
_MAX_VALUES, _MAX_DIMENSIONS = 3, 3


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
        odds = sum(map(counts.__getitem__, values)) * -log(max(share, 1e-3))
        if explained >= _MIN_EXPLAINED and share <= _MAX_USUAL_SHARE and odds > _MIN_ODDS:
            # Two values of equal weight are both needed, and a last one that adds little is not.
            return min(explained, 1) - share - size / 20, values
    return None
