"""Tells a table from other text: finds its header, if it has one, and how its rows split."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from truncation.structured.tables.aligned import GAP, Split, heading_spans, splitter
from truncation.structured.tables.cell_numbers import is_quantity
from truncation.times.prefix import is_log

SAMPLE_LINES = 150
RULE = re.compile(r"[-=+|:─━═│┃┌-╋ ]*")  # or a blank line

_MAX_TITLE_LINES = 12  # before the header
_MIN_SHARE = 0.8  # of the sample's lines
_MIN_ROWS_WITHOUT_HEADER = 8
_MAX_COLUMNS = 600
_HEADING = r"(?:[A-Za-z%#<(_/?]|\d+[A-Za-z]?[-_a-z])[\w%()/+.:#<>?*-]*+|:"
_HEADER = re.compile(rf"\s*+(?:(?:{_HEADING})(?:\s++|$)){{2,{_MAX_COLUMNS}}}")
_BAR = re.compile(r"(?<=[ +])[|│┃](?= |$)")
_WIDE_GAP = re.compile(r" {3,}")
_MIN_WIDE_COLUMNS = 4
_PAIR = re.compile(r"(?<!\S)[A-Za-z][\w.-]*=")
_MIN_PAIRS = 4
_FILE_COLUMNS = ["mode", "links", "owner", "group", "size", "modified", "name"]  # of ls -l
_FILE = re.compile(
    r"([-a-z][-rwxsStT]{9}\S?) ++(\d++) (\S++) ++(\S++) ++(\d++, ++\d++|\d\S*+) "
    r"(\d{4}-\S++ \S++(?: [-+]\d{4})?| *+\S++ ++\S++ ++\S++) (.+)"
)
# A table of events is a log: it needs its messages ranked, not its columns counted.
_OF_EVENTS = frozenset({"message", "msg"})


class Layout(NamedTuple):
    """A table's column names, and how to split a row."""

    names: list[str]
    split: Split
    header: int | None = None  # the index of its line


def find_layout(lines: list[str]) -> Layout | None:
    """Returns the layout of the table that starts with these lines, or None if none does."""
    lines = [line.rstrip(" ") for line in lines[:SAMPLE_LINES]]
    layout = _with_header(lines) or _without_header(lines)
    return layout if layout and _OF_EVENTS.isdisjoint(map(str.lower, layout.names)) else None


def is_header(line: str) -> bool:
    """Whether a line could only be a header: its words are capitalised, and set apart."""
    words = line.split()
    capitalised = sum(not word[0].islower() for word in words)
    is_spaced = len(words) > 4 or bool(GAP.search(line.strip()))
    return is_spaced and capitalised * 4 >= len(words) * 3 and bool(_HEADER.fullmatch(line))


def _with_header(lines: list[str]) -> Layout | None:
    for index, header in enumerate(lines[:_MAX_TITLE_LINES]):
        is_boxed = bool(_BAR.search(header))
        if not _HEADER.fullmatch(re.sub("[|│┃]", " ", header) if is_boxed else header):
            continue
        below = lines[index + 1 :]
        is_ruled = bool(below and below[0] and RULE.fullmatch(below[0]))
        rows = _rows_under(header, below)
        if not rows or (is_boxed and not is_ruled):
            continue
        if not GAP.search(header.strip()) and not is_boxed and is_header(rows[0]):
            continue  # it is a title, and the header follows
        layout = _boxed(header) if is_boxed else _spaced(header, rows)
        cells = [found for row in rows if (found := layout.split(row))]
        if len(layout.names) < 2 or len(cells) < _MIN_SHARE * len(rows) - is_ruled:
            continue
        if is_boxed or _is_header_of(header, layout.names, cells, is_ruled or not index):
            return layout._replace(header=index)
    return None


def _rows_under(header: str, lines: list[str]) -> list[str]:
    """Returns the lines up to a blank one or netstat's next title, less rules and headers."""
    ends = (n for n, line in enumerate(lines) if not line or line.startswith("Active "))
    end = next(ends, None)
    return [line for line in lines[:end] if line != header and not RULE.fullmatch(line)]


def _is_header_of(header: str, names: list[str], rows: list[Sequence[str]], is_first: bool) -> bool:
    """Whether a line is the header of these rows, and not one of them, nor a sentence."""
    if any(map(is_quantity, names)):
        return False
    is_spaced = bool(GAP.search(header.strip()))
    if is_spaced and is_header(header) and (is_first or header.isupper()):
        return header.isupper() or not all(is_header("  ".join(row)) for row in rows[:3])
    numeric = _numeric_columns(rows)
    return len(rows) > 2 and len(numeric) >= (1 if is_spaced else 2) and not _is_log(rows)


def _boxed(header: str) -> Layout:
    """Returns the layout of what SQL clients print, with bars between the cells."""
    is_framed = header[0] in "|│┃"
    bars = [found.start() for found in re.finditer("[|│┃]", header)]
    edges = bars if is_framed else [-1, *bars, 1 << 30]
    places = [slice(left + 1, right) for left, right in pairwise(edges)]

    def split(row: str) -> Sequence[str] | None:
        cells = _BAR.split(f" {row}")[1:-1] if is_framed else _BAR.split(row)
        if len(cells) > len(places):  # a cell holds a bar
            cells = [row[place] for place in places]
        # psql ends a cell with a plus if it goes on in the next line.
        cells = [f"{cell[:-1].strip()} …" if cell[-1:] == "+" else cell.strip() for cell in cells]
        return cells if len(cells) == len(places) else None

    return Layout([header[place].strip() for place in places], split)


def _spaced(header: str, rows: list[str]) -> Layout:
    if "\t" in header.strip():
        names = [name.strip() for name in header.split("\t")]

        def split(row: str) -> Sequence[str] | None:
            cells = [cell.strip() for cell in row.split("\t")]
            return cells if len(cells) == len(names) else None

        return Layout(names, split)
    names = header.removeprefix("# ").split()
    if all(re.fullmatch(r"[A-Za-z]+\d+", name) for name in names):  # a matrix: one for each CPU
        return _by_words(["", *names, "name"])
    words = [row.split() for row in rows]
    if all(len(row) == len(names) for row in words) and len(_numeric_columns(words)) > 4:
        return _by_words(names)  # such a header need not be aligned with its rows
    header = header.replace("PortProcess", "Port Process")  # as some versions of ss print it
    spans = heading_spans(header, rows)
    return Layout([header[start:end] for start, end in spans], splitter(header, spans))


def _by_words(names: list[str]) -> Layout:
    """Returns a layout in which only the last cell may hold a space, and a row may end early."""

    def split(row: str) -> Sequence[str] | None:
        cells = row.split(None, len(names) - 1)
        missing = len(names) - len(cells)
        return None if missing >= 2 * len(cells) else cells + [""] * missing

    return Layout(names, split)


def _without_header(lines: list[str]) -> Layout | None:
    """Returns a layout with columns named as awk names them, if the lines are clearly rows."""
    lines = [line for line in lines if line]
    if len(lines) < _MIN_ROWS_WITHOUT_HEADER or is_log("\n".join(lines).encode()):
        return None
    enough = _MIN_SHARE * len(lines)
    if sum(len(_PAIR.findall(line)) >= _MIN_PAIRS and '"' not in line for line in lines) >= enough:
        return _of_pairs(lines)
    if sum(bool(_FILE.fullmatch(line)) for line in lines) >= enough:
        return Layout(
            _FILE_COLUMNS, lambda row: found.groups() if (found := _FILE.fullmatch(row)) else None
        )
    counts = sorted(len(line.split()) for line in lines)
    is_tally = sum(bool(re.match(r" +\d+ \S|[\d.,]+[A-Z]?\t", line)) for line in lines) >= enough
    if not is_tally and (layout := _by_wide_gaps(lines)):
        return layout
    count = 2 if is_tally else counts[len(lines) // 4]
    if not is_tally and (count < 3 or sum("  " in line.strip() for line in lines) < enough):
        return None
    layout = _by_words(_numbered(count))
    rows = [found for line in lines if (found := layout.split(line))]
    numeric = [cells for cells in _numeric_columns(rows) if not _is_serial(cells)]
    return layout if len(rows) >= enough and len(numeric) >= (1 if is_tally else 2) else None


def _by_wide_gaps(lines: list[str]) -> Layout | None:
    """Returns the layout of kubectl's rows once their header is gone, as after grep."""
    rows = [_WIDE_GAP.split(line) for line in lines if line[0] != " "]
    count = len(rows[0]) if len(rows) == len(lines) else 0
    if not _MIN_WIDE_COLUMNS <= count <= _MAX_COLUMNS or any(len(row) != count for row in rows):
        return None

    def split(row: str) -> Sequence[str] | None:
        return cells if len(cells := _WIDE_GAP.split(row)) == count else None

    is_flush_left = len({line.rindex("   ") for line in lines}) == 1
    return Layout(_numbered(count), split) if is_flush_left and _numeric_columns(rows) else None


def _numbered(count: int) -> list[str]:
    return [f"${number}" for number in range(1, min(count, _MAX_COLUMNS) + 1)]


def _of_pairs(lines: list[str]) -> Layout | None:
    """Returns the layout of rows of key=value. A key's second use in a row is `key#2`."""
    sample = [_pairs_in(line) for line in lines if len(_PAIR.findall(line)) >= _MIN_PAIRS]
    names = list(dict.fromkeys([*(name for row in sample for name in row), "flags"]))
    if "level" in names or len(names) > 3 * max(map(len, sample)):
        return None

    def split(row: str) -> Sequence[str] | None:
        pairs = _pairs_in(row) if row.count("=") >= _MIN_PAIRS else None
        return [pairs.get(name, "") for name in names] if pairs else None

    return Layout(names, split)


def _pairs_in(row: str) -> dict[str, str]:
    pairs: dict[str, str] = {}
    has_begun = False
    for word in row.split():
        key, equals, value = word.partition("=")
        if equals:
            pairs[f"{key}#2" if key in pairs else key], has_begun = value, True
        elif has_begun:
            pairs["flags"] = f"{pairs.get('flags', '')} {word}".lstrip()
        else:
            pairs[f"${len(pairs) + 1}"] = word
    return pairs


def _numeric_columns(rows: Sequence[Sequence[str]]) -> list[Sequence[str]]:
    columns = zip(*rows, strict=True)
    return [cells for cells in columns if sum(map(is_quantity, cells)) >= _MIN_SHARE * len(cells)]


def _is_serial(cells: Sequence[str]) -> bool:
    """Whether the cells number the lines, as those of `cat -n` do."""
    numbers = [int(cell) for cell in cells if cell.isdecimal() and len(cell) < 19]
    steps = [b - a for a, b in pairwise(numbers)]
    return steps.count(1) >= _MIN_SHARE * len(cells) and min(steps) > 0


def _is_log(rows: list[Sequence[str]]) -> bool:
    return is_log("\n".join(map(" ".join, rows)).encode())
