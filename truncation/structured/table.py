"""A table as its header, its odd rows and its first rows, with counts for the rest."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, compress, zip_longest

from truncation.cue import Severity
from truncation.heading import counted
from truncation.numbering import runs
from truncation.structured.cells import Layout, is_header
from truncation.structured.summary import Summary, Text, Unstructured
from truncation.structured.table_column import MOST_ROWS, TableColumn
from truncation.structured.troubles import Reader, Troubles

_BATCH = 1 << 19
_FIRST_ROWS = 10
_ROW_WIDTH, _TROUBLE_WIDTH = 240, 600
_PADDING = re.compile(r"[ \t]{2,}|\t")


def summarise_table(text: Text, layout: Layout, budget: int) -> Summary:
    table = _Table(layout)
    for first, lines in _batches(text):
        table.add(first, lines)
    if table.rows < 0.8 * table.lines:
        raise Unstructured("its rows do not follow its header")
    top = _top(table, budget // 4)
    failing, odd = table.failing_rows(), table.odd_rows()
    # A table that nearly fits is worth reading on. Of a long one, more routine rows add nothing.
    routine = range(2, 2 + (budget // 8 if len(text) < 4 * budget else _FIRST_ROWS))
    wanted = [1, *_by_turns(failing, 1), *_by_turns(odd[:12], 1), 2, 3, *_by_turns(failing)]
    wanted += [*_by_turns(odd, 1), *routine[:_FIRST_ROWS], *_by_turns(odd), *routine]
    rows = _rows(text, set(wanted), set(chain.from_iterable(failing)))
    kept = _fitting(
        [n for n in dict.fromkeys(wanted) if n in rows], rows, table.lines, budget - len(top)
    )
    if len(kept) < 2 or (failing and failing[0][0] not in kept):
        raise Unstructured("there is no room for the table")
    shown = runs(kept)
    body = [top]
    for (first, last), (following, _) in zip(
        shown, [*shown[1:], (table.lines + 1, 0)], strict=True
    ):
        body += (rows[number] for number in range(first, last + 1))
        if following > last + 1:
            body.append(f"[… {last + 1}" + f"-{following - 1}" * (following > last + 2) + "]")
    return Summary("\n".join(body), "table", "header and odd rows", shown)


class _Table:
    def __init__(self, layout: Layout) -> None:
        reader = Reader()
        self.columns = [TableColumn(name, reader) for name in layout.names]
        self.rows = self.lines = 0
        self._split = layout.split
        self._strays: list[int] = []  # lines that are no rows: a footer, or what came on stderr
        self._stray_troubles: Troubles[int] = Troubles(reader, MOST_ROWS)

    def add(self, first: int, lines: list[str]) -> None:
        self.lines = first + len(lines) - 1
        if first == 1:
            first, lines = 2, lines[1:]
        numbers = range(first, first + len(lines))
        rows = list(map(self._split, lines))
        fits = [len(row) == len(self.columns) for row in rows]
        self._add_strays(
            {n: line for n, line, fit in zip(numbers, lines, fits, strict=True) if not fit}
        )
        locate = list(compress(numbers, fits)).__getitem__
        for column, cells in zip(
            self.columns, zip(*compress(rows, fits), strict=True), strict=False
        ):
            column.add(list(cells), locate)
        self.rows += sum(fits)

    def _add_strays(self, strays: dict[int, str]) -> None:
        lines = list(strays.values())
        if any(map(is_header, lines)):
            raise Unstructured("it holds several tables")
        self._stray_troubles.add(lines, Counter(lines), list(strays).__getitem__)
        self._strays += [n for n, line in strays.items() if line.strip()][: 10 - len(self._strays)]

    def failing_rows(self) -> list[list[int]]:
        """In groups of one kind, the gravest and rarest first."""
        troubles = [one for column in self.columns for one in column.troubles()]
        troubles += self._stray_troubles.kinds.values()
        troubles.sort(key=lambda one: (one.severity < Severity.ERROR, one.count))
        return [one.places for one in troubles]

    def odd_rows(self) -> list[list[int]]:
        groups = [group for column in self.columns for group in column.oddities()]
        return [rows for _, rows in sorted([*groups, (0.5, self._strays)]) if rows]


def _batches(text: Text) -> Iterator[tuple[int, list[str]]]:
    start, first = 0, 1
    while start < len(text):
        end = text.find(b"\n", start + _BATCH) + 1 or len(text)
        lines = text[start:end].decode(errors="replace").removesuffix("\n").split("\n")
        yield first, lines
        start, first = end, first + len(lines)


def _top(table: _Table, room: int) -> str:
    top = f"{counted(table.rows, 'row')}; [… N-M] marks omitted lines"
    for column in sorted(table.columns, key=lambda column: not column.is_state):
        if (summary := column.summary()) and len(top) + len(summary) < room:
            top += f"\n{summary}"
    return top


def _by_turns(groups: list[list[int]], most: int = MOST_ROWS) -> Iterable[int]:
    return filter(None, chain.from_iterable(zip_longest(*(rows[:most] for rows in groups))))


def _rows(text: Text, wanted: set[int], failing: set[int]) -> dict[int, str]:
    rows = {}
    for first, lines in _batches(text):
        for number in wanted.intersection(range(first, first + len(lines))):
            row = _PADDING.sub("  ", lines[number - first].strip())
            width = _TROUBLE_WIDTH if number in failing else _ROW_WIDTH
            rows[number] = f"{number}: {row[:width]}{'[…]' * (len(row) > width)}"
    return rows


def _fitting(wanted: list[int], rows: dict[int, str], total: int, room: int) -> set[int]:
    marker = len(f"\n[… {total}-{total}]")
    kept, room = {0, total + 1}, room - marker
    for number in wanted:
        more_gaps = 1 - (number - 1 in kept) - (number + 1 in kept)
        room -= len(rows[number]) + 1 + marker * more_gaps
        if room < 0:
            break
        kept.add(number)
    return kept - {0, total + 1}
