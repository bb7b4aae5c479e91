"""Draws a result that is numbers over time as a chart of text."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import pairwise
from math import ceil, inf

from shello.queries.results import Row
from shello.text import counted, one_line
from truncation.sql.messages import ResultColumn
from truncation.text.sparkline import sparkline
from truncation.text.units import format_number

MAX_SERIES = 12  # of each number
_HEIGHT = 6  # rows, for a lone series
_MIN_TIMES = 3
_MAX_LABEL_CHARS = 36
_EIGHTHS = " ▁▂▃▄▅▆▇█"
_NOT_MEASURES = ("line", "status")

_Points = dict[float, float]


def chart_of(columns: Sequence[ResultColumn], rows: Sequence[Row], width: int) -> list[str]:
    """Returns the chart's lines, or none if the rows are not numbers by time and label."""
    times = [n for n, column in enumerate(columns) if column.kind == "time"]
    numbers = [
        n for n, c in enumerate(columns) if c.kind == "number" and c.name not in _NOT_MEASURES
    ]
    if (
        len(times) != 1
        or not numbers
        or any(column.name in ("text", "message") for column in columns)
    ):
        return []
    labels = [n for n in range(len(columns)) if n not in (*times, *numbers)]
    rows = [row for row in rows if str(row[times[0]]).endswith("Z")]
    keys = [(" ".join(str(row[n]) for n in labels), _seconds(row[times[0]])) for row in rows]
    moments = sorted({moment for _, moment in keys})
    if len(moments) < _MIN_TIMES or len(rows) < 2 * len(dict(keys)):
        return []
    if len(numbers) > 1 and len(set(keys)) < len(keys):  # one of them is a label, such as a port
        return []
    lines = []
    for number in numbers:
        series: dict[str, _Points] = defaultdict(dict)
        for (label, moment), row in zip(keys, rows, strict=True):
            if isinstance(row[number], int | float):
                series[label][moment] = max(row[number], series[label].get(moment, -inf))
        if series:
            lines += [
                "",
                one_line(columns[number].name, width),
                *draw_series(series, moments, width),
            ]
    return lines


def _seconds(time: str) -> float:
    return datetime.fromisoformat(time).timestamp()


def draw_series(series: dict[str, _Points], moments: list[float], width: int) -> list[str]:
    """All the series of one number share a scale, so that the odd one stands out."""
    peaks = {label: max(points.values()) for label, points in series.items()}
    shown = sorted(series, key=peaks.__getitem__, reverse=True)[:MAX_SERIES]
    peak = peaks[shown[0]]
    names = {label: one_line(label, _MAX_LABEL_CHARS) for label in shown}
    is_alone = len(series) == 1 and min(series[shown[0]].values()) >= 0 < peak
    margin = len(format_number(peak)) if is_alone else max(map(len, names.values()))
    step = min(after - before for before, after in pairwise(moments))
    slots = min(round((moments[-1] - moments[0]) / step) + 1, max(10, width - margin - 16))
    columns = {label: _in_slots(series[label], moments, slots) for label in shown}
    if is_alone:
        lines = _bars(columns[shown[0]], peak, margin)
    else:
        lines = [
            f"{names[label]:{margin}} │{sparkline([*columns[label], peak])[:-1]}"
            f" max {format_number(peaks[label])}"
            for label in shown
        ]
    if len(series) > len(shown):
        lines.append(f"… and {counted(len(series) - len(shown), 'lower one')}")
    return [*lines, " " * (margin + 2) + _axis(moments, slots)]


def _in_slots(points: _Points, moments: list[float], slots: int) -> list[float | None]:
    """Where several points share a column the highest is drawn, so that no spike is lost."""
    found: list[float | None] = [None] * slots
    for moment, value in points.items():
        slot = round((moment - moments[0]) / (moments[-1] - moments[0]) * (slots - 1))
        before = found[slot]
        found[slot] = value if before is None else max(before, value)
    return found


def _bars(values: list[float | None], peak: float, margin: int) -> list[str]:
    eighths = [ceil((value or 0) / peak * _HEIGHT * 8) for value in values]
    marks = {_HEIGHT - 1: format_number(peak), 0: "0"}
    return [
        f"{marks.get(row, ''):>{margin}} │"
        + "".join(_EIGHTHS[min(8, max(0, n - 8 * row))] for n in eighths).rstrip()
        for row in reversed(range(_HEIGHT))
    ]


def _axis(moments: list[float], slots: int) -> str:
    first, last = (datetime.fromtimestamp(moment, UTC) for moment in (moments[0], moments[-1]))
    form = "%H:%M:%S" if first.date() == last.date() else "%Y-%m-%d %H:%M"
    start, end = f"{first:{form}}", f"{last:{form}}"
    return start + end.rjust(max(len(end) + 1, slots - len(start))) + " UTC"
