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
_MESSAGE_KEY = re.compile(rb'"(?:@?message|msg|log|stringValue|textPayload)"\s*:|^\[\s*"\d+",\s*')

Record = dict[str, Any]
Members = dict[str, Raw]


class ReplyError(ValueError):
    """The message says why a reply cannot be opened."""


class ReplyForm(NamedTuple):
    name: str
    signature: str  # a regular expression that its start holds
    path: str  # to the records, as in jq
    build: Callable[[Any, list[Members]], Record]  # from a record, and the objects that hold it


def _as_it_is(record: Any, _holders: list[Members]) -> Record:
    return record if isinstance(record, dict) else {"value": record}


def _from_loki(entry: list[Any], holders: list[Members]) -> Record:
    labels = msgspec.json.decode(holders[-1].get("stream", b"{}"))
    time, message, *more = entry
    return {"time": time, "message": message} | _without(
        "time", "message", fields=labels | next(iter(more), {})
    )


def _from_elasticsearch(hit: Record, _holders: list[Members]) -> Record:
    fields = {name: values[0] for name, values in hit.get("fields", {}).items() if values}
    return fields | hit.get("_source", {}) | {"_index": hit.get("_index")}


def _from_insights(row: list[Record], _holders: list[Members]) -> Record:
    return {cell["field"]: cell.get("value") for cell in row if cell["field"] != "@ptr"}


def _from_otlp(record: Record, holders: list[Members]) -> Record:
    resource = msgspec.json.decode(holders[-2].get("resource", b"{}"))
    body = _otlp_value(record.get("body", {}))
    time = int(record.get("timeUnixNano") or 0) or record.get("observedTimeUnixNano")
    own = {"time": time} | (body if isinstance(body, dict) else {"body": body})
    own |= _without("body", "attributes", "timeUnixNano", "observedTimeUnixNano", fields=record)
    return own | _without(*own, fields=otlp_attributes(resource) | otlp_attributes(record))


def otlp_attributes(holder: Record, key: str = "attributes") -> Record:
    """Returns OTLP's list of keys and typed values as a plain object."""
    return {pair["key"]: _otlp_value(pair.get("value", {})) for pair in holder.get(key, ())}


def _otlp_value(value: Record) -> Any:
    kind, inner = next(iter(value.items()), ("", None))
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
    ReplyForm("CloudWatch Logs", r'\A[^[]*"events"\s*:\s*\[' + _TIME_AND_TEXT, ".events[]", _as_it_is),
    ReplyForm(
        "CloudWatch Logs Insights",
        r'"results"\s*:\s*\[\s*\[\s*\{\s*"field"',
        ".results[]",
        _from_insights,
    ),
    ReplyForm(
        "Cloud Logging", r'\A\s*\{\s*"entries"\s*:\s*\[' + _TIME_AND_TEXT, ".entries[]", _as_it_is
    ),
    ReplyForm("a JSON array", r"\A\s*\[\s*\{" + _TIME_AND_TEXT, "[]", _as_it_is),
)
# These are no logs, but a query can read them as rows.
LISTS = (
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
    """Takes a reply's text, or several replies one after another, and gives JSON lines."""

    def __init__(self, reply: ReplyForm) -> None:
        self.lines = 0  # given so far
        self.is_renumbered = False  # whether any record has had to leave its own line
        self.remark = ""  # what the reply says is missing from it
        self._reply = reply
        self._held = bytearray()
        self._searched = 0
        self._raw_line = 1

    def feed(self, text: bytes) -> Iterator[bytes]:
        """A closing bracket at the end of a line ends a document, if the next starts flush left."""
        self._held += text
        while end := _NEXT_DOCUMENT.search(self._held, max(0, self._searched - 3)):
            yield self._open(bytes(self._held[: end.end()]))
            del self._held[: end.end()]
            self._searched = 0
        self._searched = len(self._held)
        if len(self._held) > MAX_BYTES:
            raise ReplyError(f"a reply of {self._reply.name} is over {MAX_BYTES // 10**6} MB")

    def finish(self) -> bytes:
        return self._open(bytes(self._held)) if self._held.strip() else b""

    def _open(self, document: bytes) -> bytes:
        steps = re.findall(r"\[\]|\w+", self._reply.path)
        parts, position, counted, line, found = [], 0, 0, self._raw_line, 0
        try:
            for raw, holders in _walk(Raw(document), steps, []):
                record = self._reply.build(msgspec.json.decode(raw), holders)
                start = document.find(raw, position)
                message = _MESSAGE_KEY.search(bytes(raw))
                place = start + (message.end() if message else 0)
                line += document.count(b"\n", counted, place)
                position, counted, found = start + len(raw), place, found + 1
                self.is_renumbered |= line <= self.lines
                parts.append(b"\n" * (line - self.lines - 1) + msgspec.json.encode(record) + b"\n")
                self.lines = max(line, self.lines + 1)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            said = "cut short" if "truncated" in str(error) else "not well formed"
            raise ReplyError(f"a reply of {self._reply.name} is {said}") from error
        self._raw_line += document.count(b"\n")
        self.remark = _what_is_missing(document, found)
        return b"".join(parts)


_NEXT_DOCUMENT = re.compile(rb"\}\n(?=\{)")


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
