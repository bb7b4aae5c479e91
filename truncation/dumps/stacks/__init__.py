"""Summarises dumps of threads and the samples of profilers, by folding equal stacks.

`layout` finds the headers, by a row of `runtimes` or by structure. `threads` and `frames` read the
stacks, `groups` folds them, `activity` and `locks` explain them, and `render` lays them out.
"""

import re
from bisect import bisect
from collections import Counter

from truncation.dumps.other_lines import NumberedLine, quoted_row, render_other_lines
from truncation.dumps.rows import Row, summary_of
from truncation.dumps.stacks.dump import Dump
from truncation.dumps.stacks.findings import find_in_dump
from truncation.dumps.stacks.histogram import split_histogram
from truncation.dumps.stacks.layout import find_layout
from truncation.dumps.stacks.profiles import (
    CpuProfile,
    find_in_profile,
    read_collapsed,
    render_profile,
)
from truncation.dumps.stacks.render import render_dump
from truncation.dumps.stacks.threads import Threads, read_threads
from truncation.structured.summary import Summary, Text, Unstructured
from truncation.text.rows import rows_that_fit, size_of_rows

_MIN_STACKS = 3
_MIN_DUMP_SHARE = 0.5  # of the lines; below it, the output is a log with a dump inside
_MIN_LOG_LINES = 50  # so many other lines are a log, and get half of the room
_CRASH_LINES = 5
_STRATEGY = "folded stacks"


def summarise(text: Text, budget: int) -> Summary:
    """Returns the folded stacks. Of a log with a dump inside, it returns only findings."""
    whole = bare = text.decode(errors="replace")
    if not (read := read_collapsed(whole)):
        runtime, bare = find_layout(whole)
        read = read_threads(runtime, bare)
    if not _has_run_of_stacks(read):
        raise Unstructured("its stacks are few, or each is that of an error")
    others, histogram = split_histogram(_telling_lines(read), budget // 4)
    if bare is not whole:  # a log's lines keep their times
        lines = whole.split("\n")
        others = [(number, lines[number - 1]) for number, _ in others]
    in_stacks = sum(thread.stack.length for thread in read.threads)
    is_dump = in_stacks >= _MIN_DUMP_SHARE * (in_stacks + len(others))
    if not (is_dump or read.runtime.name):
        raise Unstructured("it is mostly not stacks")
    dump = None if read.runtime.noun == "sample" else Dump(read, bare)
    if dump and not read.runtime.name and len(dump.groups) > len(read.threads) / 2:
        raise Unstructured("its blocks do not repeat")
    crash = _crash_rows(dump.crash[0], others, budget // 4) if dump and dump.crash else []
    others = [pair for pair in others if pair[0] not in {row.line for row in crash}]
    part = 2 if len(others) >= _MIN_LOG_LINES else 4
    rest = histogram + render_other_lines(others, budget // part) if is_dump else []
    room = budget - size_of_rows(crash + rest)
    if dump:
        findings, rows = find_in_dump(dump), render_dump(dump, room)
    else:
        profile = CpuProfile(read.threads)
        findings, rows = find_in_profile(profile), render_profile(profile, room)
    return summary_of(crash + rows + rest if is_dump else [], findings, _STRATEGY, budget)


def _has_run_of_stacks(read: Threads) -> bool:
    """Whether several stacks follow one another. Between those of a log's errors are its lines."""
    framed = [thread for thread in read.threads if thread.stack.frames]
    if read.runtime.is_scattered:
        return len(framed) >= _MIN_STACKS
    lines = [number for number, _ in read.others]
    runs: Counter[int] = Counter()
    for thread in framed:
        runs[bisect(lines, thread.line)] += thread.count
    return max(runs.values(), default=0) >= _MIN_STACKS


def _crash_rows(first: int, others: list[NumberedLine], budget: int) -> list[Row]:
    """Returns the line that says why the program died, and those just below it."""
    near = (pair for pair in others if first <= pair[0] < first + _CRASH_LINES)
    return rows_that_fit(map(quoted_row, near), budget)


def _telling_lines(read: Threads) -> list[NumberedLine]:
    is_noise = re.compile(read.runtime.noise).match
    return [(number, line) for number, line in read.others if not is_noise(line.rstrip())]
