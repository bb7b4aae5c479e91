"""Defines `PeerDifference`, which the comparisons of states and of logs both return."""

from collections import Counter
from collections.abc import Hashable, Iterable
from typing import NamedTuple, TypeVar

from truncation.classify.cues import Severity

T = TypeVar("T", bound=Hashable)


class PeerDifference(NamedTuple):
    """One way in which an output is unlike the others.

    It names lines by number, since an output's text may be shown only through the mask.
    """

    identity: tuple[str, ...]  # equal for outputs that differ in the same way
    label: str
    severity: Severity
    line: int = 0  # of its own
    usual: tuple[int, int] | None = None  # another output's index, and its line to compare with
    value: str = ""  # a word of `line` to point out, if the mask leaves it there
    is_occasional: bool = False  # an error that many of the logs have, each of them seldom


def commonest(values: Iterable[T]) -> tuple[T, int]:
    """Returns the commonest value, or the first of equals, and its count."""
    return Counter(values).most_common(1)[0]
