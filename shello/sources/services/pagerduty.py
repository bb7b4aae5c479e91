"""PagerDuty's REST API, version 2. Each open incident is an alert."""

import json
import re
from collections.abc import Iterator
from datetime import datetime
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from shello.sources.alerts import AlertApi, SourceAlert, expression_in
from shello.sources.client import Params, path_segment
from shello.sources.errors import SourceError
from shello.sources.protocol import SourceQuery, SourceReply, names_reply, take_pages
from shello.sources.time_range import iso_time

T = TypeVar("T")
PAGE = 100
MAX_RECORDS = 10_000  # offset and limit may add up to no more
_VERSION = {"accept": "application/vnd.pagerduty+json;version=2"}
_FILTERS = {
    "status": "statuses[]",
    "urgency": "urgencies[]",
    "service": "service_ids[]",
    "team": "team_ids[]",
}


class _Reference(Struct):
    id: str
    summary: str | None = None


class _Incident(Struct):
    id: Annotated[str, Meta(pattern=r"\w")]
    title: str
    status: str
    created_at: datetime
    urgency: str | None = None
    html_url: str | None = None
    service: _Reference | None = None


class _Body(Struct):
    details: Any = None


class _IncidentAlert(Struct):
    body: _Body | None = None


class PagerDuty(AlertApi):
    def alerts(self, query: SourceQuery) -> tuple[list[SourceAlert], str]:
        params: dict[str, Any] = {"statuses[]": ["triggered", "acknowledged"]}
        params |= _filters(query.text) | {"sort_by": "created_at:desc", "time_zone": "UTC"}
        if "resolved" in params["statuses[]"]:
            params |= {"since": iso_time(query.range.start), "until": iso_time(query.range.end)}
        else:  # by default it leaves out what has been open for over a month
            params["date_range"] = "all"
        pages = self._pages("/incidents", list[_Incident], params)
        incidents, partial = take_pages(pages, query.limit, "incidents")
        # One that opens between two pages pushes another onto both.
        return list(map(self._alert_of, {one.id: one for one in incidents}.values())), partial

    def detailed(self, alert: SourceAlert) -> SourceAlert:
        """Adds the details of the incident's first alert, where Alertmanager puts its labels."""
        path = f"/incidents/{path_segment(alert.id)}/alerts"
        first = next(self._pages(path, list[_IncidentAlert], {"sort_by": "created_at:asc"}))
        details = first[0].body.details if first and first[0].body else None
        if not isinstance(details, dict):
            return replace(alert, annotations=alert.annotations | _as_text({"details": details}))
        labels, annotations, link = _from_alertmanager(details.get("firing"))
        return replace(
            alert,
            labels=alert.labels | (labels or _as_text(details)),
            annotations=alert.annotations | annotations,
            expression=expression_in(link),
            link=link or alert.link,
        )

    def names(self, kind: str, query: SourceQuery) -> SourceReply:
        pages = self._pages(f"/{kind}", list[_Reference], {"query": query.text or None})
        found, partial = take_pages(pages, query.limit, kind)
        return names_reply((f"{one.id} {one.summary}" for one in found), query.limit, kind, partial)

    def check(self) -> str:
        next(self._pages("/incidents", list[_Incident], {}, size=1))
        return "PagerDuty lists its incidents"

    def _pages(self, path: str, shape: type[T], params: Params, size: int = PAGE) -> Iterator[T]:
        offset, key = 0, path.rpartition("/")[2]
        while offset + size <= MAX_RECORDS:
            paged = {**params, "limit": size, "offset": offset}
            body = self.client.request("GET", path, params=paged, headers=_VERSION)
            page = self.client.decode(body, dict[str, Any])
            yield self.client.decode(msgspec.json.encode(page.get(key)), shape)
            if not (page.get("more") and page[key]):
                return
            offset += len(page[key])
        raise self.client.error(f"lists at most {MAX_RECORDS:,} records")

    def _alert_of(self, incident: _Incident) -> SourceAlert:
        service = incident.service and incident.service.summary
        return SourceAlert(
            self.client.name,
            incident.title,
            "firing" if incident.status == "triggered" else incident.status,
            incident.created_at,
            _as_text({"service": service, "urgency": incident.urgency}),
            link=incident.html_url or "",
            id=incident.id,
        )


def _filters(text: str) -> dict[str, list[str]]:
    params: dict[str, list[str]] = {}
    for word in text.split():
        name, _, values = word.partition("=")
        if name not in _FILTERS or not values:
            example = "status=triggered,resolved urgency=high service=ID team=ID"
            raise SourceError(f"{word[:60]!r} is not a filter. They are written {example}")
        params.setdefault(_FILTERS[name], []).extend(values.split(","))
    return params


def _from_alertmanager(firing: Any) -> tuple[dict[str, str], dict[str, str], str]:
    """Returns the first alert's labels, annotations and link. Newer versions send JSON."""
    if isinstance(firing, str) and firing.startswith("Labels:"):
        first = firing.split("\nLabels:")[0]
        labels, _, annotations = first.partition("\nAnnotations:")
        link = re.search(r"(?m)^Source: (\S+)", first)
        pair = r"(?m)^ - (\S+) = (.*)"
        return (
            dict(re.findall(pair, labels)),
            dict(re.findall(pair, annotations)),
            link[1] if link else "",
        )
    try:
        alert = (json.loads(firing) if isinstance(firing, str) else firing)[0]
        return _as_text(alert["labels"]), _as_text(alert["annotations"]), str(alert["generatorURL"])
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return {}, {}, ""


def _as_text(fields: dict[str, Any]) -> dict[str, str]:
    return {name: str(value) for name, value in fields.items() if value not in (None, "")}
