"""Summarises what vmstat, sar, iostat, mpstat, pidstat, jstat and their kin print.

They are found by their structure: headers of words over rows of numbers, where a header comes
again or the rows have times. A time stands at either end of a row, or on a line of its own.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from truncation.metrics.columns import read_times
from truncation.metrics.report import report
from truncation.metrics.tool_columns import KNOWN_HEADER, LABELS, STARTS_WITH_TOTALS, column_named
from truncation.series.series import Series
from truncation.structured.summary import Summary, Text, Unstructured
from truncation.times.clock import DAY, Clock
from truncation.times.forms import UPTIME, form_of_value

_MIN_COLUMNS, _MIN_SAMPLES = 2, 3
_MIN_SHARE = 0.6  # of the lines, that are understood
_CLOCK = r"\d\d:\d\d:\d\d(?: [AP]M)?"
_TIME_FIRST = re.compile(rf"((?:\d{{4}}-\d\d-\d\d[ T])?{_CLOCK})\s")
_TIME_LAST = re.compile(rf"\s(\d{{4}}-\d\d-\d\d {_CLOCK})$")
_NUMBER = re.compile(r"-?\d+(?:[.,]\d+)?|-")
_TITLE = re.compile(r"Linux \S+ \(.*\)\s+(\S+)")
_DECORATION = re.compile(r"Average:|procs\b|-+procs|[-=\s]*$")

_Key = tuple[tuple[str, ...], tuple[tuple[str, str], ...]]  # a table's header, and a row's labels


class _Row(NamedTuple):
    line: int
    time: str
    sample: int  # which of its table's blocks it is in
    cells: list[str]


class _Reader:
    def __init__(self) -> None:
        self.rows: dict[_Key, list[_Row]] = defaultdict(list)
        self.blocks: Counter[tuple[str, ...]] = Counter()
        self.header_lines: dict[tuple[str, ...], int] = {}
        self.other_lines: list[int] = []
        self.date = ""  # of sysstat's title
        self._header: tuple[str, ...] = ()
        self._time = ""  # that stood on a line of its own

    def read(self, number: int, line: str) -> None:
        if _DECORATION.match(line):
            return
        stamp = _TIME_FIRST.match(line) or _TIME_LAST.search(line[-24:])
        cells = (line.replace(stamp[1], "", 1) if stamp else line).split()
        numeric = sum(map(bool, map(_NUMBER.fullmatch, cells)))
        if title := _TITLE.match(line):
            self.date = title[1]
        elif not numeric and len(cells) <= 2 and form_of_value(line):
            self._time = line.strip()
        elif not numeric and len(cells) >= _MIN_COLUMNS:
            self._start_table(number, cells)
        elif not (numeric and self._add(_Row(number, stamp[1] if stamp else self._time, 0, cells))):
            self.other_lines.append(number)

    def _start_table(self, number: int, cells: list[str]) -> None:
        self._header = tuple(cells)
        self.blocks[self._header] += 1
        self.header_lines.setdefault(self._header, number)

    def _add(self, row: _Row) -> bool:
        names, cells = _names(self._header, row), row.cells
        if names and names[-1] == "Command":
            cells = [*cells[: len(names) - 1], " ".join(cells[len(names) - 1 :])]
        if len(cells) != len(names):
            return False
        labels = tuple(
            (name, cell)
            for name, cell in zip(names, cells, strict=True)
            if (name in LABELS and (name != "CPU" or "PID" not in names))
            or not _NUMBER.fullmatch(cell)
        )
        self.rows[self._header, labels].append(
            row._replace(sample=self.blocks[self._header], cells=cells)
        )
        return True


def _names(header: tuple[str, ...], row: _Row) -> tuple[str, ...]:
    """Fits a header to a row: iostat's may have a title, and vmstat's the name of a zone."""
    if len(header) == len(row.cells) + 1:
        if header[0].endswith(":") or header[0] == "#":
            return header[1:]
        return header[:-1] if row.time else header
    if row.cells[0].endswith(":"):  # as `free` labels its rows
        return ("kind", *header)[: len(row.cells)]
    return header


def summarise(text: Text, budget: int) -> Summary:
    lines, reader = text.decode(errors="replace").split("\n"), _Reader()
    for number, line in enumerate(lines, 1):
        reader.read(number, line)
    tables = {key: rows for key, rows in reader.rows.items() if _are_samples(key, rows, reader)}
    headers = {header for header, _ in tables}
    # A line of words with no rows under it may be a warning.
    unread = [n for header, n in reader.header_lines.items() if header not in headers]
    unread += reader.other_lines
    unread += [
        row.line for key, rows in reader.rows.items() if key[0] not in headers for row in rows
    ]
    if sum(map(len, tables.values())) <= _MIN_SHARE / (1 - _MIN_SHARE) * len(unread):
        raise Unstructured("it holds no repeated samples")
    clock, times = _times(tables, reader.date)
    group = [
        series
        for key, rows in reader.rows.items()
        if key[0] in headers
        for series in _series(key, rows, clock, times)
    ]
    shown = sorted(reader.header_lines[header] for header in headers)[:4]
    notes = ["the first sample, which is the mean since boot, is left out"] * any(
        STARTS_WITH_TOTALS.search(" ".join(header)) for header in headers
    )
    return report("Samples", group, budget, notes=notes, lines=lines, quoted=unread + shown)


def _are_samples(key: _Key, rows: list[_Row], reader: _Reader) -> bool:
    header, labels = key
    if len(rows) < _MIN_SAMPLES or len(rows[0].cells) - len(labels) < _MIN_COLUMNS:
        return False
    if len({(row.time, row.sample) for row in rows}) >= 0.8 * len(rows):
        return True
    return not labels and bool(reader.blocks[header] > 1 or KNOWN_HEADER.search(" ".join(header)))


def _times(tables: dict[_Key, list[_Row]], date: str) -> tuple[Clock | None, str]:
    """Returns the clock of the rows' times, and the date that goes before those that lack one."""
    first = next(iter(tables.values()))[0].time
    date = (
        f"{date} "
        if date and re.fullmatch(_CLOCK, first) and form_of_value(f"{date} {first}")
        else ""
    )
    return (read_times([date + first])[0] if first else None), date


def _series(key: _Key, rows: list[_Row], clock: Clock | None, date: str) -> Iterator[Series]:
    header, labels = key
    names = _names(header, rows[0])
    rows = [row for row in rows if len(row.cells) == len(names)]
    times = [float(row.sample if labels else n) for n, row in enumerate(rows, 1)]
    if names[0] == "Timestamp" and not labels:  # jstat's, in seconds since the JVM started
        clock, stated = Clock(UPTIME), [_number(row.cells[0]) for row in rows]
    else:
        stated = _moments(clock, date, rows) if clock else []
    if stated and None not in stated:
        times = [time or 0.0 for time in stated]
    else:
        clock = None
    skipped = int(bool(STARTS_WITH_TOTALS.search(" ".join(header))) and rows[0].sample == 1)
    for place, name in enumerate(names):
        if name in dict(labels) or name in (*LABELS, "Timestamp", "UID"):
            continue
        column = column_named(name)
        known = [n for n in range(skipped, len(rows)) if rows[n].cells[place] != "-"]
        yield Series(
            name,
            [times[n] for n in known],
            [_number(rows[n].cells[place]) or 0.0 for n in known],
            [rows[n].line for n in known],
            clock,
            dict(labels),
            is_counter=column.is_counter,
            min_change=column.min_change,
            is_regular="PID" not in names,  # pidstat leaves out idle processes
        )


def _moments(clock: Clock, date: str, rows: list[_Row]) -> list[float | None]:
    """Under one date, a time that goes back is on the next day."""
    clock.rewind()
    moments, days, latest = clock.read([date + row.time for row in rows]), 0, 0.0
    for place, moment in enumerate(moments):
        if date and moment is not None:
            days += moment < latest - DAY / 2
            latest, moments[place] = moment, moment + days * DAY
    return moments


def _number(cell: str) -> float | None:
    return float(cell.replace(",", ".")) if cell != "-" and _NUMBER.fullmatch(cell) else None
