"""The table of the types of source. A service's module is imported only when it is used."""

from typing import Literal, NamedTuple

from shello.settings.schema import SourceTypeName


class SourceType(NamedTuple):
    """What is known of a service without importing it."""

    title: str
    implementation: str  # MODULE.CLASS, in `services/`
    holds: Literal["metrics", "logs", "traces", "alerts"]
    language: str  # tells a model how to write a query
    listings: dict[str, str]  # the kinds of name that it lists, each with what its query is
    default_limit: int
    max_limit: int
    default_url: str = ""
    needs_url: bool = True
    needs_query: bool = True
    token_prefix: str = "Bearer "  # before the token, in the Authorization header
    aws_service: str = ""  # the name that requests are signed for, if `aws_region` is set


_PROMETHEUS = SourceType(
    "Prometheus",
    "prometheus.Prometheus",
    "metrics",
    "PromQL",
    {"metrics": "[WORD or SELECTOR]", "labels": "[SELECTOR]", "values": "LABEL [SELECTOR]"},
    default_limit=2_000,
    max_limit=50_000,
    aws_service="aps",
)

SOURCE_TYPES: dict[SourceTypeName, SourceType] = {
    "prometheus": _PROMETHEUS,
    "thanos": _PROMETHEUS._replace(title="Thanos"),
    "mimir": _PROMETHEUS._replace(title="Mimir"),
    "victoriametrics": _PROMETHEUS._replace(title="VictoriaMetrics"),
}
