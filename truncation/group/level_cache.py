"""Reads the level and status of a long log's lines without parsing most of them.

Two lines that differ only in which digits they have, and have a 200 in the same places, are cut
into the same fields. So if the first has a usual status or none, and a word for its level, the
second has the same.
"""

import re
from collections.abc import Sequence
from http import HTTPStatus
from itertools import compress, count, repeat
from operator import not_

from truncation.records.layout import HTTP_STATUS
from truncation.records.levels import MNEMONIC
from truncation.records.log_reader import LogReader
from truncation.records.parsers.base import Column

_ALL_DIGITS_ALIKE = bytes.maketrans(b"123456789abcdef", b"0" * 15)
_WANTED = "level", HTTP_STATUS
_NO_STATUS = re.compile(r"(?<![\w.])[06-9]\d\d\b")  # such as curl's 000
_NEXT_FILE = "==> "
_FIRST_BLOCKS = 4  # that are parsed whole, as formats are learnt from them
_BLOCKS_BETWEEN_CHECKS = 32
_MAX_KEYS = 100_000


_Reading = tuple[str | None, int | None]  # a level and a status


class LevelCache:
    """Takes an output's blocks in order. Now and then it parses a whole one, as a check."""

    def __init__(self, reader: LogReader) -> None:
        self._reader = reader
        self._known: dict[int, _Reading | None] = {}  # None where lines must be parsed
        self._readings: dict[_Reading, _Reading] = {}  # one tuple for all that are equal
        self._formats: list[str] = []
        self._blocks = 0

    def read(self, text: bytes, lines: Sequence[str], start: int) -> tuple[Column, Column]:
        """Returns the levels and statuses of `lines`, which `text` holds, numbered from `start`."""
        self._blocks += 1
        if self._blocks <= _FIRST_BLOCKS or not self._reader.has_worded_levels:
            return self._parse_all(lines, start)
        outlines = text.replace(b"200", b"\1\1\1").translate(_ALL_DIGITS_ALIKE).split(b"\n")
        keys = list(map(hash, outlines[:-1]))
        found = list(map(self._known.get, keys))
        is_check = self._blocks % _BLOCKS_BETWEEN_CHECKS == 0
        if places := list(range(len(keys)) if is_check else compress(count(), map(not_, found))):
            unread = list(map(lines.__getitem__, places))
            if any(map(str.startswith, unread, repeat(_NEXT_FILE))):
                return self._parse_all(lines, start)
            readings = list(zip(*self._parse(unread, start), strict=True))
            for place, reading in zip(places, readings, strict=True):
                found[place] = reading
            self._remember(list(map(keys.__getitem__, places)), unread, readings)
        levels, statuses = zip(*found, strict=True)
        return levels, statuses

    def _parse_all(self, lines: Sequence[str], start: int) -> tuple[Column, Column]:
        self._known.clear()
        return self._parse(lines, start)

    def _parse(self, lines: Sequence[str], start: int) -> tuple[Column, Column]:
        columns = self._reader.read(lines, _WANTED, start)
        return columns["level"], columns[HTTP_STATUS]

    def _remember(self, keys: list[int], lines: list[str], readings: list[_Reading]) -> None:
        formats = [*self._reader.format_names, *self._reader.names]
        if formats != self._formats or len(self._known) > _MAX_KEYS:
            self._formats = formats
            self._known.clear()
        known, shared = self._known, self._readings.setdefault
        has_statuses = "status" in formats
        for key, line, reading in zip(keys, lines, readings, strict=True):
            if has_statuses and not reading[1] and _NO_STATUS.search(line):
                continue  # the next such line may have a real one there
            has_level_in_digits = "%" in line and re.search(MNEMONIC, line)
            is_usual = reading[1] in (None, HTTPStatus.OK) and not has_level_in_digits
            if not is_usual or known.setdefault(key, shared(reading, reading)) != reading:
                known[key] = None
