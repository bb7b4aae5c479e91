"""Recognises what differs from run to run by itself: times, ages, ids and measurements."""

import re
from typing import NamedTuple

from truncation.records.values import IP, MILLISECONDS_IN
from truncation.times.forms import FoundTime, find_time

_LONG_UNIT = r"(?:year|month|week|day|hour|minute|min)s?"
# A length of time, as an age or a period of retention is written.
SPAN = re.compile(
    rf"\b(?:\d+ ?|(?:[Aa]bout )?an? ){_LONG_UNIT}\b|\b\d+[ydh](?:\d+[dhms])*\b|\b\d+m\d+s\b"
    r"|\b\d+ ?(?:m?s|m|seconds?)(?= (?:ago|left)\b)"
)
CLOCK = re.compile(r"(?:(?<![\w:.])|(?<=\dT))\d\d?:\d\d(?::\d\d)?(?![\d:])")  # with no date
TELLS_AN_AGE = re.compile(r"(?i)\b(?:ago|up|uptime|since|left|elapsed)\b")
_AGE_IN_A_COLUMN = re.compile(r"(?:^|(?<=  ))(?:\d+[dhms]){1,2}(?: \(x\d+ over \w+\))?(?=  |$)")
_MIN_GAPS = 2  # between the columns of a row
_AGE_KEY = re.compile(
    r"(?i)(?:age|last ?(?:seen|schedule)|e?time\+?|elapsed|s?time|start|created|up_?time\w*)"
)
_DEADLINE_KEY = re.compile(r"(?i)expir|not ?(?:after|before)|valid|deadline|until|cutoff")
_RELEASE_KEY = re.compile(r"(?i)image|version|tag|commit|sha|release")
_ID_KEY = re.compile(
    r"(?i)(?:main |p)?pid|resource ?version|container ?id|invocation|.*(?:template|revision)-hash"
    r"|(?:x-)?(?:req|request|trace|span|correlation|boot|run)[ _-]?id"
)
_UUID = re.compile(r"[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}")
_ADDRESS = re.compile(IP)
_RANDOM = "[b-df-hj-np-tv-xz24-9]"  # the characters of which Kubernetes makes suffixes
_MIXED = rf"(?=\d*[a-z])(?=[a-z]*\d){_RANDOM}{{5,10}}"
_SUFFIX = re.compile(
    rf"(?:(?<=\w)-|(?<=-hash=))(?:{_RANDOM}{{6,10}}-{_RANDOM}{{5}}|{_MIXED})(?![\w-])"
)
_SUFFIX_OF_NAME = re.compile(
    rf"(?:-[\da-z]{{0,60}}\d[\da-z]{{4,60}})?-(?!\d+\b){_RANDOM}{{5}}(?=\]?$)"
)
_AMOUNT = re.compile(
    r"(?<![\w.:/-])(\d{1,18}(?:\.\d+)?)( ?(?:%|[A-Za-zµ]{1,7}\b))?(?![\w/-]|[.:]\d)"
)
_BYTE_UNIT = re.compile(r"([KMGT])i?B?|(k)B")
_MAX_CHOSEN_COUNT = 20  # a whole number up to this, such as of replicas, is no measurement
_MIN_RATIO, _MIN_RATIO_OF_DURATION = 2.0, 5.0
_MIN_POINTS, NEARLY_FULL = 15, 90  # of a percentage


class Amount(NamedTuple):
    value: float  # in milliseconds, bytes, or as written
    unit: str  # "ms", "B", "%" or ""
    written: str  # its digits

    @property
    def is_round(self) -> bool:
        """Whether it looks chosen, as 30s and 512MB do, and not measured."""
        if not self.written.isdecimal():
            return False
        number = int(self.written)
        return number % (5 if number < 100 else 50) == 0 or number.bit_count() == 1

    @property
    def is_small_count(self) -> bool:
        return not self.unit and self.written.isdecimal() and self.value <= _MAX_CHOSEN_COUNT


def split_times(line: str, blank: str = "0") -> tuple[str, list[str]]:
    """Returns a line with `blank` for each of its times, and those times."""
    parts: list[str] = []
    times: list[str] = []
    while found := find_time(line):
        written = line[found.start : found.end]
        is_time = _is_time(found, written)
        parts += line[: found.start], blank if is_time else written
        times += [written] if is_time else []
        line = line[found.end :]
    return "".join(parts) + line, times


def _is_time(found: FoundTime, written: str) -> bool:
    """A size in bytes may look like a Unix time."""
    if found.form.kind != "epoch":
        return True
    return "17" <= written[:2] <= "19" and ("." in written or int(written) % 1024 != 0)


def without_ages(line: str) -> str:
    if len(re.findall(r"\S  ", line)) >= _MIN_GAPS:
        line = _AGE_IN_A_COLUMN.sub("0", line)
    if not TELLS_AN_AGE.search(line):
        return line
    line = CLOCK.sub("0", SPAN.sub("0", line))
    return re.sub(r"\b0(?:,? +0\b(?!\.| \w+,))+", "0", line)


def without_suffix(name: str) -> str:
    """Returns the name of a pod or a replica set without what Kubernetes made up."""
    plain = _SUFFIX.sub("", name)
    return plain if plain != name else _SUFFIX_OF_NAME.sub("", name)


def steady_part(key: str, value: str, *, is_replaced: bool = False) -> tuple[str, list[str]]:
    """Returns a value without what moves by itself, and the names of what that was.

    A pod that `is_replaced` by another has an address of its own.
    """
    if _ID_KEY.fullmatch(key) or (key.lower() == "uid" and _UUID.fullmatch(value)):
        return "", ["ids"]
    if _AGE_KEY.fullmatch(key) and (key.isupper() or not value.isdecimal() or "up" in key):
        return "", ["ages"]
    removed: list[str] = []

    def take(name: str, rest: str) -> str:
        removed.extend([name] if rest != value else [])
        return rest

    if not _DEADLINE_KEY.search(key):
        value = take("times", split_times(value)[0])
    value = take("ages", without_ages(value))
    if not _RELEASE_KEY.search(key):
        value = take("the suffixes of pods", _SUFFIX.sub("", value))
    if not key:
        value = take("ids", _UUID.sub("0", value))
    if is_replaced and re.fullmatch(r"(?i)(?:pod)?ips?", key):
        value = take("the addresses of pods", _ADDRESS.sub("0", value))
    return " ".join(value.split()), removed


def split_amounts(text: str) -> tuple[str, list[Amount]]:
    """Returns a text with `#` for each number and its unit, and those numbers."""
    amounts = []

    def take(found: re.Match[str]) -> str:
        number, suffix = float(found[1]), found[2] or ""
        unit = suffix.strip()
        if size := _BYTE_UNIT.fullmatch(unit):
            power = "KMGT".index((size[1] or size[2]).upper()) + 1
            amounts.append(Amount(number * 1024**power, "B", found[1]))
        elif unit == "B":
            amounts.append(Amount(number, "B", found[1]))
        elif unit in MILLISECONDS_IN:
            amounts.append(Amount(number * MILLISECONDS_IN[unit], "ms", found[1]))
        elif unit == "%":
            amounts.append(Amount(number, "%", found[1]))
        elif unit and suffix == unit:
            return found[0]  # an id that starts with digits
        else:
            amounts.append(Amount(number, "", found[1]))
            return "#" + suffix.removesuffix("s")
        return "#"

    return _AMOUNT.sub(take, text), amounts


def moved_amounts(old: str, new: str) -> list[tuple[Amount, Amount]] | None:
    """Returns the numbers in which two texts differ, or None if they differ in more."""
    (words, before), (other_words, after) = split_amounts(old), split_amounts(new)
    if words != other_words or len(before) != len(after):
        return None
    return [(a, b) for a, b in zip(before, after, strict=True) if a.value != b.value]


def is_scatter(old: Amount, new: Amount) -> bool:
    """Whether a number moved no more than a measurement does from one run to the next."""
    low, high = sorted((old.value, new.value))
    if old.unit == "%":
        return high - low < _MIN_POINTS and not low < NEARLY_FULL <= high
    if old.is_small_count and new.is_small_count:
        return False
    if old.unit == "ms":
        return high < _MIN_RATIO_OF_DURATION * (low + 10)
    return high < _MIN_RATIO * (low + ("." in old.written))
