"""Says whether one count is higher than another by more than chance."""

from collections.abc import Mapping
from math import log
from typing import NamedTuple

MIN_ODDS = 12.0  # log odds of two rates against one
_MIN_ODDS_OF_NEW = 5.5  # eight events against none, in logs of one length
_MIN_PEER_RATIO, _MIN_EVENTS = 4.0, 5


class Share(NamedTuple):
    """Some events, and the records or seconds among which they came."""

    events: float
    size: float

    @property
    def rate(self) -> float:
        return self.events / self.size if self.size else 0.0

    def odds_over(self, usual: "Share") -> float:
        """Returns the log odds that this rate is the higher, or 0 if it is not."""
        if self.rate <= usual.rate or not usual.size:
            return 0.0
        common = (self.events + usual.events) / (self.size + usual.size)
        return sum(one.events * log(one.rate / common) for one in (self, usual) if one.events)

    def exceeds(self, usual: "Share", ratio: float, odds: float = MIN_ODDS) -> bool:
        """Whether this rate is surely the higher, and so many times the usual."""
        return self.rate >= ratio * usual.rate and self.odds_over(usual) >= odds

    def is_new_beside(self, usual: "Share") -> bool:
        """Whether the other has none, and would have had some at this rate."""
        return not usual.events and self.odds_over(usual) >= _MIN_ODDS_OF_NEW


def far_above_peers(shares: Mapping[int, Share]) -> list[int]:
    """Returns the keys of the peers whose rate is many times that of the middle one.

    A few events stand out only against all the other peers together, and a fault that many peers
    share only against the middle one.
    """
    usual = sorted(shares.values(), key=lambda share: share.rate)[(len(shares) - 1) // 2]
    events, size = map(sum, zip(*shares.values(), strict=True))
    return [
        key
        for key, own in shares.items()
        if own.exceeds(usual, _MIN_PEER_RATIO)
        or (
            own.events >= _MIN_EVENTS
            and own.exceeds(Share(events - own.events, size - own.size), _MIN_PEER_RATIO)
        )
    ]
