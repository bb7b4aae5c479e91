"""Takes metrics as CSV or as replies of Prometheus, and tells whose each series is."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Self

from truncation.metrics import csv_table, prometheus
from truncation.series.series import Series
from truncation.structured.summary import Unstructured
from truncation.text.units import counted
from truncation.triage.evidence import EvidenceFile
from truncation.triage.observations import Observations
from truncation.triage.telemetry.metric_names import (
    MetricKind,
    is_of_a_node,
    labelled_subject,
    measure_of,
    split_columns,
)
from truncation.triage.telemetry.metric_problems import Metric, metric_problems
from truncation.triage.telemetry.slow_nodes import slow_nodes
from truncation.triage.telemetry.subjects import FileOrigin, SubjectNames

_HEAD_BYTES = 4_096
_REPLY = re.compile(rb'"resultType"|"result":\s*\[\s*\{\s*"metric"')
_HEADER = re.compile(rb"(?i)(?![{\[])(?=.*[,;\t])(?!.*\d:\d\d).*(?:time|date|epoch|\bts\b)")
_QUERIED = re.compile(r"[a-z]+(?:_[a-z]+)+(?=\s*[\[{)])")  # rate() drops a series' name


class MetricAnalyser:
    def __init__(self) -> None:
        self._files: list[tuple[EvidenceFile, list[Series]]] = []

    def read(self, file: EvidenceFile) -> bool:
        try:
            if _REPLY.search(file.data, 0, _HEAD_BYTES):
                group = prometheus.read_series(file.data)
            elif _HEADER.match(file.data, 0, _HEAD_BYTES):
                group = csv_table.read_series(file.lines)
            else:
                return False
        except Unstructured:
            return False
        if tidied := [series for series in map(Series.tidied, group) if series.values]:
            self._files.append((file, tidied))
        return bool(tidied)

    def observe(self, seen: Observations, baseline: Self | None) -> None:
        if not self._files:
            return
        subjects, usual = SubjectNames(seen), defaultdict[object, list[float]](list)
        for metric in baseline._metrics(subjects) if baseline else ():
            usual[_identity(metric)] += metric.series.values
        metrics = [one._replace(baseline=usual[_identity(one)]) for one in self._metrics(subjects)]
        problems = metric_problems(metrics)
        timed = (one for one in metrics if one.measure is MetricKind.LATENCY)
        serving = {one.subject for one in timed if any(one.series.values)}
        seen.problems += [*problems, *slow_nodes(problems, serving, seen.dependencies)]
        seen.looked_at.append(counted(sum(len(group) for _, group in self._files), "metric"))

    def _metrics(self, subjects: SubjectNames) -> Iterator[Metric]:
        for file, read in self._files:
            group = list(map(_with_whole_name, read))
            columns = split_columns([one.name for one in group if not one.labels])
            queried = next(iter(_QUERIED.findall(file.command)), "")
            files_owner = subjects.owner(FileOrigin.of(file))
            for series in group:
                owner, name = columns.get(series.name, ("", series.name or queried))
                subject = subjects.workload(owner) if owner else labelled_subject(series, subjects)
                # A pod's row may repeat its node's figures, which are not the pod's.
                is_borrowed = subject and subject.kind == "workload" and is_of_a_node(name)
                if (measure := measure_of(name, series)) and not is_borrowed:
                    yield Metric(subject or files_owner, name, measure, series, file)


def _with_whole_name(series: Series) -> Series:
    """The reader makes peers of columns such as `web-1-cpu`, and hides the name in a label."""
    labels = dict(series.labels)
    column = labels.pop("instance", "")
    is_folded = "*" in series.name or not (series.name or labels or ":" in column)
    if column and is_folded and measure_of(column, series) is not MetricKind.OTHER:
        return series._replace(name=column, labels=labels)
    return series


def _identity(metric: Metric) -> object:
    """What a series shares with its like in the baseline, whose pods had other names."""
    labels = [pair for pair in metric.series.family[2:] if metric.subject.name not in str(pair)]
    return metric.subject, metric.name, *labels
