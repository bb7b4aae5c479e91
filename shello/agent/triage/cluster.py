"""Gathers the evidence of a cluster: its lists, and then the logs of the pods that matter."""

import time
from collections.abc import Generator, Iterator, Sequence

from msgspec.structs import replace

from shello.agent.fleet.authorize import Caller
from shello.agent.progress import Progress
from shello.agent.triage.gatherer import applicability_probe, applicable
from shello.agent.triage.probe_run import ProbeResult, ProbeTask
from shello.agent.triage.probing import ProbingSource
from shello.agent.triage.user_sources import SourceGatherer
from shello.agent.workspace import Workspace
from shello.errors import ShelloError
from shello.fleet.kubernetes import CURRENT_CONTEXT
from shello.fleet.pods import Pod, parse_pods
from shello.text import counted
from shello.triage.cluster import MAX_LOGGED_CONTAINERS, ClusterScope, containers_by_interest
from shello.triage.misses import FORBIDDEN, Miss
from shello.triage.probes import Probe, probes_for
from shello.triage.request import TriageRequest
from shello.triage.source_probes import SourceScope
from truncation.triage.analysers import TriageAnalysis
from truncation.triage.observations import Observations
from truncation.triage.ranking import rank_suspects
from trust import Target, Verdict

_PODS = "pods"  # the probe whose list the logs are chosen from
_CONTEXT = Probe("context", " ".join(CURRENT_CONTEXT))


class ClusterSource(ProbingSource):
    """One namespace, or all of them, through the user's kubectl."""

    def __init__(self, request: TriageRequest, workspace: Workspace, caller: Caller) -> None:
        super().__init__(workspace, caller)
        self._scope = ClusterScope(request.context, request.namespace)
        self.place = str(self._scope)
        self._wants_logs = not request.changes_only
        probes = probes_for("cluster", workspace.settings)
        self._log_probes = [probe for probe in probes if probe.each]
        self._lists = [probe for probe in probes if not probe.each]

    def authorize(self, request: TriageRequest) -> Generator[Progress, None, Verdict]:
        admitted = self.gatherer.admit(map(self._filled, self._lists))
        names = {probe.name for probe in admitted}
        self._lists = [probe for probe in self._lists if probe.name in names]
        verdict = self.judge_all(probe.command for probe in admitted)
        yield from self.gatherer.approve(request.line(), verdict)
        return verdict

    def gather(
        self, analysis: TriageAnalysis, branch: Workspace
    ) -> Generator[Progress, None, None]:
        self.gatherer.workspace = branch
        if not self._scope.context:
            yield from self._find_context()
        pods = (yield from self._list(analysis)) if (yield from self._is_reachable()) else None
        if not self._wants_logs:
            return
        seen = analysis.observe(now=time.time())
        # The sources are asked even if the cluster is out of reach, as they may know why.
        with SourceGatherer(self._source_scope(pods or [], seen), self.gatherer) as sources:
            if pods is not None:
                logs = yield from self.gatherer.run(list(self._log_tasks(pods, seen)))
                analysis.read(self.evidence_in(logs))
            analysis.read((yield from sources.collect()))

    def _list(self, analysis: TriageAnalysis) -> Generator[Progress, None, list[Pod] | None]:
        """Has `analysis` read the lists. Returns the pods, if they are wanted and were listed."""
        probes = list(map(self._filled, self._lists))
        if any(probe.when for probe in probes):
            probes = applicable(probes, (yield from self._ask(applicability_probe(probes))))
        listed = yield from self.gatherer.run([ProbeTask(one, one.command) for one in probes])
        analysis.read(self.evidence_in(listed))
        for result in listed:
            if self._wants_logs and result.task.probe.name == _PODS and not result.failure:
                try:
                    return parse_pods(result.file.text)
                except ShelloError as error:
                    self.gatherer.misses.append(Miss("logs", "", str(error).rstrip(".")))
        return None

    def _source_scope(self, pods: Sequence[Pod], seen: Observations) -> SourceScope:
        subjects = [*(one.subject for one in rank_suspects(seen)), *seen.names.values()]
        workloads = list(dict.fromkeys(one.name for one in subjects if one.kind == "workload"))
        return SourceScope((), self._scope.namespace, self._scope.context, pods, workloads)

    def _filled(self, probe: Probe) -> Probe:
        fill = self._scope.fill
        return replace(probe, command=fill(probe.command), when=fill(probe.when))

    def _ask(self, probe: Probe) -> Generator[Progress, None, ProbeResult]:
        task = ProbeTask(probe, probe.command, is_evidence=False)
        return (yield from self.gatherer.run([task], "listing"))[0]

    def _find_context(self) -> Generator[Progress, None, None]:
        answer = yield from self._ask(_CONTEXT)
        if not answer.failure:  # inside a pod, kubectl has a cluster but no context
            self._scope = self._scope._replace(context=answer.file.lines[-1].strip())
            self.place = str(self._scope)

    def _is_reachable(self) -> Generator[Progress, None, bool]:
        """Makes one call alone, so that a login happens once, and a wrong name fails once."""
        command = "kubectl get namespaces" + (" {namespace}" if self._scope.namespace else "")
        probe = Probe("namespace", f"{command} --output=name")
        answer = yield from self._ask(self._filled(probe))
        if answer.failure in ("", FORBIDDEN):  # to read in a namespace needs no right to see it
            return True
        self.gatherer.misses.append(Miss("the cluster", "", f"kubectl: {answer.failure}"))
        return False

    def _log_tasks(self, pods: Sequence[Pod], seen: Observations) -> Iterator[ProbeTask]:
        if not pods:
            self.gatherer.misses.append(Miss("logs", "", "there is no pod"))
        containers = containers_by_interest(pods, seen)
        if (left_out := len(containers) - MAX_LOGGED_CONTAINERS) > 0:
            reason = f"{MAX_LOGGED_CONTAINERS} are read, the suspects' first"
            self.gatherer.misses.append(Miss("logs", counted(left_out, "more container"), reason))
        for pod, namespace, container, has_restarted in containers[:MAX_LOGGED_CONTAINERS]:
            values = {"pod": pod, "namespace": namespace, "container": container}
            for probe in self._log_probes:
                if has_restarted or probe.each == "container":
                    command = self._scope.fill(probe.command, **values)
                    yield ProbeTask(probe, command, Target("pod", pod))
