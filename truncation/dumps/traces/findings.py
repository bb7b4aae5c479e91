"""Finds what stands out in traces: where failures begin, an N+1, and where slow ones spend time."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime

from truncation.dumps.traces.analysis import (
    Repeat,
    detail_shape,
    grouped,
    label,
    median_duration,
    one_line,
)
from truncation.dumps.traces.spans import Operation, Span, Trace, critical_path
from truncation.text.finding import Finding
from truncation.text.units import counted, format_duration
from truncation.text.wording import percent

_MAX_OF_A_KIND = 3
_MIN_REPEAT_SHARE = 0.25  # of the trace's duration
_MIN_CAUSE_SHARE = 0.5
_MIN_SLOW_MILLISECONDS = 500  # with no faster peers to go by
_MIN_EXTRA_MILLISECONDS = 100
_SLOW_FACTOR, _LONE_SLOW_FACTOR = 4, 10  # times the median
_MIN_SLOW_SHARE = 0.02  # fewer slow traces than this are the usual tail, unless they are very slow
_MAX_COMPARED = 500  # traces on each side
_MAX_MILLISECONDS = 1e14  # of a date
_MESSAGE_CHARS = 160


def find_in_traces(
    traces: list[Trace], failures: list[list[tuple[Trace, Span]]], repeats: list[list[Repeat]]
) -> list[Finding]:
    found = [_failure(group, len(traces)) for group in failures[:_MAX_OF_A_KIND]]
    costly = [
        group
        for group in repeats
        if group[0].milliseconds >= _MIN_REPEAT_SHARE * group[0].trace.root.duration
    ]
    found += [_repeat(group, len(traces)) for group in costly[:_MAX_OF_A_KIND]]
    by_root = grouped(traces, lambda trace: trace.root.operation).values()
    slow = (finding for peers in by_root for finding in _slowness(peers))
    return found + sorted(slow, key=lambda one: -one.strength)[:_MAX_OF_A_KIND]


def _finding(text: str, span: Span, strength: float) -> Finding:
    is_dated = 0 < span.start < _MAX_MILLISECONDS
    time = datetime.fromtimestamp(span.start / 1000, UTC).isoformat() if is_dated else None
    return Finding(text, span.line, time, strength, one_line(span.service), is_change=False)


def _in_traces(count: int, total: int) -> str:
    return f" in {count:,} of {total:,} traces" if total > 1 else ""


def _failure(group: list[tuple[Trace, Span]], total: int) -> Finding:
    trace, span = group[0]
    text = f"{label(span.operation)} is the deepest span in error"
    text += _in_traces(len({trace for trace, _ in group}), total)
    if span.error:
        text += f': "{one_line(span.error, _MESSAGE_CHARS)}"'
    if trace.root.error is None:
        return _finding(f"{text}; no root span failed with it", span, 1.2)
    return _finding(text, span, 2.5 + len(group) / (len(group) + total))


def _repeat(group: list[Repeat], total: int) -> Finding:
    trace, caller, calls, time = group[0]
    text = f"N+1{_in_traces(len({one.trace for one in group}), total)}: {label(caller.operation)}"
    text += f" calls {label(calls[0].operation)} {'up to ' * (len(group) > 1)}"
    text += f"{max(len(one.calls) for one in group):,} times in a row,"
    text += f" for {format_duration(time)} of {format_duration(trace.root.duration)}"
    if calls[0].detail:
        text += f': "{one_line(detail_shape(calls[0]))}"'
    return _finding(text, calls[0], 2.4)


def _slowness(peers: list[Trace]) -> Iterator[Finding]:
    """Yields the operation that makes some traces slower than their peers, or all of them slow."""
    usual, name = median_duration(peers), label(peers[0].root.operation)
    least = max(_SLOW_FACTOR * usual, usual + _MIN_EXTRA_MILLISECONDS)
    slow = [trace for trace in peers if trace.root.duration >= least]
    if len(slow) < _MIN_SLOW_SHARE * len(peers):
        slow = [trace for trace in slow if trace.root.duration >= _LONE_SLOW_FACTOR * usual]
    if slow:
        fast = [trace for trace in peers if trace.root.duration < least]
        text = f"{len(slow):,} of {counted(len(peers), 'trace')} of {name} took about"
        text += f" {format_duration(median_duration(slow))}, against {format_duration(usual)}"
        if cause := _cause(slow, fast):
            span, share = cause
            text += f"; about {percent(share)} of the extra time is in {label(span.operation)}"
        yield _finding(text, cause[0] if cause else slow[0].root, 2 + len(slow) / len(peers))
    elif usual >= _MIN_SLOW_MILLISECONDS and (cause := _cause(peers, [])):
        span, share = cause
        about = "about " * (len(peers) > 1)
        text = f"{label(span.operation)} takes {about}{percent(share)} of the critical path"
        text += f" of {name}, which lasts {about}{format_duration(usual)}"
        if span.parent or span.children:
            yield _finding(text, span, 1 + share)


def _cause(slow: list[Trace], fast: list[Trace]) -> tuple[Span, float] | None:
    """Returns a span of the operation that adds most to the critical path, and its share."""
    extra: defaultdict[Operation, float] = defaultdict(float)
    longest: dict[Operation, tuple[float, Span]] = {}
    for traces, sign in (slow, 1), (fast, -1):
        sample = traces[:: len(traces) // _MAX_COMPARED + 1]
        for trace in sample:
            for span, time in critical_path(trace.root).items():
                extra[span.operation] += sign * time / len(sample)
                if sign > 0 and time >= longest.get(span.operation, (0, span))[0]:
                    longest[span.operation] = time, span
    operation = max(longest, key=extra.__getitem__)
    share = extra[operation] / total if (total := sum(extra.values())) > 0 else 0
    return (longest[operation][1], share) if share >= _MIN_CAUSE_SHARE else None
