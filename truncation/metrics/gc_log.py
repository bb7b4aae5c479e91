"""Summarises a GC log: its pauses, its full collections, and the heap that collections leave."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

from truncation.findings.bursts import find_burst
from truncation.metrics.columns import read_times
from truncation.metrics.gc_formats import Collection, format_of, read_collections
from truncation.metrics.report import report
from truncation.series.change import ChangeType
from truncation.series.detector import find_changes
from truncation.series.series import Series
from truncation.series.stats import median, quantile
from truncation.series.wording import describe, draw, finding_at, one_line, spell_time, spell_value
from truncation.structured.summary import Summary, Text, Unstructured
from truncation.text.finding import Finding
from truncation.text.units import counted, format_duration
from truncation.text.wording import percent, span_of
from truncation.times.clock import Clock
from truncation.times.forms import UPTIME

_HEAD_LINES, _MAX_LINE_CHARS = 2_000, 1_000
_MIN_COLLECTIONS = 3
_MIN_PAUSE_CHANGE, _LONG_PAUSE = 50.0, 1_000.0  # milliseconds
_MIN_PAUSED_SHARE, _MIN_SECONDS = 0.1, 10  # of the time, and for how long
_MIN_HEAP_CHANGE = 0.15  # of its size
_MIN_HEAP_BYTES = 16e6
_FULL_HEAP = 0.85  # of its size, still in use after a full collection
_HEAP_PARTS = 60
_FULL_STRENGTH, _PAUSED_STRENGTH, _GROWTH_STRENGTH = 3.0, 2.9, 2.8
_LONG_STRENGTH, _DISTRESS_STRENGTH = 2.2, 2.0
_DISTRESS = re.compile(
    r"[Tt]o-space (?:exhausted|overflow)|Evacuation Failure|concurrent mode failure"
    r"|promotion failed|Allocation Stall \(|Degenerated GC"
)


def summarise(text: Text, budget: int) -> Summary:
    lines = [line[:_MAX_LINE_CHARS] for line in text.decode(errors="replace").split("\n")]
    form = format_of(lines[:_HEAD_LINES])
    collections = _without_repeats(read_collections(form, lines)) if form else []
    if not form or len(collections) < _MIN_COLLECTIONS:
        raise Unstructured("it is no GC log")
    every = _timeline(collections)
    pauses = _measure(every, "GC pause", [one.pause for one in collections], "ms")
    heap = _measure(
        every._replace(lines=[one.heap_line for one in collections]),
        "heap after GC",
        [one.after for one in collections],
        "bytes",
    )
    size = max(one.size or 0 for one in collections)
    findings = [
        *_full_collections(every, collections),
        *_growth(heap, size),
        *_time_paused(pauses),
        *_distress(lines),
    ]
    is_own = re.compile(form.own_line).match
    others = [number for number, line in enumerate(lines, 1) if line and not is_own(line)]
    summary = report(
        f"{form.name} GC log",
        [pauses._replace(min_change=_MIN_PAUSE_CHANGE), heap._replace(min_change=float("inf"))],
        budget,
        notes=list(_overview(collections, pauses, size)),
        lines=lines,
        quoted=[*others, collections[-1].line],
        findings=findings,
    )
    return summary._replace(findings=(*summary.findings, *_longest(pauses, summary.findings)))


def _without_repeats(collections: Iterator[Collection]) -> list[Collection]:
    """Node prints its last few again as it runs out of memory."""
    firsts: dict[object, Collection] = {}
    for one in collections:
        firsts.setdefault(one._replace(line=0, heap_line=0) if one.uptime else one, one)
    return list(firsts.values())


def _timeline(collections: Sequence[Collection]) -> Series:
    """Returns a series of no values yet, with each collection's date or else its uptime."""
    clock, times = Clock(UPTIME), [one.uptime for one in collections]
    if all(one.date for one in collections):
        clock, times = read_times([one.date for one in collections])
    known, lines = [time for time in times if time is not None], [one.line for one in collections]
    # Uptimes that go back are of several processes, and give no order.
    if len(known) < len(times) or (clock.form is UPTIME and known != sorted(known)):
        return Series("", range(1, len(lines) + 1), [], lines)
    return Series("", known, [], lines, clock)


def _measure(every: Series, name: str, values: Sequence[float | None], unit: str) -> Series:
    series = every._replace(name=name, values=[value or 0.0 for value in values], unit=unit)
    known = [place for place, value in enumerate(values) if value is not None]
    return series.take(known)._replace(rises_only=True, is_regular=False).tidied()


def _overview(collections: Sequence[Collection], pauses: Series, size: float) -> Iterator[str]:
    kinds = Counter(one.kind for one in collections).most_common(6)
    yield ", ".join(f"{count:,} {one_line(kind, 60)}" for kind, count in kinds)
    if pauses.values:
        total, span = sum(pauses.values), pauses.times[-1] - pauses.times[0]
        share = f" ({percent(total / 1000 / span)} of the time)" if pauses.clock and span else ""
        p99 = format_duration(quantile(sorted(pauses.values), 0.99))
        yield f"paused for {format_duration(total)} in all{share}, p99 {p99}" + (
            f"; the heap's size reached {spell_value(size, 'bytes')}" * bool(size)
        )


def _full_collections(every: Series, collections: Sequence[Collection]) -> Iterator[Finding]:
    """Some collectors make them routinely, so they are news if they set in, or free too little."""
    full = [place for place, one in enumerate(collections) if one.is_full]
    futile = [
        n for n in full if (collections[n].after or 0) > _FULL_HEAP * (collections[n].size or 1e99)
    ]
    burst = find_burst(full, len(collections))
    if len(futile) < _MIN_COLLECTIONS and not (burst and burst.is_a_change):
        return
    told = burst.events_of(full) if burst and len(futile) < _MIN_COLLECTIONS else futile
    told = [place for place in full if told[0] <= place <= told[-1]]
    last = collections[told[-1]]
    pause = median([collections[place].pause or 0 for place in told])
    text = (
        f"{len(told):,} full GCs between {spell_time(every, told[0])} and"
        f" {spell_time(every, told[-1])}, of about {format_duration(pause)} each"
    )
    if last.after and last.size:
        text += f"; the last left the heap {percent(last.after / last.size)} full"
    yield finding_at(every._replace(name="full GC"), text, told[-1], _FULL_STRENGTH, told[0])


def _growth(heap: Series, size: float) -> Iterator[Finding]:
    """Garbage in the old generation piles up between its collections, so only the floor counts."""
    width = (heap.times[-1] - heap.times[0]) / _HEAP_PARTS if heap.times else 0
    parts = groupby(
        range(len(heap.times)), lambda n: (heap.times[n] - heap.times[0]) // (width or 1)
    )
    floor = heap.take([min(part, key=heap.values.__getitem__) for _, part in parts])
    for change in find_changes(
        floor.values, min_change=max(_MIN_HEAP_CHANGE * size, _MIN_HEAP_BYTES)
    ):
        is_lasting = change.kind in (ChangeType.DRIFT, ChangeType.STEP) and change.end == len(
            floor.values
        )
        if is_lasting and change.after > 1.2 * max(
            floor.values[: change.start], default=change.before
        ):
            limit = f", in a heap of {spell_value(size, 'bytes')}" * bool(size)
            text = f"{heap.name} {describe(floor, change)}{limit} {draw(floor)}"
            yield finding_at(floor, text, change.shown_at, _GROWTH_STRENGTH, change.start)
            return


def _time_paused(pauses: Series) -> Iterator[Finding]:
    """Looks at the whole log, and then at ever shorter ends of it, which must be twice as bad."""
    start = 0
    while pauses.clock and start < len(pauses.values) - _MIN_COLLECTIONS:
        span = pauses.times[-1] - pauses.times[start]
        if span < _MIN_SECONDS:
            return
        share = sum(pauses.values[start + 1 :]) / 1000 / span
        if share >= _MIN_PAUSED_SHARE * (2 if start else 1):
            since = spell_time(pauses, start)
            text = f"GC pauses took {percent(share)} of the {span_of(span)} from {since}"
            yield finding_at(pauses, text, start, _PAUSED_STRENGTH, start or None)
            return
        start = (start + len(pauses.values)) // 2


def _longest(pauses: Series, told: Sequence[Finding]) -> Iterator[Finding]:
    long = [place for place, pause in enumerate(pauses.values) if pause >= _LONG_PAUSE]
    place = max(long, key=pauses.values.__getitem__, default=None)
    if place is not None and all(finding.line != pauses.lines[place] for finding in told):
        text = (
            f"{counted(len(long), 'GC pause')} of a second or more; the longest took"
            f" {format_duration(pauses.values[place])} at {spell_time(pauses, place)}"
        )
        yield finding_at(pauses, text, place, _LONG_STRENGTH, place)


def _distress(lines: Sequence[str]) -> Iterator[Finding]:
    numbers = defaultdict(list)
    for number, line in enumerate(lines, 1):
        if found := _DISTRESS.search(line):
            numbers[found[0].removesuffix(" (")].append(number)
    for sign, own in numbers.items():
        text = f'the collector reports "{sign}" on {counted(len(own), "line")}'
        yield Finding(text, own[0], None, _DISTRESS_STRENGTH, is_change=False)
