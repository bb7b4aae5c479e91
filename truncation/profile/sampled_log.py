"""Reads a profile's lines as records, in the order of their times, for the detectors."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

from truncation.profile.dimensions import Dimension, Use, dimensions_of, routes_of
from truncation.profile.messages import KIND, kinds_of, variables_of
from truncation.profile.profile import Profile
from truncation.profile.sample import LineSample
from truncation.records.columns import spread_sample
from truncation.records.layout import HTTP_STATUS
from truncation.records.log_reader import LogReader
from truncation.records.parsers.base import Columns
from truncation.records.reader import STARTS
from truncation.records.rows import carried_forward
from truncation.records.values import MISSING
from truncation.series.plots import plot_of_rate
from truncation.text.finding import Finding, Plot
from truncation.text.wording import quoted
from truncation.times.clock import DAY

Rows = list[int]  # indexes into the columns, in the order of time

_MAX_FIELDS = 60
_MAX_STRAYS = 5
_MIN_ROUTINE_TENTHS = 5  # of the log, in which a routine kind of message stands
_MIN_ROUTINE_SHARE = 0.45  # of the records, that are of such kinds
_MIN_LOG_SHARE = 0.5  # of the records, that have a time, or else a status or a duration


class SampledLog:
    """The sampled records as columns. `rows` is the even sample of all of them.

    Where a log has no times, the line numbers stand in for them.
    """

    def __init__(self, profile: Profile, reader: LogReader) -> None:
        self.profile, self.reader = profile, reader
        lines = {n: line for sample in profile.samples() for n, line in sample.lines.items()}
        self.numbers = sorted(lines)
        self.texts = [lines[number][0] for number in self.numbers]
        self.shapes = [lines[number][1] for number in self.numbers]
        self.columns = self._read()
        self.clock = reader.clock
        self.about = "" if profile.everything.is_exact else "about "  # marks an estimate
        self._starts = self.columns.pop(STARTS)
        self._row_of = {number: row for row, number in enumerate(self.numbers)}
        starts = [row for row, starts_one in enumerate(self._starts) if starts_one]
        self.is_timed = self._share(starts, "time") >= _MIN_LOG_SHARE
        is_request = max(self._share(starts, HTTP_STATUS), self._share(starts, "duration_ms"))
        self.is_log = self.is_timed or is_request >= _MIN_LOG_SHARE
        own_times = self.columns.pop("time")
        first = next(filter(None, own_times), 0.0)
        self.times: list[float] = (
            carried_forward(own_times, first) if self.is_timed else list(self.numbers)
        )
        strays = _strays(self.times)
        self.rows = [row for row in self.rows_of(profile.everything) if row not in strays]
        self._keys = [(self.times[row], row) for row in self.rows]
        self.dimensions: list[Dimension] = []
        self.variables: Columns = {}
        if self.is_log and self.rows:
            kinds = kinds_of(self.columns.get("message") or [""] * len(self.numbers))
            self.columns[KIND] = kinds
            self.columns["path"] = routes_of(self.columns.get("path") or [None] * len(self.numbers))
            self.variables = variables_of(self.columns.get("message", ()), kinds)
            self.dimensions = dimensions_of(self.columns | self.variables, self.rows)

    def rows_of(self, sample: LineSample, *, whole_records: bool = True) -> Rows:
        """Returns a sample's rows. With `whole_records`, the lines of traces are left out."""
        rows = [self._row_of[number] for number in sample.lines]
        return self.in_order(row for row in rows if self._starts[row] or not whole_records)

    def dimensions_for(self, use: Use) -> list[Dimension]:
        return [dimension for dimension in self.dimensions if dimension.use is use]

    @property
    def field_names(self) -> list[str]:
        """The fields that records often have, besides those that every log has."""
        glance = spread_sample(self.rows, 2_000)
        return [
            name
            for name in self.reader.names
            if name not in ("time", "level", "message") and not name.startswith(("\0", "__"))
            if name not in self.columns
            or sum(self.columns[name][row] not in MISSING for row in glance) * 200 > len(glance)
        ]

    @cached_property
    def is_routine(self) -> bool:
        """Whether it says the same things over and over, as a service does and a build does not."""
        kinds, tenths = self.columns[KIND], defaultdict(set)
        for place, row in enumerate(self.rows):
            tenths[kinds[row]].add(place * 10 // len(self.rows))
        recurring = sum(len(tenths[kinds[row]]) >= _MIN_ROUTINE_TENTHS for row in self.rows)
        return recurring >= _MIN_ROUTINE_SHARE * len(self.rows)

    def in_order(self, rows: Iterable[int]) -> Rows:
        return sorted(sorted(rows), key=self.times.__getitem__)

    def rank(self, row: int) -> int:
        """Returns how many of `rows` come before this one."""
        return bisect_left(self._keys, (self.times[row], row))

    def progress(self, row: int) -> float:
        """Returns how far through the log's time a record comes, from 0 to 1."""
        start, end = self.times[self.rows[0]], self.times[self.rows[-1]]
        return (self.times[row] - start) / (end - start) if end > start else 0.0

    def values_of(self, name: str, rows: Rows) -> list[Any]:
        """Returns a field's values in those of the rows that have it."""
        column = self.columns.get(name)
        return [column[row] for row in rows if column[row] is not None] if column else []

    def is_alarm(self, row: int) -> bool:
        """Whether a record is among the sampled errors or warnings."""
        number = self.numbers[row]
        return number in self.profile.errors.lines or number in self.profile.warnings.lines

    def quote_kind(self, row: int) -> str:
        """Returns a record's message in quotes, with `*` for each value."""
        return quoted(self.columns[KIND][row].replace("#", "*"))

    def spell(self, row: int) -> str:
        """Returns a record's time on the log's own clock, with the date if the log spans days."""
        if not (self.is_timed and self.clock):
            return f"line {self.numbers[row]}"
        is_long = self.times[self.rows[-1]] - self.times[self.rows[0]] > DAY * 0.9
        return self.clock.spell(self.times[row], dated=is_long)

    def when(self, first: int, last: int | None) -> str:
        """Returns `at` a time for what has no `last` row, as it goes on, and else `from … to`."""
        if last is None or self.spell(first) == self.spell(last):
            return f"at {self.spell(first)}"
        return f"from {self.spell(first)} to {self.spell(last)}"

    def finding(
        self,
        text: str,
        row: int,
        strength: float,
        *,
        subject: str = "",
        began: int | None = None,
        ended: int | None = None,
        plot: Plot | None = None,
    ) -> Finding:
        """Returns a finding that cites `row`. `began` and `ended` are its first and last rows."""
        text, is_change = " ".join(text.split()), began is not None
        if not (self.is_timed and self.clock and self.clock.has_dates):
            return Finding(text, self.numbers[row], None, strength, subject, is_change)
        onset = None if began is None else self.clock.on_the_wall(self.times[began])
        time = onset.isoformat(timespec="seconds") if onset else None
        end = None if ended is None else self.times[ended]
        return Finding(text, self.numbers[row], time, strength, subject, is_change, end, plot)

    def plot_rate(self, label: str, rows: Rows, sample: LineSample | None = None) -> Plot | None:
        """Returns how often some rows of a sample came. By default they are among `rows`."""
        period = self.times[self.rows[0]], self.times[self.rows[-1]]
        scale = (sample or self.profile.everything).scale
        return plot_of_rate([self.times[row] for row in rows], period, label, scale)

    def _read(self) -> Columns:
        numbered = dict(zip(self.numbers, self.texts, strict=True))
        columns: Columns = {}
        for _ in range(2):  # the first reading may bring new fields, or correct the dates
            wanted = {*self.reader.names[:_MAX_FIELDS], "time", "source", HTTP_STATUS, STARTS}
            if missing := wanted - columns.keys() | (
                {"time"} if self.reader.was_revised else set()
            ):
                self.reader.rewind()
                columns |= self.reader.read_again(numbered, missing)
        order = [*self.reader.names, *columns]
        return dict(sorted(columns.items(), key=lambda item: order.index(item[0])))

    def _share(self, rows: Sequence[int], name: str) -> float:
        column: Sequence[Any] = self.columns.get(name, ())
        return sum(column[row] is not None for row in rows) / len(rows) if rows and column else 0


def rows_by(values: Sequence[object], rows: Rows) -> dict[object, Rows]:
    """Groups the rows by their values, and leaves out those that have none."""
    groups = defaultdict(list)
    for row in rows:
        groups[values[row]].append(row)
    groups.pop(None, None)
    return groups


def _strays(times: list[float]) -> set[int]:
    """Returns the few rows whose times lie far from all the others, and from their neighbours'."""
    if len(times) <= 4 * _MAX_STRAYS:
        return set()
    ordered = sorted(times)
    low, high = ordered[_MAX_STRAYS], ordered[-1 - _MAX_STRAYS]
    low, high = low - (high - low) / 10, high + (high - low) / 10
    middle = range(_MAX_STRAYS, len(times) - _MAX_STRAYS)
    return {row for row in middle if not low <= times[row] <= high}
