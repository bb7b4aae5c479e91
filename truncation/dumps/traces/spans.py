"""Links spans into trees, and works out self times and critical paths, whatever their format."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from msgspec import Struct, field

Operation = tuple[str, str]  # a service, and the name of its span


class Span(Struct, eq=False):
    """One timed call. Times are in milliseconds."""

    trace: str
    id: str
    parent_id: str
    service: str
    name: str
    start: float
    duration: float
    error: str | None = None  # the message, which may be empty
    detail: str = ""  # its query or URL
    is_async: bool = False  # its parent does not wait for it
    line: int = 0
    # `link` sets the rest.
    parent: "Span | None" = None
    children: "list[Span]" = field(default_factory=list)
    self_time: float = 0.0  # when none of its children was running

    @property
    def end(self) -> float:
        return self.start + self.duration

    @property
    def operation(self) -> Operation:
        return self.service, self.name


class Trace(Struct, eq=False):
    id: str
    root: Span  # the longest, where some parents are missing
    spans: list[Span]  # each after its parent
    orphans: int  # spans whose parent is missing
    skewed: int  # spans that were moved, since their clock disagreed with their parent's


def link(spans: Iterable[Span]) -> list[Trace]:
    """Joins the spans into traces, and works out self times. A repeated span counts once."""
    by_trace: defaultdict[str, dict[str, Span]] = defaultdict(dict)
    for span in spans:
        by_trace[span.trace].setdefault(span.id, span)
    return [trace for members in by_trace.values() if (trace := _link_trace(members))]


def _link_trace(members: dict[str, Span]) -> Trace | None:
    for span in members.values():
        span.parent = members.get(span.parent_id) if span.parent_id != span.id else None
        if span.parent:
            span.parent.children.append(span)
    roots = [span for span in members.values() if not span.parent]
    if not roots:
        return None
    ordered, moved, skewed = list(roots), dict.fromkeys(roots, 0.0), 0
    for span in ordered:
        for child in span.children:
            inherited = moved[span] if child.service == span.service else 0.0
            skew = _skew(span, child)
            moved[child], skewed = inherited + skew, skewed + bool(skew)
            child.start += moved[child]
        ordered += span.children
        span.self_time = span.duration - covered(span.children, span.start, span.end)
    orphans = sum(bool(span.parent_id) for span in roots)
    root = max(roots, key=lambda span: (not span.parent_id, span.duration))
    return Trace(root.trace, root, ordered, orphans, skewed)


def _skew(parent: Span, child: Span) -> float:
    """Returns what puts another service's span in the middle of the call that it must be in."""
    if child.service == parent.service or child.is_async or child.duration > parent.duration:
        return 0.0
    if parent.start - 1 <= child.start and child.end <= parent.end + 1:  # within rounding
        return 0.0
    return parent.start + (parent.duration - child.duration) / 2 - child.start


def covered(spans: Iterable[Span], start: float, end: float) -> float:
    """Returns for how long in this period any of the spans was running and waited for."""
    total = 0.0
    for span in sorted(spans, key=lambda one: one.start):
        if not span.is_async and (until := min(end, span.end)) > (since := max(start, span.start)):
            total, start = total + until - since, until
    return total


def critical_path(root: Span) -> dict[Span, float]:
    """Returns the spans that the root waited for, with each one's own part of its duration.

    It walks back from the end, always into the child that finished last. The parts add up.
    """
    parts: dict[Span, float] = {}
    pending = [(root, root.start, root.end)]
    for span, start, cursor in pending:
        parts[span] = cursor - start
        for child in sorted(span.children, key=lambda one: -one.end):
            since, until = max(start, child.start), min(cursor, child.end)
            if until > since and not child.is_async:
                pending.append((child, since, until))
                parts[span], cursor = parts[span] - (until - since), since
    return parts


def deepest_errors(trace: Trace) -> Iterator[Span]:
    """Yields the spans in error that have none below them: where each failure began."""
    above_error: set[Span] = set()
    for span in reversed(trace.spans):
        if span.error is not None and span not in above_error:
            yield span
        if span.parent and (span.error is not None or span in above_error):
            above_error.add(span.parent)
