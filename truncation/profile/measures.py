"""Finds the numbers in a log that measure something, and puts them on a scale for comparing."""

import re
from collections.abc import Sequence
from itertools import pairwise
from math import exp, isclose, log
from typing import Any, NamedTuple

from truncation.profile.messages import KIND, UNNAMED_VALUE
from truncation.profile.sampled_log import Rows, SampledLog, rows_by
from truncation.records.field_names import UNNAMED
from truncation.records.values import MILLISECONDS_IN, MISSING
from truncation.series.plots import plot_of_medians
from truncation.series.quantities import BYTES_IN, QUANTITY, in_unit
from truncation.series.stats import median
from truncation.text.finding import Plot
from truncation.text.units import format_duration, format_number

MIN_ROWS = 8  # of a group, of a peer, and on each side of a change
_MIN_VALUES = 12
_TIMING_STRENGTH, _GAUGE_STRENGTH, _OTHER_STRENGTH = 3.0, 2.3, 1.3
_WORD_START = r"(?:\b|_|(?-i:(?<=[a-z])(?=[A-Z])))"
_TIMING = re.compile(
    r"(?i)latenc|duration|took|taken|elapsed|time(?!stamp|out)|\brt\b|wait|delay|pause"
    rf"|{_WORD_START}lag"
)
_FAILURES = re.compile(
    rf"(?i){_WORD_START}(?:errors|errs|failed|failures|dropped|drops|rejected|refused|lost)$"
)
_GAUGE = re.compile(
    r"(?i)mem(?!ber)|heap|rss|disk|cpu|usage|free|avail|util|queue|depth|backlog|pending|active|idle"
    r"|conn(?:ection)?s|fds|files|threads|goroutines|sessions|in_?flight|entries|size|bytes|rows"
    r"|items|retr|attempts|percent|qps|rps"
    rf"|{_WORD_START}(?:ram\b|load|used|pool|open(?!ed)|temp(?!l)|len|count|ratio|rate)"
)
_NO_MEASURE = re.compile(
    rf"(?i){_WORD_START}(?:id|[ptug]id|port|seq\w*|offset|index|idx|version|code|status|level"
    r"|priority|epoch|term|ts|timestamp|uptime|progress|line|ttl|timeout|limit|max|step|serial"
    r"|nonce)s?$"
)
_COUNTER = re.compile(
    r"(?i)total|count$|processed|sent|received|written|done|completed|elapsed|since|cumul|bytes$|rows$|items$"
)
_MAX_MEASURES = 40
_MAX_MISMATCH = log(1.6)  # between the ratio of two medians, and that within groups

Residuals = dict[int, float]  # by row: the logarithm of a value, less its group's usual one


class Contrast(NamedTuple):
    ratio: float | None  # none where a median is zero
    usual: str
    odd: str
    scope: str


class Measure(NamedTuple):
    """One number in some of the records. `logs` has each one's logarithm, by row."""

    name: str
    unit: str  # "ms" for any duration
    rows: Rows
    values: dict[int, float]
    logs: dict[int, float]
    is_timing: bool
    is_gauge: bool  # it is known to go down as well as up
    groups: Sequence[Rows] = ()  # by path or kind of message, which have numbers of their own

    def residuals(self, share: float) -> Residuals:
        """Compares each value with the first `share` of its group, as a path with its own past."""
        residuals: Residuals = {}
        for rows in self.groups:
            early = rows[: max(MIN_ROWS - 1, round(share * len(rows)))]
            usual = median(map(self.logs.__getitem__, early))
            residuals |= {row: self.logs[row] - usual for row in rows}
        return residuals

    def strength(self, change: float) -> float:
        """Returns that of a finding on it. `change` is the logarithm of a ratio."""
        base = _GAUGE_STRENGTH if self.is_gauge else _OTHER_STRENGTH
        return (_TIMING_STRENGTH if self.is_timing else base) + min(abs(change), 4) / 10

    def contrast(self, usual: Rows, odd: Rows, change: float) -> "Contrast":
        """Returns two medians, and a ratio that is true of them. `change` is that within groups.

        Where the groups are mixed otherwise on each side, the medians are of the largest group.
        """
        pairs = [(usual, odd, "")]
        for group in map(set, sorted(self.groups, key=len, reverse=True)):
            both = [row for row in usual if row in group], [row for row in odd if row in group]
            if all(both):
                pairs.append((*both, " in its commonest kind of record"))
                break
        for before, after, scope in pairs:  # noqa: B007
            low, high = sorted((self._median(before), self._median(after)))
            logs = [median(map(self.logs.__getitem__, rows)) for rows in (before, after)]
            if abs(logs[1] - logs[0] - change) < _MAX_MISMATCH:
                break
        return Contrast(high / low if low else None, self.spell(before), self.spell(after), scope)

    def plot(self, records: SampledLog, where: str) -> Plot | None:
        times, values = (
            [records.times[row] for row in self.rows],
            [self.values[row] for row in self.rows],
        )
        return plot_of_medians(times, values, f"median {self.name} {where}", self.unit)

    def _median(self, rows: Sequence[int]) -> float:
        return median(map(self.values.__getitem__, rows))

    def spell(self, rows: Sequence[int]) -> str:
        """Returns the median of some rows, with its unit."""
        value = self._median(rows)
        if self.unit == "ms":
            return format_duration(value)
        return format_number(value) + (self.unit if self.unit == "%" else f" {self.unit}".rstrip())


def measures_of(records: SampledLog) -> list[Measure]:
    """Returns the durations first. A number that stands in two fields is given once."""
    rows = records.in_order({*records.rows, *records.rows_of(records.profile.rare)})
    found: list[Measure] = []
    columns = records.columns | records.variables
    for name in sorted(columns, key=lambda name: name != "duration_ms"):
        label = name.partition("\0")[0]
        if not label or label in ("status", "message", "path") or _NO_MEASURE.search(label):
            continue
        measure = _measure(label, columns[name], rows)
        if not measure or _follows_the_clock(records, measure):
            continue
        twin = next((n for n, one in enumerate(found) if _is_same(one, measure)), None)
        if twin is None:
            found.append(measure)
        elif found[twin].name == "duration" and _is_own_word(name):
            found[twin] = found[twin]._replace(name=f"duration ({label})")
    grouped = (_in_groups(records, measure) for measure in found[:_MAX_MEASURES])
    return [measure for measure in grouped if len(measure.rows) >= _MIN_VALUES]


def _is_own_word(name: str) -> bool:
    """Whether it is what the log calls a duration, and so is worth giving beside that word."""
    if "\0" in name:  # a word of a message
        return bool(re.fullmatch(r"(?i)(?:\w+ )?\w*(?:time|latency)\0", name))
    return "duration" not in name.lower() and not UNNAMED.fullmatch(name)


def _measure(label: str, column: Sequence[Any], rows: Rows) -> Measure | None:
    present = [row for row in rows if column[row] not in MISSING]
    glance = [QUANTITY.fullmatch(str(column[row])) for row in present[:: len(present) // 30 + 1]]
    if len(present) < _MIN_VALUES or sum(map(bool, glance)) < 0.9 * len(glance):
        return None
    units = {found[2] for found in glance if found}
    unit = (
        "ms" if label == "duration_ms" or units <= MILLISECONDS_IN.keys() else max(units, key=len)
    )
    if unit not in ("", "%", "ms") and unit.lower() not in BYTES_IN:
        return None  # an id that starts with digits
    numbers = {value: _number(value, unit) for value in {column[row] for row in present}}
    values = {row: number for row in present if (number := numbers[column[row]]) is not None}
    is_timing = unit == "ms" or bool(_TIMING.search(label))
    is_named = is_timing or _GAUGE.search(label) or _FAILURES.search(label)
    is_known = unit or is_named or any(value % 1 for value in values.values())
    if (
        len(values) < _MIN_VALUES
        or len(numbers) < 2
        or not is_known
        or (not unit and min(values.values()) > 1e9)
    ):
        return None
    steps = [after - before for before, after in pairwise(sorted(set(values.values()))[:50])]
    floor = max(min(steps, default=1.0), median(values.values()) / 100, 1e-9)
    logs = {row: log(value + floor) for row, value in values.items()}
    is_gauge = bool(
        is_timing or _GAUGE.search(label) or unit.lower() in BYTES_IN
    ) and not _COUNTER.search(label)
    name = "duration" if label == "duration_ms" else label.removesuffix("_")
    name = name.replace(UNNAMED_VALUE, "the duration in") if unit == "ms" else name
    return Measure(name, unit, list(values), values, logs, is_timing, is_gauge)


def _follows_the_clock(records: SampledLog, measure: Measure) -> bool:
    """Whether it is the time since some moment, which rises by a second each second."""
    rows = measure.rows[:: len(measure.rows) // 8 + 1]
    return measure.unit == "ms" and all(
        isclose(
            measure.values[after] - measure.values[before],
            1000 * (records.times[after] - records.times[before]),
            rel_tol=0.1,
        )
        for before, after in pairwise(rows)
    )


def _number(value: Any, unit: str) -> float | None:
    """Returns a value in the column's unit."""
    if isinstance(value, int | float):
        return float(value) if 0 <= value < 1e18 else None
    return in_unit(str(value), unit)


def _is_same(one: Measure, other: Measure) -> bool:
    """Whether the second is the first in another unit, or nearly, wherever it stands."""
    shared = [row for row in other.rows[:: len(other.rows) // 60 + 1] if row in one.values]
    ratios = sorted(one.values[row] / other.values[row] for row in shared if other.values[row])
    if len(shared) * 2 < min(60, len(other.rows)) // 2 or len(ratios) < 5:
        return False
    return 0 < ratios[-1 - len(ratios) // 4] < 1.1 * ratios[len(ratios) // 4]


def _in_groups(records: SampledLog, measure: Measure) -> Measure:
    """Groups the rows, and leaves out those that have too few of their kind to compare with."""
    kinds, paths = records.columns[KIND], records.columns["path"]
    keys = [path or kind for path, kind in zip(paths, kinds, strict=True)]
    groups = [rows for rows in rows_by(keys, measure.rows).values() if len(rows) >= MIN_ROWS]
    rows = records.in_order(row for group in groups for row in group)
    return measure._replace(rows=rows, groups=groups)


def ratio(difference: float) -> float:
    return exp(abs(difference))
