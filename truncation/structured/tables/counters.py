"""Reads lists of names and values, such as kernel counters, settings and a server's status."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from truncation.structured.tables.cell_numbers import to_quantity

_MIN_ENTRIES = 8
_MIN_SHARE = 0.8  # of the lines
_MIN_NUMERIC_SHARE = 0.4  # of the entries
_MIN_DISTINCT_SHARE = 0.7  # of their names
_NAME = r"[A-Za-z_\[][\w.()\[\]/@|-]*+"
_ENTRY = re.compile(
    rf"\s*+(?:({_NAME}(?:: {_NAME}(?=: )|(?: {_NAME}){{0,5}}))(?: ?= ?|\s*:\s*)(.*)"
    rf"|({_NAME})\s++(-?[\d.]+)(?: +\d+\.\d)?\s*)"  # nstat adds a rate
)
_SQL_HEADER = re.compile(r"(?i)\W*(?:variable_)?name\W++(?:value|setting)\W*+")
_SQL_ROW = re.compile(rf"[| ]*+({_NAME}) *+[|\t] *+(.*)")
_SENTENCE = re.compile(r"\s++(\D*+)(\d++)\b(\D*)")  # netstat -s: "5 segments retransmitted"
_TITLE = re.compile(r"\s*+(?:#.*+|[\w ]++:|[-+]*+)\s*+")
_NAMES_THEN_VALUES = re.compile(r"(\w+): ([A-Za-z][\w ]*+)\n\1: ([-\d ]+)")


class Entry(NamedTuple):
    """A name and its value. `number` is None for a value that is no number."""

    line: int
    name: str
    value: str
    number: float | None


def is_counter_list(lines: list[str]) -> bool:
    """Whether these first lines of an output are names with values, of which many are numbers."""
    entries = read_counters(lines, 0)
    if len(entries) < _MIN_ENTRIES:
        return False
    read = {entry.line for entry in entries}
    content = sum(n in read or not is_title(line) for n, line in enumerate(lines))
    paired = len(entries) > len(read)  # its names have lines of their own
    return (
        len(read) * (1 + paired) >= _MIN_SHARE * content
        and sum(entry.number is not None for entry in entries) >= _MIN_NUMERIC_SHARE * len(entries)
        and len({entry.name for entry in entries}) >= _MIN_DISTINCT_SHARE * len(entries)
    )


def is_title(line: str) -> bool:
    return bool(_TITLE.fullmatch(line))


def read_counters(lines: list[str], first_line: int) -> list[Entry]:
    return [
        Entry(first_line + index, name, value, to_quantity(value))
        for index, name, value in _entries(lines)
    ]


def _entries(lines: list[str]) -> Iterator[tuple[int, str, str]]:
    is_sql = any(map(_SQL_HEADER.fullmatch, lines[:2]))
    is_in_section = False
    for index, line in enumerate(lines):
        if is_sql:
            if (found := _SQL_ROW.fullmatch(line)) and not _SQL_HEADER.fullmatch(line):
                yield index, found[1], found[2].rstrip(" |")
        elif is_title(line):
            is_in_section |= line.endswith(":")
        elif found := _NAMES_THEN_VALUES.fullmatch(f"{lines[index - 1]}\n{line}"):
            pairs = zip(found[2].split(), found[3].split(), strict=False)
            yield from ((index, found[1] + name, value) for name, value in pairs)
        elif _NAMES_THEN_VALUES.fullmatch("\n".join(lines[index : index + 2])):
            continue
        elif found := _ENTRY.fullmatch(line):
            yield index, found[1] or found[3], (found[4] or found[2]).strip()
        elif is_in_section and (found := _SENTENCE.fullmatch(line)):
            yield index, " ".join(f"{found[1]} {found[3]}".split()), found[2]
