"""Reads an output's tables into columns, and sets aside the lines that are no rows."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import compress, pairwise
from operator import mul

from truncation.structured.summary import Unstructured
from truncation.structured.tables import column_names as names
from truncation.structured.tables.column import MISSING, Column
from truncation.structured.tables.layout import (
    RULE,
    SAMPLE_LINES,
    Layout,
    find_layout,
    is_header,
)
from truncation.structured.tables.tree import own_sizes

_BATCH_LINES = 10_000
_MAX_TABLES = 20  # in one output
_MIN_ROW_SHARE = 0.6  # of the lines below the header
_MAX_FOOTER_LINES = 8
_MAX_SUBJECT_CHARS = 70
_TOTAL = re.compile(r"(?i)totals?:?|sum:?")
_HEADER_LIKE = re.compile(r"[A-Z][^\d]*")
_FD_NUMBER = re.compile(r",fd=\d+")


class Table:
    """A table's columns. A row is an index into each of them, and into `line_numbers`."""

    def __init__(self, layout: Layout, lines: list[str], first_line: int) -> None:
        start = 0 if layout.header is None else layout.header + 1
        self.has_header = layout.header is not None
        self.opening = [first_line + n for n in range(start) if not RULE.fullmatch(lines[n])]
        self.line_numbers: list[int] = []
        self.other_lines: list[int] = []  # a footer, or what came on stderr
        self.note = ""  # on rows that are not counted
        # du sets its sizes off with a tab, and `uniq -c` its counts with a space.
        self.is_of_paths = (
            not self.has_header
            and len(layout.names) == 2
            and "\t" in lines[len(lines) // 2] + lines[-1]
        )
        self._names = [name.strip("<>") for name in layout.names]
        cells = self._read(layout, lines, start, first_line)
        rows, others = len(self.line_numbers), len(self.other_lines) - _MAX_FOOTER_LINES
        if not rows or rows < _MIN_ROW_SHARE * (rows + others):
            raise Unstructured("its rows do not follow its header")
        self.columns = list(map(Column, self._names, cells))
        strays = self._stray_rows()
        self.other_lines = sorted(self.other_lines + [self.line_numbers[row] for row in strays])
        self._drop(strays | self._repeated_rows())
        self.computed = _computed(self)  # what matters, where no column states it

    def __len__(self) -> int:
        return len(self.line_numbers)

    def named(self, pattern: re.Pattern[str] | str) -> Column | None:
        matches = (re.compile(pattern, re.I) if isinstance(pattern, str) else pattern).fullmatch
        return next((column for column in self.columns if matches(column.name)), None)

    @cached_property
    def labels(self) -> list[Column]:
        """The columns whose values are counted, with those derived from them."""
        columns = [one for column in self.columns for one in (column, *column.derived())]
        return [one for one in columns if not (one.is_measure or one.is_incidental)]

    @cached_property
    def measures(self) -> list[Column]:
        """The columns of amounts that vary."""
        stated = [one for one in self.columns if one.is_measure and any(one.numbers.values())]
        ranked = sorted(stated, key=lambda one: not one.is_named(names.LOAD))
        return [self.computed] if self.computed else ranked

    @cached_property
    def subject(self) -> Column:
        """The column that names the rows."""
        texts = [one for one in self.columns if not (one.numbers or one.is_state)] or self.columns
        filled = [one for one in texts if one.counts[""] * 2 < len(self)]
        named = (one for pattern in names.SUBJECTS for one in filled if one.is_named(pattern))
        return next(named, max(reversed(texts), key=lambda one: len(one.counts)))

    @cached_property
    def is_tally(self) -> bool:
        """Whether it is a number and a name in each row, as du and `uniq -c` print."""
        return not self.has_header and len(self.columns) == 2

    @cached_property
    def own_sizes(self) -> list[float] | None:
        """Each row's size less those of the rows within it, if the rows are a tree of paths."""
        return (
            own_sizes(self.columns[1].cells, self.columns[0].values) if self.is_of_paths else None
        )

    def amounts(self, column: Column) -> list[float]:
        """Returns a column's numbers such that nothing is in two of them."""
        return self.own_sizes or column.values

    def amount(self, column: Column, row: int) -> str:
        """Returns one of `amounts`, written for a sentence."""
        return column.written(self.own_sizes[row]) if self.own_sizes else column.written_cell(row)

    def total(self, column: Column) -> float | None:
        """Returns the sum of a column, if that means something."""
        process = self.named(names.PROCESS_ID)
        if column.is_span or (process and len(process.counts) < len(self)):
            return None  # each thread's row has the numbers of its whole process
        if self.named("mounted on"):
            return None  # one disk may be mounted twice
        if column.is_named(names.FULLNESS) and re.search("%|percent", column.name):
            return None  # each is a share of another whole
        is_additive = column.is_named(names.ADDITIVE) or self.is_tally or column is self.computed
        return sum(self.amounts(column)) if is_additive or column.has_units else None

    def name_of(self, row: int) -> str:
        """Returns what to call a row in a sentence."""
        name = " ".join(self.subject.cells[row].split())
        if self.subject.is_named(names.COMMAND):
            name = re.sub(r"^/\S*/", "", name)
        if len(name) > _MAX_SUBJECT_CHARS:
            half = _MAX_SUBJECT_CHARS // 2
            name = f"{name[:half]}…{name[-half:]}"
        key = self.named("pid|id")
        return f"{name} ({key.name} {key.cells[row]})".strip() if key else name

    def _read(self, layout: Layout, lines: list[str], start: int, first: int) -> list[list[str]]:
        columns: list[list[str]] = [[] for _ in layout.names]
        known: dict[str, str] = {}  # so that a value is in memory once
        header = lines[start - 1].split() if start else None
        has_ended = False  # a blank line ends a table, until its header comes again
        for at in range(start, len(lines), _BATCH_LINES):
            rows = []
            for index, line in enumerate(lines[at : at + _BATCH_LINES], at):
                if header and (has_ended or not line):
                    has_ended = line.split() != header
                    if has_ended and line:
                        self.other_lines.append(first + index)
                    continue
                if RULE.fullmatch(line) or _continues(lines[index - 1], line):
                    continue
                if (cells := layout.split(line.rstrip(" "))) and cells[0] != layout.names[0]:
                    rows.append(cells)
                    self.line_numbers.append(first + index)
                elif line.split() != header:
                    self.other_lines.append(first + index)
            for column, batch in zip(columns, zip(*rows, strict=True), strict=False):
                column += map(known.setdefault, batch, batch)
        if "Process" in layout.names:  # ss names the descriptor too
            at = layout.names.index("Process")
            columns[at] = [_FD_NUMBER.sub("", cell) for cell in columns[at]]
        return columns

    def _stray_rows(self) -> set[int]:
        """Returns the totals, and lines that split like rows but have words for numbers."""
        numeric = [column for column in self.columns if column.numbers]
        wordy: Counter[int] = Counter()
        for column in numeric:
            if words := column.counts.keys() - column.numbers.keys() - MISSING:
                wordy.update(row for row, cell in enumerate(column.cells) if cell in words)
        strays = {row for row, count in wordy.items() if count * 2 >= len(numeric)}
        ends = self.columns[0].cells[-1].partition(" ")[0], self.columns[-1].cells[-1]
        return strays | {len(self) - 1} if any(map(_TOTAL.fullmatch, ends)) else strays

    def _repeated_rows(self) -> set[int]:
        """Returns the rows in which lsof lists a process's files again, for each of its threads."""
        if not ((thread := self.named("tid")) and self.named("fd")):
            return set()
        repeats = {row for row, cell in enumerate(thread.cells) if cell}
        if repeats:
            self.note = f"not counting {len(repeats):,} that repeat them for threads"
        return repeats

    def _drop(self, rows: set[int]) -> None:
        if len(rows) == len(self):
            raise Unstructured("its rows do not follow its header")
        if rows:
            kept = [row not in rows for row in range(len(self))]
            self.line_numbers = list(compress(self.line_numbers, kept))
            self.columns = [
                Column(one.name, list(compress(one.cells, kept))) for one in self.columns
            ]


def _computed(table: Table) -> Column | None:
    """Returns the sum of the columns for each CPU, or a count of objects times their size."""
    series = [one for one in table.columns if re.fullmatch(r"CPU\d+", one.name)]
    count, size = table.named("num_objs"), table.named("objsize")
    if series:
        name, values = "all CPUs", map(sum, zip(*(one.values for one in series), strict=True))
    elif count and size:
        name, values = "memory (num_objs × objsize)", map(mul, count.values, size.values)
    else:
        return None
    return Column(name, [f"{value:.0f}" for value in values])


def read_tables(lines: list[str], first_line: int) -> list[Table]:
    """Returns the tables that make up an output, or raises Unstructured."""
    if not (layout := find_layout(lines)):
        raise Unstructured("it is not one JSON document, a YAML list or a table")
    layouts = {0: layout}
    for count, start in enumerate(_later_tables(lines, layout)):
        if count >= _MAX_TABLES:
            raise Unstructured(f"it holds over {_MAX_TABLES} tables")
        later = find_layout(lines[start : start + SAMPLE_LINES])
        if later and later.header == 0:
            layouts[start] = later
        elif any(lines[start + 1 : start + 2]):  # and not a header with no rows
            raise Unstructured("it holds more than tables")
    spans = pairwise([*layouts, len(lines)])
    return [Table(layouts[start], lines[start:end], first_line + start) for start, end in spans]


def _later_tables(lines: list[str], layout: Layout) -> Iterator[int]:
    """Yields the index of each header that starts another table, or a later list of processes."""
    if layout.header is None:
        return
    words = lines[layout.header].split()
    for index in range(layout.header + 1, len(lines)):
        line, before = lines[index], lines[index - 1]
        if not (_HEADER_LIKE.fullmatch(line.lstrip()) and is_header(line)):
            continue
        if line.isupper() or not before or before.startswith("Active "):
            if line.split() != words or "PID" in words:
                yield index
            words = line.split()


def _continues(before: str, line: str) -> bool:
    """Whether psql has carried a cell over from the line before."""
    return (
        ("+|" in before or before.endswith("+"))
        and line.lstrip().startswith("|")
        and line[0] == " "
    )
