"""Jaeger's query service: the API of its UI or, since 2.21 dropped most of that, its API v3."""

import re
from functools import cached_property
from typing import Any

import msgspec
from msgspec import Raw, Struct

from shello.sources.errors import SourceError
from shello.sources.protocol import (
    SourceApi,
    SourceQuery,
    SourceReply,
    json_lines,
    names_reply,
    reads_unchecked_json,
)
from shello.sources.rows import exact_time
from shello.sources.words import words_and_pairs

_TRACE_ID = re.compile(r"(?i)(?:trace_?id=)?([\da-f]{13,32})")
_NAMES_IN_V3 = {
    "service": "service_name",
    "operation": "operation_name",
    "minDuration": "duration_min",
    "maxDuration": "duration_max",
    "tags": "attributes",
}
_PARAMETERS = {name.lower(): name for name in _NAMES_IN_V3}


class _Problem(Struct):
    msg: str = ""


class _Traces(Struct):
    data: list[dict[str, Raw]] | None
    errors: list[_Problem] | None = None


class _Services(Struct):
    data: list[str] | None = None
    services: list[str] | None = None  # in v3


class _Operation(Struct):
    name: str


class _Operations(Struct):
    data: list[_Operation] | None = None
    operations: list[_Operation] | None = None  # in v3


class _Otlp(Struct, rename="camel"):
    resource_spans: list[dict[str, Any]] = []


class _V3Traces(Struct):
    result: _Otlp


class Jaeger(SourceApi):
    def query(self, query: SourceQuery) -> SourceReply:
        if trace_id := _TRACE_ID.fullmatch(query.text):
            return self._traces(f"/api/traces/{trace_id[1].lower()}", {}, None)
        search, (start, end) = _search_of(query.text), query.range
        if self._api == "/api":
            bounds = {"start": int(start * 1e6), "end": int(end * 1e6), "limit": query.limit}
            return self._traces("/api/traces", search | bounds, query.limit)
        return self._traces_of_v3(search, query)

    def names(self, kind: str, query: SourceQuery) -> SourceReply:
        if kind == "services":
            found = self.client.get(f"{self._api}/services", _Services)
            services = found.data or found.services or ()
            names = [name for name in services if query.text.lower() in name.lower()]
        elif service := query.text.removeprefix("service="):
            reply = self.client.get(f"{self._api}/operations", _Operations, {"service": service})
            names = [one.name for one in reply.data or reply.operations or ()]
        else:
            raise SourceError("Name the service whose operations to list.")
        return names_reply(sorted(set(names)), query.limit, kind)

    def check(self) -> str:
        found = self.client.get(f"{self._api}/services", _Services)
        return f"Jaeger knows {len(found.data or found.services or ()):,} services"

    @cached_property
    def _api(self) -> str:
        """The older one comes first, as Jaeger 1 has v3 in several shapes, or not at all."""
        try:
            is_json = self.client.request("GET", "/api/services").lstrip().startswith(b"{")
        except SourceError as error:
            if error.status != 404:
                raise
            is_json = False
        return "/api" if is_json else "/api/v3"

    def _traces(self, path: str, params: dict[str, Any], limit: int | None) -> SourceReply:
        reply = self.client.get(path, _Traces, params)
        traces = reply.data or []
        for trace in traces:
            spans = self.client.decode(bytes(trace.get("spans", b"[]")), list[Any])
            trace["spans"] = Raw(json_lines(spans))
        gaps = [one.msg for one in reply.errors or ()]
        return _reply(b'{"data":%s}\n' % json_lines(traces), len(traces), limit, gaps)

    @reads_unchecked_json
    def _traces_of_v3(self, search: dict[str, str], query: SourceQuery) -> SourceReply:
        start, end = (exact_time(int(time * 1e9)) for time in query.range)
        params = {_NAMES_IN_V3[name]: value for name, value in search.items()}
        params |= {"start_time_min": start, "start_time_max": end, "search_depth": str(query.limit)}
        try:
            named = {f"query.{name}": value for name, value in params.items()}
            groups = self.client.get("/api/v3/traces", _V3Traces, named).result.resource_spans
        except SourceError as error:
            if error.status != 404 or "no traces found" not in str(error).lower():
                raise
            groups = []
        ids = set[str]()
        for scope in (scope for group in groups for scope in group.get("scopeSpans", ())):
            ids.update(span.get("traceId") for span in scope.get("spans", ()))
            scope["spans"] = Raw(json_lines(scope.get("spans", ())))
        return _reply(b'{"resourceSpans":%s}\n' % json_lines(groups), len(ids), query.limit, [])


def _search_of(text: str) -> dict[str, str]:
    """Returns the parameters of a search. Any name that is not Jaeger's own is a tag's."""
    words, pairs = words_and_pairs(text)
    search, tags = dict(zip(["service"], words, strict=False)), {}
    for name, value in pairs.items():
        if own := _PARAMETERS.get(name.lower().replace("_", "")):
            search[own] = value
        else:
            tags[name] = value
    is_ambiguous = len(words) + ("service" in pairs) > 1 or (tags and "tags" in search)
    if is_ambiguous or "service" not in search:
        raise SourceError(
            "Give a trace id, or a search of one service, such as: "
            "service=web operation='GET /cart' minDuration=1s error=true"
        )
    return search | ({"tags": msgspec.json.encode(tags).decode()} if tags else {})


def _reply(data: bytes, count: int, limit: int | None, gaps: list[str]) -> SourceReply:
    if limit and count >= limit:  # Jaeger has neither pages nor a total
        gaps.append(f"there may be more traces than the limit of {limit:,}")
    indented = data.replace(b"\n{", b"\n {")  # at the margin, a brace would start a document
    return SourceReply(indented, f"traces: {count:,}", "; ".join(dict.fromkeys(gaps)))
