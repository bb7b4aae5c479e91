"""How much less a thing that is over counts, as it gets older."""

from truncation.text.wording import span_of
from truncation.triage.observations import MINOR, ODD

RECENT_SECONDS = 15 * 60
OLD_SECONDS = 24 * 3600


def faded(strength: float, age: float | None) -> float:
    """Returns the strength of what happened `age` seconds ago, or at an unknown time."""
    if age is not None and age <= RECENT_SECONDS:
        return strength
    return MINOR if age is not None and age > OLD_SECONDS else min(strength, ODD)


def ago(age: float | None) -> str:
    return "" if age is None else f" {span_of(round(age))} ago"
