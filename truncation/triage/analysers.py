"""The table of analysers, and the analysis that gives each file to the first that knows it."""

from collections.abc import Iterable
from importlib import import_module
from typing import Protocol, Self

from truncation.text.units import counted
from truncation.triage.evidence import EvidenceFile
from truncation.triage.observations import Observations

# Each is a module and its class. A later one may use what the earlier ones have observed.
ANALYSERS: tuple[tuple[str, str], ...] = (
    ("truncation.triage.kubernetes.analyser", "KubernetesAnalyser"),
    ("truncation.triage.host.analyser", "HostAnalyser"),
    ("truncation.triage.telemetry.alerts", "AlertAnalyser"),
    ("truncation.triage.telemetry.traces", "TraceAnalyser"),
    ("truncation.triage.telemetry.metrics", "MetricAnalyser"),
    ("truncation.triage.telemetry.logs", "LogAnalyser"),
)

_MAX_UNKNOWN_NAMED = 3


class Analyser(Protocol):
    def read(self, file: EvidenceFile) -> bool:
        """Takes the file if its content is of a known kind, and keeps only what it will need."""

    def observe(self, seen: Observations, baseline: Self | None) -> None:
        """Adds what the files show. `baseline` has read those of a healthy time.

        It may be called again after more files have been read, as logs follow a cluster's lists.
        """


class TriageAnalysis:
    """The analysers, with the files that they have read so far."""

    def __init__(self) -> None:
        self._analysers: list[Analyser] = [
            getattr(import_module(path), name)() for path, name in ANALYSERS
        ]
        self._unknown: list[str] = []

    def read(self, files: Iterable[EvidenceFile]) -> Self:
        for file in files:
            if file.data.strip() and not any(analyser.read(file) for analyser in self._analysers):
                self._unknown.append(file.name)
        return self

    def observe(self, baseline: Self | None = None, now: float | None = None) -> Observations:
        """Returns all that the files show. `now` is given where they have just been gathered."""
        seen = Observations(now=now)
        for index, analyser in enumerate(self._analysers):
            analyser.observe(seen, baseline._analysers[index] if baseline else None)
        if unknown := self._unknown:
            named = ", ".join(unknown[:_MAX_UNKNOWN_NAMED])
            named += ", …" * (len(unknown) > _MAX_UNKNOWN_NAMED)
            seen.not_looked_at.append(f"{counted(len(unknown), 'file')} of no known kind ({named})")
        return seen


def observe(
    files: Iterable[EvidenceFile],
    baseline: Iterable[EvidenceFile] | None = None,
    now: float | None = None,
) -> Observations:
    """Returns all that the files show, in one step."""
    healthy = None if baseline is None else TriageAnalysis().read(baseline)
    return TriageAnalysis().read(files).observe(healthy, now)
