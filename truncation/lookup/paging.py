"""Look-ups for a viewer: masked lines a page at a time, in either direction, in bounded steps."""

from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice, pairwise
from typing import NamedTuple

from truncation.cache import CachedOutput
from truncation.lookup.excerpt import shortened
from truncation.lookup.grep import GrepPattern
from truncation.lookup.ranges import LineSpan
from truncation.lookup.view import View
from truncation.lookup.window import LineTimes, read_times, spans_between
from truncation.records.log_format import LogFormat
from truncation.text.redactor import Redactor

PAGE_LINES = 100
MAX_LINE_CHARS = 4000
SEARCH_STEP_BYTES = 32 << 20
_BLOCKS_OF_TIMES = 16  # read at a time, of about 1 MB each
_MAX_MARKS = 50  # of one line


class PageLine(NamedTuple):
    """A line. Its `parts` are by turns text that the pattern does not match, and text it does."""

    number: int
    parts: list[str]


class LinePage(NamedTuple):
    """Lines in order, and the line to go on from, unless there is no more in that direction."""

    lines: list[PageLine]
    resume: int | None


class OutputPager:
    """Pages through one output, and keeps its times. Patterns see only masked text."""

    def __init__(
        self, output: CachedOutput, redactor: Callable[[], Redactor], formats: Sequence[LogFormat]
    ) -> None:
        self.output = output
        self._view = View(output, redactor)
        self._formats = formats
        self._reading: Iterator[tuple[LineTimes, int]] | None = None
        self._times: LineTimes | None = None
        self._frames = [frame for part in output.parts for frame in part]
        self.lines_between = lru_cache(maxsize=2)(self._lines_between)

    @property
    def caveat(self) -> str:
        return self._view.caveat

    def read_more_times(self) -> float | None:
        """Returns the share of the lines whose times are read, or None once all of them are."""
        # If this fails, the next call starts again, and takes no part for the whole.
        reading, self._reading = self._reading or read_times(self.output, self._formats), None
        steps = list(islice(reading, _BLOCKS_OF_TIMES))
        self._reading = reading
        if steps:
            self._times, line = steps[-1]
        return line / max(1, self.output.total_lines) if len(steps) == _BLOCKS_OF_TIMES else None

    def page(
        self,
        start: int,
        *,
        backward: bool = False,
        within: Sequence[LineSpan] | None = None,
        pattern: GrepPattern | None = None,
    ) -> LinePage:
        """Returns the lines from `start` on, or up to it, that are `within` spans and match.

        A search reads only so much at a time, so an empty page need not be the last.
        """
        total = self.output.total_lines
        ahead = LineSpan(1, min(start, total)) if backward else LineSpan(start, total)
        if not (spans := _clipped([ahead] if within is None else within, ahead)):
            return LinePage([], None)
        step = self._search_step(spans, backward) if pattern else _page_step(spans, backward)
        wanted = _clipped(spans, step)
        found = (
            pattern.matching(self._view.blocks(*wanted)) if pattern else self._view.lines(*wanted)
        )
        kept = deque(found if backward else islice(found, PAGE_LINES), PAGE_LINES)
        if len(kept) == PAGE_LINES:
            step = LineSpan(kept[0][0], kept[-1][0])
        resume = step.first - 1 if backward else step.last + 1
        return LinePage(
            [PageLine(number, _parts(text, pattern)) for number, text in kept],
            resume if spans[0].first <= resume <= spans[-1].last else None,
        )

    def _lines_between(self, since: int, until: int) -> list[LineSpan] | None:
        """Returns the lines of a window, or None if none has a time. Read all times first."""
        if not (self._times and self._times.reader.clock):
            return None
        return list(spans_between(self._times, since, until, self.output))

    def _search_step(self, spans: Sequence[LineSpan], backward: bool) -> LineSpan:
        """Returns the lines of the next `SEARCH_STEP_BYTES`."""
        first, last, frames = spans[0].first, spans[-1].last, self._frames
        here = frames[bisect_left(frames, last if backward else first, key=lambda f: f.last_line)]
        offset = here.start + (-SEARCH_STEP_BYTES if backward else SEARCH_STEP_BYTES)
        there = frames[max(0, bisect_right(frames, offset, key=lambda f: f.start) - 1)]
        if backward:
            return LineSpan(min(there.first_line, last), last)
        return LineSpan(first, there.last_line)


def _page_step(spans: Sequence[LineSpan], backward: bool) -> LineSpan:
    """Returns the range that holds the first page of these lines, or the last."""
    numbers = list(islice(_line_numbers(spans, -1 if backward else 1), PAGE_LINES))
    return LineSpan(min(numbers), max(numbers))


def _line_numbers(spans: Sequence[LineSpan], direction: int) -> Iterator[int]:
    for span in spans[::direction]:
        yield from range(span.first, span.last + 1)[::direction]


def _clipped(spans: Iterable[LineSpan], bounds: LineSpan) -> list[LineSpan]:
    cut = (LineSpan(max(s.first, bounds.first), min(s.last, bounds.last)) for s in spans)
    return [span for span in cut if span.first <= span.last]


def _parts(line: bytes, pattern: GrepPattern | None) -> list[str]:
    text, _ = shortened(line, MAX_LINE_CHARS, pattern.match_spans(line) if pattern else ())
    if not pattern:
        return [text]
    shown = text.encode()
    marks = (span for span in islice(pattern.match_spans(shown), _MAX_MARKS) if span[0] < span[1])
    edges = [0, *(edge for span in marks for edge in span), len(shown)]
    return [shown[start:end].decode(errors="replace") for start, end in pairwise(edges)]
