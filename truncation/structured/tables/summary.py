"""Summarises tables as an overview, then their headers, their odd rows and their largest."""

from bisect import bisect_left
from collections.abc import Iterator
from functools import partial
from itertools import compress

from truncation.classify.cues import Severity
from truncation.structured.error_values import ErrorValue, ValueClassifier
from truncation.structured.summary import Summary, Unstructured
from truncation.structured.tables import column_names as names
from truncation.structured.tables.column import Column, largest
from truncation.structured.tables.findings import find_in_table
from truncation.structured.tables.overview import is_nothing, main_measures, overview_rows
from truncation.structured.tables.rows import (
    MAX_ROW_BYTES,
    MAX_ROWS_PER_VALUE,
    bracketed,
    by_turns,
    errors_among,
    fitting,
    is_prose,
    squeezed,
    with_gaps,
    worst_first,
)
from truncation.structured.tables.table import Table
from truncation.structured.value_counts import rare_among
from truncation.text.finding import Finding, strongest
from truncation.text.lines import GAP_LEGEND, line_ranges
from truncation.text.units import counted

_FIRST_ROWS = 3
_TOP_ROWS, _OTHER_TOP_ROWS = 15, 5  # by the main measure, and by each of the others
_MAX_RARE_ROWS = 8
_MAX_OTHER_LINES = 10
_MAX_PLAIN_COLUMNS = 12  # a wider table's long rows are shown as name=value
_MAX_PLAIN_CHARS = 160
_MAX_TIMES_BUDGET = 4
_VERY_RARE_SHARE = 0.02


def summarise_tables(tables: list[Table], lines: list[str], first: int, budget: int) -> Summary:
    """Returns the summary of an output's tables, or raises Unstructured if too little fits."""
    found = [find_in_table(table) for table in tables]
    findings = strongest({one.text: one for some in found for one in some}.values(), budget // 3)
    budget -= sum(len(finding.row) for finding in findings)
    starts = [first, *(table.opening[0] for table in tables[1:]), first + len(lines)]
    parts: dict[int, list[str]] = {}
    shown: list[int] = []
    # The small tables go first, and leave the others what they do not need.
    for turn, n in enumerate(sorted(range(len(tables)), key=lambda n: len(tables[n]))):
        span, share = range(starts[n], starts[n + 1]), budget // (len(tables) - turn)
        parts[n], kept = _summarise(tables[n], found[n], lines, first, span, share)
        budget -= sum(len(row) + 1 for row in parts[n])
        shown += kept
    text = "\n".join(row for n in sorted(parts) for row in parts[n])
    return Summary(text, "table", "totals, top rows and odd rows", line_ranges(shown), findings)


def _summarise(
    table: Table, findings: list[Finding], lines: list[str], first: int, span: range, budget: int
) -> tuple[list[str], list[int]]:
    measures, errors = main_measures(table), worst_first(_errors(table, lines, first))
    facts = [counted(len(table), "row") + (f", {table.note}" if table.note else "")]
    facts += [GAP_LEGEND] if span.start == first else []
    is_wide = len(table.columns) > _MAX_PLAIN_COLUMNS and (
        len(squeezed(lines[table.line_numbers[0] - first])) > _MAX_PLAIN_CHARS
    )
    facts += ["rows are shown without cells that are 0, empty or alike in all"] * is_wide
    about = overview_rows(table, measures) if len(table) > _FIRST_ROWS else ()
    top = bracketed(["; ".join(facts), *about], budget * 2 // 5)
    opening = table.opening[: -1 if is_wide and table.has_header else None]
    wanted = [*opening[-1:], *(one.line for one in findings), *by_turns(errors, 1)]
    wanted += _wanted(table, measures, errors, opening)
    is_plain_list = not (measures or any(column.is_state for column in table.columns))
    size = sum(len(lines[number - first]) for number in table.line_numbers)
    if is_plain_list and size <= _MAX_TIMES_BUDGET * budget:  # its rows are all it has to say
        wanted += table.line_numbers
    write = partial(_written, table if is_wide else None, lines, first)
    rows = fitting(wanted, write, span, budget - sum(len(row) + 1 for row in top))
    if not rows.keys() - opening or (errors and errors[0][0] not in rows):
        raise Unstructured("there is no room for the table")
    return [*top, *with_gaps(rows, span)], list(rows)


def _wanted(
    table: Table, measures: list[Column], errors: list[list[int]], opening: list[int]
) -> list[int]:
    """Returns the lines worth showing, the best first. Each kind gets one before any gets two."""

    def numbered(groups: Iterator[list[int]]) -> list[list[int]]:
        return [[table.line_numbers[row] for row in rows] for rows in groups]

    tops, states = numbered(_top_rows(table, measures)), numbered(_rows_by_state(table))
    rare = numbered(_rare_rows(table))[:_MAX_RARE_ROWS]
    others = table.other_lines[: _MAX_OTHER_LINES - 2] + table.other_lines[-2:]
    return [
        *by_turns([*states, *tops], 1),
        *opening,
        *others[-2:],
        *by_turns([*tops, *errors], 3),
        *by_turns(rare, 1),
        *table.line_numbers[: 1 if tops else _FIRST_ROWS],
        *others,
        *by_turns([*tops, *errors, *states]),
    ]


def _top_rows(table: Table, measures: list[Column]) -> Iterator[list[int]]:
    for turn, column in enumerate(measures):
        count = _OTHER_TOP_ROWS if turn else _TOP_ROWS
        usual = column.numbers[column.median_cell]
        rows = [row for row in largest(column.values, count) if column.values[row] > usual]
        cells = [column.cells[row] for row in rows]
        yield [row for n, row in enumerate(rows) if cells[:n].count(cells[n]) < 2]  # no long ties
    if table.own_sizes:
        yield largest(table.own_sizes, _TOP_ROWS // 2)


def _rows_by_state(table: Table) -> Iterator[list[int]]:
    """Yields a row in each state, the rarest first, and every row of a very rare one."""
    states = [
        (count, column, state)
        for column in table.labels
        if column.is_state
        for state, count in column.counts.most_common()[-MAX_ROWS_PER_VALUE:]
    ]
    for count, column, state in sorted(states, key=lambda one: one[0]):
        is_rare = count <= _VERY_RARE_SHARE * len(table)
        yield column.rows_with(state, _OTHER_TOP_ROWS if is_rare else 1)


def _rare_rows(table: Table) -> Iterator[list[int]]:
    rare = [
        (share, column, value)
        for column in table.labels
        if not (column.is_state or column.numbers or column is table.subject)
        for share, value in rare_among(column.counts)[:_MAX_RARE_ROWS]
        if share <= _VERY_RARE_SHARE
    ]
    for _, column, value in sorted(rare, key=lambda one: one[0]):
        yield column.rows_with(value, 1)


def _errors(table: Table, lines: list[str], first: int) -> Iterator[ErrorValue[int]]:
    """Yields the errors in cells and between rows. A name, such as a class's, is none."""
    classifier = ValueClassifier()
    for column in table.columns:
        if column.numbers:
            continue
        is_name = (
            column is table.subject
            or column.is_named(names.COMMAND)
            or "name" in column.name.lower()
        )
        said = {
            cell
            for cell in column.counts
            if is_prose(cell) or not (is_name or "." in cell or "/" in cell)
        }
        chosen = list(map(said.__contains__, column.cells))
        cells, numbers = compress(column.cells, chosen), compress(table.line_numbers, chosen)
        least = Severity.ERROR if is_name else Severity.WARNING
        found = errors_among(list(cells), list(numbers), classifier)
        yield from (error for error in found if error.severity >= least)
    others = [lines[number - first] for number in table.other_lines]
    yield from errors_among(others, table.other_lines, classifier)


def _written(wide: Table | None, lines: list[str], first: int, number: int) -> str:
    row = bisect_left(wide.line_numbers, number) if wide else 0
    if not wide or wide.line_numbers[row : row + 1] != [number]:
        return squeezed(lines[number - first])
    cells = ((one.name, one.cells[row]) for one in wide.columns if len(one.counts) > 1)
    pairs = (
        cell if name[:1] in "$" else f"{name}={cell}"
        for name, cell in cells
        if not is_nothing(cell)
    )
    return squeezed(" ".join(pairs), 2 * MAX_ROW_BYTES)
