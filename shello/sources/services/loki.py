"""Loki's HTTP API. Log lines come back oldest first, and series as Prometheus gives them."""

import re
from collections.abc import Iterator
from operator import attrgetter
from typing import Annotated, Generic, NamedTuple, TypeVar

import msgspec
from msgspec import Meta, Raw, Struct

from shello.sources.client import Params, path_segment
from shello.sources.errors import SourceError
from shello.sources.protocol import SourceApi, SourceQuery, SourceReply, names_reply, take_pages
from shello.sources.rows import Record, exact_time, record_lines
from shello.sources.services.prometheus import sample_lines, step_for
from shello.sources.time_range import TimeRange, iso_time, time_range

T = TypeVar("T")
_PAGE_LINES = 5_000  # the default of max_entries_limit_per_query
_LOWER_PAGE_LIMIT = re.compile(r"max entries limit per query exceeded.*> ([1-9]\d*)\)")
_LOG_QUERY = re.compile(r"(?:[\s(]|#.*\n)*\{")  # any other gives numbers


class _Envelope(Struct, Generic[T]):
    status: str
    data: T | None = None
    warnings: list[str] | None = None


class _Value(Struct, array_like=True, gc=False):
    time: Annotated[str, Meta(pattern=r"^\d{1,19}$")]
    line: str


class _Stream(Struct):
    stream: dict[str, str]
    values: list[_Value]


class _Data(Struct, rename="camel"):
    result_type: str
    result: Raw


class _Entry(NamedTuple):
    time: int  # nanoseconds
    line: str
    labels: dict[str, str]

    def as_record(self) -> Record:
        return {"time": exact_time(self.time), "log": self.line, **self.labels}


class Loki(SourceApi):
    def query(self, query: SourceQuery) -> SourceReply:
        gaps: list[str] = []
        if not _LOG_QUERY.match(query.text):
            return self._series(query, gaps)
        entries, cut = take_pages(self._pages(query, gaps), query.limit, "lines")
        entries.reverse()
        data = record_lines(entry.as_record() for entry in entries)
        if cut:
            gaps.append(f"{cut}, so it starts at {iso_time(entries[0].time / 1e9)}")
        return SourceReply(data, f"lines: {len(entries):,}", "; ".join(dict.fromkeys(gaps)))

    def names(self, kind: str, query: SourceQuery) -> SourceReply:
        path, selector = "labels", query.text
        if kind == "values":
            label, _, selector = query.text.partition(" ")
            if not label:
                raise SourceError("Name the label whose values to list, such as namespace.")
            path = f"label/{path_segment(label)}/values"
        gaps: list[str] = []
        params = {**_bounds(query.range), "query": selector.strip() or None}
        names = self._call(path, params, _Envelope[list[str]], gaps)
        return names_reply(names or (), query.limit, kind, "; ".join(gaps))

    def check(self) -> str:
        labels = self._call("labels", _bounds(time_range()), _Envelope[list[str]], [])
        return f"Loki has {len(labels or ()):,} labels in the last hour"

    def _series(self, query: SourceQuery, gaps: list[str]) -> SourceReply:
        bounds, step = _bounds(query.range), query.step or step_for(query.range.seconds)
        if query.instant:
            data = self._data("query", {"query": query.text, "time": bounds["end"]}, gaps)
        else:
            data = self._data("query_range", {"query": query.text, **bounds, "step": step}, gaps)
        result, count = bytes(data.result), 1
        if data.result_type != "scalar":
            series = self.client.decode(result, list[dict[str, Raw]])
            if (count := min(len(series), query.limit)) < len(series):
                gaps.append(f"it has the first {count:,} of {len(series):,} series")
            result = sample_lines(series[:count])
        reply = {"status": "success", "data": _Data(data.result_type, Raw(result))}
        when = f"at {iso_time(query.range.end)}" if query.instant else f"every {step} s"
        summary = f"{count:,} series {when}"
        return SourceReply(msgspec.json.encode(reply) + b"\n", summary, "; ".join(gaps))

    def _pages(self, query: SourceQuery, gaps: list[str]) -> Iterator[list[_Entry]]:
        """Yields the entries, the newest first.

        A page may end among entries of one time, so those are left for the next page to bring.
        """
        params = {"query": query.text, "direction": "backward", **_bounds(query.range)}
        end, wanted, most = _bounds(query.range)["end"], query.limit + 1, _PAGE_LINES
        while end > _bounds(query.range)["start"]:
            size = min(wanted, most)
            try:
                page = self._entries({**params, "end": end, "limit": size}, gaps)
            except SourceError as error:
                if not (lower := _LOWER_PAGE_LIMIT.search(str(error))) or int(lower[1]) >= size:
                    raise
                most = int(lower[1])
                continue
            if not size <= len(page) < wanted:
                yield page
                return
            edge = page[-1].time
            if page[0].time == edge:
                gaps.append(f"Loki gives only {size:,} of the lines at {exact_time(edge)}")
                end = edge
            else:
                page, end = [entry for entry in page if entry.time > edge], edge + 1
            wanted -= len(page)
            yield page

    def _entries(self, params: Params, gaps: list[str]) -> list[_Entry]:
        result = bytes(self._data("query_range", params, gaps).result)
        entries: list[_Entry] = []
        for stream in self.client.decode(result, list[_Stream]):
            # `| json` makes labels of any name.
            labels = {k + "_label" * (k in ("time", "log")): v for k, v in stream.stream.items()}
            entries += (_Entry(int(one.time), one.line, labels) for one in stream.values)
        return sorted(entries, key=attrgetter("time"), reverse=True)

    def _data(self, path: str, params: Params, gaps: list[str]) -> _Data:
        if not (data := self._call(path, params, _Envelope[_Data], gaps)):
            raise self.client.error("answered with no data")
        return data

    def _call(
        self, path: str, params: Params, shape: type[_Envelope[T]], gaps: list[str]
    ) -> T | None:
        reply = self.client.get(f"/loki/api/v1/{path}", shape, params)
        gaps += reply.warnings or ()
        return reply.data


def _bounds(span: TimeRange) -> dict[str, int]:
    """Returns nanoseconds. Loki leaves out what is at `end`, but the user would not."""
    return {"start": round(span.start * 1e6) * 1000, "end": round(span.end * 1e6) * 1000 + 1}
