"""Splits rows whose cells stand under their headings, flush left or right. Cells may be empty."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from operator import itemgetter

Span = tuple[int, int]
Split = Callable[[str], Sequence[str] | None]  # None for a line that is no row

GAP = re.compile(r"\s{2,}|\t")
_WORD = re.compile(r"\S+")
_PHRASE = re.compile(r"\S+(?: \S+)*")
_SPACES_AND_XS = b"x" * 32 + b" " + b"x" * 223
_MAX_SHIFTED_SHARE = 0.6  # of the rows of ps, by a number too wide for its column
_MAX_REMEMBERED_SHAPES = 20_000


def heading_spans(header: str, rows: list[str]) -> list[Span]:
    """Returns where each heading stands. CONTAINER ID is one heading, and PID %CPU is two."""
    phrases = _spans(_PHRASE, header)
    if len(phrases) > 1 and _are_whole_headings(phrases, header, rows):
        return phrases
    first, *others = _spans(_WORD, header)
    spans = [first]
    for start, end in others:
        if start - spans[-1][1] == 1 and _is_one_heading(spans[-1], (start, end), header, rows):
            start = spans.pop()[0]
        spans.append((start, end))
    return spans


def splitter(header: str, spans: list[Span]) -> Split:
    """Returns what splits a row by position, or by its spaces if a wide cell has shifted it."""
    count, width = len(spans), spans[-1][1] + 1
    has_gaps = len(GAP.split(header.strip())) == count

    @lru_cache(_MAX_REMEMBERED_SHAPES)
    def cutter(shape: bytes) -> Callable[[str], Sequence[str]] | None:
        slices = _slices(_spans(_WORD, shape.decode()), spans)
        return itemgetter(*slices) if slices else None

    def split(row: str) -> Sequence[str] | None:
        if cut := cutter(row[:width].encode("ascii", "replace").translate(_SPACES_AND_XS)):
            return cut(row)
        if has_gaps and len(cells := GAP.split(row.strip())) == count:
            return cells
        cells = row.split(None, count - 1)
        return cells if len(cells) == count else None

    return split


def _spans(pattern: re.Pattern[str], line: str) -> list[Span]:
    return [found.span() for found in pattern.finditer(line)]


def _are_whole_headings(phrases: list[Span], header: str, rows: list[str]) -> bool:
    """Whether gaps alone divide the columns, which are flush left, as Go's programs print them."""
    starts = {start for start, _ in phrases}
    has_wide_gaps = not re.search(r"\S  \S", header)
    flush = sum(starts >= {start for start, _ in _spans(_PHRASE, row)} for row in rows)
    always = set.intersection(*({start for start, _ in _spans(_WORD, row)} for row in rows))
    inner = {start for start, _ in _spans(_WORD, header)} - starts
    return has_wide_gaps and flush * 2 > len(rows) and not inner & always


def _is_one_heading(left: Span, right: Span, header: str, rows: list[str]) -> bool:
    across = sum(len(row[left[1] - 1 : right[0] + 1].replace(" ", "")) == 3 for row in rows)
    under_left, under_right = (
        sum(bool(row[start:end].strip()) for row in rows) for start, end in (left, right)
    )
    if not under_left and header[slice(*left)].istitle():  # Peer Address, flush right
        return True
    word = header[slice(*right)]
    if word == "on" or (word.islower() and not under_right):  # Mounted on
        return True
    least = _MAX_SHIFTED_SHARE * len(rows) if header.isupper() else 0
    return across > max(least, min(under_left, under_right) / 2)


def _slices(words: list[Span], headings: list[Span]) -> list[slice] | None:
    """Returns the slice of each cell, or None if the words do not stand under the headings."""
    last = len(headings) - 1
    cells: dict[int, Span] = {}
    column = -1
    for start, end in words:
        over = [n for n, (left, right) in enumerate(headings) if start < right and left < end]
        if end - start == 1 and end < headings[0][0]:
            continue  # a mark in the margin, such as systemctl's dot
        if len(over) > 1:
            return None
        if over and over[0] != column:
            column = over[0]
            cells[column] = start, end
        elif column < 0 or (column < last and start - cells[column][1] > 1):
            return None
        else:
            cells[column] = cells[column][0], end
    if (
        last in cells
        and cells[last][0] != headings[last][0]
        and cells[last][1] != headings[last][1]
    ):
        return None
    if len(cells) < 2 or len(cells) * 2 < len(headings) - 1:
        return None
    slices = [slice(*cells.get(column, (0, 0))) for column in range(last)]
    return [*slices, slice(cells[last][0], None) if last in cells else slice(0)]
