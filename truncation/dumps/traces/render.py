"""Lays out the summary of traces: totals, errors, self times and the slowest trace's path."""

from collections.abc import Iterator

from truncation.dumps.rows import Row
from truncation.dumps.traces.analysis import (
    detail_shape,
    grouped,
    label,
    median_duration,
    one_line,
    self_times,
)
from truncation.dumps.traces.spans import Span, Trace, critical_path
from truncation.text.rows import rows_that_fit, size_of_rows
from truncation.text.units import counted, format_duration
from truncation.text.wording import percent

_MAX_ROWS = 10  # in one list
_MAX_PATH_ROWS = 30
_MAX_CALLERS = 4
_MAX_INDENT = 12
_MIN_SHARE = 0.01
_MESSAGE_CHARS = 240


def render_traces(
    traces: list[Trace], failures: list[list[tuple[Trace, Span]]], budget: int
) -> list[Row]:
    spans = [span for trace in traces for span in trace.spans]
    slowest = max(traces, key=lambda trace: trace.root.duration)
    sections = [
        _roots(traces) if len(traces) > 1 else [],
        _errors(failures),
        _self_times(spans),
        _path(slowest, len(traces) > 1),
    ]
    top = [Row(_overview(traces, spans))]
    budget -= size_of_rows(top)
    # The shortest takes its share first, and leaves what it does not need to the others.
    for done, section in enumerate(sorted(sections, key=size_of_rows)):
        room = budget // (len(sections) - done)
        if size_of_rows(section) > room:
            kept = rows_that_fit(section, room - len("[… 99 more]\n"))
            section[:] = [*kept, Row(f"[… {len(section) - len(kept)} more]")] if kept[1:] else []
        budget -= size_of_rows(section)
    return top + [row for section in sections for row in section]


def _overview(traces: list[Trace], spans: list[Span]) -> str:
    services = counted(len({span.service for span in spans}), "service")
    facts = [f"{counted(len(spans), 'span')} in {counted(len(traces), 'trace')}, of {services}"]
    facts.append(f"{sum(span.error is not None for span in spans):,} marked as errors")
    if orphans := sum(trace.orphans for trace in traces):
        facts.append(f"{orphans:,} whose parent is missing")
    if skewed := sum(trace.skewed for trace in traces):
        facts.append(f"{skewed:,} moved for clock skew")
    return f"[{'; '.join(facts)}]"


def _row(span: Span, facts: str, indent: int = 0) -> Row:
    return Row(f"{span.line}: {' ' * indent}{label(span.operation)} [{facts}]", span.line)


def _top_of(title: str, shown: int, total: int) -> Row:
    return Row(f"[{title}{f'; the top {shown} of {total:,}' * (shown < total)}]")


def _roots(traces: list[Trace]) -> list[Row]:
    groups = list(grouped(traces, lambda trace: trace.root.operation).values())
    groups.sort(key=lambda group: -sum(trace.root.duration for trace in group))
    rows = []
    for group in groups[:_MAX_ROWS]:
        slowest = max((trace.root for trace in group), key=lambda span: span.duration)
        facts = f"{counted(len(group), 'trace')}, median {format_duration(median_duration(group))}"
        facts += f", max {format_duration(slowest.duration)}"
        if failed := sum(trace.root.error is not None for trace in group):
            facts += f", {failed:,} failed"
        rows.append(_row(slowest, facts))
    return [_top_of("traces by root span", len(rows), len(groups)), *rows]


def _errors(failures: list[list[tuple[Trace, Span]]]) -> list[Row]:
    rows = []
    for group in failures[:_MAX_ROWS]:
        trace, span = group[0]
        facts = [f"×{len(group):,}" * (len(group) > 1), one_line(span.error or "", _MESSAGE_CHARS)]
        facts.append(f"called by {' ← '.join(_callers(span))}" if span.parent else "")
        facts.append(f"trace {one_line(trace.id)}")
        rows.append(_row(span, "; ".join(filter(None, facts))))
    return [_top_of("deepest spans in error", len(rows), len(failures)), *rows] if rows else []


def _callers(span: Span) -> list[str]:
    callers: list[str] = []
    while span.parent:
        span = span.parent
        callers.append(label(span.operation))
    if len(callers) > _MAX_CALLERS:
        callers[_MAX_CALLERS - 1 : -1] = ["…"]
    return callers


def _self_times(spans: list[Span]) -> list[Row]:
    operations = self_times(spans)
    if not (total := sum(time for time, _ in operations)):
        return []
    by_service = grouped(operations, lambda pair: pair[1][0].service)
    services = {name: sum(time for time, _ in pairs) for name, pairs in by_service.items()}
    shares = (
        f"{one_line(name)} {percent(services[name] / total)}"
        for name in sorted(services, key=lambda name: -services[name])[:_MAX_CALLERS]
    )
    rows = []
    for time, group in operations[:_MAX_ROWS]:
        if time >= _MIN_SHARE * total:
            slowest = max(group, key=lambda span: span.self_time)
            facts = f"{format_duration(time)}, {percent(time / total)}"
            if len(group) > 1:
                facts += f", {len(group):,} calls, max {format_duration(slowest.self_time)}"
            rows.append(_row(slowest, facts))
    title = f"self time, without children: {', '.join(shares)}"
    return [_top_of(title, len(rows), len(operations)), *rows]


def _path(trace: Trace, is_one_of_many: bool) -> list[Row]:
    own = critical_path(trace.root)
    whole = dict(own)
    for span in reversed(own):
        if span.parent:
            whole[span.parent] += whole[span]
    steps = list(_steps(trace.root, whole, _MIN_SHARE * trace.root.duration))
    # Of a long path, the steps that only pass the call on go first.
    ranked = sorted(steps[1:], key=lambda step: -sum(map(own.__getitem__, step[1])))
    left_out = {id(step) for step in ranked[_MAX_PATH_ROWS:]}
    rows = []
    for depth, spans in (step for step in steps if id(step) not in left_out):
        span = max(spans, key=whole.__getitem__)
        time, itself = sum(map(whole.__getitem__, spans)), sum(map(own.__getitem__, spans))
        facts = [f"×{len(spans):,}" * (len(spans) > 1), format_duration(time)]
        facts.append(f"self {format_duration(itself)}" if itself < 0.99 * time else "")
        facts.append("error" * any(one.error is not None for one in spans))
        facts.append(one_line(detail_shape(span)) if itself >= time / 2 else "")
        rows.append(_row(span, ", ".join(filter(None, facts)), min(depth, _MAX_INDENT)))
    title = f"critical path of {'the slowest ' * is_one_of_many}trace{',' * is_one_of_many}"
    return [Row(f"[{title} {one_line(trace.id)}; short steps are left out]"), *rows]


def _steps(root: Span, whole: dict[Span, float], least: float) -> Iterator[tuple[int, list[Span]]]:
    """Yields the path in order, with its depths. Calls of one operation are one step."""
    pending = [(0, [root])]
    while pending:
        depth, spans = pending.pop()
        yield depth, spans
        children = [child for span in spans for child in span.children if child in whole]
        children.sort(key=lambda span: span.start)
        for calls in reversed(grouped(children, lambda span: span.operation).values()):
            if sum(map(whole.__getitem__, calls)) >= least:
                pending.append((depth + 1, calls))
