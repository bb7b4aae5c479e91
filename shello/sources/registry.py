"""The table of the types of source. A service's module is imported only when it is used."""

from typing import Literal, NamedTuple

from shello.settings.schema import SourceTypeName


class SourceType(NamedTuple):
    """What is known of a service without importing it."""

    title: str
    implementation: str  # MODULE.CLASS, in `services/`
    holds: Literal["metrics", "logs", "traces", "alerts", "web"]
    language: str  # tells a model how to write a query
    listings: dict[str, str]  # the kinds of name that it lists, each with what its query is
    default_limit: int
    max_limit: int
    default_url: str = ""
    needs_url: bool = True
    needs_query: bool = True
    has_indices: bool = False  # or log groups, among which a query may choose
    max_query_chars: int = 50_000
    token_header: str = "authorization"
    token_prefix: str = "Bearer "  # before the token, in that header
    aws_service: str = ""  # the name that requests are signed for, if `aws_region` is set


_PROMETHEUS = SourceType(
    "Prometheus",
    "prometheus.Prometheus",
    "metrics",
    "PromQL",
    {"metrics": "[WORD or SELECTOR]", "labels": "[SELECTOR]", "values": "LABEL [SELECTOR]"},
    default_limit=10_000,
    max_limit=100_000,
    aws_service="aps",
)
_OPENSEARCH = SourceType(
    "OpenSearch",
    "opensearch.OpenSearch",
    "logs",
    "a Lucene query string, or a JSON search body, whose aggs come back as rows",
    {"indices": "[PATTERN]", "fields": "[WORD]"},
    default_limit=5_000,
    max_limit=100_000,
    has_indices=True,
    aws_service="es",
)
_SEARXNG = SourceType(
    "SearXNG",
    "web_search.SearXng",
    "web",
    "words to search the web for. They are sent outside, so name nothing private",
    {},
    default_limit=8,
    max_limit=20,
    max_query_chars=400,  # Brave's and Tavily's own limit
)

SOURCE_TYPES: dict[SourceTypeName, SourceType] = {
    "prometheus": _PROMETHEUS,
    "thanos": _PROMETHEUS._replace(title="Thanos"),
    "mimir": _PROMETHEUS._replace(title="Mimir"),
    "victoriametrics": _PROMETHEUS._replace(title="VictoriaMetrics"),
    "loki": SourceType(
        "Loki",
        "loki.Loki",
        "logs",
        "LogQL",
        {"labels": "[SELECTOR]", "values": "LABEL [SELECTOR]"},
        default_limit=5_000,
        max_limit=100_000,
    ),
    "opensearch": _OPENSEARCH,
    "elasticsearch": _OPENSEARCH._replace(title="Elasticsearch"),
    "cloudwatch_logs": SourceType(
        "CloudWatch Logs",
        "cloudwatch_logs.CloudWatchLogs",
        "logs",
        "Logs Insights QL",
        {"groups": "[WORD]", "fields": "[WORD]"},
        default_limit=5_000,
        max_limit=50_000,
        needs_url=False,
        has_indices=True,
    ),
    "cloudwatch_metrics": SourceType(
        "CloudWatch",
        "cloudwatch_metrics.CloudWatchMetrics",
        "metrics",
        "NAMESPACE METRIC [DIMENSION=VALUE …] [STATISTIC], a Metrics Insights SELECT, SEARCH(…), "
        "or MetricDataQueries as JSON",
        {"metrics": "[NAMESPACE [METRIC] [DIMENSION=VALUE …]]"},
        default_limit=500,
        max_limit=5_000,
        needs_url=False,
    ),
    "jaeger": SourceType(
        "Jaeger",
        "jaeger.Jaeger",
        "traces",
        "a trace id, or service=NAME [operation=NAME] [minDuration=1s] [TAG=VALUE …]",
        {"services": "[WORD]", "operations": "SERVICE"},
        default_limit=200,
        max_limit=5_000,
    ),
    "alertmanager": SourceType(
        "Alertmanager",
        "alertmanager.Alertmanager",
        "alerts",
        'nothing, or matchers such as severity="critical",team=~"db|web"',
        {"silences": "[MATCHERS]"},
        default_limit=2_000,
        max_limit=50_000,
        needs_query=False,
        aws_service="aps",
    ),
    "pagerduty": SourceType(
        "PagerDuty",
        "pagerduty.PagerDuty",
        "alerts",
        "nothing, or filters such as status=resolved urgency=high service=ID team=ID",
        {"services": "[WORD]", "teams": "[WORD]"},
        default_limit=500,
        max_limit=2_000,
        default_url="https://api.pagerduty.com",
        needs_query=False,
        token_prefix="Token token=",
    ),
    "searxng": _SEARXNG,
    "brave": _SEARXNG._replace(
        title="Brave Search",
        implementation="web_search.Brave",
        default_url="https://api.search.brave.com",
        token_header="x-subscription-token",
        token_prefix="",
    ),
    "tavily": _SEARXNG._replace(
        title="Tavily", implementation="web_search.Tavily", default_url="https://api.tavily.com"
    ),
}
