"""Says what was and was not looked at on the hosts."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from truncation.text.units import counted
from truncation.triage.host.facts import Disk, Fact
from truncation.triage.host.host import Host, listed
from truncation.triage.observations import Problem

_READINGS = {
    "loadavg": "load",
    "pressure/cpu": "pressure",
    "pressure/memory": "pressure",
    "pressure/io": "pressure",
    "file-nr": "kernel limits",
    "nf_conntrack_max": "kernel limits",
}
_MAIN_TOPICS = "load", "memory", "processes", "disks", "inodes", "sockets", "the kernel's log"


class Output(NamedTuple):
    """What is kept of a file."""

    path: str
    origin: str
    topics: list[str]
    facts: list[Fact]
    is_partial: bool


def looked_at(hosts: Mapping[Host, Sequence[Output]], minor: Sequence[Problem]) -> Iterator[str]:
    topics = dict.fromkeys(one for host in hosts for one in _topics(host, hosts[host]))
    if topics:
        yield ", ".join(topics) + (f" of {counted(len(hosts), 'host')}" if len(hosts) > 1 else "")
    if minor:
        told = [
            f"{one.subject.name} {one.reason}" if one.subject.scope else one.reason for one in minor
        ]
        yield f"too old or slight to count: {listed(told)}"


def not_looked_at(hosts: Mapping[Host, Sequence[Output]]) -> Iterator[str]:
    outputs = [one for some in hosts.values() for one in some]
    if partial := dict.fromkeys(topic for one in outputs if one.is_partial for topic in one.topics):
        yield f"part of {', '.join(partial)} (that takes root)"
    if any(host.reading("loadavg") and not host.reading("cores") for host in hosts):
        yield "load (nothing says how many cores there are)"
    # A probe that fails is named by what ran it, and a cluster's bundle is not about its hosts.
    saved = [host for host in hosts if host.subject.kind == "host" and not hosts[host][0].origin]
    found = {one for host in saved for one in _topics(host, hosts[host])}
    if found and (absent := [one for one in _MAIN_TOPICS if one not in found]):
        yield f"{', '.join(absent)} (not in the input)"


def _topics(host: Host, outputs: Sequence[Output]) -> Iterator[str]:
    yield from (topic for name, topic in _READINGS.items() if host.reading(name))
    yield from (topic for one in outputs for topic in one.topics if topic != "disks")
    yield from ("inodes" if one.counts_inodes else "disks" for one in host.all(Disk))
