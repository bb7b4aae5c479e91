"""Finds what a logger puts before a line's message: its container, time and logger."""

import re
import time
from functools import lru_cache
from typing import NamedTuple

from truncation.times.forms import EPOCH, FoundTime, find_time

_CONTAINER = r"[\w.@/-]+ +\| |\[pod/\S+ "
_BEFORE_TIME = re.compile(rf"(?:[^\t]{{1,99}}\t[^\t]{{1,99}}\t\ufeff?|{_CONTAINER})?\[?")
_CLOCK = re.compile(r"(?<!\d)\d\d:\d\d:\d\d(?![:\d])")
_AFTER_TIME = re.compile(
    r"\]?(?: |$)"
    r"(?:\d{4}-\d\d-\d\d[T ]\d\d:\S+ )?"  # the program's own time, after its runtime's
    r"(?P<logger>\d+ [A-Z]{4,8} \w+\.[\w.]+ |[\w.-]+ [\w./-]+(?:\[\d+\]|(?<=kernel)): )?"
)
_JSON_RECORD = re.compile(r'\{.*"(?:level|msg|message)"')
_SAMPLE_BYTES, _SAMPLE_LINES = 20_000, 40
_CONTAINER_ALONE = re.compile(r"[\w.-]+[-_]\d+ +\| |\[pod/\S+ ")


class LinePrefix(NamedTuple):
    length: int = 0
    origin: str = ""  # the job or container, and the date
    clock: str = ""
    logger: str = ""


def time_in(line: str) -> str:
    """Returns the line's time as it is written there, or "". A Unix time is spelled out."""
    if not (found := _time_of(line)):
        return ""
    written = line[found.start : found.end].strip()
    if found.form is not EPOCH:
        return written
    is_stamp = not found.start or re.search(
        r"""(?i)(?:ts|time\w*)"?[=:] ?"?$""", line[: found.start]
    )
    return (
        time.strftime(
            "%Y-%m-%dT%H:%M:%SZ", time.gmtime(int(written.replace(".", "").ljust(10, "0")[:10]))
        )
        if is_stamp
        else ""
    )


def prefix_of(line: str) -> LinePrefix:
    """Returns the prefix of a line that starts with a date and a time, or with a container."""
    found = _time_of(line)
    if found and found.form.date and _BEFORE_TIME.fullmatch(line, 0, found.start):
        clock = _CLOCK.search(line, found.start, found.end)
        if clock and (after := _AFTER_TIME.match(line, found.end)):
            return LinePrefix(after.end(), line[: clock.start()], clock[0], after["logger"] or "")
    container = _CONTAINER_ALONE.match(line)
    return LinePrefix(container.end(), container[0]) if container else LinePrefix()


def is_log(head: bytes) -> bool:
    """Whether most of the first lines, indented ones aside, have a time or are JSON records."""
    lines = head[:_SAMPLE_BYTES].decode(errors="replace").split("\n")
    lines = [line for line in lines if line[:1].strip()][:_SAMPLE_LINES]
    return 2 * sum(bool(time_in(line) or _JSON_RECORD.match(line)) for line in lines) > len(lines)


@lru_cache(4096)  # a line that is ranked is asked about several times
def _time_of(line: str) -> FoundTime | None:
    found = find_time(line)
    return found if found and found.has_seconds else None
