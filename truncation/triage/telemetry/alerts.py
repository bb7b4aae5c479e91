"""Takes firing alerts, as JSON lines. An alert is a symptom, so it outranks no sign of a cause."""

import re
from collections.abc import Mapping
from datetime import datetime
from typing import Self

import msgspec
from msgspec import Struct

from truncation.text.units import counted
from truncation.triage.baseline import against_baseline
from truncation.triage.evidence import EvidenceFile, Quote, shortened
from truncation.triage.observations import MINOR, ODD, Observations, Problem, Subject
from truncation.triage.telemetry.subjects import SubjectNames

_START = re.compile(rb'\{"source": ?".*"state": ?".*"since":')
_OF_A_NODE = re.compile(r"(?:Kube)?Node|Kubelet|Host")
# An alert from kube-state-metrics or a proxy has that one's pod and service, so these come last.
_WORKLOAD_LABELS = """deployment statefulset daemonset cronjob job_name workload
    destination_workload exported_pod exported_service pod service app job"""
_STRENGTHS = {"critical": ODD + 0.5, "page": ODD + 0.5, "high": ODD + 0.5}
_STRENGTHS |= {"info": MINOR, "none": MINOR, "low": MINOR}
_OPEN = "firing", "acknowledged"
_MAX_CHARS = 120


class _Alert(Struct):
    source: str
    name: str
    state: str
    since: datetime
    labels: dict[str, str] = {}
    annotations: dict[str, str] = {}


def host_of_alert(name: str, labels: Mapping[str, str]) -> str:
    """Returns the address of the machine that an alert is about, if it is about no workload."""
    if _OF_A_NODE.match(name) or not any("namespace" in label for label in labels):
        return next(filter(None, map(labels.get, ("node", "host", "hostname", "instance"))), "")
    return ""


class AlertAnalyser:
    def __init__(self) -> None:
        self._alerts: list[tuple[_Alert, Quote]] = []

    def read(self, file: EvidenceFile) -> bool:
        if not _START.match(file.data, 0, 4096):
            return False
        try:
            alerts = [msgspec.json.decode(line, type=_Alert) for line in file.lines]
        except (msgspec.DecodeError, RecursionError):
            return False
        numbered = enumerate(alerts, 1)
        self._alerts += ((one, _quote(file, n)) for n, one in numbered if one.state in _OPEN)
        return True

    def observe(self, seen: Observations, baseline: Self | None) -> None:
        if self._alerts:
            subjects = SubjectNames(seen)
            usual = baseline._problems(subjects) if baseline else []
            seen.problems += against_baseline(self._problems(subjects), usual)
            seen.looked_at.append(counted(len(self._alerts), "firing alert"))

    def _problems(self, subjects: SubjectNames) -> list[Problem]:
        problems = []
        for alert, quote in self._alerts:
            severity = alert.labels.get("severity") or alert.labels.get("urgency", "")
            reason = f"the alert {shortened(alert.name, _MAX_CHARS)} is firing in {alert.source}"
            if summary := alert.annotations.get("summary"):
                reason += f" ({shortened(summary, _MAX_CHARS).rstrip('.')})"
            strength, since = _STRENGTHS.get(severity.lower(), ODD), alert.since.timestamp()
            subject = _subject(alert, subjects)
            problems.append(Problem(subject, reason, [quote], strength, "shello alerts", since))
        return problems


def _quote(file: EvidenceFile, number: int) -> Quote:
    """Returns an alert's line up to its labels, after which come long links."""
    head, labels, _ = file.lines[number - 1].partition(',"labels":')
    return Quote(file.name, number, shortened(head + "…" * bool(labels)))


def _subject(alert: _Alert, subjects: SubjectNames) -> Subject:
    labels = {name: shortened(value, _MAX_CHARS) for name, value in alert.labels.items()}
    host = re.sub(r":\d+$", "", host_of_alert(alert.name, labels))
    namespace = labels.get("exported_namespace") or labels.get("namespace", "")
    named = list(filter(None, map(labels.get, _WORKLOAD_LABELS.split())))
    in_title = re.findall(r"\w[\w.-]*\w", alert.name) if not namespace else []
    known = (subjects.known(name, namespace) for name in (*named, *in_title))
    subject = next(filter(None, known), None)
    if host and (not subject or _OF_A_NODE.match(alert.name)):
        return subjects.host(host)
    if subject:
        return subject
    if namespace and (subjects.knows_workloads or not named):
        return Subject("namespace", namespace)
    return subjects.workload(next(iter(named), shortened(alert.name, _MAX_CHARS)))
