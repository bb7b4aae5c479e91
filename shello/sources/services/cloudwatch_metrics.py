"""CloudWatch's metrics, through GetMetricData. A reply is a table with a sample on each line."""

import math
import re
import shlex
import time
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

import msgspec

from shello.sources.errors import SourceError
from shello.sources.protocol import (
    SourceApi,
    SourceQuery,
    SourceReply,
    names_reply,
    reads_unchecked_json,
    take_pages,
)
from shello.sources.rows import Record, series_table
from shello.sources.services.aws import AwsApi
from shello.sources.services.prometheus import step_for
from shello.sources.time_range import iso_time
from shello.sources.words import words_and_pairs

MAX_SAMPLES = 500_000

_DAY = 86_400
_FINEST_PERIODS = (63 * _DAY, 3600), (15 * _DAY, 300)  # of the data that is older than this
_EXPRESSION = re.compile(r"(?i)select\s|\w+\s*\(")
_STATISTICS = {one.lower(): one for one in ("Average", "Sum", "Minimum", "Maximum", "SampleCount")}

_Series = dict[tuple[str, str], list[tuple[datetime, float]]]  # by id and label


class CloudWatchMetrics(SourceApi):
    @reads_unchecked_json
    def query(self, query: SourceQuery) -> SourceReply:
        period, gaps = _period_of(query), list[str]()
        start, end = (datetime.fromtimestamp(moment, UTC) for moment in query.range)
        asked = {"MetricDataQueries": _queries(query.text, period), "StartTime": start}
        pages = self._aws.pages("get_metric_data", "NextToken", **asked, EndTime=end)
        samples, cut = take_pages(
            (list(_samples(one, gaps)) for one in pages), MAX_SAMPLES, "samples"
        )
        series: _Series = {}
        for key, moment, value in sorted(samples, key=lambda sample: sample[1]):
            series.setdefault(key, []).append((moment, value))
        if len(series) > query.limit:
            gaps.append(f"it has {query.limit:,} of {len(series):,} series")
            series = dict(list(series.items())[: query.limit])
        if query.instant:
            series = {key: points[-1:] for key, points in series.items()}
        summary = f"{len(series):,} series"
        if not series:
            summary += " (a metric is found only by all of its dimensions)"
        partial = "; ".join(dict.fromkeys(filter(None, [*gaps, cut])))
        return SourceReply(series_table(list(_rows(series))), summary, partial)

    @reads_unchecked_json
    def names(self, kind: str, query: SourceQuery) -> SourceReply:
        words, dimensions = words_and_pairs(query.text)
        asked: dict[str, Any] = dict(zip(("Namespace", "MetricName"), words, strict=False))
        asked |= {"Dimensions": _dimensions(dimensions)} if dimensions else {}
        pages = self._aws.pages("list_metrics", "NextToken", **asked)
        each = (list(map(_as_query, page.get("Metrics", ()))) for page in pages)
        names, cut = take_pages(each, query.limit, kind)
        return names_reply(sorted(set(names)), query.limit, kind, cut)

    @reads_unchecked_json
    def check(self) -> str:
        self._aws.call("list_metrics", Namespace="AWS/Usage", MetricName="CallCount")
        return f"CloudWatch answers in {self._aws.region}"

    @cached_property
    def _aws(self) -> AwsApi:
        return AwsApi(self.client, "cloudwatch")


def _period_of(query: SourceQuery) -> int:
    """CloudWatch gives nothing, and no error, for a period that is finer than it has kept."""
    age = time.time() - query.range.start
    finest = next((period for kept, period in _FINEST_PERIODS if age > kept), 60)
    return math.ceil((query.step or step_for(query.range.seconds)) / finest) * finest


def _queries(text: str, period: int) -> Any:
    if text[0] in "[{":
        try:
            given = msgspec.json.decode(text.encode(errors="replace"))
        except (msgspec.DecodeError, RecursionError) as error:
            raise SourceError(f"The query starts as JSON, but is none: {error}.") from None
        return given if isinstance(given, list) else given.get("MetricDataQueries", [given])
    if _EXPRESSION.match(text):
        return [{"Id": "value", "Expression": text, "Period": period}]
    words, dimensions = words_and_pairs(text)
    if not 2 <= len(words) <= 3:
        raise SourceError("Name a metric as in: AWS/EC2 CPUUtilization InstanceId=i-0abc Maximum")
    namespace, name, statistic = (*words, "Average")[:3]
    statistic = _STATISTICS.get(statistic.lower(), statistic)
    metric = {"Namespace": namespace, "MetricName": name, "Dimensions": _dimensions(dimensions)}
    stat = {"Metric": metric, "Period": period, "Stat": statistic}
    return [{"Id": "value", "Label": f"{name} {statistic}", "MetricStat": stat}]


def _dimensions(pairs: dict[str, str]) -> list[dict[str, str]]:
    return [{"Name": name, "Value": value} for name, value in pairs.items()]


def _as_query(metric: Record) -> str:
    pairs = (f"{one['Name']}={one['Value']}" for one in metric.get("Dimensions", ()))
    return shlex.join([metric["Namespace"], metric["MetricName"], *pairs])


def _samples(page: Record, gaps: list[str]) -> Iterator[tuple[tuple[str, str], datetime, float]]:
    results = page.get("MetricDataResults", ())
    for holder in (page, *results):
        gaps += (f"{one.get('Code')}: {one.get('Value')}" for one in holder.get("Messages", ()))
    for result in results:
        key, status = (result["Id"], result.get("Label") or result["Id"]), result.get("StatusCode")
        # Every page but the last is PartialData.
        if status != "Complete" and not (status == "PartialData" and page.get("NextToken")):
            gaps.append(f"{key[1]}: {status}")
        points = zip(result.get("Timestamps", ()), result.get("Values", ()), strict=False)
        yield from ((key, moment, value) for moment, value in points)


def _rows(series: _Series) -> Iterator[Record]:
    """The series of one query are peers, with its id for their metric's name."""
    sizes, labels = Counter(key[0] for key in series), Counter(key[1] for key in series)
    for (query_id, label), points in series.items():
        is_own_name = sizes[query_id] == labels[label] == 1
        names = {"metric": label} if is_own_name else {"metric": query_id, "label": label}
        for moment, value in points:
            yield {"time": iso_time(moment.timestamp()), **names, "value": value}
