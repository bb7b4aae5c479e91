"""The one pass over all the output: it counts every line, and keeps those that may be shown.

Work on every line is native. Python touches a line only when its shape is new and looks alarming.
"""

from collections import Counter, deque
from collections.abc import Iterable
from heapq import nsmallest
from itertools import count
from math import log2
from operator import itemgetter, mul
from typing import NamedTuple

from truncation.blocks import Blocks
from truncation.clean import clean_stream
from truncation.cues import ALARMING_WORDS, GRAVE_WORDS, Severity
from truncation.scan import Scanner
from truncation.severity import read_line
from truncation.shapes import Shaper, Tally, skeletons
from truncation.timestamps import lead_of

_BEFORE, _AFTER = 12, 48  # lines kept round an alarm
_TRACE = 800  # and how many more, while its stack trace goes on
_FRAME_MARKS = (b"\tat ", b"  at ", b'  File "', b":in ", b".go:")
_ALARMS, _ALARMS_IN_FULL, _ALARMS_WITH_TRACE = 500, 60, 4
_ODDITIES, _COMMONEST, _TAIL = 300, 40, 700
_MOST_ERRORS, _MOST_KNOWN, _MOST_FAMILIES = 5_000, 300_000, 60_000

Family = tuple[int, int]


class Kept(NamedTuple):
    text: bytes
    shape: int


class _Sighting(NamedTuple):
    """The first line of a shape, with the lines round it."""

    number: int
    severity: Severity
    family: Family
    start: int
    lines: list[bytes]
    shapes: list[int]

    def around(self, before: int, after: int) -> dict[int, Kept]:
        low = max(0, self.number - before - self.start)
        high = self.number + after + 1 - self.start
        kept = map(Kept, self.lines[low:high], self.shapes[low:high])
        return dict(zip(count(self.start + low), kept))


class Survey:
    def __init__(self, room: int, known: frozenset[int] = frozenset()) -> None:
        """`room` is the most characters that a digest may take from either end."""
        self.total = 0
        self.tally = Tally()
        self.errors: dict[int, bytes] = {}  # each error's shape, and its latest line
        self.first_error: tuple[int, bytes] | None = None
        self.exact = True  # every error is in `errors`
        self.known: set[int] = set()  # shapes that the baseline has too
        self.crowds: dict[int, int] = {}  # for each kept shape; set when the survey finishes
        self._baseline = known
        self._room = self._head_room = room
        self._blocks = Blocks()
        self._shaper = Shaper()
        self._scanner = Scanner(GRAVE_WORDS, ALARMING_WORDS)
        self._skeletons: Counter[int] = Counter()
        self._openings: Counter[int] = Counter()
        self._allowance = 4_000  # lines that may yet be read one by one; each block adds some
        self._head: dict[int, Kept] = {}
        self._tail: deque[tuple[list[bytes], list[int]]] = deque()
        self._alarms: list[_Sighting] = []
        self._oddities: list[_Sighting] = []
        self._unfinished: list[_Sighting] = []

    def feed(self, text: bytes) -> None:
        for block, lines in self._blocks.feed(text):
            self._add(block, lines)

    def finish(self) -> dict[int, Kept]:
        """The lines worth ranking, by number."""
        for block, lines in self._blocks.finish():
            self._add(block, lines)
        self._thin()
        self.crowds = {one.number: self._crowd(one) for one in self._alarms + self._oddities}
        kept = self._head | self._last_lines()
        for sighting in self._oddities:
            kept |= sighting.around(1, 0)
        for place, sighting in enumerate(self._alarms):
            kept |= sighting.around(*_reach_of(place))
        return dict(sorted(kept.items()))

    def _add(self, block: bytes, lines: list[bytes]) -> None:
        start = self.total + 1
        shapes = self._shaper.shapes(block)
        names, new = self.tally.add(shapes, start)
        self.total += len(lines)
        if self._baseline:
            self.known.update(n for n in new if hash(shapes[n - start]) in self._baseline)
            new = [name for name in new if name not in self.known]
        self._extend_sightings(lines, names)
        if new:
            self._sight([name - start for name in new], start, lines, shapes, names)
        for name in self.errors.keys() & names:
            self.errors[name] = lines[self.tally.last[name] - start][:400]
        self._keep_ends(start, lines, names)
        self._stay_small()

    def _sight(
        self,
        places: list[int],
        start: int,
        lines: list[bytes],
        shapes: list[bytes],
        names: list[int],
    ) -> None:
        texts = [lines[place] for place in places]
        outlines = list(map(hash, skeletons(texts)))
        openings = [hash(shapes[place][:20]) for place in places]
        self._skeletons.update(outlines)
        self._openings.update(openings)
        crowds = list(
            map(
                mul,
                map(self._skeletons.__getitem__, outlines),
                map(self._openings.__getitem__, openings),
            )
        )
        severities = self._read_alarming(texts, crowds)
        share = _ODDITIES if start == 1 else _ODDITIES // 10
        for which in sorted(
            {*severities, *nsmallest(share, range(len(places)), crowds.__getitem__)}
        ):
            place, severity = places[which], severities.get(which, Severity.ROUTINE)
            low, high = (
                (place - _BEFORE, _end_of_trace(lines, place + _AFTER))
                if severity
                else (place - 1, place)
            )
            window = slice(max(0, low), high + 1)
            family = outlines[which], openings[which]
            sighting = _Sighting(
                start + place, severity, family, start + low, lines[window], names[window]
            )
            if low < 0:
                sighting = self._reach_back(sighting, start)
            if high >= len(lines):
                self._unfinished.append(sighting)
            (self._alarms if severity else self._oddities).append(sighting)
            if severity >= Severity.ERROR:
                self._note_error(start + place, texts[which])

    def _read_alarming(self, texts: list[bytes], crowds: list[int]) -> dict[int, Severity]:
        """In a flood of distinct alarms, only the gravest and the least alike are read."""
        joined = b"\n".join(texts) + b"\n"
        urgency: dict[int, int] = {}
        which = place = 0
        for end, mild in self._scanner.ends(joined):
            which += joined.count(b"\n", place, end - 1)
            place = end - 1
            if not mild:
                urgency[which] = crowds[which]
            elif which not in urgency:
                urgency[which] = crowds[which] << 16
        self._allowance += 24
        chosen = nsmallest(self._allowance, urgency, urgency.__getitem__)
        self._allowance -= len(chosen)
        self.exact &= len(chosen) == len(urgency)
        lines = ((n, texts[n].decode(errors="replace")) for n in chosen)
        return {n: found for n, line in lines if (found := read_line(line, lead_of(line)).severity)}

    def _note_error(self, number: int, text: bytes) -> None:
        self.first_error = self.first_error or (number, text)
        if len(self.errors) < _MOST_ERRORS:
            self.errors[number] = text
        else:
            self.exact = False

    def _reach_back(self, sighting: _Sighting, start: int) -> _Sighting:
        lines, names = self._tail[-1] if self._tail else ([], [])
        lines, names = lines[sighting.start - start :], names[sighting.start - start :]
        return sighting._replace(
            start=start - len(lines), lines=lines + sighting.lines, shapes=names + sighting.shapes
        )

    def _extend_sightings(self, lines: list[bytes], names: list[int]) -> None:
        for sighting in self._unfinished:
            missing = _end_of_trace(lines, _AFTER)
            sighting.lines.extend(lines[:missing])
            sighting.shapes.extend(names[:missing])
        self._unfinished = []

    def _keep_ends(self, start: int, lines: list[bytes], names: list[int]) -> None:
        for number, text, name in zip(count(start), lines, names):
            if self._head_room <= 0:
                break
            self._head[number] = Kept(text, name)
            self._head_room -= _least_cost(text)
        self._tail.append((lines, names))
        if len(self._tail) > 2 + self._room // 50_000:
            self._tail.popleft()

    def _last_lines(self) -> dict[int, Kept]:
        kept: dict[int, Kept] = {}
        room = self._room
        for lines, names in reversed(self._tail):
            for text, name in zip(reversed(lines), reversed(names), strict=True):
                if room <= 0 and len(kept) >= _TAIL:
                    return kept
                kept[self.total - len(kept)] = Kept(text, name)
                room -= _least_cost(text)
        return kept

    def _stay_small(self) -> None:
        if len(self._alarms) > 2 * _ALARMS or len(self._oddities) > 6 * _ODDITIES:
            self._thin()
        if self.tally.full:
            sighted = map(itemgetter(0), self._alarms + self._oddities)
            self.tally.forget_rare({*sighted, *self.errors})
            self.known.intersection_update(self.tally.counts)
        for family in self._skeletons, self._openings:
            if len(family) > _MOST_FAMILIES:
                crowded = dict(family.most_common(_MOST_FAMILIES // 8))
                family.clear()
                family.update(crowded)

    def _crowd(self, sighting: _Sighting) -> int:
        outline, opening = sighting.family
        return max(1, self._skeletons[outline]) * max(1, self._openings[opening])

    def _thin(self) -> None:
        counts = self.tally.counts
        first = self.first_error[0] if self.first_error else 0

        def crowd(sighting: _Sighting) -> float:
            return log2(self._crowd(sighting))

        def dullness(alarm: _Sighting) -> float:
            distance = 0 if alarm.number == first else log2(_TAIL + self.total - alarm.number)
            return crowd(alarm) / 2 + distance - 5 * alarm.severity

        def commonness(oddity: _Sighting) -> float:
            return crowd(oddity) + log2(1 + counts[oddity.number])

        self._alarms = nsmallest(_ALARMS, self._alarms, dullness)
        self._oddities.sort(key=lambda oddity: -counts[oddity.number])
        self._oddities[_COMMONEST:] = nsmallest(_ODDITIES, self._oddities[_COMMONEST:], commonness)


def shapes_in(chunks: Iterable[bytes]) -> frozenset[int]:
    """The shapes of a good run, for a survey to know."""
    blocks, shaper = Blocks(), Shaper()
    known: set[int] = set()
    for text in clean_stream(chunks):
        for block, _ in blocks.feed(text):
            known.update(map(hash, shaper.shapes(block)))
        if len(known) > _MOST_KNOWN:
            break
    for block, _ in blocks.finish():
        known.update(map(hash, shaper.shapes(block)))
    return frozenset(known)


def _reach_of(place: int) -> tuple[int, int]:
    """The likelier an alarm, the more of its surroundings is worth ranking."""
    if place < _ALARMS_WITH_TRACE:
        return _BEFORE, _AFTER + _TRACE
    return (_BEFORE, _AFTER) if place < _ALARMS_IN_FULL else (0, 1)


def _end_of_trace(lines: list[bytes], place: int) -> int:
    """Stack frames that run on past `place` move it to about where they end."""
    for end in range(place, place + _TRACE, 8):
        if not any(mark in b"".join(lines[end : end + 2]) for mark in _FRAME_MARKS):
            break
    return end


def _least_cost(text: bytes) -> int:
    return min(len(text), 200) + 4
