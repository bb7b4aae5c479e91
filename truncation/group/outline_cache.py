"""Gives each line of a long log its shape, level and status, without parsing most of them.

A line's outline is the line without its digits and hex letters, but with its codes and each 200.
Lines with one outline have one shape, and are cut into the same fields. So if the first has a word
for its level, and its status is none or stands in the outline, the others have the same.
"""

import re
from collections.abc import Sequence
from itertools import compress, count, repeat
from operator import add, itemgetter, not_
from typing import NamedTuple

from truncation.classify.clip import CUT
from truncation.group.shapes import codes_in, record_mark, shapes_in
from truncation.records.columns import spread_sample
from truncation.records.layout import HTTP_STATUS
from truncation.records.levels import MNEMONIC
from truncation.records.log_reader import LogReader
from truncation.records.parsers.base import Column

_HEX = b"0123456789abcdef"
_OK = b"\x1c"  # stands for 200; cleaned text has no control characters
_NEXT_FILE = "==> "
# Where another line of the same outline may have a status: an empty field, or curl's 000.
_EMPTY_FIELDS = ("= ", '""', "\t\t", ",,", "||")
_NO_STATUS = re.compile(r"[06-9](?<![\w.].)\d\d\b")
_FIRST_BLOCKS = 4  # that are parsed whole, as formats are learnt from them
_BLOCKS_BETWEEN_CHECKS, _CHECKED_LINES = 8, 100
_MIN_NEW_TO_PAUSE, _PAUSE_BLOCKS = 500, 6
_MAX_BYTES = 3_000_000  # of the outlines that are remembered

_Reading = tuple[bytes, str | None, int | None]  # a shape, a level and a status


class Readings(NamedTuple):
    """Each has one item for each line."""

    shapes: list[bytes]
    levels: Column
    statuses: Column


class OutlineCache:
    """Takes an output's blocks in order. Now and then it parses some known lines, as a check."""

    def __init__(self, reader: LogReader) -> None:
        self._reader = reader
        self._known: dict[bytes, _Reading | None] = {}  # None where lines must be parsed
        self._size = 0
        self._sources = reader.level_sources
        self._blocks = 0
        self._parsed_until = _FIRST_BLOCKS  # blocks up to this one are parsed whole

    def read(self, pinned: bytes, lines: Sequence[str], start: int) -> Readings:
        """Reads `lines`, numbered from `start`. `pinned` is their text with its codes pinned."""
        self._blocks += 1
        if self._blocks <= self._parsed_until or not self._sources.are_words:
            return self._parse(pinned, list(lines), start)
        outlines = pinned.replace(b"200", _OK).translate(None, _HEX).split(b"\n")[:-1]
        found = list(map(self._known.get, outlines))
        unread = list(compress(count(), map(not_, found))) if None in found else []
        if any(lines[place].startswith(_NEXT_FILE) for place in unread if b">" in outlines[place]):
            self._forget()
            return self._parse(pinned, list(lines), start)
        places = list({outlines[n]: n for n in unread if outlines[n] not in self._known}.values())
        if len(places) > max(_MIN_NEW_TO_PAUSE, len(outlines) // 2):  # remembering does not pay
            self._parsed_until = self._blocks + _PAUSE_BLOCKS
        if self._blocks % _BLOCKS_BETWEEN_CHECKS == 0:
            places += spread_sample(range(len(outlines)), _CHECKED_LINES)
        parsed = self._parse_some(sorted(set(places)), outlines, lines, start)
        self._remember(parsed, outlines, lines)
        for place in unread:
            found[place] = parsed.get(place) or self._known.get(outlines[place])
        parsed |= self._parse_some([n for n in unread if not found[n]], outlines, lines, start)
        for place, reading in parsed.items():
            found[place] = reading
        return Readings(*(list(map(itemgetter(part), found)) for part in range(3)))  # type: ignore[arg-type]

    def _parse(self, pinned: bytes, lines: list[str], start: int) -> Readings:
        columns = self._reader.read(lines, ("level", HTTP_STATUS), start)
        if (sources := self._reader.level_sources) != self._sources:
            self._sources = sources
            self._forget()
        shapes, levels, statuses = shapes_in(pinned), columns["level"], columns[HTTP_STATUS]
        if any(map(record_mark, set(levels), repeat(None))) or set(statuses) - {None, 200}:
            shapes = list(map(add, shapes, map(record_mark, levels, statuses)))
        return Readings(shapes, levels, statuses)

    def _parse_some(
        self, places: list[int], outlines: list[bytes], lines: Sequence[str], start: int
    ) -> dict[int, _Reading]:
        if not places:
            return {}
        text = b"\n".join([*map(outlines.__getitem__, places), b""]).replace(_OK, b"")
        readings = self._parse(text, list(map(lines.__getitem__, places)), start)
        return dict(zip(places, zip(*readings, strict=True), strict=True))

    def _remember(
        self, parsed: dict[int, _Reading], outlines: list[bytes], lines: Sequence[str]
    ) -> None:
        if self._size > _MAX_BYTES:
            self._forget()
        has_statuses = bool(self._sources.statuses)
        for place, reading in parsed.items():
            outline, line, status = outlines[place], lines[place], reading[2]
            if has_statuses and not status and _has_room_for_status(line):
                continue
            self._size += len(outline)
            is_certain = _settles(outline, line, status)
            if not is_certain or self._known.setdefault(outline, reading) != reading:
                self._known[outline] = None

    def _forget(self) -> None:
        self._known.clear()
        self._size = 0


def _has_room_for_status(line: str) -> bool:
    return any(map(f"{line} ".__contains__, _EMPTY_FIELDS)) or bool(_NO_STATUS.search(line))


def _settles(outline: bytes, line: str, status: int | None) -> bool:
    """Whether the outline holds all that decides this line's level and status."""
    if CUT.encode() in outline or ("%" in line and re.search(MNEMONIC, line)):
        return False
    if status in (None, 200):
        return True
    is_pinned = codes_in(record_mark(None, status)) in codes_in(outline)
    return is_pinned and line.count(str(status)) == 1
