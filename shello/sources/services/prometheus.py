"""Prometheus's HTTP API, which Thanos, Mimir, VictoriaMetrics and Amazon's service share."""

import math
import re
from datetime import datetime
from typing import Any, Generic, TypeVar

import msgspec
from msgspec import Raw, Struct

from shello.sources.alerts import AlertApi, SourceAlert
from shello.sources.client import Params, path_segment
from shello.sources.errors import SourceError
from shello.sources.protocol import (
    SourceQuery,
    SourceReply,
    json_lines,
    names_reply,
    take_pages,
)
from shello.sources.time_range import iso_time

T = TypeVar("T")
POINTS = 240  # for each series, unless a step is given
MAX_GET_CHARS = 2_000  # many proxies let only GET through, and most refuse a long address
_STEPS = 5, 15, 30, 60, 120, 300, 600, 900, 1800, 3600


class _Envelope(Struct, Generic[T], rename="camel"):
    status: str
    data: T | None = None
    error: str = ""
    warnings: list[str] | None = None
    infos: list[str] | None = None
    is_partial: bool = False  # VictoriaMetrics

    @property
    def partial(self) -> str:
        """A warning is how Thanos says that a store was down. PromQL's own are only advice."""
        gaps = [one for one in self.warnings or () if not one.startswith("PromQL ")]
        return "; ".join(gaps + ["some of the servers did not answer"] * self.is_partial)


class _Data(Struct, rename="camel"):
    result_type: str
    result: Raw


class _RuleAlert(Struct, rename="camel"):
    state: str
    active_at: datetime
    labels: dict[str, str] = {}
    annotations: dict[str, str] | None = None


class _Rule(Struct):
    name: str
    query: str
    alerts: list[_RuleAlert] | None = None


class _RuleGroup(Struct):
    rules: list[_Rule] | None = None


class _Rules(Struct):
    groups: list[_RuleGroup] | None = None


class Prometheus(AlertApi):
    def query(self, query: SourceQuery) -> SourceReply:
        (start, end), step = query.range, query.step or step_for(query.range.seconds)
        if not query.instant:
            # Counted back from the end, so that the last point is the latest value.
            times = {"start": f"{end - (end - start) // step * step:.0f}", "end": f"{end:.0f}"}
            try:
                params = {"query": query.text, **times, "step": step}
                return self._series("query_range", params, query.limit, f"every {step} s")
            except SourceError as error:
                if "for range query, must be" not in str(error):  # as of `up[5m]`
                    raise
        params = {"query": query.text, "time": f"{end:.3f}"}
        reply = self._series("query", params, query.limit, f"at {iso_time(end)}")
        return reply._replace(covers_range=False)

    def names(self, kind: str, query: SourceQuery) -> SourceReply:
        path, selector, word = "labels", query.text, ""
        if kind == "metrics":
            path = "label/__name__/values"
            selector, word = (selector, "") if "{" in selector else ("", selector.lower())
        elif kind == "values":
            label, _, selector = query.text.partition(" ")
            if not label:
                raise SourceError("Name the label whose values to list, such as job.")
            path = f"label/{path_segment(label)}/values"
        start, end = (f"{time:.0f}" for time in query.range)
        params = {"start": start, "end": end, "match[]": selector.strip() or None}
        reply = self._call(path, params, _Envelope[list[str]])
        names = (name for name in reply.data or () if word in name.lower())
        return names_reply(names, query.limit, kind, reply.partial)

    def alerts(self, query: SourceQuery) -> tuple[list[SourceAlert], str]:
        reply = self._call("rules", {"type": "alert"}, _Envelope[_Rules])
        groups = (reply.data and reply.data.groups) or ()
        rules = [rule for group in groups for rule in group.rules or ()]
        if not rules:  # where another program evaluates them, an empty list would mislead
            raise self.client.error("has no alerting rules", advice="Add Alertmanager as a source.")
        alerts = [
            SourceAlert(
                self.client.name,
                rule.name,
                one.state,
                one.active_at,
                one.labels,
                one.annotations or {},
                rule.query,
            )
            for rule in rules
            for one in rule.alerts or ()
            if one.state == "firing"
        ]
        alerts, cut = take_pages([alerts], query.limit, "alerts")
        return alerts, cut or reply.partial

    def check(self) -> str:
        self._call("query", {"query": "vector(1)"}, _Envelope[_Data])
        return f"{self.client.type.title} answers queries"

    def _series(self, path: str, params: Params, limit: int, when: str) -> SourceReply:
        reply = self._call(path, params, _Envelope[_Data])
        if reply.data is None:
            raise self.client.error("answered with no data")
        gaps, result, count = [reply.partial], bytes(reply.data.result), 1
        if reply.data.result_type in ("matrix", "vector"):
            series = self.client.decode(result, list[dict[str, Raw]]) if result != b"null" else []
            if len(series) > limit:
                gaps.append(f"it has the first {limit:,} of {len(series):,} series")
            count, result = min(len(series), limit), sample_lines(series[:limit])
        notes = {"warnings": reply.warnings, "infos": reply.infos}
        head: dict[str, Any] = {"status": "success"} | {k: v for k, v in notes.items() if v}
        head["data"] = {"resultType": reply.data.result_type, "result": Raw(result)}
        data = msgspec.json.encode(head) + b"\n"
        return SourceReply(data, f"{count:,} series {when}", "; ".join(filter(None, gaps)))

    def _call(self, path: str, params: Params, shape: type[_Envelope[T]]) -> _Envelope[T]:
        if len(params.get("query", "")) > MAX_GET_CHARS:
            body = self.client.request("POST", f"/api/v1/{path}", form=params)
        else:
            body = self.client.request("GET", f"/api/v1/{path}", params=params)
        reply = self.client.decode(body, shape)
        if reply.status != "success":
            raise self.client.error("failed", reply.error)
        return reply


def step_for(seconds: float) -> int:
    """Returns a round number of seconds that gives a range at most `POINTS` points."""
    least = seconds / POINTS
    return next((step for step in _STEPS if step >= least), math.ceil(least / 3600) * 3600)


def sample_lines(series: list[dict[str, Raw]]) -> bytes:
    """Returns the series as JSON, with a line for each one's labels and for each sample."""
    for one in series:
        if "values" in one:
            samples = re.sub(rb"\s+", b"", bytes(one["values"]))
            one["values"] = Raw(samples.replace(b"],[", b"],\n[").replace(b"[[", b"[\n[", 1))
    return json_lines(series) if series else b"[]"
