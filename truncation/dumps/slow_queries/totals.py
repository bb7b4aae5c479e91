"""Adds up the entries of a slow-query log by the shape of their queries."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from truncation.dumps.other_lines import NumberedLine, numbered_lines
from truncation.dumps.slow_queries.readers import SlowQuery
from truncation.structured.summary import Text

_BANNER = re.compile(r"\S+, Version: |Tcp port: |Time\s+Id\s+Command")  # of MySQL's slow log


@dataclass
class QueryTotals:
    """All the calls of one shape."""

    first: SlowQuery
    rank_of_first: int  # among all entries, from 0
    slowest: SlowQuery
    slowest_line: int = 0
    calls: int = 0
    milliseconds: float = 0.0
    locked: float = 0.0
    examined: int = 0
    returned: int = 0

    def add(self, entry: SlowQuery, line: int) -> None:
        self.calls += entry.calls
        self.milliseconds += entry.milliseconds
        self.locked += entry.locked
        self.examined += entry.examined or 0
        self.returned += entry.returned or 0
        if entry.milliseconds > self.slowest.milliseconds or not self.slowest_line:
            self.slowest, self.slowest_line = entry, line


@dataclass
class SlowLog:
    queries: list[QueryTotals] = field(default_factory=list)  # by total time, the most first
    entries: int = 0
    calls: int = 0
    milliseconds: float = 0.0
    others: list[NumberedLine] = field(default_factory=list)


def add_up(entries: Iterable[SlowQuery], text: Text) -> SlowLog:
    log = SlowLog()
    by_shape: dict[str, QueryTotals] = {}
    by_key: dict[str, QueryTotals] = {}  # case and spacing make no other query
    line, position, end = 1, 0, 0
    for entry in entries:
        if entry.start > end:
            log.others += _lines(text[end : entry.start], line + text.count(b"\n", position, end))
        line += text.count(b"\n", position, entry.at)
        position, end = entry.at, entry.end
        if not (query := by_shape.get(entry.shape)):
            key = re.sub(r" (?!\w)|(?<!\w) |`", "", entry.shape.lower())
            query = by_shape[entry.shape] = by_key.setdefault(
                key, QueryTotals(entry, log.entries, entry)
            )
        query.add(entry, line)
        log.entries += 1
    log.others += _lines(text[end:], line + text.count(b"\n", position, end))
    log.queries = sorted(by_key.values(), key=lambda query: -query.milliseconds)
    log.calls = sum(query.calls for query in log.queries)
    log.milliseconds = sum(query.milliseconds for query in log.queries)
    return log


def _lines(text: Text, first: int) -> list[NumberedLine]:
    lines = numbered_lines(text.decode(errors="replace"), first)
    return [pair for pair in lines if not _BANNER.match(pair[1])]
