"""An alert, which is untrusted text, and the services that know what is firing."""

from abc import abstractmethod
from datetime import UTC, datetime
from urllib.parse import parse_qs

import msgspec
from msgspec import Struct
from msgspec.structs import force_setattr

from shello.sources.protocol import SourceApi, SourceQuery, SourceReply

SUPPRESSED = "silenced", "inhibited", "muted"
# Where a scrape's own namespace clashes with a metric's, Prometheus renames the metric's.
_NAMESPACE_LABELS = "exported_namespace", "namespace", "kubernetes_namespace", "k8s_namespace_name"


class SourceAlert(Struct, frozen=True, omit_defaults=True):
    source: str
    name: str
    state: str  # firing, acknowledged, resolved, or one of `SUPPRESSED`
    since: datetime
    labels: dict[str, str] = {}
    annotations: dict[str, str] = {}
    expression: str = ""
    link: str = ""  # to what raised it. It is shown, and never opened.
    id: str = ""

    def __post_init__(self) -> None:
        # Go writes an unset time as the year 1, which no clock can count back from.
        if not 1970 <= self.since.year < datetime.max.year:
            force_setattr(self, "since", datetime.fromtimestamp(0, UTC))

    @property
    def severity(self) -> str:
        return self.labels.get("severity") or self.labels.get("urgency", "")

    @property
    def summary(self) -> str:
        return _first(self.annotations, "summary", "message", "description")

    @property
    def namespace(self) -> str:
        return _first(self.labels, *_NAMESPACE_LABELS)

    @property
    def runbook(self) -> str:
        return _first(self.annotations | self.labels, "runbook_url", "runbook", "playbook")


class AlertApi(SourceApi):
    """Unless the service has a query language of its own, a query lists its alerts."""

    @abstractmethod
    def alerts(self, query: SourceQuery) -> tuple[list[SourceAlert], str]:
        """Returns the open alerts, and why they are not all, if they are not."""

    def detailed(self, alert: SourceAlert) -> SourceAlert:
        """Returns the alert with whatever the list leaves out."""
        return alert

    def query(self, query: SourceQuery) -> SourceReply:
        return alerts_reply(*self.alerts(query))


def alerts_reply(alerts: list[SourceAlert], partial: str) -> SourceReply:
    data = b"".join(msgspec.json.encode(alert) + b"\n" for alert in alerts)
    return SourceReply(data, f"alerts: {len(alerts):,}", partial)


def expression_in(link: str) -> str:
    """Returns the PromQL in a link to Prometheus's graph page, or ""."""
    return parse_qs(link.partition("?")[2]).get("g0.expr", [""])[0]


def _first(fields: dict[str, str], *names: str) -> str:
    return next(filter(None, map(fields.get, names)), "")
