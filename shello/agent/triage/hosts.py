"""Gathers the evidence of this machine, or of hosts over ssh."""

import socket
import sys
from collections.abc import Callable, Generator, Sequence
from itertools import chain, zip_longest

from shello.agent.fleet.authorize import Caller, judge_on_hosts
from shello.agent.progress import Progress
from shello.agent.triage.gatherer import applicability_probe, applicable, has_answered
from shello.agent.triage.probe_run import ProbeTask
from shello.agent.triage.probing import ProbingSource
from shello.agent.triage.user_sources import SourceGatherer
from shello.agent.workspace import Workspace
from shello.errors import UsageError
from shello.fleet.ssh import host_remotes
from shello.text import clip
from shello.triage.misses import Miss
from shello.triage.probes import Probe, probes_for
from shello.triage.request import TriageRequest
from shello.triage.source_probes import SourceScope
from shello.triage.ssh import SharedConnections
from truncation.triage.analysers import TriageAnalysis
from trust import Target, Verdict

MAX_HOSTS = 50


class HostSource(ProbingSource):
    """Some hosts, or with none, the machine that commands run on."""

    def __init__(self, hosts: Sequence[str], workspace: Workspace, caller: Caller) -> None:
        super().__init__(workspace, caller, is_remote=bool(hosts))
        self._hosts = [remote.name for remote in host_remotes(hosts, "")] if hosts else []
        if len(self._hosts) > MAX_HOSTS:
            raise UsageError(f"That is over {MAX_HOSTS} hosts. `each` finds the odd ones first.")
        if not hosts and sys.platform == "win32":
            raise UsageError("Triage cannot read Windows. Name hosts, a namespace or an input.")
        here = workspace.host.name if workspace.host else f"this machine ({socket.gethostname()})"
        self.place = clip(", ".join(self._hosts), 200) or here
        self.names_origins = len(self._hosts) > 1
        self._probes = self.gatherer.admit(probes_for("host", workspace.settings))
        self._first = applicability_probe(self._probes)

    def authorize(self, request: TriageRequest) -> Generator[Progress, None, Verdict]:
        gatherer, self._asks_sources = self.gatherer, not request.changes_only
        commands = [probe.command for probe in (self._first, *self._probes)]
        if self._hosts:
            script = "\n".join(commands)
            remotes = host_remotes(self._hosts, script)
            verdict, _ = judge_on_hosts(remotes, script, gatherer.caller, gatherer.workspace)
        else:
            verdict = self.judge_all(commands)
        yield from gatherer.approve(request.line(), verdict)
        return verdict

    def gather(
        self, analysis: TriageAnalysis, branch: Workspace
    ) -> Generator[Progress, None, None]:
        self.gatherer.workspace = branch
        here = branch.host.address.name if branch.host else socket.gethostname()
        scope = SourceScope(self._hosts or [here]) if self._asks_sources else None
        with SourceGatherer(scope, self.gatherer) as sources:
            if self._hosts:
                with SharedConnections(self._hosts, branch.state) as ssh:
                    yield from self._probe([Target("ssh", host) for host in self._hosts], ssh.argv)
            elif host := branch.host:
                host.env = host.env | {"LC_ALL": "C"}
                yield from self._probe(host.targets(branch.guard.gate)[:1], lambda *_: ())
            else:
                branch.state.apply({"LC_ALL": "C"})
                yield from self._probe([Target("host", socket.gethostname())], lambda *_: ())
            analysis.read((yield from sources.collect()))
        analysis.read(self.evidence_in(self.gatherer.results))

    def _probe(
        self, hosts: Sequence[Target], ssh_line: Callable[[str, str], Sequence[str]]
    ) -> Generator[Progress, None, None]:
        def task(probe: Probe, host: Target) -> ProbeTask:
            argv = ssh_line(host.name, probe.command)
            return ProbeTask(probe, probe.command, host, argv, is_evidence=probe is not self._first)

        answers = yield from self.gatherer.run([task(self._first, one) for one in hosts], "probing")
        by_host = []
        for host, answer in zip(hosts, answers, strict=True):
            if has_answered(answer):
                by_host.append([task(probe, host) for probe in applicable(self._probes, answer)])
            if answer.failure:
                lost = "some probes" if has_answered(answer) else "all"
                self.gatherer.misses.append(Miss(lost, host.name, answer.failure))
        # The hosts take turns, so that no thread waits for a session on one while others are idle.
        yield from self.gatherer.run(list(filter(None, chain(*zip_longest(*by_host)))))
