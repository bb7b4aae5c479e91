"""What the detector finds in a series."""

from enum import Enum
from typing import NamedTuple

MIN_EFFECT = 0.1  # of the larger level; a smaller change is of no consequence
ALIKE = 0.6  # of a movement's size, that another must reach to be its like


class ChangeType(Enum):
    STEP = "step"
    SPIKE = "spike"
    DRIFT = "drift"
    NOISE = "noise"  # `before` and `after` are typical changes from one sample to the next
    GAP = "gap"  # no samples between `start` and `end`


class SeriesChange(NamedTuple):
    """Samples `start` to `end`, the latter excluded, are unlike those before them."""

    kind: ChangeType
    start: int
    end: int
    before: float
    after: float
    score: float  # how sure it is: 1 is the least that stands on its own
    shown_at: int  # the sample that shows it best
    repeats: int = 0  # how often the like of it came again

    @property
    def rise(self) -> float:
        return self.after - self.before

    @property
    def effect(self) -> float:
        return effect(self.before, self.after)

    def is_like(self, other: "SeriesChange") -> bool:
        return self.kind is other.kind and ALIKE < self.rise / (other.rise or 1) < 1 / ALIKE


def effect(before: float, after: float) -> float:
    """Returns a change as a share of the larger level, from 0 to 1."""
    return min(1.0, abs(after - before) / (max(abs(before), abs(after)) or 1))
