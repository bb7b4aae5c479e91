"""One column of a table: its counts, its numbers, and the columns that can be derived from it."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from heapq import nlargest
from itertools import islice

from truncation.structured.tables import column_names as names
from truncation.structured.tables.cell_numbers import (
    has_prefix,
    to_cores,
    to_quantity,
    to_seconds,
    with_prefix,
)
from truncation.text.units import format_number

MISSING = frozenset({"", "-", "--", "?", "<none>", "<unknown>", "NULL", "N/A"})

_SAMPLE_VALUES = 200
_MAX_VALUE_CHARS = 60
_MIN_NUMERIC_SHARE = 0.9
_DURATION = re.compile(
    r" (?:\d+|About an?|Less than a) (?:second|minute|hour|day|week|month|year)s?(?: ago)?"
    r"| \(\w+ ago\)"
)
_ALL_READY = re.compile(r"^(\d+)/\1$")
_ADDRESS = re.compile(
    r"(\[\S{1,60}\]\S{0,20}|[\w.:*%-]{0,99}[.:*][\w%-]{0,60}|localhost):(\d+|\*|[a-z][\w-]+)"
)
_CONNECTION = re.compile(
    r"\S{1,300}?(?:->(\S{1,300}))?:[\w*-]++ \(([A-Z_\d]+)\)"
)  # as lsof names one
_PROGRAM = re.compile(r"""[ |\\_"]*(?:\[([^]/]+)|(?:\S*/)?([^\s"]+))""")


class Column:
    """A column's cells, one for each row. A derived one holds a part of another's."""

    def __init__(self, name: str, cells: list[str], *, is_derived: bool = False) -> None:
        self.name = name
        self.is_derived = is_derived
        self.is_state = bool(names.STATE.fullmatch(name)) and not cells[0].isdecimal()
        self.is_incidental = bool(names.INCIDENTAL.fullmatch(name))
        self.cells = _mapped(cells, _plain_state) if self.is_state else cells
        self.counts = Counter(self.cells)

    def is_named(self, pattern: re.Pattern[str]) -> bool:
        return bool(pattern.fullmatch(self.name))

    @cached_property
    def numbers(self) -> dict[str, float]:
        """The number in each cell that has one, if nearly all do."""
        if self.is_derived:
            return {}
        sample = [
            (cell, n) for cell, n in self.counts.most_common(_SAMPLE_VALUES) if cell not in MISSING
        ]
        for read in self._reader(), to_seconds:
            numeric = sum(count for cell, count in sample if read(cell) is not None)
            if numeric and numeric >= _MIN_NUMERIC_SHARE * sum(count for _, count in sample):
                return {cell: n for cell in self.counts if (n := read(cell)) is not None}
        return {}

    @cached_property
    def is_measure(self) -> bool:
        """Whether its numbers are amounts, which can be ranked."""
        is_other = self.is_incidental or self.is_state or self.is_named(names.IDENTIFIER)
        return not is_other and bool(self.numbers)

    @cached_property
    def is_span(self) -> bool:
        return to_seconds(next(iter(self.numbers), "")) is not None

    @cached_property
    def has_units(self) -> bool:
        return any(map(has_prefix, self.numbers))

    @cached_property
    def values(self) -> list[float]:
        """Each row's number, or 0."""
        numbers = dict.fromkeys(self.counts, 0.0) | self.numbers
        return list(map(numbers.__getitem__, self.cells))

    @cached_property
    def median_cell(self) -> str:
        remaining = sum(self.counts[cell] for cell in self.numbers) / 2
        ranked = sorted(self.numbers, key=self.numbers.__getitem__)
        return next(cell for cell in ranked if (remaining := remaining - self.counts[cell]) <= 0)

    def written(self, value: float) -> str:
        """Writes a sum of this column's numbers in the unit that its cells have."""
        if self.has_units and "cpu" in self.name.lower():
            return f"{value * 1000:,.0f}m"
        if self.has_units:
            return with_prefix(value)
        return format_number(value / 1024 if self.is_named(names.KIBIBYTES) else value)

    def written_cell(self, row: int) -> str:
        cell = self.cells[row]
        return f"{int(cell):,}" if cell.isdecimal() and cell in self.numbers else cell

    def rows_with(self, cell: str, limit: int | None = None) -> list[int]:
        rows, row = [], -1
        for _ in range(min(self.counts[cell], limit or len(self.cells))):
            rows.append(row := self.cells.index(cell, row + 1))
        return rows

    def derived(self) -> Iterator["Column"]:
        """Yields the parts of its cells that repeat where the cells do not."""
        sample = [cell for cell in islice(self.counts, _SAMPLE_VALUES) if cell not in MISSING]
        if self.numbers or self.is_incidental or not sample:
            return
        if sum(bool(_ADDRESS.fullmatch(cell)) for cell in sample) * 2 > len(sample):
            name = re.sub(r"(?i) address.*", "", self.name)
            yield self._part(f"{name} host", _ADDRESS, 1)
            yield self._part(f"{name} port", _ADDRESS, 2)
        elif self.is_named(names.COMMAND) and any(" " in cell for cell in sample):
            yield Column("program", _mapped(self.cells, program_of), is_derived=True)
        elif self.name == "NAME" and any(map(_CONNECTION.fullmatch, self.counts)):
            yield self._part("peer", _CONNECTION, 1)
            yield self._part("state", _CONNECTION, 2)

    def _part(self, name: str, pattern: re.Pattern[str], group: int) -> "Column":
        def part(cell: str) -> str:
            return (found[group] or "") if (found := pattern.fullmatch(cell)) else ""

        return Column(name, _mapped(self.cells, part), is_derived=True)

    def _reader(self) -> Callable[[str], float | None]:
        if "cpu" in self.name.lower():
            return to_cores
        return partial(to_quantity, bare=1024) if self.is_named(names.KIBIBYTES) else to_quantity


def largest(values: list[float], count: int) -> list[int]:
    """Returns the rows with the largest values above zero, the largest first."""
    rows = nlargest(count, range(len(values)), key=values.__getitem__)
    return [row for row in rows if values[row] > 0]


def clipped(cell: str) -> str:
    cell = " ".join(cell.split())
    return cell if len(cell) <= _MAX_VALUE_CHARS else f"{cell[:_MAX_VALUE_CHARS]}…"


def program_of(command: str) -> str:
    found = _PROGRAM.match(command)
    return (found[1] or found[2]) if found else command


def _plain_state(cell: str) -> str:
    return _ALL_READY.sub("n/n", _DURATION.sub("", cell))


def _mapped(cells: list[str], convert: Callable[[str], str]) -> list[str]:
    converted = {cell: convert(cell) for cell in set(cells)}
    return list(map(converted.__getitem__, cells))
