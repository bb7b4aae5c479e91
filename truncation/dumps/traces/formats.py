"""Reads spans from the JSON of OTLP (and so Tempo), Jaeger and Zipkin."""

import re
from collections.abc import Iterator
from itertools import chain, pairwise
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct, field

from truncation.dumps.other_lines import NumberedLine, numbered_lines
from truncation.dumps.traces.spans import Span
from truncation.structured.summary import Text

_DOCUMENT_START = re.compile(rb"\n(?=[^\s\]}])")
_DETAILS = "db.query.text", "db.statement", "sql.query", "url.full", "http.url", "http.target"
_STATUSES = "http.response.status_code", "http.status_code"
_MESSAGES = "exception.message", "error.message", "otel.status_description", "error.object"
_ASYNC_KINDS = 5, "SPAN_KIND_CONSUMER", "consumer", "CONSUMER"
_MAX_TIME = 1e25


class _Pair(Struct, gc=False):
    key: str = ""
    value: Any = None


class _Event(Struct, gc=False):
    """An event of OTLP, a log of Jaeger, or a resource."""

    attributes: list[_Pair] | None = None
    fields: list[_Pair] | None = None


class _Status(Struct, gc=False):
    code: int | str = 0
    message: str | None = None


class _OtlpSpan(Struct, rename="camel", gc=False):
    trace_id: str
    span_id: str
    start_time_unix_nano: float
    end_time_unix_nano: float = 0
    parent_span_id: str | None = None
    name: str = ""
    kind: int | str = 0
    attributes: list[_Pair] | None = None
    events: list[_Event] | None = None
    status: _Status | None = None


class _Scope(Struct):
    spans: list[_OtlpSpan] | None = None


class _Resource(Struct, rename="camel"):
    resource: _Event = field(default_factory=_Event)
    scope_spans: list[_Scope] = []
    instrumentation_library_spans: list[_Scope] = []


class _Process(Struct, rename="camel"):
    service_name: str = ""


class _Reference(Struct, gc=False):
    id: str = field(name="spanID")
    type: str = field(name="refType", default="CHILD_OF")


class _JaegerSpan(Struct, rename="camel", gc=False):
    operation_name: str
    start_time: float
    duration: float
    id: str = field(name="spanID")
    trace: str = field(name="traceID", default="")
    parent: str = field(name="parentSpanID", default="")
    process_id: str = field(name="processID", default="")
    process: _Process | None = None
    references: list[_Reference] | None = None
    tags: list[_Pair] | None = None
    logs: list[_Event] | None = None


class _Document(Struct, rename="camel"):
    """Any of the documents, or one span of Zipkin. Each format sets its own few fields."""

    resource_spans: list[_Resource] = []
    batches: list[_Resource] = []  # Tempo's older name
    trace: "_Document | None" = None  # Tempo's reply
    result: "_Document | None" = None  # that of Jaeger's version 3
    data: "list[_Document] | None" = None  # that of Jaeger's UI
    spans: list[_JaegerSpan] | None = None
    processes: dict[str, _Process] = {}
    trace_id: str = ""
    id: str = ""
    parent_id: str | None = None
    name: str = ""
    kind: str | None = None
    timestamp: float = 0
    duration: float = 0
    shared: bool = False
    local_endpoint: _Process | None = None
    tags: dict[str, Any] | None = None


class Spans(NamedTuple):
    spans: list[Span]
    others: list[NumberedLine]  # that are no documents of spans


def read_spans(text: Text) -> Spans:
    """Reads one document or many, each on one line or indented."""
    decode = msgspec.json.Decoder(
        _Document | list[_Document | list[_Document]], strict=False
    ).decode
    read, line = Spans([], []), 1
    starts = (found.end() for found in _DOCUMENT_START.finditer(text))
    for start, end in pairwise(chain([0], starts, [len(text)])):
        piece = memoryview(text)[start:end]
        try:
            found = list(_spans_in(decode(piece)))
        except (ValueError, RecursionError):
            found = []
        piece.release()
        lines = text.count(b"\n", start, end)
        if not found:
            read.others.extend(numbered_lines(text[start:end].decode(errors="replace"), line))
        spans = [span for _, span in found]
        numbers = (
            _lines_of(found[0][0], text, start, end, line) if found and lines > 1 else iter(())
        )
        for span in spans:
            span.line = next(numbers, line)
        read.spans.extend(one for one in spans if 0 <= one.duration < _MAX_TIME > abs(one.start))
        line += lines
    _split_shared_spans(read.spans)
    return read


def _lines_of(key: str, text: Text, start: int, end: int, line: int) -> Iterator[int]:
    """Yields the line of each use of a key that every span has once."""
    for found in re.compile(rb'"%s" ?:' % key.encode()).finditer(text, start, end):
        line, start = line + text.count(b"\n", start, found.start()), found.start()
        yield line


def _spans_in(document: "_Document | list[Any] | None") -> Iterator[tuple[str, Span]]:
    """Yields each span, after the key by which its line is found."""
    if isinstance(document, list):
        yield from chain.from_iterable(map(_spans_in, document))
    elif document:
        yield from _spans_in(document.trace or document.result or document.data or None)
        for group in document.resource_spans or document.batches:
            service = str(_tags(group.resource.attributes).get("service.name", "unknown"))
            for scope in group.scope_spans or group.instrumentation_library_spans:
                yield from (
                    ("startTimeUnixNano", _from_otlp(one, service)) for one in scope.spans or ()
                )
        yield from (("operationName", _from_jaeger(one, document)) for one in document.spans or ())
        if document.trace_id and document.id and document.local_endpoint:
            yield "traceId", _from_zipkin(document, document.local_endpoint.service_name)


def _from_otlp(span: _OtlpSpan, service: str) -> Span:
    tags, status = _tags(span.attributes), span.status or _Status()
    has_failed = status.code in (2, "STATUS_CODE_ERROR")
    return Span(
        span.trace_id,
        span.span_id,
        span.parent_span_id or "",
        service,
        span.name,
        span.start_time_unix_nano / 1e6,
        max(0, span.end_time_unix_nano - span.start_time_unix_nano) / 1e6,
        _error(has_failed, status.message or "", tags, span.events),
        _first(tags, _DETAILS),
        span.kind in _ASYNC_KINDS,
    )


def _from_jaeger(span: _JaegerSpan, trace: _Document) -> Span:
    tags = _tags(span.tags)
    parent = min(span.references or [_Reference(span.parent)], key=lambda one: one.type)
    process = span.process or trace.processes.get(span.process_id) or _Process("unknown")
    has_failed = tags.get("error") in (True, "true") or tags.get("otel.status_code") == "ERROR"
    return Span(
        span.trace,
        span.id,
        parent.id,
        process.service_name,
        span.operation_name,
        span.start_time / 1e3,
        span.duration / 1e3,
        _error(has_failed, "", tags, span.logs),
        _first(tags, _DETAILS),
        parent.type == "FOLLOWS_FROM" or tags.get("span.kind") in _ASYNC_KINDS,
    )


def _from_zipkin(span: _Document, service: str) -> Span:
    tags = span.tags or {}
    message = str(tags.get("error", ""))
    return Span(
        span.trace_id,
        span.id + "/server" * span.shared,
        span.parent_id or "",
        service,
        span.name,
        span.timestamp / 1e3,
        span.duration / 1e3,
        _error("error" in tags and message != "false", message.removeprefix("true"), tags, None),
        _first(tags, _DETAILS),
        span.kind in _ASYNC_KINDS,
    )


def _split_shared_spans(spans: list[Span]) -> None:
    """Puts the server's half of a Zipkin span under the client's, and its children under it."""
    servers = {(one.trace, one.id): one for one in spans if one.id.endswith("/server")}
    if not servers:
        return
    ids = {(span.trace, span.id) for span in spans}
    for span in spans:
        client = span.id.removesuffix("/server")
        if client != span.id and (span.trace, client) in ids:
            span.parent_id = client
        elif server := servers.get((span.trace, f"{span.parent_id}/server")):
            span.parent_id = server.id


def _tags(pairs: list[_Pair] | None) -> dict[str, Any]:
    """Returns them by key. OTLP wraps each value in an object that names its type."""
    return {
        pair.key: next(iter(pair.value.values()), "") if type(pair.value) is dict else pair.value
        for pair in pairs or ()
    }


def _first(tags: dict[str, Any], keys: tuple[str, ...]) -> str:
    for key in keys:
        if key in tags:
            return str(tags[key])
    return ""


def _error(
    has_failed: bool, message: str, tags: dict[str, Any], events: list[_Event] | None
) -> str | None:
    status = _first(tags, _STATUSES)
    if not (has_failed or status.startswith("5")):
        return None
    for event in events or ():
        tags = tags | _tags(event.attributes or event.fields)
    said = message or _first(tags, (*_MESSAGES, "message", "exception.type", "error.type"))
    return said or (f"HTTP {status}" if status[:1] in ("4", "5") else _first(tags, ("event",)))
