"""Finds the runs of lines that show the same second, so that few lines' times need be read."""

import re
from collections.abc import Iterator
from functools import lru_cache

from truncation.times.forms import find_time

_MIN_LINES_A_RUN = 4  # on average; with fewer, reading every line is as quick
_GLANCE = 20  # runs
_TO_THE_SECOND = re.compile(r"\d{10}|.*\d\d:\d\d:\d\d")


def ends_of_runs(text: bytes) -> dict[int, bytes] | None:
    """Returns the first and last line of each run by index, or None if runs are short.

    In a run, the date and the second are written alike, and in the same place.
    """
    text = text.removesuffix(b"\n") + b"\n"
    middle = text.rfind(b"\n", 0, len(text) // 2) + 1
    if not (pattern := _pattern_for(text[middle : text.index(b"\n", middle)])):
        return None
    ends: dict[int, bytes] = {}
    index = 0
    for first, last, size in _runs(pattern, text):
        ends[index], ends[index + size - 1] = first, last
        index += size
        if len(ends) > _GLANCE + index // _MIN_LINES_A_RUN * 2:
            return None
    return ends


def _runs(pattern: re.Pattern[bytes], text: bytes) -> Iterator[tuple[bytes, bytes, int]]:
    for run in pattern.finditer(text):
        start, end = run.span()
        last = max(start, text.rfind(b"\n", start, end - 1) + 1)
        first = text[start : text.index(b"\n", start)]
        yield first, text[last : end - 1], text.count(b"\n", start, end)


def _pattern_for(line: bytes) -> re.Pattern[bytes] | None:
    text = line.decode("latin-1")
    found = find_time(text)
    if not (found and (stamp := _TO_THE_SECOND.match(text, found.start, found.end))):
        return None
    before = line[: found.start]
    form = re.sub(rb"[A-Za-z]", b"a", re.sub(rb"\d", b"0", line[slice(*stamp.span())]))
    return _compiled(before[-1:], before.count(before[-1:]) if before else 0, form)


@lru_cache(32)
def _compiled(mark: bytes, marks: int, form: bytes) -> re.Pattern[bytes]:
    """Matches a run or a lone line. The time follows the last of so many marks."""
    lead = rb"(?:[^%s\n]*+%s){%d}" % (re.escape(mark), re.escape(mark), marks) if marks else b""
    stamp = re.escape(form).replace(b"a", b"[A-Za-z]").replace(b"0", rb"\d")
    return re.compile(rb"%s(%s).*+\n(?:%s\1.*+\n)*+|.*+\n" % (lead, stamp, lead))
