"""Finds what the kernel has logged: OOM kills, hung tasks, I/O errors and full tables."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from msgspec.structs import replace

from truncation.text.units import format_bytes
from truncation.triage.host.checks.ages import OLD_SECONDS, ago, faded
from truncation.triage.host.facts import KernelMessage
from truncation.triage.host.host import Host, lines_of
from truncation.triage.observations import DEGRADED, DOWN, MINOR, ODD, Problem, Subject


class _Event(NamedTuple):
    pattern: str  # its group `process` names the suspect, and `what` tells events apart
    words: str
    strength: float
    is_cause: bool = True
    is_storage: bool = False


_KILLED = r"Killed process \d+ \((?P<process>[^)]+)\)(?:.*anon-rss:(?P<kb>\d{1,15})kB)?"
_DEVICE = r"(?!fd\d|sr\d)(?P<what>[\w-]+)"  # an empty floppy or CD drive fails every read
_STORAGE_EVENTS = (
    (
        r"(?:EXT\d-fs|BTRFS \w+) \((?:device )?(?P<what>[\w-]+)[^)]*\):? "
        r"(?:Remounting filesystem read-only|forced readonly)",
        "the filesystem on {what} was made read-only after an error",
        DOWN,
    ),
    (
        r"(?:EXT\d-fs error|BTRFS (?:error|critical)|XFS(?=.*(?:[Cc]orrupt|[Ss]hut(?:ting)? ?down"
        r"|I/O [Ee]rror))) \((?:device )?(?P<what>[\w-]+)",
        "the filesystem on {what} had errors",
        DOWN,
    ),
    (
        rf"(?:I/O|critical \w+) error(?:, dev| on dev(?:ice)?) {_DEVICE}",
        "the disk {what} had I/O errors",
        DOWN,
    ),
    (
        r"nvme (?P<what>nvme\d+): .*(?:timeout|controller is down)",
        "the disk {what} timed out",
        DEGRADED,
    ),
    (r"md/raid\d*:(?P<what>\w+): Disk failure", "a disk of the array {what} failed", DEGRADED),
    (
        r"nfs: server (?P<what>\S+) (?:not responding|OK)",
        "the NFS server {what} did not answer",
        DOWN,
    ),
)
_HUNG_TASK = _Event(
    r"task (?P<process>[^/]{1,20}?)(?:/\S*)?:\d+ blocked for more than (?P<seconds>\d+) seconds",
    "hung in the kernel for over {seconds} s",
    DEGRADED,
    is_cause=False,
)
_EVENTS = (
    _Event(
        f"cgroup out of memory: {_KILLED}", "was OOM-killed at its cgroup's memory limit", DEGRADED
    ),
    _Event(_KILLED, "was OOM-killed for lack of memory", DEGRADED),
    _HUNG_TASK,
    _Event(
        r"^(?P<process>\S+)\[\d+\]: segfault at", "crashed with a segfault", ODD, is_cause=False
    ),
    *(_Event(*row, is_storage=True) for row in _STORAGE_EVENTS),
    _Event("nf_conntrack: .*table full", "dropped packets, as the conntrack table was full", DOWN),
    _Event(
        r"VFS: file-max limit (?P<what>\d+)", "ran out of file descriptors (file-max {what})", DOWN
    ),
    _Event(
        r"SYN flooding on port (?P<what>\S*\d)", "the listen queue of port {what} overflowed", ODD
    ),
    _Event(
        "TCP: (?:out of memory|too many orphaned)", "ran out of memory for TCP sockets", DEGRADED
    ),
    _Event("neighbou?r table overflow", "the neighbour (ARP) table overflowed", DEGRADED),
    _Event("soft lockup - CPU|hard LOCKUP|rcu.* detected stall", "a CPU locked up", DEGRADED),
    _Event(
        r"kernel BUG at|BUG: (?:unable to handle|kernel NULL)", "the kernel hit a bug", DEGRADED
    ),
    _Event(r"\[Hardware Error\]", "the hardware reported errors", ODD),
)
_ANY_EVENT = re.compile("|".join(re.sub(r"\?P<\w+>", "?:", one.pattern) for one in _EVENTS))


def check_kernel_log(host: Host) -> Iterator[Problem]:
    blames = storage_at_fault(host)
    for event, problem in _problems(host):
        yield replace(problem, blames=blames) if event is _HUNG_TASK else problem


def storage_at_fault(host: Host) -> Subject | None:
    """Returns the host if its storage is failing now, which explains processes that hang."""
    is_failing = any(event.is_storage and one.strength > ODD for event, one in _problems(host))
    return host.subject if is_failing else None


@lru_cache(1)
def _problems(host: Host) -> list[tuple[_Event, Problem]]:
    groups = defaultdict[tuple[_Event, str, str], list[tuple[KernelMessage, re.Match[str]]]](list)
    for message in host.all(KernelMessage):
        if _ANY_EVENT.search(message.text):
            tries = ((event, re.search(event.pattern, message.text)) for event in _EVENTS)
            event, found = next((event, found) for event, found in tries if found)
            parts = found.groupdict()
            key = event, (parts.get("process") or "").partition(" ")[0], parts.get("what", "")
            groups[key].append((message, found))
    return [(key[0], _problem(host, *key, found)) for key, found in groups.items()]


def _problem(
    host: Host,
    event: _Event,
    process: str,
    what: str,
    found: list[tuple[KernelMessage, re.Match[str]]],
) -> Problem:
    # Several files may hold the same messages, so the one with the latest is taken alone.
    found.sort(key=lambda pair: -_age_or_unknown(host, pair[0]))
    last, match = found[-1]
    messages = [one for one, _ in found if one.line.file == last.line.file]
    age = host.age(last.when)
    if age is not None and age <= OLD_SECONDS:
        messages = [one for one in messages if _age_or_unknown(host, one) <= OLD_SECONDS]
    reason = event.words.format_map(match.groupdict())
    if kilobytes := match.groupdict().get("kb"):
        reason += f", holding {format_bytes(int(kilobytes) * 1024)}"
    times = f"{len(messages):,} times, the last" if messages[1:] else "once,"
    reason += f" ({times}{ago(age) or ' at an unknown time'})"
    strength = MINOR if last.text.endswith(" OK") else faded(event.strength, age)
    mounts = [one for one in host.read_only_mounts if one.device == f"/dev/{what}"]
    if mounts and "read-only" in event.words:  # however long ago, it still is
        strength = event.strength
    return Problem(
        host.process(process),
        reason,
        lines_of(last, *mounts[:1], *messages[:-1][:1]),
        strength,
        "dmesg -T | tail -n 100",
        since=host.time(messages[0].when),
        is_cause=event.is_cause and strength > ODD,
    )


def _age_or_unknown(host: Host, message: KernelMessage) -> float:
    return float("inf") if (age := host.age(message.when)) is None else age
