"""Summarises what `aws cloudwatch get-metric-data` and `get-metric-statistics` print."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import Struct

from truncation.metrics.columns import read_times
from truncation.metrics.json_text import MAX_BYTES, Arrays, ItemLines, decode_reply
from truncation.metrics.report import report, too_large
from truncation.series.series import Series
from truncation.structured.summary import Summary, Text, Unstructured
from truncation.text.units import format_bytes
from truncation.times.clock import Clock

_STATISTICS = ("Average", "Sum", "Maximum", "Minimum", "SampleCount")
_UNITS = {"Percent": "%", "Bytes": "bytes", "Milliseconds": "ms", "Seconds": "s"}
_INSTANCE = re.compile(r"\bi-[\da-f]{8,17}\b")


class _Message(Struct, rename="pascal"):
    code: str = ""
    value: str = ""


class _Result(Struct, rename="pascal"):
    timestamps: list[str | float]
    values: list[float]
    id: str = ""
    label: str = ""
    status_code: str = "Complete"
    messages: list[_Message] = []


class _Reply(Struct, rename="pascal"):
    metric_data_results: list[_Result] = []
    messages: list[_Message] = []
    next_token: str | None = None
    label: str = ""
    datapoints: list[dict[str, Any]] = []


def summarise(text: Text, budget: int) -> Summary:
    if len(text) > MAX_BYTES:
        return too_large(format_bytes(MAX_BYTES))
    reply = decode_reply(text, _Reply)
    return report("CloudWatch", _series_of(reply, text), budget, notes=list(_notes(reply)))


def read_series(text: Text) -> list[Series]:
    """Returns the series of a reply, or raises Unstructured."""
    return _series_of(decode_reply(text, _Reply), text)


def _series_of(reply: _Reply, text: Text) -> list[Series]:
    return [*_metric_data(reply.metric_data_results, text), *_statistics(reply, text)]


def _notes(reply: _Reply) -> Iterator[str]:
    if reply.next_token:
        yield "this is one page of the data: it has a NextToken"
    yield from (f"{message.code}: {message.value}" for message in reply.messages)
    for result in reply.metric_data_results:
        name = result.label or result.id
        if result.status_code != "Complete":
            yield f"{name}: {result.status_code}"
        elif not result.values:
            yield f"{name} has no samples"
        yield from (f"{name}: {message.code}: {message.value}" for message in result.messages)


def _metric_data(results: list[_Result], text: Text) -> Iterator[Series]:
    arrays, labels = Arrays(text, "Values"), [result.label for result in results]
    is_ambiguous = len(set(labels)) < len(labels)
    for number, result in enumerate(results):
        if len(result.timestamps) != len(result.values):
            raise Unstructured("its Timestamps and Values differ in number")
        if result.values:
            clock, times = _times(result.timestamps)
            instance = _INSTANCE.search(result.label)
            name = " ".join(_INSTANCE.sub("", result.label or result.id).split())
            own = (
                {"InstanceId": instance[0]}
                if instance
                else {"id": result.id}
                if is_ambiguous
                else {}
            )
            lines = ItemLines(arrays, number, rb"[^\s,]+", len(times))
            yield Series(name, times, result.values, lines, clock, own)


def _statistics(reply: _Reply, text: Text) -> Iterator[Series]:
    if not reply.datapoints:
        return
    clock, times = _times([point.get("Timestamp") for point in reply.datapoints])
    points = [_with_percentiles(point) for point in reply.datapoints]
    unit = _UNITS.get(str(points[0].get("Unit")), "")
    for key in (key for key in points[0] if key in _STATISTICS or re.match(r"[a-z]+\d", key)):
        values = [point.get(key) for point in points]
        if not all(isinstance(value, int | float) and abs(value) < 1e300 for value in values):
            raise Unstructured(f"a datapoint has no {key}")
        item = b'"%s"' % re.escape(key).encode(errors="replace")
        lines = ItemLines(Arrays(text, "Datapoints"), 0, item, len(points))
        numbers = [float(point[key]) for point in points]
        name = f"{reply.label} {key}".strip()
        yield Series(name, times, numbers, lines, clock, unit="" if key == "SampleCount" else unit)


def _with_percentiles(point: dict[str, Any]) -> dict[str, Any]:
    extended = point.get("ExtendedStatistics")
    return point | extended if isinstance(extended, dict) else point


def _times(written: Sequence[Any]) -> tuple[Clock, list[float]]:
    clock, times = read_times(written)
    if len(known := [time for time in times if time is not None]) < len(written):
        raise Unstructured("a timestamp is no time")
    return clock, known
