"""Reads `systemctl status`, `list-units` and `show`, and OpenRC's `rc-status`."""

import re
from collections.abc import Iterator

from truncation.triage.evidence import EvidenceFile
from truncation.triage.host.facts import Fact, Unit
from truncation.triage.host.readers.values import COUNT, matches, numbered, read_age

_MARK = r" *(?:\S{1,3} +)?"  # a dot, a cross or a star
_NAME = r"[\w@:.\\-]+\.(?:service|socket|mount|automount|swap|timer|path|scope|target|device)"
_TITLE = re.compile(rf"{_MARK}({_NAME})(?: - |$)")
_ROW = rf"{_MARK}({_NAME}) +(?:loaded|not-found|masked|error|bad-setting) +([a-z]+) +([a-z-]+)"
_NO_UNIT = r"\d+ loaded units listed|Unit \S+ could not be found|Runlevel: \w+$"
_ENDING = re.compile(r"\(code=\w+, (?:status=([1-9]\d*)|signal=(\w+))")
_OWN_ERROR = re.compile(r"(?i) (?!systemd\[)\S+\[\d+\]: .*(?:error|fail|fatal|emerg|panic|denied)")


def read_unit_list(file: EvidenceFile) -> Iterator[Fact]:
    yield from (Fact(file.quote(number)) for number, _ in matches(file, _NO_UNIT))
    for number, row in matches(file, _ROW):
        yield Unit(file.quote(number), row[1], row[2], row[3])
    for number, row in matches(file, r" (\w[\w.-]*) +\[ +(?:crashed|failed) +\]"):
        yield Unit(file.quote(number), row[1], "failed", "crashed")


def read_unit_status(file: EvidenceFile) -> list[Fact]:
    units, before = list[Unit](), ""
    for number, line in numbered(file):
        key, _, value = line.strip().partition(": ")
        if key == "Loaded" and (title := _TITLE.match(before)):
            is_enabled, notes = "; enabled" in value, [file.quote(number - 1)]
            units.append(Unit(file.quote(number), title[1], is_enabled=is_enabled, notes=notes))
        elif units:
            _add_status_line(units[-1], file, number, key, value)
        before = line
    return list(units)


def _add_status_line(unit: Unit, file: EvidenceFile, number: int, key: str, value: str) -> None:
    if key == "Active" and (found := re.match(r"(\w+)(?: \((?!Result)(.*?)\))?", value)):
        unit.line, unit.state, unit.detail = file.quote(number), found[1], found[2] or ""
        unit.age = read_age(value.rpartition(";")[2]) if value.endswith(" ago") else None
        result = re.search(r"Result: ([\w-]+)", value)
        unit.result = result[1] if result else ""
    elif key in ("TriggeredBy", "Condition"):
        unit.is_job |= ".timer" in value
        unit.is_on_demand = True
    elif key in ("Process", "Main PID") and (ending := _ENDING.search(value)):
        if unit.result in ("exit-code", "signal", "core-dump"):
            unit.result = f"exit code {ending[1]}" if ending[1] else f"signal {ending[2]}"
    elif counter := re.search(rf"restart counter is at ({COUNT})", value):
        unit.restarts = int(counter[1])
    elif _OWN_ERROR.search(f"{key}: {value}") and unit.result:
        unit.notes[1:] = [file.quote(number)]


def read_unit_properties(file: EvidenceFile) -> Iterator[Fact]:
    block, last = dict[str, tuple[str, int]](), 0
    for number, found in matches(file, r"([A-Z]\w+)=(.*)"):
        if number > last + 1:
            yield from _unit_of(file, block)
            block = {}
        block[found[1]], last = (found[2], number), number
    yield from _unit_of(file, block)


def _unit_of(file: EvidenceFile, block: dict[str, tuple[str, int]]) -> Iterator[Unit]:
    def text(key: str) -> str:
        return block[key][0] if key in block else ""

    def count(key: str) -> int:
        return int(text(key)) if re.fullmatch(COUNT, text(key), re.ASCII) else 0

    if not (re.fullmatch(_NAME, text("Id")) and text("ActiveState")):
        return
    # A reload changes the state too, and is no restart.
    stamp = "ActiveEnter" if text("ActiveState") == "active" else "StateChange"
    noted = ["Id", *["NRestarts"] * bool(count("NRestarts"))]
    has_run = bool(count("ActiveEnterTimestampMonotonic")) or text("ActiveState") != "inactive"
    yield Unit(
        file.quote(block["ActiveState"][1]),
        text("Id"),
        text("ActiveState"),
        text("SubState"),
        changed=count(f"{stamp}TimestampMonotonic") / 1e6 or None if has_run else None,
        is_enabled=text("UnitFileState") == "enabled",
        is_job=text("Type") == "oneshot" or ".timer" in text("TriggeredBy"),
        is_on_demand=bool(text("TriggeredBy")) or text("Type") == "dbus",
        result=text("Result").replace("success", ""),
        restarts=count("NRestarts"),
        notes=[file.quote(block[key][1]) for key in noted],
    )
