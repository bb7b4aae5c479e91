"""Reads `systemctl status` and `systemctl list-units`."""

import re
from collections.abc import Iterator

from msgspec import Struct

from truncation.triage.evidence import EvidenceFile, Quote

_NAME = r"[\w@:.\\-]+\.(?:service|socket|mount|automount|swap|timer|path|scope|target)"
_TITLE = re.compile(rf"(?:\S{{1,3}} +)?({_NAME})(?: - .*)?")
_ROW = re.compile(
    rf" *(?:\S{{1,3}} +)?({_NAME}) +(loaded|not-found|masked|error|bad-\w+) +([a-z]+) +([a-z-]+)"
)
_SIGN = re.compile(
    rb"^ +Loaded: |^ *UNIT +LOAD +ACTIVE|^0 loaded units listed|^Unit \S+ could not be found"
    rb"|^.{0,4}\S+\.\w+ +loaded +(?:failed|active|activating|inactive) ",
    re.MULTILINE,
)
_SECONDS = {"y": 31_557_600, "month": 2_629_800, "w": 604_800, "d": 86_400, "h": 3_600, "min": 60}


class Unit(Struct):
    name: str
    line: Quote
    state: str = ""
    detail: str = ""  # such as "dead" or "auto-restart"
    age: float | None = None  # of its state, in seconds
    is_enabled: bool = False
    is_triggered: bool = False  # by a timer or a socket, or held back by a condition
    ending: str = ""
    notes: list[Quote] = []


def read_units(file: EvidenceFile) -> list[Unit] | None:
    if not _SIGN.search(file.data, 0, 8_192):
        return None
    return list(_units(file))


def _units(file: EvidenceFile) -> Iterator[Unit]:
    unit = None
    for number, line in enumerate(file.lines, 1):
        key, _, value = line.strip().partition(": ")
        if row := _ROW.match(line):
            yield Unit(row[1], file.quote(number), row[3], row[4])
        elif key == "Loaded" and (title := _TITLE.fullmatch(file.lines[number - 2].strip())):
            unit = Unit(
                title[1],
                file.quote(number),
                is_enabled="; enabled" in value[:300],
                notes=[file.quote(number - 1)],
            )
        elif unit and key == "Active" and (found := re.match(r"(\w+)(?: \((.*?)\))?", value)):
            unit.line, unit.state, unit.detail = file.quote(number), found[1], found[2] or ""
            if ago := re.search(r"; (.*) ago", value):
                parts = re.findall(r"(\d{1,9}) ?(y|month|w|d|h|min|s)", ago[1])
                unit.age = sum(int(count) * _SECONDS.get(size, 1) for count, size in parts)
            yield unit
        elif unit and key in ("TriggeredBy", "Condition"):
            unit.is_triggered = True
