"""Extracts what a signature leaves out of a line: ids, amounts, versions and dates."""

import math
import re
from collections.abc import Sequence
from enum import Enum, auto
from functools import lru_cache
from statistics import median_low
from typing import NamedTuple

from truncation.compare.volatile import (
    CLOCK,
    NEARLY_FULL,
    SPAN,
    TELLS_AN_AGE,
    split_amounts,
    split_times,
)

_VERSIONS = re.compile(
    r"(?<![\w.])v?\d+\.\d+\.\d+(?!\.?\d)(?:[\w.+~-]*\w)?"
    r"|(?i:version|release)\"?[ =:]+[\"']?v?\d[\w.+~-]*+"
    r"|^[0-9a-f]{32,}(?= [ *]\S)"  # a checksum is the version of a file
)
_VARIABLE = re.compile(r"(?<![\w.])(?=[A-Za-z_]*+\d)\w++(?:[.:-]\w++)*+(?:%| [kKMGT]i?B\b| ms\b)?")
_NAMES_AN_ID = re.compile(r"(?i)(?:id|port|inode|seq|offset)\W{0,4}$|[\[#/]$")
_NAMES_ITS_OWN = re.compile(
    r"(?i)(?:[\W_pu]id|^id|inode|seq|offset|serial|invocation|inet6?|ether|src)\W{0,4}$|[\[#]$"
)
_MAX_VARIABLES = 24
_MIN_LOG_RATIO = math.log(4)


class VariableType(Enum):
    ID = auto()
    OWN_ID = auto()  # the line calls it one, such as a pid, that no two machines need share
    NUMBER = auto()
    AMOUNT = auto()  # in milliseconds or bytes
    PERCENT = auto()


_TYPES = {"": VariableType.NUMBER, "%": VariableType.PERCENT}  # by unit


class LineVariable(NamedTuple):
    """One id, number or amount in a line."""

    written: str
    type: VariableType
    value: float = 0
    is_round: bool = False  # it looks chosen, and not measured


def without_name(line: str, name: str) -> str:
    """Replaces a machine's name, or the first label of it, in either case."""
    return _own_name(name).sub("0", line)


def without_times(line: str) -> str:
    return SPAN.sub(" ", CLOCK.sub(" ", split_times(line, " ")[0]))


def without_clocks(line: str) -> str:
    """Removes the times of day. Dates and lengths of time stay, as they may be settings."""
    rest, times = split_times(line, " ")
    return " ".join([CLOCK.sub(" ", rest), *_dates_of(times)])


def dates_in(line: str) -> tuple[str, ...]:
    """Returns its dates and lengths of time, unless it tells an age."""
    if TELLS_AN_AGE.search(line):
        return ()
    return *_dates_of(split_times(line)[1]), *SPAN.findall(line)


def _dates_of(times: list[str]) -> list[str]:
    return [
        time[: clock.start()] for time in times if (clock := CLOCK.search(time)) and clock.start()
    ]


def versions_in(line: str) -> tuple[str, ...]:
    """Returns the versions in a line, but none for a request's, which are the client's."""
    return () if " HTTP/" in line else tuple(_VERSIONS.findall(line))


def variables_in(timeless: str) -> tuple[LineVariable, ...]:
    """Returns the ids, numbers and amounts of a line whose times have been removed."""
    found = []
    for word in _VARIABLE.finditer(timeless):
        rest, amounts = split_amounts(word[0])
        amount = amounts[0] if rest == "#" else None
        before = timeless[max(0, word.start() - 12) : word.start()]
        if not amount or (not amount.unit and _NAMES_AN_ID.search(before)):
            variable_type = (
                VariableType.OWN_ID if _NAMES_ITS_OWN.search(before) else VariableType.ID
            )
            found.append(LineVariable(word[0], variable_type))
        else:
            variable_type = _TYPES.get(amount.unit, VariableType.AMOUNT)
            found.append(LineVariable(word[0], variable_type, amount.value, amount.is_round))
    return tuple(found[:_MAX_VARIABLES])


def outliers(column: Sequence[LineVariable]) -> list[tuple[int, str]]:
    """Returns the indexes of values far from the rest, each with "higher" or "lower"."""
    types = {variable.type for variable in column}
    if types & {VariableType.ID, VariableType.OWN_ID}:
        return []
    percent = types == {VariableType.PERCENT}
    values = [p.value if percent else math.log1p(p.value) for p in column]
    usual = median_low(values)
    spread = median_low(abs(value - usual) for value in values)
    is_far = _is_far_percentage if percent else _is_far
    return [
        (index, "higher" if value > usual else "lower")
        for index, value in enumerate(values)
        if is_far(value, value - usual, spread)
    ]


def _is_far_percentage(value: float, gap: float, spread: float) -> bool:
    nearly_full = value >= NEARLY_FULL and gap >= max(8, 2.5 * spread)
    return nearly_full or abs(gap) >= max(25, 5 * spread)


def _is_far(_logarithm: float, gap: float, spread: float) -> bool:
    """Whether a value is far off. Where values scatter widely, as ids do, some are small."""
    return abs(gap) >= max(_MIN_LOG_RATIO, 6 * spread) and (gap > 0 or spread < 0.25)


@lru_cache(2048)
def _own_name(name: str) -> re.Pattern[str]:
    host = re.split("[@/]", name)[-1]
    label = host.partition(".")[0]
    names = (host, label) if label and not label.isdecimal() else (host,)
    return re.compile(rf"(?i)(?<![^\W_])(?:{'|'.join(map(re.escape, names))})(?![^\W_])")
