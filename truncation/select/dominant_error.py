"""Finds the kind of error that floods an output, for one that has no times to go by."""

from collections.abc import Collection
from operator import attrgetter

from truncation.group.kinds import Kind

_MIN_ERRORS, _MIN_SPEEDUP = 10, 4


def first_of_flood(kinds: Collection[Kind]) -> int | None:
    """Returns the first line number of a kind of error that outran all those before it."""
    earlier: list[Kind] = []
    min_count = max(_MIN_ERRORS, max((kind.count for kind in kinds), default=0) // 4)
    for kind in sorted(kinds, key=attrgetter("first")):
        if kind.count >= min_count:
            before = sum(_rate(k) * (min(k.last + 1, kind.first) - k.first) for k in earlier)
            if _rate(kind) > _MIN_SPEEDUP * before / kind.first and before < kind.count:
                return kind.first
        earlier.append(kind)
    return None


def _rate(kind: Kind) -> float:
    return kind.count / (kind.last - kind.first + 1)
