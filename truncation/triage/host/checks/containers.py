"""Finds containers that restart, have crashed, or fail their health check."""

import shlex
from collections import defaultdict
from collections.abc import Iterator

from truncation.text.units import counted
from truncation.triage.host.checks.ages import RECENT_SECONDS, ago
from truncation.triage.host.facts import HostContainer
from truncation.triage.host.host import Host, lines_of
from truncation.triage.observations import DEGRADED, DOWN, ODD, Problem, Subject

_MANY_RESTARTS = 3
_ASKED_TO_END = 0, 130, 143  # exit codes


def check_containers(host: Host) -> Iterator[Problem]:
    by_name = defaultdict(list)
    for one in sorted(host.all(HostContainer), key=lambda one: not one.state):
        if not one.name.startswith("k8s_"):  # the cluster tells of its own
            by_name[one.name].append(one)
    for name, rows in by_name.items():
        first, restarts = rows[0], max(one.restarts for one in rows)
        age = host.age(first.started) if first.age is None else first.age
        is_recent = age is not None and age <= RECENT_SECONDS
        count = f", after {counted(restarts, 'restart')}" if restarts else ""
        ending = f"exited with code {first.exit_code}{ago(age)}{count}"
        if first.state == "restarting":
            reason, strength = f"its container keeps restarting: it {ending}", DOWN
        elif first.state == "unhealthy":
            reason, strength = f"its container fails its health check{count}", DEGRADED
        elif first.state == "exited" and is_recent and first.exit_code not in _ASKED_TO_END:
            reason, strength = f"its container {ending}", DEGRADED if restarts else ODD
        elif not first.state and is_recent and restarts >= _MANY_RESTARTS:
            reason, strength = (
                f"its container keeps restarting: it started{ago(age)}{count}",
                DEGRADED,
            )
        else:
            continue
        subject = Subject("workload", name, host.subject.name)
        command = shlex.join([first.engine, "logs", "--tail", "50", name])
        yield Problem(subject, reason, lines_of(*rows), strength, command)
