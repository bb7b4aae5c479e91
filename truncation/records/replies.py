"""Opens the replies of log stores, which hold many records in one JSON document.

A reply becomes JSON lines. Each record stands on the line that its message had, with blank lines
between, or on the next free line if it shared one. So every record has a line to cite.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import msgspec
from msgspec import Raw

MAX_BYTES = 128_000_000  # of one document
_HEAD = 1 << 16
_MESSAGE_KEY = re.compile(
    rb'"(?:@?message|msg|log|stringValue|textPayload)"(?:,\s*"value")?\s*:|^\[\s*"\d+",\s*'
)
_NEXT_DOCUMENT = re.compile(rb"\}\n(?=\{)")

Record = dict[str, Any]
Members = dict[str, Raw]


class ReplyForm(NamedTuple):
    name: str
    signature: str  # a regular expression that its start holds
    path: str  # to the records, as in jq
    build: Callable[[Any, list[Members]], Record]  # from a record, and the objects that hold it


def _as_it_is(record: Any, _holders: list[Members]) -> Record:
    return record if isinstance(record, dict) else {"value": record}


def _from_loki(entry: list[Any], holders: list[Members]) -> Record:
    labels: Record = msgspec.json.decode(holders[-1].get("stream", b"{}"))
    time, message, *more = entry
    labels |= next(iter(more), {})
    return {"time": time, "log": message} | _without("time", "log", fields=labels)


def _from_matrix(sample: list[Any], holders: list[Members]) -> Record:
    return _from_vector({"value": sample, "metric": msgspec.json.decode(holders[-1]["metric"])}, [])


def _from_vector(result: Record, _holders: list[Members]) -> Record:
    (time, value), labels = result["value"], result["metric"]
    own = {"time": time, "value": float(value)}  # NaN and the infinities become null
    own |= {"metric": labels["__name__"]} if "__name__" in labels else {}
    return own | {
        f"label_{name}" if name in own else name: text
        for name, text in _without("__name__", fields=labels).items()
    }


def _from_elasticsearch(hit: Record, _holders: list[Members]) -> Record:
    fields = {name: values[0] for name, values in hit.get("fields", {}).items() if values}
    return {**fields, **hit.get("_source", {}), "_index": hit.get("_index")}


def _from_insights(row: list[Record], _holders: list[Members]) -> Record:
    return {cell["field"]: cell.get("value") for cell in row if cell["field"] != "@ptr"}


def _from_cloudwatch(event: Record, _holders: list[Members]) -> Record:
    return {"log": event.get("message")} | _without("message", fields=event)


def _from_otlp(record: Record, holders: list[Members]) -> Record:
    resource = msgspec.json.decode(holders[-2].get("resource", b"{}"))
    body = _otlp_value(record.get("body", {}))
    time = int(record.get("timeUnixNano") or 0) or record.get("observedTimeUnixNano")
    own = {"time": time} | (body if isinstance(body, dict) else {"body": body})
    own |= _without("body", "attributes", "timeUnixNano", "observedTimeUnixNano", fields=record)
    return own | _without(*own, fields=otlp_attributes(resource) | otlp_attributes(record))


def _from_jaeger_span(span: Record, holders: list[Members]) -> Record:
    processes = msgspec.json.decode(holders[-1].get("processes", b"{}"))
    own = {
        "time": span["startTime"],
        "service": processes.get(span.get("processID"), {}).get("serviceName"),
        "operation": span["operationName"],
        "duration_ms": span["duration"] / 1e3,
        "trace_id": span.get("traceID"),
        "span_id": span.get("spanID"),
        "parent_id": next((one.get("spanID") for one in span.get("references") or ()), None),
    }
    return own | _without(*own, fields={tag["key"]: tag["value"] for tag in span.get("tags") or ()})


def _from_otlp_span(span: Record, holders: list[Members]) -> Record:
    resource = otlp_attributes(msgspec.json.decode(holders[-2].get("resource", b"{}")))
    start = int(span["startTimeUnixNano"])
    own = {
        "time": start,
        "service": resource.get("service.name"),
        "operation": span.get("name"),
        "duration_ms": (int(span.get("endTimeUnixNano", start)) - start) / 1e6,
        "trace_id": span.get("traceId"),
        "span_id": span.get("spanId"),
        "parent_id": span.get("parentSpanId") or None,
        "error": span.get("status", {}).get("code") in (2, "STATUS_CODE_ERROR") or None,
    }
    return own | _without(*own, fields=otlp_attributes(span))


def otlp_attributes(holder: Record, key: str = "attributes") -> Record:
    """Returns OTLP's list of keys and typed values as a plain object."""
    return {pair["key"]: _otlp_value(pair.get("value", {})) for pair in holder.get(key, ())}


def _otlp_value(value: Record) -> Any:
    if not value:
        return None
    kind, inner = next(iter(value.items()))
    if kind == "kvlistValue":
        return otlp_attributes(inner, "values")
    if kind == "arrayValue":
        return list(map(_otlp_value, inner.get("values", ())))
    return int(inner) if kind == "intValue" else inner


def _without(*names: str, fields: Record) -> Record:
    return {name: value for name, value in fields.items() if name not in names}


_TIME_AND_TEXT = (
    r'(?=(?s:.){0,4000}?"@?time(?:stamp)?")'
    r'(?=(?s:.){0,4000}?"(?:@?message|msg|textPayload|jsonPayload|severity)")'
)
REPLIES = (
    ReplyForm("Loki", r'"resultType"\s*:\s*"streams"', ".data.result[].values[]", _from_loki),
    ReplyForm("Loki", r'\A\s*\{\s*"streams"\s*:', ".streams[].values[]", _from_loki),
    ReplyForm(
        "OTLP", r'\A\s*\{\s*"resourceLogs"', ".resourceLogs[].scopeLogs[].logRecords[]", _from_otlp
    ),
    ReplyForm(
        "Elasticsearch",
        r'"hits"\s*:\s*\[\s*\{' + _TIME_AND_TEXT.replace("|severity", "|log|level|status"),
        ".hits.hits[]",
        _from_elasticsearch,
    ),
    ReplyForm(
        "CloudWatch Logs",
        r'\A[^[]*"events"\s*:\s*\[' + _TIME_AND_TEXT,
        ".events[]",
        _from_cloudwatch,
    ),
    ReplyForm(
        "CloudWatch Logs Insights",
        r'"results"\s*:\s*\[\s*\[\s*\{\s*"field"',
        ".results[]",
        _from_insights,
    ),
    ReplyForm(
        "Cloud Logging", r'\A\s*\{\s*"entries"\s*:\s*\[' + _TIME_AND_TEXT, ".entries[]", _as_it_is
    ),
    ReplyForm(
        "Azure Monitor",
        r'\A\s*\{\s*"records"\s*:\s*\[(?=(?s:.){0,4000}?"operationName")',
        ".records[]",
        _as_it_is,
    ),
    ReplyForm(
        "CloudTrail",
        r'\A\s*\{\s*"Records"\s*:\s*\[(?=(?s:.){0,8000}?"eventID")',
        ".Records[]",
        _as_it_is,
    ),
    ReplyForm("a JSON array", r"\A\s*\[\s*\{" + _TIME_AND_TEXT, "[]", _as_it_is),
)
# These are no logs, but a query can read them as rows.
LISTS = (
    ReplyForm(
        "Jaeger",
        r'\A\s*\{\s*"data"\s*:\s*\[\s*\{\s*"traceID"',
        ".data[].spans[]",
        _from_jaeger_span,
    ),
    ReplyForm(
        "OTLP",
        r'\A\s*\{\s*"resourceSpans"',
        ".resourceSpans[].scopeSpans[].spans[]",
        _from_otlp_span,
    ),
    ReplyForm(
        "Prometheus", r'"resultType"\s*:\s*"matrix"', ".data.result[].values[]", _from_matrix
    ),
    ReplyForm("Prometheus", r'"resultType"\s*:\s*"vector"', ".data.result[]", _from_vector),
    ReplyForm("a JSON array", r"\A\s*\[\s*\{", "[]", _as_it_is),
    ReplyForm("Elasticsearch", r'"hits"\s*:\s*\[\s*\{', ".hits.hits[]", _from_elasticsearch),
    ReplyForm("a JSON list", r'\A\s*\{[^[]*"items"\s*:\s*\[\s*\{', ".items[]", _as_it_is),
)


def find_reply(head: bytes, among: Iterable[ReplyForm] = REPLIES) -> ReplyForm | None:
    """Returns the kind of reply that an output starts like, if any."""
    if head.lstrip()[:1] not in (b"{", b"["):
        return None
    text = head[:_HEAD].decode(errors="ignore")
    return next((reply for reply in among if re.search(reply.signature, text)), None)


class ReplyOpener:
    """Takes a reply's text, or several replies one after another, and gives JSON lines.

    What cannot be opened passes as it is, and `note` says so.
    """

    def __init__(self, reply: ReplyForm) -> None:
        self.name = reply.name
        self.note = ""  # what is missing from the records
        self.is_renumbered = False  # whether any record has had to leave its own line
        self._reply = reply
        self._held = bytearray()
        self._is_too_large = False
        self._lines = 0  # given so far
        self._raw_line = 1  # where the held text starts

    def open_all(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        for chunk in chunks:
            yield from self.feed(chunk)
        yield self.finish()

    def feed(self, text: bytes) -> Iterator[bytes]:
        searched = max(0, len(self._held) - len("}\n{"))
        self._held += text
        while not self._is_too_large and (end := _NEXT_DOCUMENT.search(self._held, searched)):
            yield self._open(end.end())
            searched = 0
        if self._is_too_large or len(self._held) > MAX_BYTES:
            self._is_too_large = True
            self.note = f"the reply is over {MAX_BYTES // 10**6} MB, so it is read as plain text"
            yield bytes(self._held)
            self._held.clear()

    def finish(self) -> bytes:
        return self._open(len(self._held)) if self._held.strip() else b""

    def _open(self, size: int) -> bytes:
        document = bytes(self._held[:size])
        del self._held[:size]
        try:
            records = list(self._records_in(document))
            self.note = _what_is_missing(document, len(records)) or self.note
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            records = [(self._raw_line, document.removesuffix(b"\n"))]
            self.note = "the reply is cut short or damaged, so it is read as plain text"
        self._raw_line += document.count(b"\n")
        parts: list[bytes] = []
        for line, record in records:
            self.is_renumbered |= line <= self._lines
            parts += b"\n" * (line - self._lines - 1), record, b"\n"
            self._lines = max(line, self._lines + 1) + record.count(b"\n")
        return b"".join(parts)

    def _records_in(self, document: bytes) -> Iterator[tuple[int, bytes]]:
        """Yields each record as JSON, after the number of the line that holds its message."""
        steps = re.findall(r"\[\]|\w+", self._reply.path)
        position, counted, line = 0, 0, self._raw_line
        for raw, holders in _walk(Raw(document), steps, []):
            written = bytes(raw)
            start, message = document.find(written, position), _MESSAGE_KEY.search(written)
            place = start + (message.end() if message else 0)
            line += document.count(b"\n", counted, place)
            position, counted = start + len(written), place
            yield line, msgspec.json.encode(self._reply.build(msgspec.json.decode(raw), holders))


def as_cited(text: bytes) -> bytes:
    """Returns a reply with the lines that citations go by: a record a line, if they share lines."""
    if not (reply := find_reply(text)):
        return text
    opener = ReplyOpener(reply)
    records = b"".join(opener.open_all([text]))
    return records if opener.is_renumbered else text


def _walk(
    raw: Raw, steps: list[str], holders: list[Members]
) -> Iterator[tuple[Raw, list[Members]]]:
    """Yields what stands at a path, as it is written, so that its line can be found."""
    if not steps:
        yield raw, holders
    elif steps[0] == "[]":
        for item in msgspec.json.decode(raw, type=list[Raw] | None) or ():
            yield from _walk(item, steps[1:], holders)
    elif steps[0] in (members := msgspec.json.decode(raw, type=Members)):
        yield from _walk(members[steps[0]], steps[1:], [*holders, members])


def _what_is_missing(document: bytes, found: int) -> str:
    ends = document[:2000] + document[-2000:]
    total = re.search(rb'"hits"\s*:\s*\{\s*"total"\s*:\s*(?:\{\s*"value"\s*:\s*)?(\d{1,18})', ends)
    if total and int(total[1]) > found:
        return f"the reply holds {found:,} of {int(total[1]):,} hits"
    if re.search(rb'"timed_out"\s*:\s*true', ends):
        return "the search timed out, so records may be missing"
    has_more = re.search(rb'"(?:[nN]extToken|nextPageToken)"\s*:\s*"[^"]', ends)
    return "the reply has a next page" if has_more else ""
