"""Adds traces up: time by operation, failures by where they began, and repeated calls."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from statistics import median_low
from typing import NamedTuple, TypeVar

from truncation.dumps.slow_queries.normalise import sql_shape
from truncation.dumps.traces.spans import Operation, Span, Trace, covered, deepest_errors
from truncation.text.wording import clipped

MIN_REPEATS = 10
_MIN_SEQUENTIAL_SHARE = 0.7  # calls that overlap more than this allows are a fan-out
_MAX_NAME_CHARS = 90
_ID = re.compile(r"\b(?:[\da-f]{8}[\da-f-]*|\d+)\b")

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)


class Repeat(NamedTuple):
    """Like calls that one span makes one after another: the N of an N+1."""

    trace: Trace
    caller: Span
    calls: list[Span]
    milliseconds: float


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups: defaultdict[Key, list[Item]] = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups


def fold_names(spans: list[Span]) -> None:
    """Writes ? for the ids in names such as `GET /users/17`, so that they are one operation."""
    shapes = {name: _ID.sub("?", name) for name in {span.name for span in spans}}
    shared = grouped(shapes, shapes.__getitem__)
    for span in spans:
        if len(shared[shapes[span.name]]) > 1:
            span.name = shapes[span.name]


def label(operation: Operation) -> str:
    return one_line(f"{operation[0]}: {operation[1]}")


def one_line(text: str, width: int = _MAX_NAME_CHARS) -> str:
    """Returns it shortened, without the control characters that JSON's escapes can hold."""
    text = " ".join("".join(c if c.isprintable() else " " for c in text[: 4 * width]).split())
    return clipped(text, width)


def detail_shape(span: Span) -> str:
    return _ID.sub("?", sql_shape(span.detail.encode(errors="replace"), is_mysql=False))


def self_times(spans: Iterable[Span]) -> list[tuple[float, list[Span]]]:
    """Returns each operation's self time and spans, the most time first."""
    groups = grouped(spans, lambda span: span.operation).values()
    totals = ((sum(span.self_time for span in group), group) for group in groups)
    return sorted(totals, key=lambda pair: -pair[0])


def median_duration(traces: Iterable[Trace]) -> float:
    return median_low(trace.root.duration for trace in traces)


def failures(traces: Iterable[Trace]) -> list[list[tuple[Trace, Span]]]:
    """Returns the deepest spans in error by operation and message, those that fail most first."""
    found = ((trace, span) for trace in traces for span in deepest_errors(trace))
    groups = grouped(found, lambda pair: (pair[1].operation, _ID.sub("", pair[1].error or "")))
    for group in groups.values():
        group.sort(key=lambda pair: (pair[0].root.error is None, pair[1].line))
    return sorted(groups.values(), key=lambda group: (group[0][0].root.error is None, -len(group)))


def repeats(traces: Iterable[Trace]) -> list[list[Repeat]]:
    """Returns the repeated calls by caller and callee, the most time first."""
    found = (repeat for trace in traces for repeat in _repeats_in(trace))
    groups = grouped(found, lambda one: (one.caller.operation, one.calls[0].operation)).values()
    ordered = [sorted(group, key=lambda one: -one.milliseconds) for group in groups]
    return sorted(ordered, key=lambda group: -sum(one.milliseconds for one in group))


def _repeats_in(trace: Trace) -> Iterator[Repeat]:
    for span in trace.spans:
        if len(span.children) >= MIN_REPEATS:
            for calls in grouped(span.children, lambda c: (c.operation, detail_shape(c))).values():
                time = covered(calls, span.start, span.end)
                is_sequential = time >= _MIN_SEQUENTIAL_SHARE * sum(one.duration for one in calls)
                if len(calls) >= MIN_REPEATS and is_sequential and time:
                    yield Repeat(trace, span, calls, time)
