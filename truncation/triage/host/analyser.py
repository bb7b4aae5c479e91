"""Takes the outputs of hosts, and runs every check on each host's facts."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Self

from truncation.triage.baseline import against_baseline
from truncation.triage.evidence import EvidenceFile
from truncation.triage.host.changes import find_changes
from truncation.triage.host.checks import containers, disks, kernel, limits, pressure, processes
from truncation.triage.host.checks.units import check_units
from truncation.triage.host.coverage import Output, looked_at, not_looked_at
from truncation.triage.host.host import Host
from truncation.triage.host.origins import UNNAMED, find_hosts
from truncation.triage.host.readers.formats import read_facts
from truncation.triage.observations import ODD, Observations, Problem, Subject

CHECKS: tuple[Callable[[Host], Iterator[Problem]], ...] = (
    kernel.check_kernel_log,
    disks.check_deleted_files,
    disks.check_disks,
    pressure.check_memory,
    pressure.check_io,
    pressure.check_cpu,
    processes.check_blocked,
    processes.check_stopped,
    processes.check_zombies,
    limits.check_descriptors,
    limits.check_kernel_tables,
    limits.check_listeners,
    limits.check_connections,
    containers.check_containers,
)

# How a program says that it was not allowed to see everything
_DENIED = re.compile(
    rb"^(?:(?:find|df|tail|ls|grep|lsof): .*|Processes of other users: )Permission denied$"
    rb"|^\(Not all processes could be identified|^netstat: showing only",
    re.MULTILINE,
)


class HostAnalyser:
    def __init__(self) -> None:
        self._outputs: list[Output] = []

    def read(self, file: EvidenceFile) -> bool:
        is_container_log = " logs " in file.command
        found = [] if is_container_log else read_facts(file)
        if found:
            topics = [kind.topic for kind, _ in found if kind.topic]
            facts = [fact for _, facts in found for fact in facts]
            is_partial = bool(_DENIED.search(file.data))
            self._outputs.append(Output(file.name, file.origin, topics, facts, is_partial))
        return any(len(facts) >= kind.min_share * len(file.lines) for kind, facts in found)

    def observe(self, seen: Observations, baseline: Self | None) -> None:
        if not self._outputs:
            return
        hosts = self._hosts(seen)
        problems = _problems(list(hosts))
        if baseline:
            healthy = baseline._hosts(Observations(names=seen.names))
            problems = against_baseline(problems, _problems(list(healthy)))
        seen.problems += (one for one in problems if one.strength >= ODD)
        seen.changes += (change for host in hosts for change in find_changes(host))
        seen.now = seen.now or max(filter(None, (host.now for host in hosts)), default=None)
        seen.looked_at += looked_at(hosts, [one for one in problems if one.strength < ODD])
        seen.not_looked_at += not_looked_at(hosts)

    def _hosts(self, seen: Observations) -> dict[Host, list[Output]]:
        subjects = find_hosts([(one.path, one.origin) for one in self._outputs], seen.names)
        grouped = defaultdict[Subject, list[Output]](list)
        for subject, output in zip(subjects, self._outputs, strict=True):
            grouped[subject].append(output)
        hosts = {}
        for subject, outputs in grouped.items():
            host = Host(subject, (fact for one in outputs for fact in one.facts), seen.now)
            if subject == UNNAMED:
                name = host.label("name") or "this host"
                node = seen.names.get(name)
                host.subject = node if node and node.kind == "node" else Subject("host", name)
            hosts[host] = outputs
        return hosts


def _problems(hosts: Sequence[Host]) -> list[Problem]:
    problems = [one for host in hosts for check in CHECKS for one in check(host)]
    problems += check_units(hosts)
    return list({(one.subject, one.reason): one for one in problems}.values())
