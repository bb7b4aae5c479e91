"""Joins lines into records: columns with a value for each line become one for each record."""

from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import compress
from typing import Any

from truncation.classify.severity import levels_by_wording
from truncation.records.columns import filled
from truncation.records.layout import HTTP_STATUS
from truncation.records.levels import INFO, RANKS
from truncation.records.log_reader import LogReader
from truncation.records.parsers.base import Column, Columns
from truncation.records.reader import STARTS
from truncation.records.roles import REQUEST_ROLES
from truncation.text.lines import LineBlock

MAX_RECORD_LINES = 5_000  # a longer record is parted
_FROM_SECOND_LINE = frozenset({"level", HTTP_STATUS, *REQUEST_ROLES})


def read_rows(
    reader: LogReader, blocks: Iterable[LineBlock], wanted: Callable[[list[str]], Collection[str]]
) -> Iterator[Columns]:
    """Yields batches of records, with the columns of `LogReader`, `line` and `text`.

    `wanted` is shown each block's lines, and returns the columns to read. A record with no time
    has that of the one before it.
    """
    held: list[str] = []  # the last record, whose trace may run on into the next block
    time = None
    for number, fresh, is_last in _with_ends(blocks):
        lines, first = held + fresh, number - len(held)
        names = set(wanted(lines))
        by_source = {"source"}.intersection(reader.names)
        by_status = {HTTP_STATUS} if "level" in names else set()
        columns = reader.read(
            lines, (names | by_source | by_status | {STARTS}) - {"line", "text"}, first
        )
        starts = columns.pop(STARTS)
        end = len(lines) if is_last else _start_of_last(starts)
        held = lines[end:]
        columns |= {"line": range(first, first + len(lines)), "text": lines}
        if "message" in names:
            columns["message"] = filled(columns["message"], lines)
        rows = {name: column[:end] for name, column in columns.items()}
        if not all(starts[:end]):
            rows = _joined(rows, starts[:end])
        if "level" in rows and not all(stated := rows["level"]):
            rows["level"] = _with_wording(stated, rows["text"])
            rows["level"] = filled(rows["level"], [status and INFO for status in rows[HTTP_STATUS]])
        if times := rows.get("time"):
            rows["time"] = times = times if all(times) else carried_forward(times, time)
            time = times[-1]
        yield {name: rows[name] for name in (*names, "line")}


def carried_forward(column: Column, last: Any = None) -> list[Any]:
    """Returns the column with each gap filled by the value above it."""
    return [last := last if value is None else value for value in column]


def _with_wording(stated: Column, texts: Column) -> Column:
    """Gives each record that states no level that of its worst line."""
    unrated = [
        (place, line)
        for place, level in enumerate(stated)
        if not level
        for line in texts[place].split("\n")
    ]
    found = list(stated)
    worded = levels_by_wording([line for _, line in unrated])
    for (place, _), level in compress(zip(unrated, worded, strict=True), worded):
        found[place] = max(found[place] or None, level, key=RANKS.__getitem__)
    return found


def _with_ends(blocks: Iterable[LineBlock]) -> Iterator[tuple[int, list[str], bool]]:
    """Yields each block's number and lines, and whether the text ends or breaks off after it."""
    blocks = iter(blocks)
    block = next(blocks, None)
    while block:
        following = next(blocks, None)
        lines = block.lines()
        yield block.line, lines, not following or following.line != block.line + len(lines)
        block = following


def _start_of_last(starts: Column) -> int:
    for place in reversed(range(max(0, len(starts) - MAX_RECORD_LINES), len(starts))):
        if starts[place] is not False:
            return place if starts[place] else len(starts)
    return len(starts)


def _joined(columns: Columns, starts: Column) -> Columns:
    """Adds each line that continues a record to the last record of its source."""
    lines, sources = columns["text"], columns.get("source") or [None] * len(starts)
    heads: list[int] = []
    tails: dict[int, list[int]] = {}
    latest: dict[Any, int] = {}
    for place, starts_one in enumerate(starts):
        if starts_one is None:
            continue
        # A line that names no source has its file's name for one.
        head = None if starts_one else latest.get(sources[place], latest.get(None))
        if head is not None:
            tails.setdefault(head, []).append(place)
        elif lines[place].strip():
            latest[sources[place]] = latest[None] = len(heads)
            heads.append(place)
    rows = {name: list(map(column.__getitem__, heads)) for name, column in columns.items()}
    for head, places in tails.items():
        for name in {"text", "message"}.intersection(rows):
            parts = [rows[name][head], *map(columns[name].__getitem__, places)]
            rows[name][head] = "\n".join(parts).rstrip()
        # Some loggers put the level, or the whole message, on the second line.
        for name in _FROM_SECOND_LINE.intersection(rows):
            rows[name][head] = rows[name][head] or columns[name][places[0]]
        if "level" in rows and columns[HTTP_STATUS][places[0]]:
            both = rows["level"][head], columns["level"][places[0]]
            rows["level"][head] = max(both, key=RANKS.__getitem__)
    return dict(rows)
