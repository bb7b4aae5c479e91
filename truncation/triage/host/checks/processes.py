"""Finds processes that hang or are stopped, and piles of zombies."""

from collections import defaultdict
from collections.abc import Callable, Iterator

from truncation.triage.host.checks.kernel import storage_at_fault
from truncation.triage.host.facts import Process
from truncation.triage.host.host import Host, lines_of
from truncation.triage.observations import DEGRADED, MINOR, ODD, Problem

_MANY_BLOCKED = 3  # that did not wake between two samples
_MANY_BLOCKED_AT_A_GLANCE = 5
_SOME_ZOMBIES, _MANY_ZOMBIES = 20, 500
_KERNEL_THREADS = 2  # their parent
_INTERACTIVE = {"vi", "vim", "nvim", "nano", "emacs", "less", "more", "man", "top", "htop", "sudo"}


def check_blocked(host: Host) -> Iterator[Problem]:
    """One look at a busy disk finds a few in state D, and some drivers' threads always are."""
    groups = _by_name(host, lambda one: one.state == "D" and one.parent != _KERNEL_THREADS)
    total, blames = sum(map(len, groups.values())), storage_at_fault(host) if groups else None
    for name, group in groups.items():
        first = group[0]
        is_sampled = first.wakeups is not None
        if not is_sampled and total < _MANY_BLOCKED_AT_A_GLANCE:
            continue
        reason = f"is blocked in uninterruptible sleep (state D, {_who(group)})"
        reason += f" in {first.waits_in}" if first.waits_in else ""
        reason += ", and hung all through the sample" if is_sampled else ""
        strength = DEGRADED if is_sampled and len(group) >= _MANY_BLOCKED else ODD
        command = f"cat /proc/{first.pid}/wchan /proc/{first.pid}/stack"
        yield Problem(
            host.process(name), reason, lines_of(*group), strength, command, blames=blames
        )


def check_stopped(host: Host) -> Iterator[Problem]:
    for name, group in _by_name(host, lambda one: one.state in "Tt").items():
        is_job = all(one.has_terminal for one in group)
        by = (
            "a debugger"
            if group[0].state == "t"
            else "Ctrl-Z or a signal"
            if is_job
            else "a signal"
        )
        reason = f"is stopped by {by} (state {group[0].state}, {_who(group)})"
        reason += ", and hangs until it is continued"
        strength = (MINOR if name in _INTERACTIVE else ODD) if is_job else DEGRADED
        command = f"cat /proc/{group[0].pid}/status"
        yield Problem(
            host.process(name), reason, lines_of(*group), strength, command, is_cause=not is_job
        )


def check_zombies(host: Host) -> Iterator[Problem]:
    children = defaultdict(list)
    for one in host.processes.values():
        if one.state == "Z":
            children[one.parent].append(one)
    for pid, zombies in children.items():
        if len(zombies) >= _SOME_ZOMBIES:
            parent = host.processes.get(pid or -1)
            reason = f"has {len(zombies):,} zombie processes"
            yield Problem(
                host.process(parent.name if parent else ""),
                f"{reason} that it does not wait for (pid {pid})" if parent else reason,
                lines_of(parent, *zombies),
                DEGRADED if len(zombies) >= _MANY_ZOMBIES else ODD,
                "ps -eo pid,ppid,stat,comm",
            )


def _by_name(host: Host, is_stuck: Callable[[Process], bool]) -> dict[str, list[Process]]:
    groups = defaultdict(list)
    for one in host.processes.values():
        if is_stuck(one) and not one.wakeups:
            groups[one.name].append(one)
    return groups


def _who(group: list[Process]) -> str:
    return f"pid {group[0].pid}" + (f" and {len(group) - 1:,} more" if group[1:] else "")
