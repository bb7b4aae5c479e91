"""Summarises CSV or TSV that has a column of times and columns of numbers.

It may be wide, with a column for each series, or long, with columns of labels. One with messages,
or whose labelled rows come at no regular interval, is a log and is left alone.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from truncation.metrics.columns import glance, read_numbers, read_times
from truncation.metrics.names import is_counter, split_selector, unit_of
from truncation.metrics.report import report
from truncation.metrics.tool_columns import KNOWN_HEADER, column_named
from truncation.records.parsers.delimited import find_delimited
from truncation.series.gaps import is_regular
from truncation.series.series import Series
from truncation.series.stats import jumps
from truncation.structured.summary import Summary, Text, Unstructured
from truncation.times.clock import Clock
from truncation.times.forms import form_of_value

_HEAD_LINES, _TRIAL_LINES = 200, 5_000
_MIN_ROWS = 3  # of a series
_MIN_SHARE = 0.8
_MIN_PEERS = 3
_LOG_COLUMN = re.compile(r"(?i)(?:^|[\W_])(?:message|msg|level|severity|log|line|text|body|event)$")
_NUMERIC_LABEL = re.compile(
    r"(?i:(?:^|[\W_])(?:[pu]?id|port|code|status|le|quantile|shard|partition|core|table))$|^CPU$"
)
_TIME_COLUMN = re.compile(r"(?i)(?:date)?time(?:stamp)?")
_NAME_COLUMN = re.compile(r"(?i)__name__|_field|metric(?:[ _]?name)?|series|measurement")
_HOST = re.compile(
    r"(?i).*(?:\d+\.\d+\.\d+\.\d|(?:host|node|web|db|pod|srv|server|worker|app|api)[\w.-]*?\d).*"
)


class _Table(NamedTuple):
    clock: Clock
    times: list[float]
    lines: list[int]
    columns: dict[str, Sequence[str]]  # all but those of times
    other_lines: list[int]  # the header, and any that is no row


def summarise(text: Text, budget: int) -> Summary:
    lines = text.decode(errors="replace").split("\n")
    table = _read_metrics(lines, _MIN_ROWS)
    group = list(_series(table))
    return report("CSV", group, budget, lines=lines, quoted=[*table.other_lines, table.lines[0]])


def read_series(lines: list[str]) -> list[Series]:
    """Returns the series of a table, however short, or raises Unstructured."""
    return list(_series(_read_metrics(lines, 1)))


def _read_metrics(lines: list[str], min_rows: int) -> _Table:
    table = _read(lines[:_TRIAL_LINES], min_rows)
    if any(map(_LOG_COLUMN.search, table.columns)):
        raise Unstructured("it is a log")
    if len(lines) <= _TRIAL_LINES:
        return table
    if len(set(table.times)) > 2 * _MIN_ROWS:
        next(_series(table), None)  # turns a long log down by its start
    return _read(lines, min_rows)


def _read(lines: list[str], min_rows: int) -> _Table:
    if not (parser := find_delimited(lines[:_HEAD_LINES])):
        raise Unstructured("it is no CSV")
    matched, columns = parser.parse(lines, parser.names)
    rows = [place for place, is_row in enumerate(matched) if is_row]
    timed = [
        name
        for name, cells in columns.items()
        if _are_times(name, [cells[n] for n in glance(rows)])
    ]
    if not timed:
        raise Unstructured("it has no column of times")
    name = max(timed, key=lambda name: len({columns[name][n] for n in rows[:_HEAD_LINES]}))
    clock, times = read_times([columns[name][row] for row in rows])
    if clock.form.kind == "undated" and (dates := [one for one in timed if one != name]):
        clock, times = read_times([f"{columns[dates[0]][n]} {columns[name][n]}" for n in rows])
    known = {row: time for row, time in zip(rows, times, strict=True) if time is not None}
    if len(known) < max(min_rows, _MIN_SHARE * len(rows)):
        raise Unstructured("too few of its rows have times")
    others = [n + 1 for n, line in enumerate(lines) if n not in known and line.strip(' \t,;"')]
    timed += (  # a second time, in a form that is not known, is no label
        k for k, cells in columns.items() if _TIME_COLUMN.fullmatch(k) and ":" in cells[rows[0]]
    )
    rest = {k: [cells[row] for row in known] for k, cells in columns.items() if k not in timed}
    return _Table(clock, list(known.values()), [row + 1 for row in known], dict(rest), others)


def _are_times(name: str, cells: Sequence[str]) -> bool:
    """A count of bytes can look like a Unix time, so a column of those must be named as times."""
    forms = [form for cell in cells[:10] if (form := form_of_value(cell))]
    if not forms or len(forms) < _MIN_SHARE * len(cells[:10]):
        return False
    return forms[0].kind != "epoch" or bool(
        re.search(r"(?i)time|date|epoch|^ts?$|_at$|^column_1$", name)
    )


def _series(table: _Table) -> Iterator[Series]:
    numbers, labels = {}, {}
    for name, cells in table.columns.items():
        is_label = _NUMERIC_LABEL.search(name) and all("." not in cell for cell in glance(cells))
        if not (is_label and _repeats(name, table)) and (read := read_numbers(cells)):
            numbers[name] = read
        else:
            labels[name] = cells
    is_from_tool = KNOWN_HEADER.search(" ".join(numbers))  # as sadf prints
    named = _split_names(list(numbers))
    for own, rows in _groups(table, labels):
        title = next((own.pop(key) for key in list(own) if _NAME_COLUMN.fullmatch(key)), "")
        for column, (values, unit) in numbers.items():
            name, more = named[column]
            name = title if title and len(numbers) == 1 else f"{title} {name}".strip()
            filled = [row for row in rows if values[row] is not None]
            yield Series(
                name,
                [table.times[row] for row in filled],
                [values[row] or 0.0 for row in filled],
                [table.lines[row] for row in filled],
                table.clock,
                own | more,
                unit or unit_of(name),
                is_counter(name),
                column_named(column).min_change if is_from_tool else 0,
            )


def _repeats(name: str, table: _Table) -> bool:
    """Whether a column that is named like a label is one. `CPU` may as well be a percentage."""
    return name != "CPU" or len(set(table.times)) < len(table.times) * _MIN_SHARE


def _groups(
    table: _Table, labels: dict[str, Sequence[str]]
) -> list[tuple[dict[str, str], list[int]]]:
    """Returns each series' labels and rows."""
    groups = defaultdict(list)
    for row, (_, *key) in enumerate(zip(table.times, *labels.values(), strict=True)):
        groups[tuple(key)].append(row)
    sampled = sum(
        len(rows)
        for rows in groups.values()
        if len(rows) >= _MIN_ROWS and _is_sampled([table.times[row] for row in rows], bool(labels))
    )
    if sampled < _MIN_SHARE * len(table.times) and len(table.times) >= _MIN_ROWS:
        raise Unstructured("its rows are events, and not samples")
    return [(dict(zip(labels, key, strict=True)), rows) for key, rows in groups.items()]


def _is_sampled(times: list[float], has_labels: bool) -> bool:
    intervals = sorted(jumps(sorted(times)))
    return is_regular(intervals) or (not has_labels and intervals[len(intervals) // 4] > 0)


def _split_names(columns: list[str]) -> dict[str, tuple[str, dict[str, str]]]:
    """Returns each column's name and labels. Columns that are named for like hosts are peers."""
    stems = {column: re.sub(r"\d+", "*", column) for column in columns if _HOST.fullmatch(column)}
    counts = Counter(stems.values())
    named = {column: split_selector(column) for column in columns}
    for column, stem in stems.items():
        if counts[stem] >= _MIN_PEERS and not named[column][1]:
            named[column] = "" if len(counts) == 1 else stem, {"instance": column}
    return named
