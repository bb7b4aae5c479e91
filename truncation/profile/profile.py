"""What is kept of a log in order to find what changed in it: exact counts, and samples of lines."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import compress, count

from truncation.group.record_blocks import RecordBlock
from truncation.profile.sample import LineSample
from truncation.records.levels import WARNING
from truncation.records.values import is_refusal

_LARGE, _SMALL = (25_000, 8_000_000), (3_000, 600_000)  # the lines and characters of a sample
_MAX_STATUS_SAMPLES = 8


class Profile:
    """It is bounded, and two merge. What is rare has a sample of its own, so that none is lost."""

    def __init__(self, size: tuple[int, int] | None = None) -> None:
        self.everything = LineSample(*size or _LARGE)
        self.errors = LineSample(*size or _LARGE)
        self.warnings = LineSample(*_SMALL)
        self.rare = LineSample(*_SMALL)  # kinds of line that recur, but seldom
        self.refusals: dict[int, LineSample] = {}  # by status, from 400 to 499, or none
        self.statuses: Counter[int] = Counter()

    def add(self, block: RecordBlock, errors: Iterable[int], rare: Iterable[int] = ()) -> None:
        """`errors` and `rare` are indexes of the block's lines."""
        self.everything.add(block, range(len(block.lines)))
        self.errors.add(block, errors)
        self.rare.add(block, rare)
        if WARNING in block.levels:
            self.warnings.add(block, _indexes_of(WARNING, block.levels))
        if not any(block.statuses):
            return
        statuses = Counter(filter(None, block.statuses))
        self.statuses += statuses
        for status in statuses:
            has_room = status in self.refusals or len(self.refusals) < _MAX_STATUS_SAMPLES
            if is_refusal(status) and has_room:
                sample = self.refusals.setdefault(status, LineSample(*_SMALL))
                sample.add(block, _indexes_of(status, block.statuses))

    def merge(self, later: "Profile") -> None:
        """Takes in the profile of the lines that follow."""
        self.statuses += later.statuses
        for name in "everything", "errors", "warnings", "rare":
            getattr(self, name).merge(getattr(later, name))
        for status, sample in later.refusals.items():
            self.refusals.setdefault(status, LineSample(*_SMALL)).merge(sample)

    def samples(self) -> list[LineSample]:
        return [self.everything, self.errors, self.warnings, self.rare, *self.refusals.values()]


def _indexes_of(value: object, column: Iterable[object]) -> Iterator[int]:
    return compress(count(), map({value}.__contains__, column))
