"""Summarises a reply of Prometheus's query API, which Loki, Thanos and VictoriaMetrics share."""

from array import array
from collections.abc import Iterator

from msgspec import Raw, Struct

from truncation.metrics.json_text import MAX_BYTES, Arrays, ItemLines, decode, decode_reply, line_of
from truncation.metrics.names import is_counter, unit_of
from truncation.metrics.report import findings_only, report, too_large
from truncation.series.series import Series
from truncation.series.wording import one_line
from truncation.structured.summary import Summary, Text, Unstructured
from truncation.text.finding import Finding
from truncation.text.units import format_bytes
from truncation.times.clock import Clock
from truncation.times.forms import EPOCH

_MAX_MESSAGE_CHARS = 300
_ERROR_STRENGTH = 3.0
_LAST_TIME = 1e11  # in seconds; later ones have no date

_Sample = tuple[float, str | float]


class _Result(Struct):
    metric: dict[str, str] = {}
    values: Raw = Raw()
    value: _Sample | None = None


class _Data(Struct, rename="camel"):
    result_type: str = ""
    result: Raw = Raw(b"[]")


class _Reply(_Data, rename="camel"):
    """A client may print the data alone, so its fields stand here too."""

    status: str = ""
    data: _Data | None = None
    error_type: str = ""
    error: str | None = None
    warnings: list[str] | None = None
    is_partial: bool = False


def summarise(text: Text, budget: int) -> Summary:
    if len(text) > MAX_BYTES:
        return too_large(format_bytes(MAX_BYTES))
    reply = decode_reply(text, _Reply)
    if reply.status == "error" and reply.error_type:
        message = one_line(f"{reply.error_type}: {reply.error}", _MAX_MESSAGE_CHARS)
        line = line_of(text, rb'"error"\s*:')
        failure = Finding(f"the query failed ({message})", line, None, _ERROR_STRENGTH, "", False)
        return findings_only([failure])
    data = reply.data or reply
    group = _series_of(data, text)
    notes = [f"warning: {warning}" for warning in reply.warnings or ()]
    notes += ["the server says that this result is partial"] * reply.is_partial
    return report(f"Prometheus {data.result_type}", group, budget, notes=notes)


def read_series(text: Text) -> list[Series]:
    """Returns the series of a reply, or raises Unstructured."""
    reply = decode_reply(text, _Reply)
    return _series_of(reply.data or reply, text)


def _series_of(data: _Data, text: Text) -> list[Series]:
    if data.result_type == "scalar":
        results, key = [_Result(value=decode(data.result, tuple[float, str]))], "result"
    elif data.result_type in ("matrix", "vector"):
        results = decode(data.result, list[_Result])
        key = "values" if data.result_type == "matrix" else "value"
    else:
        raise Unstructured("it is no reply with metrics")
    return list(_series(results, Arrays(text, key)))


def _series(results: list[_Result], arrays: Arrays) -> Iterator[Series]:
    clock = Clock(EPOCH)
    for number, result in enumerate(results):
        samples = [result.value] if result.value else decode(result.values, list[_Sample])
        try:
            times = array("d", [time for time, _ in samples])
            values = array("d", [float(value) for _, value in samples])
        except ValueError:
            raise Unstructured("a sample is no number") from None
        if times and not 0 <= min(times) <= max(times) < _LAST_TIME:
            raise Unstructured("a sample's time is not in seconds")
        name = result.metric.pop("__name__", "")
        lines = ItemLines(arrays, number, rb'"[^"]*"', len(samples))
        yield Series(
            name, times, values, lines, clock, result.metric, unit_of(name), is_counter(name)
        )
