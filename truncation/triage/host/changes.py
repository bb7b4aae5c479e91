"""Tells what changed on a host in the last week: packages, files, units and reboots."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from truncation.triage.evidence import Quote, shortened
from truncation.triage.host.checks.units import BOOT_SECONDS, units_of
from truncation.triage.host.facts import KernelMessage, ModifiedFile, PackageChange
from truncation.triage.host.host import Host, listed
from truncation.triage.observations import Change

_WEEK_SECONDS = 7 * 86_400
_BATCH_SECONDS = 60  # between things that are told as one change
_MAX_NAME_CHARS = 100
_PACKAGE_SOURCES = "dpkg", "apt", "dnf", "rpm"  # the most exact first
_APK_DATABASE = "/lib/apk/db/installed"
_BOOKKEEPING = re.compile(
    r"/(?:ld\.so\.cache|mtab|adjtime|\.updated|\.pwd\.lock|\.git/.*|.*(?:-|~|\.swp))$"
)


class _Step(NamedTuple):
    time: float | None
    verb: str
    name: str
    line: Quote


def find_changes(host: Host) -> Iterator[Change]:
    kinds = [list(find(host)) for find in (_packages, _files, _units, _boots)]
    now = host.now or max((one.time or 0 for steps in kinds for one in steps), default=0)
    for steps in kinds:
        timed = (
            (one.time, one) for one in steps if one.time and abs(now - one.time) < _WEEK_SECONDS
        )
        for time, batch in _batches(sorted(timed, key=lambda pair: pair[0])):
            names = defaultdict[str, dict[str, None]](dict)
            for one in batch:
                names[one.verb][shortened(one.name, _MAX_NAME_CHARS)] = None
            text = "; ".join(f"{verb} {listed(list(some))}".strip() for verb, some in names.items())
            yield Change(host.subject, time, text, [one.line for one in batch[:3]])


def _batches(steps: Iterable[tuple[float, _Step]]) -> list[tuple[float, list[_Step]]]:
    batches, latest = list[tuple[float, list[_Step]]](), 0.0
    for time, step in steps:
        if time - latest > _BATCH_SECONDS or not batches:
            batches.append((time, []))
        batches[-1][1].append(step)
        latest = time
    return batches


def _packages(host: Host) -> Iterator[_Step]:
    changes = host.all(PackageChange)
    best = min({one.source for one in changes}, key=_PACKAGE_SOURCES.index, default="")
    for one in changes:
        if one.source == best:
            yield _Step(host.time(one.when), one.verb, one.package, one.line)


def _files(host: Host) -> Iterator[_Step]:
    for one in host.all(ModifiedFile):
        if one.path == _APK_DATABASE:
            yield _Step(host.time(one.when), "changed", "packages with apk", one.line)
        elif not _BOOKKEEPING.search(one.path):
            yield _Step(host.time(one.when), "modified", one.path, one.line)


def _units(host: Host) -> Iterator[_Step]:
    uptime = host.number("uptime")
    for unit in units_of(host).values() if uptime else ():
        is_service = unit.is_enabled and not unit.is_job and unit.detail in ("running", "dead")
        if is_service and uptime and unit.age is not None and uptime - unit.age > BOOT_SECONDS:
            verb = "started or restarted" if unit.state == "active" else "stopped"
            yield _Step(host.ago(unit.age), verb, unit.name, (*unit.notes, unit.line)[0])


def _boots(host: Host) -> Iterator[_Step]:
    if uptime := host.reading("uptime"):
        yield _Step(host.time(0.0), "booted", "", uptime.line)
    for one in host.all(KernelMessage):
        if one.text.startswith("Linux version ") and isinstance(one.when, str):
            time, latest = host.time(one.when), host.time(0.0)
            if not (time and latest and abs(time - latest) < BOOT_SECONDS):
                yield _Step(time, "booted", "", one.line)
