"""Alertmanager's API, version 2. It knows only the present, so a time range means nothing to it."""

import re
from datetime import datetime
from typing import Any

from msgspec import Struct, field

from shello.sources.alerts import AlertApi, SourceAlert, expression_in
from shello.sources.protocol import SourceQuery, SourceReply, names_reply, take_pages

_MATCHER = r"""(?:"(?:\\.|[^"\\])*+"|[^,])++"""


class _Status(Struct, rename="camel"):
    state: str = ""
    silenced_by: list[str] | None = None
    inhibited_by: list[str] | None = None

    def __str__(self) -> str:
        if self.state != "suppressed":
            return "firing"
        return "silenced" if self.silenced_by else "inhibited" if self.inhibited_by else "muted"


class _Alert(Struct, rename="camel"):
    labels: dict[str, str]
    starts_at: datetime
    annotations: dict[str, str] | None = None
    status: _Status = field(default_factory=_Status)
    generator_url: str = field(default="", name="generatorURL")


class _Matcher(Struct, rename="camel"):
    name: str
    value: str
    is_regex: bool = False
    is_equal: bool = True

    def __str__(self) -> str:
        operator = [["!=", "="], ["!~", "=~"]][self.is_regex][self.is_equal]
        return f'{self.name}{operator}"{self.value}"'


class _Silence(Struct, rename="camel"):
    matchers: list[_Matcher]
    status: _Status
    ends_at: str
    created_by: str = ""
    comment: str = ""

    def __str__(self) -> str:
        matchers = ", ".join(map(str, self.matchers))
        return f"{{{matchers}}} until {self.ends_at}, by {self.created_by}: {self.comment}"


class _ServerStatus(Struct, rename="camel"):
    version_info: dict[str, Any]


class Alertmanager(AlertApi):
    def alerts(self, query: SourceQuery) -> tuple[list[SourceAlert], str]:
        found = self.client.get("/api/v2/alerts", list[_Alert], _filters(query.text))
        alerts = [
            SourceAlert(
                self.client.name,
                one.labels.get("alertname", ""),
                str(one.status),
                one.starts_at,
                one.labels,
                one.annotations or {},
                expression_in(one.generator_url),
                one.generator_url,
            )
            for one in found
        ]
        return take_pages([alerts], query.limit, "alerts")

    def names(self, kind: str, query: SourceQuery) -> SourceReply:
        silences = self.client.get("/api/v2/silences", list[_Silence], _filters(query.text))
        active = (str(one) for one in silences if one.status.state == "active")
        return names_reply(active, query.limit, kind)

    def check(self) -> str:
        self.client.get("/api/v2/status", _ServerStatus)
        return "Alertmanager answers"


def _filters(text: str) -> dict[str, list[str]]:
    """The API takes each matcher as a parameter of its own."""
    inner = text[1:-1] if text.startswith("{") and text.endswith("}") else text
    return {"filter": [one.strip() for one in re.findall(_MATCHER, inner) if one.strip()]}
