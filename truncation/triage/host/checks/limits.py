"""Finds descriptors, sockets and the kernel's tables that are running out."""

from collections.abc import Iterator

from truncation.text.wording import percent
from truncation.triage.host.facts import Connections, Listener, OpenFiles, Reading
from truncation.triage.host.host import Host, lines_of
from truncation.triage.observations import DEGRADED, DOWN, ODD, Problem

_STRENGTHS = (0.98, DOWN), (0.9, DEGRADED), (0.8, ODD)  # by the share of a limit that is used
_MIN_LIMIT = 16  # a sandbox lowers its own on purpose, as sshd's does
_SOME_CLOSE_WAIT, _MANY_CLOSE_WAIT = 100, 1_000
_DEFAULT_PORTS = 28_232
_MIN_OWNED_SHARE = 0.5


def check_descriptors(host: Host) -> Iterator[Problem]:
    for one in host.all(OpenFiles):
        if one.limit >= _MIN_LIMIT and (strength := _strength(one.count, one.limit)):
            yield Problem(
                host.process(host.name_of(one.pid)),
                f"has {_used(one.count, one.limit, 'open file descriptors')}, in pid {one.pid}",
                lines_of(one, host.processes.get(one.pid)),
                strength,
                f"ls -l /proc/{one.pid}/fd",
                is_cause=True,
            )


def check_kernel_tables(host: Host) -> Iterator[Problem]:
    files, tasks = host.reading("file-nr", 3), host.reading("loadavg", 5)
    conntrack, threads = "entries in the conntrack table", "ps -eo nlwp,pid,comm"
    tables: list[tuple[Reading | None, int, Reading | None, str, str]] = [
        (files, 0, files, "file descriptors of the system", "cat /proc/sys/fs/file-nr"),
        (
            host.reading("nf_conntrack_count"),
            0,
            host.reading("nf_conntrack_max"),
            conntrack,
            "ss -s",
        ),
        (tasks, 4, host.reading("pid_max"), "process ids", threads),
        (tasks, 4, host.reading("threads-max"), "threads", threads),
    ]
    for used, place, limit, what, command in tables:
        if used and limit and (strength := _strength(used.numbers[place], limit.numbers[-1])):
            reason = f"uses {_used(used.numbers[place], limit.numbers[-1], what)}"
            evidence = list(dict.fromkeys(lines_of(used, limit)))
            yield Problem(host.subject, reason, evidence, strength, command)


def check_listeners(host: Host) -> Iterator[Problem]:
    for one in host.all(Listener):
        if one.waiting >= one.backlog > 0:
            reason = (
                f"does not accept connections on {one.address} fast enough: its listen queue is "
                f"full, with {one.waiting:,} waiting for a backlog of {one.backlog:,}"
            )
            yield Problem(host.process(one.process), reason, [one.line], DEGRADED, "ss -ltnp")


def check_connections(host: Host) -> Iterator[Problem]:
    ports = host.reading("ip_local_port_range", 2)
    limit = ports.numbers[1] - ports.numbers[0] + 1 if ports else _DEFAULT_PORTS
    for one in host.all(Connections):
        owners = one.processes.most_common(1)
        owner = next((name for name, count in owners if count >= _MIN_OWNED_SHARE * one.count), "")
        if one.kind == "close-wait" and one.count >= _SOME_CLOSE_WAIT:
            reason = f"leaves {one.count:,} sockets in CLOSE_WAIT, which their peers have closed"
            strength = DEGRADED if one.count >= _MANY_CLOSE_WAIT else ODD
            yield Problem(
                host.process(owner), reason, [one.line], strength, "ss -tnp state close-wait"
            )
        elif one.kind == "outgoing" and (strength := _strength(one.count, limit)):
            reason = f"uses {_used(one.count, limit, f'local ports towards {one.address}')}"
            yield Problem(host.process(owner), reason, lines_of(one, ports), strength, "ss -s")


def _strength(used: float, limit: float) -> float:
    return next((strength for share, strength in _STRENGTHS if used >= share * limit > 0), 0)


def _used(used: float, limit: float, what: str) -> str:
    return f"{used:,.0f} {what}, {percent(used / limit)} of the limit of {limit:,.0f}"
