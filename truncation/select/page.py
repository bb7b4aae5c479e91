"""Lays out the chosen lines with their numbers, gap markers and counts, within a budget."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from typing import NamedTuple

from truncation.classify.clip import clip
from truncation.group.kinds import Kind
from truncation.profile.common_values import CommonValues
from truncation.select.lines import FLOOD_LINES, MIN_REPEATS, Line
from truncation.select.survey import Survey
from truncation.text.lines import gap_marker, without_padding
from truncation.times.prefix import LinePrefix, time_in

_LONG_CONTEXT = re.compile(r"^((?:\W{0,3}\w*\W{0,6}[A-Z]{4,5} +)?\[[^][]{12})[^][]{24,}(?=\] )")
_RULE = re.compile(r"([-=_*~.─━])\1{80,}")
_MIN_WIDTH_FOR_COUNTS = 40  # below this a count would push out the lines themselves


class PageStyle(NamedTuple):
    width: int  # a longer message is clipped
    tight: bool  # repeated prefixes, padding and long contexts are left out
    listing: bool = False
    routine: bool = False  # a service's log, in which a record seldom explains the next


def _what_changed(above: LinePrefix, prefix: LinePrefix) -> str:
    if above.logger != prefix.logger:
        return f"{prefix.clock} {prefix.logger}"
    return "" if above.clock == prefix.clock else f"{prefix.clock} {prefix.logger}"


def _counted_with(line: Line) -> int | Kind:
    return line.kind if line.in_flood and line.repeats * 5 < line.kind.count else line.shape


class Page:
    """The lines chosen so far, and how many characters remain for more."""

    def __init__(self, total: int, budget: int, style: PageStyle, survey: Survey) -> None:
        self.total = total
        self.style = style
        self.remaining = budget - len(gap_marker(1, total))
        self.lines: dict[int, Line] = {}
        self.shapes: dict[int, int] = {}  # how many lines of each are shown
        self.kinds: Counter[Kind] = Counter()
        self.statuses: Counter[int | None] = Counter()
        self._latest = survey.errors  # the last line of each error's shape, for its time
        self._headings = survey.records.reader.headings
        self._heading_numbers = list(self._headings)
        self._common, self._hashes = CommonValues(survey.profile), survey.shape_counts.hashes()
        self._values: dict[tuple[int, int], str | None] = {}
        self._numbers: list[int] = []
        self._count_notes: dict[int | Kind, str] = {}
        self._messages: dict[int, str] = {}

    def cost(self, line: Line) -> int:
        """Returns how many characters the page would grow by with this line."""
        index = bisect_left(self._numbers, line.number)
        above = self.lines[self._numbers[index - 1]] if index else None
        below = self.lines[self._numbers[index]] if index < len(self._numbers) else None
        added = (
            len(self._join(above, line))
            + len(self._message(line))
            + len(self._count_note(line))
            + 1
        )
        return added + len(self._join(line, below)) - len(self._join(above, below))

    def add(self, line: Line, reserve: int = 0) -> bool:
        """Adds the line if that leaves `reserve` characters. Returns whether it is on the page."""
        if line.number in self.lines:
            return True
        cost = self.cost(line)
        if self.remaining - cost < reserve:
            return False
        self.remaining -= cost
        self._count_notes.setdefault(_counted_with(line), self._count_note(line))
        self._numbers.insert(bisect_left(self._numbers, line.number), line.number)
        self.lines[line.number] = line
        self.kinds[line.kind] += 1
        self.statuses[line.status] += 1
        self.shapes[line.shape] = self.shapes.get(line.shape, 0) + 1
        return True

    def is_near(self, line: Line, distance: int) -> bool:
        """Whether a shown line stands within `distance` lines of this one."""
        index = bisect_left(self._numbers, line.number - distance)
        return index < len(self._numbers) and self._numbers[index] <= line.number + distance

    def widen(self, line: Line, width: int) -> None:
        """Shows more of a clipped line, if the budget allows."""
        wider = self._shorten(line, width)
        growth = len(wider) - len(self._message(line))
        if 0 < growth <= self.remaining:
            self.remaining -= growth
            self._messages[line.number] = wider

    def text(self) -> str:
        parts: list[str] = []
        above, notes = None, dict(self._count_notes)
        for number in self._numbers:
            line = self.lines[number]
            note = (
                notes.pop(_counted_with(line), "")
                if line.message and (self.shapes[line.shape] < line.repeats or line.in_flood)
                else ""
            )
            parts += self._join(above, line), self._message(line), note, "\n"
            above = line
        return "".join(parts) + self._join(above, None)

    def _join(self, above: Line | None, line: Line | None) -> str:
        """Returns all that stands between two lines' messages."""
        after = above.number + 1 if above else 1
        if line is None:
            return gap_marker(after, self.total)
        prefix = line.text[: line.prefix.length]
        if self.style.tight and above and above.prefix.origin == line.prefix.origin:
            prefix = _what_changed(above.prefix, line.prefix)
        label = f"{line.number}: " if prefix or line.message else ""
        return self._skip(after, line.number) + label + prefix

    def _skip(self, after: int, number: int) -> str:
        """Marks the omitted lines before a shown one, and names its file if that has changed."""
        index = bisect_right(self._heading_numbers, number)
        heading = self._heading_numbers[index - 1] if index else 0
        if not after <= heading < number:
            return gap_marker(after, number - 1)
        named = f"{heading}: ==> {self._headings[heading]} <==\n"
        return gap_marker(after, heading - 1) + named + gap_marker(heading + 1, number - 1)

    def _message(self, line: Line) -> str:
        if line.number not in self._messages:
            self._messages[line.number] = self._shorten(line, self.style.width)
        return self._messages[line.number]

    def _shorten(self, line: Line, width: int) -> str:
        message = line.message
        if "   " in message and self.style.tight and "source" not in line.cues:  # carets must point
            message = without_padding(message)
        if len(message) > 80 and self.style.tight:
            message = _RULE.sub(r"\1\1\1[…]", _LONG_CONTEXT.sub(r"\1[…]", message))
        return clip(message.encode(), width).decode() if len(message) > width else message

    def _count_note(self, line: Line) -> str:
        if (
            kind := _counted_with(line)
        ) in self._count_notes or self.style.width < _MIN_WIDTH_FOR_COUNTS:
            return ""
        if isinstance(kind, Kind):
            if self.style.listing or not (line.severity or not self.style.tight):
                return ""
            values = self._common_values(line, kind.shapes)
            lines = f"lines {kind.first}-{kind.last}"
            return f" [≥{kind.count:,} alike, {lines}{f': {values}' if values else ''}]"
        if not line.message or line.repeats < self._min_repeats_noted(line):
            return ""
        latest = b"" if self.style.tight else self._latest.get(line.shape, b"")
        until = time_in(latest.decode(errors="ignore"))
        lines = f"lines {line.shape}-{line.last}{until and ', last at '}{until}"
        if (values := self._common_values(line, [line.shape])) is None:
            return f" [×{line.repeats:,}, {lines}]"
        return f" [{line.repeats:,} alike, {lines}{values and ': '}{values}]"

    def _common_values(self, line: Line, shapes: list[int]) -> str | None:
        """Returns the values that such lines have, which are named only for an alarm or a flood."""
        if (key := (shapes[0], len(shapes))) not in self._values:
            hashes = [self._hashes[shape] for shape in shapes if shape in self._hashes]
            self._values[key] = self._common.of(hashes, line.text)
        values = self._values[key]
        return values and (values if line.severity or not self.style.tight else "")

    def _min_repeats_noted(self, line: Line) -> int:
        if line.severity:
            return MIN_REPEATS if self.style.tight else 2
        if line.in_trace or not line.message[:1].strip() or self.style.listing:
            return max(
                FLOOD_LINES, self.total // 2
            )  # details repeat with whatever they are part of
        return FLOOD_LINES if self.style.tight else 2 * MIN_REPEATS
