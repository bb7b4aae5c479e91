"""Draws series as SVG. The whole width of each picture is its `data-start` to `data-end`."""

from collections.abc import Iterator
from itertools import groupby
from math import ceil

from shello.conversation.events import StoredSeries
from shello.report.document import TimeCharts
from shello.report.wording import utc

_MAX_TICKS = 5
_DAY = 86_400
_STEPS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200)
_MIN_LABEL_GAP = 3.5  # percent of the width


def plot(series: StoredSeries, charts: TimeCharts) -> str:
    """Returns one series over the impact's window, with a line for each moment."""
    parts = []
    if charts.window:
        left, right = (_x(at, charts) for at in charts.window)
        parts.append(f'<rect class="window" x="{left}" width="{right - left:.2f}" height="100"/>')
    for run in _runs(series, charts):
        line = " ".join(f"{x},{y}" for x, y in run)
        parts.append(f'<path class="area" d="M{run[0][0]},100 {line} {run[-1][0]},100Z"/>')
        parts.append(f'<path class="line" d="M{line}"/>')
    parts += (
        f'<path class="moment {one.kind}" d="M{_x(one.at, charts)},0V100"/>'
        for one in charts.moments
    )
    return (
        f'<svg class="plot" viewBox="0 0 100 100" preserveAspectRatio="none" aria-hidden="true" '
        f'data-start="{charts.start:.3f}" data-end="{charts.end:.3f}">{"".join(parts)}</svg>'
    )


def axis(charts: TimeCharts) -> str:
    length = charts.end - charts.start
    step = next((one for one in _STEPS if one * _MAX_TICKS >= length), 0)
    step = step or _DAY * ceil(length / _MAX_TICKS / _DAY)
    form = (
        "%H:%M:%S"
        if step < 60
        else "%H:%M"
        if length < _DAY
        else "%d %b"
        if step >= _DAY
        else "%d %b %Hh"
    )
    ticks = [
        (_x(at, charts), at)
        for at in range(ceil(charts.start / step) * step, int(charts.end), step)
    ]
    labels = (
        f'<line x1="{x}%" x2="{x}%" y2="4"/>{_label(x, 16, utc(at, form))}' for x, at in ticks
    )
    return f'<svg class="axis" aria-hidden="true">{"".join(labels)}</svg>'


def moment_numbers(charts: TimeCharts) -> str:
    """Returns the strip above the plots. Moments that lie close together share a label."""
    groups: list[list[int]] = []
    places = [_x(one.at, charts) for one in charts.moments]
    for index, x in enumerate(places):
        if groups and x - places[index - 1] < _MIN_LABEL_GAP * min(2, len(groups[-1])):
            groups[-1].append(index)
        else:
            groups.append([index])
    labels = (
        _label(
            (places[g[0]] + places[g[-1]]) / 2, 14, f"{g[0] + 1}" + f"-{g[-1] + 1}" * (len(g) > 1)
        )
        for g in groups
    )
    return f'<svg class="axis" aria-hidden="true">{"".join(labels)}</svg>' if groups else ""


def _label(x: float, y: int, text: str) -> str:
    anchor = "start" if x < 4 else "end" if x > 98 else "middle"
    return f'<text x="{x:.2f}%" y="{y}" text-anchor="{anchor}">{text}</text>'


def _runs(series: StoredSeries, charts: TimeCharts) -> Iterator[list[tuple[float, float]]]:
    """Yields the corners of each stretch that has samples. A value holds for its whole step."""
    known = [value for value in series.values if value is not None]
    low, high = min([0, *known]), max([0, *known])
    step = (series.end - series.start) / len(series.values)
    for is_gap, run in groupby(enumerate(series.values), lambda pair: pair[1] is None):
        if not is_gap:
            yield [
                (
                    _x(series.start + (index + side) * step, charts),
                    round(99 - 93 * ((value or 0) - low) / (high - low or 1), 1),
                )
                for index, value in run
                for side in (0, 1)
            ]


def _x(at: float, charts: TimeCharts) -> float:
    return round(100 * (at - charts.start) / (charts.end - charts.start), 2)
