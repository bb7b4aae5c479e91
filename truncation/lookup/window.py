"""Finds the lines that fall between two times: the `since` and `until` of a look-up."""

import re
from array import array
from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime, timedelta
from itertools import chain, compress, pairwise
from operator import ne
from typing import NamedTuple

from truncation.cache import CachedOutput
from truncation.lookup.ranges import LineSpan, QueryError, parse_lines
from truncation.lookup.view import View
from truncation.records.log_format import LogFormat
from truncation.records.log_reader import LogReader
from truncation.records.parsers.base import Column
from truncation.records.rows import carried_forward
from truncation.text.lines import DecodedLines, LineBlock
from truncation.times.clock import DAY, Clock
from truncation.times.runs import ends_of_runs
from truncation.times.typed import Ago, TypedTime, parse_typed_time
from truncation.times.zones import local_zone_name

_FORMS = (
    "Use 03:10, 03:10:05, 2027-01-02T03:10:05Z, or 5m (also 30s, 2h, 1h30m, 1d) "
    "for that long before the output's last time."
)
_MAX_SPANS = 200_000
_MAX_STEPS = 10_000_000  # places where the second changes
_BEFORE_ALL, _IN_NO_WINDOW = -(1 << 62), 1 << 62


class Window(NamedTuple):
    spans: list[LineSpan]
    note: str  # the times as they were understood, if any were given


class LineTimes(NamedTuple):
    """Each run of lines that share one second: its first line, and that second."""

    lines: "array[int]"
    seconds: "array[int]"
    reader: LogReader


def select(
    output: CachedOutput,
    lines: str | None,
    since: str | None,
    until: str | None,
    formats: Sequence[LogFormat] = (),
) -> Window:
    """Returns the lines in a range and a window. A line with no time has that of the one above."""
    start, end = _parse("since", since), _parse("until", until)
    if start is None and end is None:
        return Window(parse_lines(lines, output.total_lines), "")
    *_, (timeline, _) = read_times(output, formats)
    moments = set(timeline.seconds) - {_BEFORE_ALL, _IN_NO_WINDOW}
    if not moments or not (clock := timeline.reader.clock):
        raise QueryError(f"No line of {output.id} has a time. Use lines or grep.")
    first, last = min(moments), max(moments)
    low = _resolve(start, clock, first, last) if start else None
    high = None
    if end:
        high = _resolve(end, clock, first, last, after=low)
        high += end.lasts - 1 if isinstance(end, TypedTime) else 0
    if low is not None and high is not None and low > high:
        raise QueryError(f"since ({clock.spell(low)}) is after until ({clock.spell(high)}).")
    ends = (("from", low), ("to", high))
    asked = " ".join(f"{word} {clock.spell(at)}" for word, at in ends if at is not None)
    notes = "".join(f" Note: {note}." for note in _assumptions(timeline.reader, start, end))
    if not (found := list(spans_between(timeline, low, high, output))):
        raise QueryError(
            f"{output.id} has no line {asked}. "
            f"It starts at {clock.spell(first)} and ends at {clock.spell(last)}.{notes}"
        )
    spans = _narrowed(found, lines, output.total_lines)
    return Window(spans, f"Lines {asked}, by their clock.{notes}")


def _parse(name: str, typed: str | None) -> Ago | TypedTime | None:
    if not (typed and typed.strip()):
        return None
    if time := parse_typed_time(typed):
        return time
    raise QueryError(f"{name} {typed[:60]!r} is not a time. {_FORMS}")


def read_times(
    output: CachedOutput, formats: Sequence[LogFormat]
) -> Iterator[tuple[LineTimes, int]]:
    """Reads every line's time, since logs that were joined or merged are out of order.

    Yields the times so far, and the line that it has reached. Only the last times are sure.
    """
    return _read_times(output, LogReader(formats=formats, reads_free_text=False))


def _read_times(
    output: CachedOutput, reader: LogReader, *, by_runs: bool = True
) -> Iterator[tuple[LineTimes, int]]:
    timeline = LineTimes(array("q"), array("q"), reader)
    latest = _BEFORE_ALL
    for block in View(output, None).blocks(LineSpan(1, output.total_lines)):
        numbers, lines = _lines_to_read(block, by_runs and bool(reader.clock))
        times = reader.read(lines, ["time"], block.line)["time"]
        if not isinstance(numbers, range) and _skipped_a_change(numbers, times):
            reader.rewind()
            yield from _read_times(output, reader, by_runs=False)
            return
        seconds = list(map(int, times if all(times) else carried_forward(times, latest)))
        latest = seconds[-1]
        if output.has_filler:
            seconds = [
                at if line else _IN_NO_WINDOW for at, line in zip(seconds, lines, strict=True)
            ]
        changes = list(map(ne, seconds, chain(timeline.seconds[-1:] or [None], seconds)))
        timeline.lines.extend(compress(numbers, changes))
        timeline.seconds.extend(compress(seconds, changes))
        if len(timeline.lines) > _MAX_STEPS:
            raise QueryError(f"The times in {output.id} are too far out of order. Use grep.")
        yield timeline, block.line
    if reader.was_revised:
        reader.rewind()
        yield from _read_times(output, reader, by_runs=by_runs)
    else:
        yield timeline, output.total_lines


def _lines_to_read(block: LineBlock, by_runs: bool) -> tuple[Sequence[int], list[str]]:
    """Returns the numbers and texts of enough lines to show wherever the second changes."""
    if by_runs and b"==> " not in block.text and (ends := ends_of_runs(block.text)):
        return [block.line + n for n in ends], list(DecodedLines(list(ends.values())))
    lines = block.lines()
    return range(block.line, block.line + len(lines)), lines


def _skipped_a_change(numbers: Sequence[int], times: Column) -> bool:
    """Whether a run's ends differ in time, as when what made it a run was no record's time."""
    pairs = zip(pairwise(numbers), pairwise(times), strict=True)
    return any(
        a + 1 < b and (at is None or to is None or int(at) != int(to)) for (a, b), (at, to) in pairs
    )


def _assumptions(reader: LogReader, *bounds: Ago | TypedTime | None) -> list[str]:
    notes, clock = reader.time_notes, reader.clock
    is_zoned = any(isinstance(bound, TypedTime) and bound.when.tzinfo for bound in bounds)
    if is_zoned and clock and not any(one.states_zone for one in reader.clocks):
        notes.append(f"the lines name no zone, and are read as {local_zone_name()}")
    return notes


def _resolve(
    bound: Ago | TypedTime, clock: Clock, first: int, last: int, after: int | None = None
) -> int:
    """Returns a typed time in Unix seconds. What it leaves out is taken from the log."""
    if isinstance(bound, Ago):
        return max(last - bound.seconds, -DAY)
    if clock.form.kind == "uptime":
        raise QueryError("These lines count seconds since boot. Use a form such as 5m.")
    when, end = bound.when, datetime.fromtimestamp(last, UTC)

    def on(day: date) -> int:
        return int(datetime.combine(day, when.time(), when.tzinfo or clock.shown_zone).timestamp())

    if bound.dated and clock.form.kind != "undated":
        if not clock.lacks_year:
            return on(when.date())
        years = range(end.year - 1, end.year + 2) if (when.month, when.day) != (2, 29) else ()
        moments = [on(when.date().replace(year=year)) for year in years]
        return min(moments or [on(when.date())], key=lambda moment: abs(moment - last))
    # With no date: the last such time that the output covers, or else the nearest to it.
    moments = [on(end.date() + timedelta(step)) for step in range(-2, 3)]
    latest = max(moment for moment in moments if moment <= last)
    if latest + bound.lasts <= first and latest + DAY - last < first - latest:
        latest += DAY
    return latest + DAY if after is not None and after - latest > DAY // 2 else latest


def spans_between(
    timeline: LineTimes, low: int | None, high: int | None, output: CachedOutput
) -> Iterator[LineSpan]:
    """Yields the lines from one Unix second to another, both included."""
    window = range(_BEFORE_ALL if low is None else low, _IN_NO_WINDOW if high is None else high + 1)
    inside = list(map(window.__contains__, timeline.seconds))
    edges = list(compress(timeline.lines, map(ne, inside, chain([False], inside))))
    if len(edges) > 2 * _MAX_SPANS:
        raise QueryError(f"The times in {output.id} are too far out of order. Use grep.")
    edges.append(output.total_lines + 1)
    return (
        LineSpan(first, after - 1) for first, after in zip(edges[::2], edges[1::2], strict=False)
    )


def _narrowed(found: list[LineSpan], lines: str | None, total: int) -> list[LineSpan]:
    """+N and -N count within the window. N-M are the output's own line numbers."""
    relative = bool(re.fullmatch(r"(?:\s*[+-]\d+\s*(?:,|$))+", lines or ""))
    sizes = [span.last - span.first + 1 for span in found]
    wanted = parse_lines(lines, sum(sizes) if relative else total)
    spans, place = [], 1
    for stretch, size in zip(found, sizes, strict=True):
        shift = stretch.first - place if relative else 0
        for first, last, from_end in wanted:
            first, last = max(stretch.first, first + shift), min(stretch.last, last + shift)
            spans += [LineSpan(first, last, from_end)] * (first <= last)
        place += size
    if not spans:
        inside = f"{found[0].first}-{found[-1].last}"
        raise QueryError(f"lines {lines!r} are outside the window, which is within {inside}.")
    return spans
