"""What the sources that run probes have in common."""

from collections.abc import Iterable

from shello.agent.fleet.authorize import Caller, combine_verdicts
from shello.agent.triage.gatherer import Gatherer
from shello.agent.triage.probe_run import ProbeResult
from shello.agent.triage.source import Source
from shello.agent.workspace import Workspace
from shello.triage.misses import Miss, describe_misses
from truncation.triage.evidence import EvidenceFile
from trust import Level, Verdict

_NOTHING_TO_RUN = Verdict(Level.AUTO, "no probe may run")


class ProbingSource(Source):
    """A source whose evidence is the output of probes."""

    names_origins = True  # whether a probe that failed is named with its host or pod

    def __init__(self, workspace: Workspace, caller: Caller, *, is_remote: bool = False) -> None:
        self.gatherer = Gatherer(workspace, caller, is_remote=is_remote)

    def judge_all(self, commands: Iterable[str]) -> Verdict:
        return combine_verdicts(list(map(self.gatherer.judge, commands)) or [_NOTHING_TO_RUN])

    def evidence_in(self, results: Iterable[ProbeResult]) -> list[EvidenceFile]:
        return [one.file for one in results if one.task.is_evidence and not one.failure]

    def looked_at(self) -> list[str]:
        return self.gatherer.looked_at

    def not_looked_at(self) -> list[str]:
        failed = (
            Miss(task.probe.name, task.origin if self.names_origins else "", failure)
            for task, _, failure, _ in self.gatherer.results
            if failure and task.is_evidence
        )
        return describe_misses([*self.gatherer.misses, *failed])

    def outputs(self) -> list[tuple[str, str]]:
        return [
            (file.name, ": ".join(filter(None, (task.origin, task.probe.name, failure))))
            for task, file, failure, _ in self.gatherer.results
            if file.name
        ]
