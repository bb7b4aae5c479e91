"""Cuts CSV and its kin into fields: any usual delimiter, a header or a W3C `#Fields:` line."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import islice

from truncation.records.parsers.base import Column, ParsedLines
from truncation.times.forms import form_of_value

_DELIMITERS = ",;\t|"
_W3C = re.compile(r"#(?:Fields:|fields\t) ?(.+)")
_HEADING = re.compile(r"[^\W\d][^\n]{0,80}|[@%#$_].{1,80}")
_DECIMAL_COMMA = re.compile(r"-?\d+,\d+")
_NUMERIC = re.compile(r"\s*[-+]?\d|\w{3,9} +\d")
_TOTAL_ROW = re.compile(
    r'(?i)[ "]*+(?:(?:grand |sub)?totals?|sum|average|avg|mean|min|max):?[ "]*+[,;\t|]'
)
_UNIT = re.compile(
    r"(?i)[(\[]?(?:[nuµm]?s|sec(?:ond)?s?|min|[kmgt]?i?b|bytes|%|percent|count|°[cf]"
    r"|\w*/(?:s|sec|min|h))[)\]]?"
)
_MAX_TITLE_LINES = 10
_MIN_SHARE = 0.8
_MIN_WIDE = 8  # columns


class DelimitedParser:
    def __init__(
        self,
        names: Sequence[str],
        delimiter: str,
        headings: Sequence[str] = (),
        *,
        may_have_totals: bool = False,
    ) -> None:
        self.names = _distinct(names)
        self.headings = frozenset(headings)  # the header, any title above it and any units below
        self._may_have_totals = may_have_totals
        self._delimiter = delimiter

    def is_heading(self, line: str) -> bool:
        """Whether a line is a header, a title, a comment, a total or an empty row."""
        return self._is_no_record(line) or not line.strip(f' "{self._delimiter}')

    def _is_no_record(self, line: str) -> bool:
        is_total = self._may_have_totals and _TOTAL_ROW.match(line)
        return line in self.headings or line[:1] == "#" or bool(is_total)

    def learn(self, lines: Sequence[str]) -> None:
        """The header names all the fields."""

    def parse(self, lines: Sequence[str], wanted: Collection[str]) -> ParsedLines:
        rows = list(self._rows(lines))
        matched, blank = list(map(bool, rows)), [""] * len(self.names)
        cells = list(zip(*(row or blank for row in rows), strict=True))
        if not cells:
            return ParsedLines([], dict.fromkeys(wanted, ()))
        columns = zip(self.names, cells, strict=True)
        return ParsedLines(
            matched, {name: self._tidy(col) for name, col in columns if name in wanted}
        )

    def _rows(self, lines: Sequence[str]) -> Iterator[list[str] | None]:
        """Yields each line's cells, or None for a header, a comment or the rest of a cell."""
        width, inside = len(self.names), 0
        for place, line in enumerate(lines):
            if inside or self._is_no_record(line):
                inside = max(0, inside - 1)
                yield None
                continue
            if '"' in line and self._delimiter != " ":
                row, inside = _quoted_row(lines, place, self._delimiter)
            else:
                row = line.split(self._delimiter)
            if len(row) > width and not "".join(row[width:]).strip():
                row = row[:width]
            fits = width / 2 < len(row) <= width and len(row) > 1 and any(row)
            inside *= fits
            yield row + [""] * (width - len(row)) if fits else None

    def _tidy(self, column: Column) -> Column:
        column = list(map(str.strip, column))
        if self._delimiter == ";" and any(map(_DECIMAL_COMMA.fullmatch, column)):
            return [v.replace(",", ".") if _DECIMAL_COMMA.fullmatch(v) else v for v in column]
        return column


def find_delimited(lines: Sequence[str]) -> DelimitedParser | None:
    """Returns a parser if the lines are a table: under a header, or with a column of times."""
    for place, line in enumerate(lines[:_MAX_TITLE_LINES]):
        if fields := _W3C.match(line):
            is_tabbed = any("\t" in row for row in lines[place:][:_MAX_TITLE_LINES])
            return DelimitedParser(fields[1].split(), "\t" if is_tabbed else " ")
    lines = [line for line in lines[:200] if line.strip()]
    if lines and (spaced := _with_spaces(lines)):
        return spaced
    found = filter(None, (_with_delimiter(lines, delimiter) for delimiter in _DELIMITERS))
    return max(found, key=lambda parser: (bool(parser.headings), len(parser.names)), default=None)


def _with_delimiter(lines: list[str], delimiter: str) -> DelimitedParser | None:
    if sum(delimiter in line for line in lines) * 2 <= len(lines) or lines[-1][:1] == "{":
        return None
    try:
        rows = [row for row in csv.reader(lines, delimiter=delimiter) if "".join(row).strip()]
    except csv.Error:
        return None
    widths = Counter(len(row) for row in rows)
    width = widths.most_common(1)[0][0] if widths else 0
    for place, row in enumerate(rows[: min(_MAX_TITLE_LINES, len(rows) - 1)]):
        below = rows[place + 1 :]
        fitting = [one for one in below if len(row) * 2 <= 2 * len(one) + 2 <= 2 * len(row) + 4]
        fits = len(row) >= max(2, width - 1) and len(fitting) >= _MIN_SHARE * len(below)
        if fits and _is_header(row, fitting):
            end = next((n for n, line in enumerate(lines) if _cells(line, delimiter) == row), place)
            while not row[-1].strip():
                row.pop()
            end += _are_units(below[0], below[1:])
            # Among names, `total` may be one more. Among times or numbers it cannot.
            numbered = sum(bool(_NUMERIC.match(one[0])) for one in fitting)
            return DelimitedParser(
                [name.strip() for name in row],
                delimiter,
                lines[: end + 1],
                may_have_totals=numbered * 2 > len(fitting),
            )
    middle = rows[len(rows) // 2] if rows else ()
    if widths[width] < _MIN_SHARE * len(rows) or not any(map(form_of_value, middle)):
        return None
    # Bars, tabs and commas with a space also part the head of a text log, but never so much of it.
    is_prose = re.search(r"[,;] |:\d\d,\d{3}[ \]]", re.sub('".*?"', "", lines[-1]))
    is_table = width >= _MIN_WIDE or (width > 2 and delimiter in ",;" and not is_prose)
    return DelimitedParser([""] * width, delimiter) if is_table else None


def _with_spaces(lines: list[str]) -> DelimitedParser | None:
    """Returns a parser for words under a header, as in a flow log. Padded tables are not logs."""
    header, *rows = (line.removeprefix("#").strip().split(" ") for line in lines)
    if len(header) < _MIN_WIDE or not all(header) or not rows:
        return None
    fitting = [row for row in rows if len(row) == len(header)]
    if len(fitting) < _MIN_SHARE * len(rows) or not _is_header(header, fitting):
        return None
    return DelimitedParser(header, " ", lines[:1]) if any(map(form_of_value, fitting[0])) else None


def _is_header(row: list[str], below: list[list[str]]) -> bool:
    """Its cells are names, and those below are not: a column of numbers or times shows it."""
    names = [cell.strip() for cell in row if cell.strip()]
    if len(names) > 1 and names[0].lower() in ("time", "timestamp"):
        return True  # a dashboard names the other columns by queries, addresses or anything else
    if len(names) < max(2, len(row) - 2) or not all(map(_HEADING.fullmatch, names)):
        return False
    if any(re.search(r"\d\d:\d\d|=|\d\.\d+\.\d", name) or name.count(" ") > 5 for name in names):
        return False
    columns = zip(*islice(below, 20), strict=False)
    return any(
        sum(bool(_NUMERIC.match(cell)) for cell in column) * 2 > len(column) for column in columns
    )


def _are_units(row: list[str], below: list[list[str]]) -> bool:
    """Whether a row has no number, and has a unit above a column of numbers."""
    if not below or any(re.search(r"\d", cell) for cell in row):
        return False
    columns = zip(row, *islice(below, 5), strict=False)
    return any(_UNIT.fullmatch(unit.strip()) and _NUMERIC.match(cell) for unit, cell, *_ in columns)


def _cells(line: str, delimiter: str) -> list[str]:
    return _quoted_row([line], 0, delimiter)[0]


def _quoted_row(lines: Sequence[str], place: int, delimiter: str) -> tuple[list[str], int]:
    """Returns the row that starts at a line, and how many more lines it takes."""
    reader = csv.reader((f"{lines[n]}\n" for n in range(place, len(lines))), delimiter=delimiter)
    try:
        return next(reader), reader.line_num - 1
    except csv.Error:
        return [], 0


def _distinct(names: Sequence[str]) -> list[str]:
    found: list[str] = []
    for number, name in enumerate(names, 1):
        found.append(name if name and name not in found else f"{name or 'column'}_{number}")
    return found
