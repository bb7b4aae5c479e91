"""A bounded sample of an output's lines, which is all of them for as long as they fit."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import cache
from operator import itemgetter

from truncation.group.record_blocks import RecordBlock

_GOLDEN, _WHOLE = 0x9E3779B1, 1 << 32  # consecutive numbers times this fall evenly over that
_MAX_LINE_CHARS = 16_000
_RUN = 2_048  # lines that are sampled in one step


class LineSample:
    """Whether a line is kept depends on its number alone, and the first and last always are.

    So how the output was split changes nothing, and samples of its parts merge exactly.
    """

    def __init__(self, max_lines: int, max_chars: int) -> None:
        self.total = 0  # lines offered
        self.lines: dict[int, tuple[str, int]] = {}  # by number: the text, and its shape's hash
        self._max_lines, self._max_chars = max_lines, max_chars
        self._threshold = _WHOLE
        self._chars = 0
        self._first = self._last = 0

    @property
    def is_exact(self) -> bool:
        return self._threshold == _WHOLE

    @property
    def scale(self) -> float:
        """How many lines each kept one stands for."""
        return self.total / len(self.lines) if self.lines else 1.0

    def amount(self, count: float) -> str:
        """Returns how many lines some kept ones stand for. An estimate has a `~` before it."""
        if self.is_exact:
            return f"{count:,.0f}"
        return f"~{float(f'{count * self.scale:.2g}'):,.0f}"

    def add(self, block: RecordBlock, indexes: Iterable[int]) -> None:
        start, indexes = block.start, indexes if isinstance(indexes, range) else list(indexes)
        if not indexes:
            return
        self.total += len(indexes)
        self._move_ends(start + indexes[0], start + indexes[-1])
        if len(indexes) == len(block.lines) and not self.is_exact:
            chosen = list(_indexes_below(self._threshold, start, len(indexes)))
        else:
            chosen = [n for n in indexes if (start + n) * _GOLDEN % _WHOLE < self._threshold]
        while len(chosen) > self._max_lines:  # sooner than after each has been decoded
            self._keep_below(self._threshold // 2)
            chosen = [n for n in chosen if (start + n) * _GOLDEN % _WHOLE < self._threshold]
        ends = (number - start for number in (self._first, self._last) if number >= start)
        for index in sorted({*chosen, *ends}):
            text = block.whole_lines[index]
            if len(text) > _MAX_LINE_CHARS:
                text = block.lines[index].decode(errors="replace")
            self.lines[start + index] = text, hash(block.shapes[index])
            self._chars += len(text)
        self._thin()

    def merge(self, later: "LineSample") -> None:
        """Takes in the sample of lines that come after all of these."""
        if not later.total:
            return
        self.total += later.total
        self.lines |= later.lines
        self._move_ends(later._first, later._last)
        self._keep_below(min(self._threshold, later._threshold))
        self._thin()

    def _move_ends(self, first: int, last: int) -> None:
        old, self._first, self._last = self._last, self._first or first, last
        if old and not self._keeps(old):
            self._chars -= len(self.lines.pop(old)[0])

    def _keeps(self, number: int) -> bool:
        return number * _GOLDEN % _WHOLE < self._threshold or number in (self._first, self._last)

    def _thin(self) -> None:
        while self._threshold and (
            len(self.lines) > self._max_lines
            or self._chars > self._max_chars // (1 if self.is_exact else 2)  # to be read sooner
        ):
            self._keep_below(self._threshold // 2)

    def _keep_below(self, threshold: int) -> None:
        self._threshold = threshold
        self.lines = {n: self.lines[n] for n in filter(self._keeps, self.lines)}
        self._chars = sum(map(len, map(itemgetter(0), self.lines.values())))


def _indexes_below(threshold: int, start: int, count: int) -> Iterator[int]:
    """Yields the indexes of those kept among `count` lines in a row, without trying each one."""
    places, steps = _steps_by_place()
    for first in range(0, count, _RUN):
        low = -(start + first) * _GOLDEN % _WHOLE
        kept = steps[bisect_left(places, low) : bisect_left(places, low + threshold)]
        yield from (first + step for step in kept if first + step < count)


@cache
def _steps_by_place() -> tuple[list[int], list[int]]:
    """Returns where each step of a run falls, twice round, and the steps in that order."""
    pairs = sorted((n * _GOLDEN % _WHOLE + lap, n) for n in range(_RUN) for lap in (0, _WHOLE))
    return [place for place, _ in pairs], [step for _, step in pairs]
