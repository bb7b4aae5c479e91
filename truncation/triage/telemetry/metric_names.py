"""Tells what a series measures, and of whom, by its name and labels."""

import re
from enum import Enum
from functools import lru_cache
from itertools import pairwise

from truncation.series.series import Series
from truncation.triage.observations import Subject
from truncation.triage.telemetry.subjects import SubjectNames


class MetricKind(Enum):
    """Each value is how a reason calls it."""

    THROTTLING = "CPU throttling"
    CPU = "CPU use"
    MEMORY = "memory use"
    DISK = "disk use"
    LATENCY = "latency"
    ERRORS = "error rate"
    RESTARTS = "count of restarts"
    SUCCESS = "success rate"
    NETWORK = "network activity"
    TRAFFIC = "request rate"
    OTHER = "metric"


# The first that matches a name's words holds. None is for what is set, or is what is left over.
_MEASURES = (
    (
        None,
        r"limits?|quota|capacity|idle|free|avail\w*|bucket|spec|info|created|(?:start|up) ?time",
    ),
    (MetricKind.RESTARTS, r"restarts?"),
    (MetricKind.THROTTLING, r"throttl\w*|cfs(?! periods)"),
    (MetricKind.CPU, r"cpu\w*"),
    (MetricKind.MEMORY, r"mem|memory|rss|heap"),
    (MetricKind.NETWORK, r"net|network|tcp|retrans\w*|[rt]x"),
    (MetricKind.ERRORS, r"err|errors?|fail\w*|5 xx"),
    (MetricKind.SUCCESS, r"success\w*|^up$"),
    (MetricKind.TRAFFIC, r"(?:seconds|duration|latency) count"),
    (MetricKind.LATENCY, r"latenc\w+|duration|(?:response|request) time|rtt|p \d\d"),
    (MetricKind.DISK, r"disk|filesystem|fs|volume|inodes?"),
    (MetricKind.TRAFFIC, r"[rqt]ps|ops|requests?|throughput"),
)
_PATTERNS = [(measure, re.compile(rf"\b(?:{words})\b")) for measure, words in _MEASURES]
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|%")
_TAIL = re.compile(r"\bp (?:7|9)\d+\b|\bmax\b|\bquantile 0 9")
_PERCENT = re.compile(r"%|\b(?:percent\w*|pct)\b")
_OF_A_NODE = re.compile(r"(?:node|host)\b")
_WORKLOAD_LABELS = (
    *("pod", "pod name", "kubernetes pod name", "k 8 s pod name", "destination workload"),
    *("workload", "deployment", "service", "service name", "app", "application", "container"),
)
_HOST_LABELS = "node", "host", "hostname", "instance", "server"
_STATUS_LABELS = "code", "status", "status_code", "response_code"
_SEPARATOR = re.compile(r"[-_.:/ ]")


@lru_cache(4096)
def words_of(name: str) -> str:
    """Returns `cpu usage %` for `CpuUsage(%)` and for `cpu_usage_%`."""
    return " ".join(_WORD.findall(name)).lower()


def measure_of(name: str, series: Series) -> MetricKind | None:
    """Returns None for a series that says nothing of health."""
    if series.labels.get("mode") == "idle" or "le" in series.labels:
        return None
    measure = _measure_named(words_of(name))
    has_failed = any(series.labels.get(key, "").startswith("5") for key in _STATUS_LABELS)
    return MetricKind.ERRORS if has_failed and measure is MetricKind.TRAFFIC else measure


def is_tail(name: str, series: Series) -> bool:
    """Whether it tells of the slowest requests only."""
    return bool(_TAIL.search(words_of(name)) or series.labels.get("quantile", "")[:3] == "0.9")


def is_percentage(name: str, series: Series) -> bool:
    return series.unit == "%" or bool(_PERCENT.search(words_of(name)))


def is_of_a_node(name: str) -> bool:
    return bool(_OF_A_NODE.match(words_of(name)))


def labelled_subject(series: Series, subjects: SubjectNames) -> Subject | None:
    labels = {words_of(key): value for key, value in series.labels.items() if value}
    workload = next(filter(None, map(labels.get, _WORKLOAD_LABELS)), "")
    host = next(filter(None, map(labels.get, _HOST_LABELS)), "")
    if host and (not workload or is_of_a_node(series.name)):
        return subjects.host(re.sub(r":\d+$", "", host))
    workload = workload or labels.get("job", "")
    return subjects.workload(workload, labels.get("namespace", "")) if workload else None


def split_columns(columns: list[str]) -> dict[str, tuple[str, str]]:
    """Returns the owner and the metric of each column that is named as `api-cpu` is.

    The metric is the shortest ending that says what is measured, and that several owners have.
    """
    splits = {
        column: [
            (column[: one.start()], column[one.end() :]) for one in _SEPARATOR.finditer(column)
        ]
        for column in columns
    }
    owners: dict[str, set[str]] = {}
    for owner, metric in (pair for pairs in splits.values() for pair in pairs):
        if _starts_with_measure(words_of(metric)) and not _starts_with_measure(words_of(owner)):
            owners.setdefault(metric, set()).add(owner)
    named = {owner for shared in owners.values() if len(shared) > 1 for owner in shared}
    # `api-network` is no owner, if `api` is one and `network` is what it measures.
    named -= {
        owner
        for pairs in splits.values()
        for (shorter, metric), (owner, _) in pairwise(pairs)
        if shorter in named and _starts_with_measure(words_of(metric))
    }
    found = {name: [one for one in pairs if one[0] in named] for name, pairs in splits.items()}
    return {name: pairs[-1] for name, pairs in found.items() if pairs}


@lru_cache(4096)
def _measure_named(words: str) -> MetricKind | None:
    return next((one for one, pattern in _PATTERNS if pattern.search(words)), MetricKind.OTHER)


@lru_cache(4096)
def _starts_with_measure(words: str) -> bool:
    return any(measure and pattern.match(words) for measure, pattern in _PATTERNS)
