"""The search API of OpenSearch, and of Elasticsearch 7.9 and later.

It opens no scroll or point in time, so it leaves nothing on the server and needs only to read.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct, field

from shello.sources.client import path_segment
from shello.sources.errors import SourceError
from shello.sources.protocol import (
    SourceApi,
    SourceQuery,
    SourceReply,
    names_reply,
    reads_unchecked_json,
    take_pages,
)
from shello.sources.rows import Record, record_lines
from shello.sources.services.aggregations import AggregationTable
from shello.sources.time_range import DEFAULT_SECONDS, iso_time
from shello.text import clip

_PAGE_HITS = 5_000
_MAX_UNPAGED_HITS = 10_000  # the default of index.max_result_window
_TIME_FIELDS = "@timestamp", "timestamp", "time", "startTime", "observedTimestamp"
# An API starts with `_`, and would take `_search` for a name: POST /_scripts/_search writes.
_INDEX = re.compile(r'[^_\s\\/?#"<>|][^\s\\/?#"<>|]*')
_OWN_ORDER = "sort", "from", "search_after", "collapse", "rescore"


class _Capability(Struct):
    indices: list[str] | None = None  # only where they differ


class _Fields(Struct):
    fields: dict[str, dict[str, _Capability]]  # by name, then by type
    indices: list[str] = []


class _Named(Struct):
    name: str


class _Resolved(Struct):
    indices: list[_Named]
    aliases: list[_Named] = []
    data_streams: list[_Named] = []


class _Hit(Struct, gc=False):
    index: str = field(name="_index")
    id: str = field(name="_id", default="")
    source: dict[str, Any] = field(name="_source", default={})
    fields: dict[str, list[Any]] = {}
    sort: list[Any] = []

    def as_record(self) -> Record:
        asked = {name: one[0] if len(one) == 1 else one for name, one in self.fields.items()}
        return {**self.source, **asked, "_index": self.index}


class _Total(Struct):
    value: int = 0


class _Hits(Struct):
    hits: list[_Hit]
    total: _Total = field(default_factory=_Total)


class _Failure(Struct):
    reason: dict[str, Any] = {}


class _Shards(Struct):
    total: int = 0
    failed: int = 0
    failures: list[_Failure] = []

    @property
    def reason(self) -> str:
        return next((str(one.reason.get("reason")) for one in self.failures), "")


class _Result(Struct):
    hits: _Hits
    timed_out: bool = False
    shards: _Shards = field(name="_shards", default_factory=_Shards)
    clusters: dict[str, Any] = field(name="_clusters", default={})
    aggregations: dict[str, Any] = {}

    def gaps(self) -> Iterator[str]:
        if self.timed_out:
            yield "the search timed out"
        if self.shards.failed:
            why = clip(self.shards.reason, 200)
            yield f"{self.shards.failed} of {self.shards.total} shards failed ({why})"
        if any(self.clusters.get(state) for state in ("skipped", "partial", "failed")):
            yield "a remote cluster did not answer in full"


class _TimeField(NamedTuple):
    name: str
    has_nanoseconds: bool

    def between(self, **milliseconds: int) -> dict[str, Any]:
        return {"range": {self.name: {**milliseconds, "format": "epoch_millis"}}}

    def newest_first(self) -> dict[str, Any]:
        unit = {"numeric_type": "date_nanos"} if self.has_nanoseconds else {}
        return {self.name: {"order": "desc", "unmapped_type": "date", **unit}}

    def milliseconds_of(self, hit: _Hit) -> int:
        return int(hit.sort[0]) // (10**6 if self.has_nanoseconds else 1)


class _Search(NamedTuple):
    """One query, with what has been found missing from its answer."""

    path: str
    body: dict[str, Any]
    filters: list[dict[str, Any]]
    gaps: list[str]


class OpenSearch(SourceApi):
    def query(self, query: SourceQuery) -> SourceReply:
        body = _body_of(query.text)
        search = _Search(self._path_of(query), body, [], [])
        if time_field := self._time_field(search):
            start, end = (int(time * 1000) for time in query.range)
            search.filters.append(time_field.between(gte=start, lt=end + 1))
            if query.range.seconds == DEFAULT_SECONDS and _has_range(query.text, time_field.name):
                search.gaps.append("its own time range is cut to one hour; widen that with since")
        if "terminate_after" in body:
            search.gaps.append("terminate_after may have ended it early")
        if "aggs" in body or "aggregations" in body:
            data, summary = self._aggregate(search, query.limit)
        else:
            data, summary = self._find(search, time_field, query.limit)
        summary += f" by {time_field.name}" if time_field else " of any time, with no time field"
        return SourceReply(data, summary, "; ".join(dict.fromkeys(search.gaps)))

    def names(self, kind: str, query: SourceQuery) -> SourceReply:
        if kind == "fields":
            fields = self._fields(self._path_of(query), "*").fields
            lines = (
                f"{name} {'|'.join(types)}"
                for name, types in sorted(fields.items())
                if query.text.lower() in name.lower() and name[:1] != "_" and "object" not in types
            )
            return names_reply(lines, query.limit, kind)
        word = query.text
        pattern = f"*{word}*" if word and "*" not in word else word or query.indices or "*"
        found = self.client.get(f"/_resolve/index/{_checked(pattern)}", _Resolved)
        names = [f"{one.name} (data stream)" for one in found.data_streams]
        names += (f"{one.name} (alias)" for one in found.aliases)
        return names_reply([*names, *(one.name for one in found.indices)], query.limit, kind)

    def check(self) -> str:
        pattern = self.client.config.index
        found = self._fields(f"/{_checked(pattern)}", "@timestamp")
        return f"{self.client.type.title} has {len(found.indices):,} indices that match {pattern}"

    def _path_of(self, query: SourceQuery) -> str:
        return f"/{_checked(query.indices or self.client.config.index)}"

    def _fields(self, path: str, names: str, **more: str) -> _Fields:
        return self.client.get(f"{path}/_field_caps", _Fields, {"fields": names, **more})

    def _time_field(self, search: _Search) -> _TimeField | None:
        """Returns the date field that most of the indices have, and notes those that lack it."""
        named = self.client.config.time_field
        for names in [named] if named else [",".join(_TIME_FIELDS), "*"]:
            found = self._fields(search.path, names, include_unmapped="true")
            if not (found.indices or found.fields):
                raise self.client.error("has no index that matches", search.path[1:])
            lacking = {
                name: types.get("unmapped", _Capability()).indices or []
                for name, types in found.fields.items()
                if "date" in types or "date_nanos" in types
            }
            if lacking:
                name = min(lacking, key=lambda one: (len(lacking[one]), _time_rank(one), one))
                if others := [index for index in lacking[name] if index[:1] != "."]:
                    listed = clip(", ".join(others), 200)
                    search.gaps.append(f"indices with no {name} were not searched ({listed})")
                return _TimeField(name, "date_nanos" in found.fields[name])
        if named:
            raise self.client.error("has no date field named", named, "Check its time_field.")
        return None

    @reads_unchecked_json
    def _aggregate(self, search: _Search, limit: int) -> tuple[bytes, str]:
        if search.body.get("size"):
            search.gaps.append("its hits are left out; ask for them without aggs")
        result = self._send(search, size=0, track_total_hits=True)
        table = AggregationTable(result.aggregations)
        rows, cut = take_pages([table.rows], limit, "rows")
        search.gaps.extend(filter(None, [*table.gaps, cut]))
        return table.written(rows), f"rows: {len(rows):,}, from {result.hits.total.value:,} hits"

    def _find(self, search: _Search, time: _TimeField | None, limit: int) -> tuple[bytes, str]:
        size = search.body.get("size", limit)
        if not isinstance(size, int) or size < 0:
            raise SourceError("The query's size is not a count.")
        limit = min(limit, size)
        if not time or not limit or any(key in search.body for key in _OWN_ORDER):
            result = self._send(search, size=min(limit, _MAX_UNPAGED_HITS), track_total_hits=True)
            hits, total = result.hits.hits, result.hits.total.value
            if limit and total > len(hits):
                search.gaps.append(f"it has {len(hits):,} of {total:,} hits")
        else:
            hits, total = self._latest(search, time, limit)
        if not limit:
            return record_lines([{"count": total}]), f"hits: {total:,}"
        return record_lines(hit.as_record() for hit in hits), f"hits: {len(hits):,}"

    @reads_unchecked_json
    def _latest(self, search: _Search, time: _TimeField, limit: int) -> tuple[list[_Hit], int]:
        """Returns the latest hits, oldest first, and how many there are in all."""
        size, order = min(limit, _PAGE_HITS), [time.newest_first()]
        first = self._send(search, size=size, sort=order, track_total_hits=True).hits
        pages = self._pages(search, time, first.hits, min(limit, first.total.value))
        hits, cut = take_pages(pages, limit, "hits")
        hits.sort(key=lambda hit: hit.sort[0])  # stable, so those of one time stay as written
        if hits and len(hits) < first.total.value:
            start = iso_time(time.milliseconds_of(hits[0]) / 1000)
            kept = f"it has the latest {len(hits):,} of {first.total.value:,} hits, from {start}"
            search.gaps.append(kept)
        search.gaps.extend(filter(None, [cut]))
        return hits, first.total.value

    def _pages(
        self, search: _Search, time: _TimeField, page: list[_Hit], wanted: int
    ) -> Iterator[list[_Hit]]:
        """Each page starts again at the last one's millisecond, without the hits that it had."""
        had = defaultdict[int, list[_Hit]](list)
        while page:
            yield page
            if (wanted := wanted - len(page)) <= 0:
                return
            for hit in page:
                had[time.milliseconds_of(hit)].append(hit)
            edge = time.milliseconds_of(page[-1])
            rest = [*search.filters, time.between(lt=edge + 1), _other_than(had[edge])]
            size, order = min(wanted, _PAGE_HITS), [time.newest_first()]
            page = self._send(
                search._replace(filters=rest), size=size, sort=order, track_total_hits=False
            ).hits.hits

    def _send(self, search: _Search, **options: Any) -> _Result:
        own = search.body.get("query", {"match_all": {}})
        body = {
            "timeout": f"{self.client.config.timeout * 800}ms",  # to get a part, before we hang up
            **search.body,
            "query": {"bool": {"must": [own], "filter": search.filters}},
            **options,
        }
        result = self.client.post(f"{search.path}/_search", _Result, body)
        # A bad query is answered with 200 if any shard has nothing in the range to try it on.
        if result.shards.failed and not (result.hits.hits or result.hits.total.value):
            raise self.client.error("failed", result.shards.reason)
        search.gaps.extend(result.gaps())
        return result


def _checked(pattern: str) -> str:
    """Returns a list of indices as one part of a path, or raises."""
    names = [name.strip() for name in pattern.split(",")]
    if wrong := [name for name in names if not _INDEX.fullmatch(name)]:
        raise SourceError(f"{clip(wrong[0], 80)!r} is not the name or pattern of an index.")
    return path_segment(",".join(names))


def _body_of(text: str) -> dict[str, Any]:
    if not text.startswith("{"):
        return {"query": {"query_string": {"query": text, "analyze_wildcard": True}}}
    try:
        return msgspec.json.decode(text.encode(errors="replace"), type=dict[str, Any])
    except (msgspec.DecodeError, RecursionError) as error:
        raise SourceError(f"The query starts as a JSON body, but is none: {error}.") from None


def _has_range(text: str, name: str) -> bool:
    return bool(
        re.search(rf'(?<![\w.]){re.escape(name)}(?::\s*[\[{{<>]|"\s*:\s*\{{\s*"[gl]t)', text)
    )


def _time_rank(name: str) -> int:
    return _TIME_FIELDS.index(name) if name in _TIME_FIELDS else len(_TIME_FIELDS)


def _other_than(hits: list[_Hit]) -> dict[str, Any]:
    ids = defaultdict(list)  # an id is unique only within its index
    for hit in hits:
        ids[hit.index].append(hit.id)
    each = [
        {"bool": {"filter": [{"term": {"_index": index}}, {"ids": {"values": own}}]}}
        for index, own in ids.items()
    ]
    return {"bool": {"must_not": each}}
