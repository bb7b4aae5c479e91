"""Finds systemd units that have failed, were stopped, or keep restarting."""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence

from truncation.text.wording import span_of
from truncation.triage.host.readers.systemd import Unit
from truncation.triage.observations import DEGRADED, DOWN, ODD, Problem, Subject

_NODE_SERVICE = re.compile(r"(?:kube|containerd|cri-?o|cri-docker|docker|etcd|k3s|rke2).*\.service")


def check_units(hosts: Mapping[Subject, Sequence[Unit]], now: float | None) -> Iterator[Problem]:
    for subject, units in hosts.items():
        for unit in units:
            peers = [
                one
                for other in hosts
                if other != subject
                for one in hosts[other]
                if one.name == unit.name
            ]
            if not (state := _trouble(unit, peers)):
                continue
            is_vital = subject.kind == "node" and bool(_NODE_SERVICE.fullmatch(unit.name))
            lasted = "" if unit.age is None else f" for {span_of(unit.age)}"
            yield Problem(
                subject,
                f"{unit.name} {state}{lasted}",
                [unit.line, *unit.notes],
                DOWN if is_vital else ODD if unit.age is None else DEGRADED,
                shlex.join(["journalctl", "--no-pager", "-n", "50", "-u", unit.name]),
                since=now - unit.age if now and unit.age is not None else None,
                is_cause=True,
            )


def _trouble(unit: Unit, peers: Sequence[Unit]) -> str:
    if unit.state == "failed":
        return "has been in the failed state"
    if unit.detail == "auto-restart":
        return "has been waiting to restart"
    if unit.state != "inactive":
        return ""
    has_run = unit.age is not None
    if any(one.state == "active" for one in peers):
        is_wanted = has_run or unit.is_enabled
    else:
        is_alike = any(one.state == "inactive" and one.age is not None for one in peers)
        is_wanted = has_run and unit.is_enabled and not unit.is_triggered and not is_alike
    return "has been stopped" if is_wanted else ""
