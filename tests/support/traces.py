"""Made-up traces, and writers of the formats that they come in."""

import json
import random
from typing import NamedTuple

START = 1_930_000_000_000  # milliseconds


class Span(NamedTuple):
    trace: int
    id: int
    parent: int
    service: str
    name: str
    start: float  # milliseconds
    duration: float
    error: str = ""
    query: str = ""


def checkout(trace, *, items=2, charge=20, error="", skew=0):
    """Reads each item in turn, then charges the card while it asks for stock."""
    r = random.Random(trace)
    at, base = trace * 1000, trace * 1000
    charge += r.randrange(4)
    paid = at + 2 + 3 * items
    queries = [
        Span(trace, base + 9 + n, base + 2, "cart", "SELECT items", at + 2 + 3 * n, 3)._replace(
            query=f"SELECT * FROM items WHERE id = {r.randrange(999)}"
        )
        for n in range(items)
    ]
    return [
        Span(
            trace, base + 1, 0, "web", "POST /checkout", at, 3 * items + charge + 8, error and "500"
        ),
        Span(trace, base + 2, base + 1, "cart", "load", at + 1, 3 * items + 1),
        *queries,
        Span(trace, base + 3, base + 1, "web", "call payment", paid, charge + 2),
        Span(trace, base + 4, base + 3, "payment", "charge", paid + 1 + skew, charge, error),
        Span(trace, base + 5, base + 1, "stock", "reserve", paid, 10),
    ]


def checkouts(count, unusual=lambda n: {}):
    return [span for n in range(1, count + 1) for span in checkout(n, **unusual(n))]


def _by(spans, field):
    groups = {}
    for span in spans:
        groups.setdefault(getattr(span, field), []).append(span)
    return groups


def otlp(spans):
    def attribute(key, value):
        return [{"key": key, "value": {"stringValue": value}}] if value else []

    def written(span):
        return {
            "traceId": f"{span.trace:032x}",
            "spanId": f"{span.id:016x}",
            "parentSpanId": f"{span.parent:016x}" if span.parent else "",
            "name": span.name,
            "startTimeUnixNano": str(int((START + span.start) * 1000) * 1000),
            "endTimeUnixNano": str(int((START + span.start + span.duration) * 1000) * 1000),
            "attributes": attribute("db.statement", span.query),
            "status": {"code": 2, "message": span.error} if span.error else {},
        }

    return {
        "resourceSpans": [
            {
                "resource": {"attributes": attribute("service.name", service)},
                "scopeSpans": [{"spans": list(map(written, own))}],
            }
            for service, own in _by(spans, "service").items()
        ]
    }


def jaeger(spans):
    def written(span):
        parent = {"refType": "CHILD_OF", "spanID": f"{span.parent:016x}"}
        tags = {"error": bool(span.error), "db.statement": span.query}
        return {
            "traceID": f"{span.trace:032x}",
            "spanID": f"{span.id:016x}",
            "operationName": span.name,
            "references": [parent] if span.parent else [],
            "startTime": int((START + span.start) * 1000),
            "duration": int(span.duration * 1000),
            "tags": [{"key": key, "value": value} for key, value in tags.items() if value],
            "logs": [{"fields": [{"key": "message", "value": span.error}]}] if span.error else [],
            "processID": span.service,
        }

    traces = [
        {
            "spans": list(map(written, own)),
            "processes": {span.service: {"serviceName": span.service} for span in own},
        }
        for own in _by(spans, "trace").values()
    ]
    return {"data": traces, "errors": None}


def zipkin(spans):
    def written(span):
        tags = {"error": span.error, "sql.query": span.query}
        return {
            "traceId": f"{span.trace:032x}",
            "id": f"{span.id:016x}",
            **({"parentId": f"{span.parent:016x}"} if span.parent else {}),
            "name": span.name,
            "timestamp": int((START + span.start) * 1000),
            "duration": int(span.duration * 1000),
            "localEndpoint": {"serviceName": span.service},
            "tags": {key: value for key, value in tags.items() if value},
        }

    return [list(map(written, own)) for own in _by(spans, "trace").values()]


def _in_batches(spans, **options):
    batches = (spans[start : start + 11] for start in range(0, len(spans), 11))
    return "".join(json.dumps(otlp(batch), **options) + "\n" for batch in batches)


WRITERS = {
    "OTLP": lambda spans: json.dumps(otlp(spans)),
    "OTLP lines": _in_batches,
    "OTLP lines through jq": lambda spans: _in_batches(spans, indent=2),
    "Tempo": lambda spans: json.dumps({"batches": otlp(spans)["resourceSpans"]}, indent=2),
    "Jaeger": lambda spans: json.dumps(jaeger(spans), indent=4),
    "Jaeger sorted": lambda spans: json.dumps(jaeger(spans), sort_keys=True),
    "Zipkin": lambda spans: json.dumps(zipkin(spans), indent=2),
}
