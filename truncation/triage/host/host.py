"""`Host`: the facts of one machine, and its clock."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime, tzinfo
from functools import cached_property
from typing import Any, TypeVar

from truncation.times.clock import Clock
from truncation.times.forms import find_time
from truncation.times.zones import read_zone
from truncation.triage.evidence import Quote
from truncation.triage.host.facts import Fact, Label, Mount, Process, ProcessTable, Reading, When
from truncation.triage.observations import Subject

_F = TypeVar("_F", bound=Fact)
_YEARS = range(1990, 2200)
_CLOCK_DRIFT = 1.01  # of the kernel's log against the uptime
_MAX_LISTED = 3
_EXACT_ZONE = re.compile(r"\d(?: ?[+-]\d\d:?\d\d|Z| UTC)\b")


class Host:
    def __init__(self, subject: Subject, facts: Iterable[Fact], now: float | None) -> None:
        """`now` counts only where the facts do not have the host's own time."""
        self.subject = subject
        self._facts = defaultdict[type, list[Any]](list)
        for fact in facts:
            self._facts[type(fact)].append(fact)
        self._times: dict[str, float | None] = {}
        self.zone = self._find_zone()
        self.now = now
        self.now = self.time(self.label("date")) or now

    def all(self, kind: type[_F]) -> list[_F]:
        return self._facts[kind]

    def label(self, kind: str) -> str:
        return next((one.text for one in self.all(Label) if one.kind == kind), "")

    def reading(self, name: str, numbers: int = 1) -> Reading | None:
        """Returns the most exact reading that has this many numbers."""
        found = [one for one in self.all(Reading) if one.name == name]
        found.sort(key=lambda one: -len(one.numbers))
        return found[0] if found and len(found[0].numbers) >= numbers else None

    def number(self, name: str) -> float | None:
        return reading.numbers[0] if (reading := self.reading(name)) else None

    @cached_property
    def processes(self) -> dict[int, Process]:
        """The rows of the table that says most, by process id."""
        table = max(self.all(ProcessTable), key=lambda one: one.columns, default=None)
        return {one.pid: one for one in table.processes} if table else {}

    @cached_property
    def read_only_mounts(self) -> list[Mount]:
        """Those that nobody can write to. A sandbox may see as read-only what others do not."""
        writable = {(one.device, one.mount) for one in self.all(Mount) if not one.is_read_only}
        return [one for one in self.all(Mount) if (one.device, one.mount) not in writable]

    def process(self, name: str) -> Subject:
        """Returns the subject for a process, or the host's own where there is no name."""
        return Subject("process", name, self.subject.name) if name else self.subject

    def name_of(self, pid: int) -> str:
        return self.processes[pid].name if pid in self.processes else f"pid {pid}"

    def time(self, when: When | None) -> float | None:
        if isinstance(when, str):
            if when not in self._times:
                self._times[when] = self._read_time(when)
            return self._times[when]
        return self.ago(self.age(when))

    def age(self, when: When | None) -> float | None:
        """Returns how many seconds before the evidence was gathered something happened."""
        if isinstance(when, str):
            then, now = self.time(when), self.now
        else:
            then, now = when, self.number("uptime")
            if then and now and then > now * _CLOCK_DRIFT + 60:  # it is from an earlier boot
                return None
        return None if then is None or now is None else max(now - then, 0)

    def ago(self, age: float | None) -> float | None:
        return self.now - age if self.now and age is not None and age < self.now else None

    def _find_zone(self) -> tzinfo | None:
        """Returns the zone by its name, which knows of summer time, unless `date` disagrees."""
        named = read_zone(self.label("zone"))[0] if "/" in self.label("zone") else None
        wall, clock = _on_the_wall(self.label("date"))
        if not (wall and clock and clock.zone):
            return named
        is_exact = _EXACT_ZONE.search(self.label("date"))
        if named and (not is_exact or wall.astimezone(named).utcoffset() == wall.utcoffset()):
            return named
        return clock.zone

    def _read_time(self, text: str) -> float | None:
        """Reads a time on the host's clock, where it states no offset or no year."""
        wall, clock = _on_the_wall(text)
        if not (wall and clock):
            return None
        if self.zone and not _EXACT_ZONE.search(text):
            wall = wall.replace(tzinfo=self.zone)
        if clock.lacks_year and self.now and (wall.month, wall.day) != (2, 29):
            today = datetime.fromtimestamp(self.now + 86_400, wall.tzinfo)
            is_later = (wall.month, wall.day) > (today.month, today.day)
            wall = wall.replace(year=today.year - is_later)
        return wall.timestamp()


def _on_the_wall(text: str) -> tuple[datetime | None, Clock | None]:
    found = find_time(text)
    if not found or found.form.kind != "dated":
        return None, None
    clock = Clock(found.form)
    (moment,) = clock.read([text[found.start : found.end]])
    wall = clock.on_the_wall(moment) if moment and 0 < moment < 1e10 else None
    return (wall, clock) if wall and wall.year in _YEARS else (None, None)


def listed(items: Sequence[str]) -> str:
    more = len(items) - _MAX_LISTED
    return ", ".join(items[:_MAX_LISTED]) + (f" and {more:,} more" if more > 0 else "")


def lines_of(*facts: Fact | None) -> list[Quote]:
    return [fact.line for fact in facts if fact]
