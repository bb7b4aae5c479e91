"""The column under a secret-looking heading, in a table or a CSV file."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

from trust.masking import values
from trust.masking.names import Secrecy, secrecy
from trust.masking.rules import Rule, Span, regex
from trust.masking.syntax import line_end, line_start

_CELLS = (
    (b"|", rb"(?:^|\|) *+([^|]*?) *+(?=\||$)"),
    (b"\t", rb"(?:^|\t)([^\t]*+)"),
    (b",", rb'(?:^|,)(?:"([^"]*+)"|([^,]*+))'),
    (b"  ", rb"(\S++(?: \S++)*+)"),
)
_WIDEST = 1000
_HEADING = rb"(?:passw(?:or)?d(?:_hash)?|secret|token|(?:api|access)[_ ]?key|authentication_string)"
_HEADING_BYTE = rb'[a-z_ \t|,"()-]'


def _cells(line: bytes, pattern: bytes) -> list[Span]:
    cells = itertools.islice(regex(pattern).finditer(line), 60)
    return [Span(*cell.span(cell.lastindex or 0), cell[cell.lastindex or 0]) for cell in cells]


def _is_header(line: bytes) -> bool:
    is_plain = len(line) <= _WIDEST and regex(b"(?i)%s+" % _HEADING_BYTE).fullmatch(line)
    return bool(is_plain and regex(b"(?i)" + _HEADING).search(line))


def _column(text: bytes, at: int) -> Iterator[Span]:
    start, end = line_start(text, at), line_end(text, at)
    header = text[start:end]
    pattern = next((cells for mark, cells in _CELLS if mark in header), None)
    if not pattern or not _is_header(header):
        return
    headings = _cells(header, pattern)
    place = next(
        (n for n, cell in enumerate(headings) if cell.start <= at - start < cell.end), None
    )
    if place is None or len(headings) < 2:
        return
    name = headings[place].secret
    level = Secrecy.PASSWORD if name == b"authentication_string" else secrecy(name.decode())
    if level:
        yield from _Column(name, level, pattern, place, len(headings)).rows(text, end + 1)


class _Column(NamedTuple):
    name: bytes
    level: Secrecy
    pattern: bytes
    place: int
    among: int

    def rows(self, text: bytes, start: int) -> Iterator[Span]:
        while True:
            end = line_end(text, start)
            line = text[start:end]
            if end == len(text):  # the row, and the table, may go on in the next window
                yield Span(start, start, b"", resume=self.rows)
            if not line or line.strip(b"-+=| "):
                row = _cells(line, self.pattern)
                if len(row) != self.among or _is_header(line):
                    return
                cell = row[self.place]
                if _is_secret(self.name, self.level, cell.secret):
                    yield Span(start + cell.start, start + cell.end, cell.secret)
            if end == len(text):
                return
            start = end + 1


def _is_secret(name: bytes, level: Secrecy, value: bytes) -> bool:
    is_name = level < Secrecy.PASSWORD and regex(rb"[a-z]+(?:-[a-z0-9]+)+").fullmatch(value)
    return not is_name and values.looks_chosen(value) and values.is_secret(name, level, value)


RULE = Rule(rb'(?i:%s"?(?:(?:[,\t]| *\||  )%s*| *)\n)' % (_HEADING, _HEADING_BYTE), _column)
