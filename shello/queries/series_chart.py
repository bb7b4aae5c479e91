"""Draws a source's reply of metrics as a chart, or as a list if it has one value a series."""

from collections.abc import Mapping, Sequence
from math import isfinite

from shello.queries.chart import MAX_SERIES, draw_series
from shello.text import clip, counted, escaped
from truncation.metrics import cloudwatch, prometheus
from truncation.series.series import Series
from truncation.structured.summary import Unstructured
from truncation.summarisers import summarisers_for

MAX_VALUES = 2 * MAX_SERIES
_HEAD = 1 << 16
_READERS = {module.__name__: module.read_series for module in (prometheus, cloudwatch)}


def reply_chart(data: bytes, width: int, labels: Mapping[str, str]) -> list[str]:
    """Returns the lines, or none for another kind of reply. `labels` choose among the series."""
    readers = [
        _READERS[one.module] for one in summarisers_for(data[:_HEAD]) if one.module in _READERS
    ]
    try:
        group = readers[0](data) if readers else []
    except Unstructured:
        return []
    group = [one for one in group if _agrees(one.labels, labels)] or group
    names = _names(group)
    if all(len(one.times) == 1 for one in group):
        return _values(
            [(one.values[0], name) for one, name in zip(group, names, strict=True)], width
        )
    series = {
        name: points
        for one, name in zip(group, names, strict=True)
        if (points := {t: v for t, v in zip(one.times, one.values, strict=True) if isfinite(v)})
    }
    moments = sorted(set().union(*series.values()))
    if len(moments) < 2:
        return []
    title = [clip(name, width) for name in series if len(series) == 1 and name]
    return [*title, *draw_series(series, moments, width)]


def _agrees(own: Mapping[str, str], wanted: Mapping[str, str]) -> bool:
    return all(wanted.get(name, value) == value for name, value in own.items())


def _names(group: Sequence[Series]) -> list[str]:
    """Names each series by what sets it apart from the others."""
    pairs = [[("", one.name), *one.labels.items()] for one in group]
    shared = set(pairs[0]).intersection(*pairs) if pairs[1:] else set()
    return [
        escaped(" ".join(f"{k}={v}" if k else v for k, v in own if v and (k, v) not in shared))
        for own in pairs
    ]


def _values(values: list[tuple[float, str]], width: int) -> list[str]:
    highest = sorted(values, key=lambda one: (one[0] == one[0], one[0]), reverse=True)[:MAX_VALUES]
    rows = [
        (f"{value:.12g}" if abs(value) >= 1e5 else f"{value:g}", name) for value, name in highest
    ]
    margin = max((len(number) for number, _ in rows), default=0)
    more = [f"… and {counted(len(values) - len(rows), 'lower one')}"] * (len(values) > len(rows))
    return [clip(f"{number:>{margin}}  {name}".rstrip(), width) for number, name in rows] + more
