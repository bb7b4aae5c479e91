"""Finds services that have failed, were stopped, or keep restarting."""

import re
import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from truncation.text.units import counted
from truncation.triage.host.checks.ages import OLD_SECONDS, RECENT_SECONDS, ago, faded
from truncation.triage.host.facts import Unit
from truncation.triage.host.host import Host
from truncation.triage.observations import DEGRADED, DOWN, MINOR, ODD, Problem

BOOT_SECONDS = 300  # in which units start and end by themselves

_NODE_SERVICE = re.compile(r"(?:kube|containerd|cri-?o|cri-docker|docker|etcd|k3s|rke2).*\.service")
_LOGINS = re.compile(r"(?:serial-|console-)?getty|user@|session-|sshd@|run-|systemd-coredump")
_MANY_RESTARTS, _LOOP_SECONDS = 3, 60
_FORGOTTEN_SECONDS = 7 * OLD_SECONDS


def units_of(host: Host) -> dict[str, Unit]:
    """Returns each unit once, with all that several outputs say of it."""
    units: dict[str, Unit] = {}
    for one in sorted(host.all(Unit), key=lambda one: (one.age is None, one.changed is None)):
        first = units.get(one.name, one)
        units[one.name] = replace(
            first,
            age=host.age(first.changed) if first.age is None else first.age,
            is_job=first.is_job or one.is_job,
            restarts=max(first.restarts, one.restarts),
        )
    return units


def check_units(hosts: Sequence[Host]) -> Iterator[Problem]:
    """Judges the units of all hosts together, as one that is stopped on all is no fault."""
    by_name = defaultdict[str, list[tuple[Host, Unit]]](list)
    for host in hosts:
        for name, unit in units_of(host).items():
            by_name[name].append((host, unit))
    for name, found in by_name.items():
        for host, unit in found if not _LOGINS.match(name) else ():
            peers = [one for other, one in found if other is not host]
            if trouble := _failure(unit) or _restarts(unit) or _stop(host, unit, peers):
                yield _problem(host, unit, *trouble)


def _failure(unit: Unit) -> tuple[str, float] | None:
    if unit.state != "failed":
        return None
    reason = f"failed{ago(unit.age)}" + (f" ({unit.result})" if unit.result else "")
    if unit.is_job:
        return reason, faded(ODD, unit.age)
    is_forgotten = (unit.age or 0) > _FORGOTTEN_SECONDS
    return reason, MINOR if is_forgotten else max(faded(DEGRADED, unit.age), ODD)


def _restarts(unit: Unit) -> tuple[str, float] | None:
    is_waiting = unit.detail.startswith("auto-restart") and bool(unit.result or not unit.notes)
    is_young = unit.age is not None and unit.age < RECENT_SECONDS and unit.state != "inactive"
    if not is_waiting and not (is_young and unit.restarts >= _MANY_RESTARTS):
        return None
    facts = [counted(unit.restarts, "restart") if unit.restarts else "", unit.result]
    facts.append(f"the last{ago(unit.age)}" if is_young else "")
    said = ", ".join(filter(None, facts))
    is_looping = is_waiting or (unit.age or 0) < _LOOP_SECONDS
    return f"keeps restarting{said and f' ({said})'}", DEGRADED if is_looping else ODD


def _stop(host: Host, unit: Unit, peers: Sequence[Unit]) -> tuple[str, float] | None:
    if unit.state != "inactive" or unit.is_job:
        return None
    uptime = host.number("uptime")
    has_run = unit.age is not None and not (uptime and uptime - unit.age < BOOT_SECONDS)
    reason = f"was stopped{ago(unit.age)}" if unit.age is not None else "is not running"
    is_wanted = unit.is_enabled and not unit.is_on_demand
    is_wanted |= has_run and _is_vital(host, unit)
    if is_wanted and (running := sum(one.state == "active" for one in peers)):
        reason += f", though it runs on {counted(running, 'other host')}"
        return reason, max(faded(DEGRADED, unit.age), ODD if unit.is_enabled else MINOR)
    is_alike = any(one.state == "inactive" and one.age is not None for one in peers)
    if is_wanted and has_run and not is_alike:
        return reason + ", though it is enabled" * unit.is_enabled, faded(DEGRADED, unit.age)
    return None


def _is_vital(host: Host, unit: Unit) -> bool:
    return host.subject.kind == "node" and bool(_NODE_SERVICE.fullmatch(unit.name))


def _problem(host: Host, unit: Unit, reason: str, strength: float) -> Problem:
    strength = DOWN if _is_vital(host, unit) and strength > MINOR and not unit.is_job else strength
    command = ["journalctl", "--no-pager", "-n", "50", f"--unit={unit.name}"]
    return Problem(
        host.subject,
        f"{unit.name} {reason}",
        [unit.line, *reversed(unit.notes)],
        strength,
        "rc-status --all" if unit.detail == "crashed" else shlex.join(command),
        since=host.ago(unit.age),
        is_cause=strength > ODD,
    )
