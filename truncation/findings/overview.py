"""Sums up what is steady in a log: its requests, its usual errors, and when the others began."""

from collections import Counter
from heapq import nlargest
from statistics import median

from truncation.findings.bursts import MIN_EVENTS
from truncation.profile.event_kinds import EventKind
from truncation.profile.sampled_log import Rows, SampledLog
from truncation.records.layout import HTTP_STATUS
from truncation.records.values import NO_STATUS
from truncation.text.units import counted, format_duration
from truncation.text.wording import percent

_MAX_BACKGROUND, _MAX_ONSETS, _MAX_STATUSES, _MAX_TOP = 3, 6, 6, 3
_MAX_VALUE_CHARS = 50
_MIN_REACH = 0.7  # of the log, between the first and last record of what is present throughout
_MIN_REQUEST_SHARE = 0.25  # of the lines, for a log to be one of requests
_MIN_TOP_SHARE = 0.02


def is_throughout(records: SampledLog, kind: EventKind) -> bool:
    if len(kind.rows) < MIN_EVENTS:
        return False
    reach = records.rank(kind.rows[-1]) - records.rank(kind.rows[0])
    return reach >= _MIN_REACH * len(records.rows)


def background(records: SampledLog, kinds: list[EventKind]) -> str:
    """Names the errors and refusals that are present throughout."""
    requests = records.profile.statuses.total()
    parts = [
        f"{kind.title} ×{kind.amount}"
        if kind.noun or not requests
        else f"{percent(len(kind.rows) * kind.sample.scale / requests)} of requests are"
        f" {kind.name.removeprefix('requests ')}"
        for kind in kinds
        if kind.noun != "warning"
    ]
    return f"Present throughout: {'; '.join(parts[:_MAX_BACKGROUND])}" if parts else ""


def first_seen(records: SampledLog, kinds: list[EventKind]) -> str:
    """Lists when each kind of error first came. The earliest and the commonest are among them."""
    if len(kinds) < 2:
        return ""
    by_time = sorted(kinds, key=lambda kind: (records.times[kind.rows[0]], kind.rows[0]))
    chosen = list(dict.fromkeys(kind.rows[0] for kind in (*by_time[:2], *kinds)))[:_MAX_ONSETS]
    parts = [
        f"{records.spell(kind.rows[0])} {kind.name} ×{kind.amount}"
        for kind in by_time
        if kind.rows[0] in chosen
    ]
    if len(kinds) > len(parts):
        parts.append(f"and {counted(len(kinds) - len(parts), 'more kind')}")
    sampled = "" if records.profile.errors.is_exact else " in a sample"
    return f"First seen{sampled}: {'; '.join(parts)}"


def requests_in(records: SampledLog) -> str:
    """Sums up a log of requests: its statuses exactly, and from the sample who asked for what."""
    statuses = records.profile.statuses
    if statuses.total() < _MIN_REQUEST_SHARE * records.profile.everything.total:
        return ""
    rows = [row for row in records.rows if records.columns[HTTP_STATUS][row]]
    parts = [
        _statuses(statuses),
        _top(records, rows, "path"),
        _top(records, rows, "client"),
        _durations(records, rows),
    ]
    return f"{counted(statuses.total(), 'request')}: {'; '.join(filter(None, parts))}"


def _statuses(counts: Counter[int]) -> str:
    """Counts the common statuses, and then the worst."""
    least = _MIN_TOP_SHARE * counts.total()
    shown = nlargest(
        _MAX_STATUSES, counts, key=lambda one: (counts[one] > least, one // 100, counts[one])
    )
    more = f" and {len(counts) - len(shown)} more" if len(counts) > len(shown) else ""
    names = {status: "no status" if status == NO_STATUS else status for status in sorted(shown)}
    return ", ".join(f"{name} ×{counts[status]:,}" for status, name in names.items()) + more


def _top(records: SampledLog, rows: Rows, name: str) -> str:
    counts = Counter(records.values_of(name, rows))
    if len(counts) < 2 or max(counts.values()) < _MIN_TOP_SHARE * counts.total():
        return ""
    top = (
        f"{str(value)[:_MAX_VALUE_CHARS]} ×{records.profile.everything.amount(count)}"
        for value, count in counts.most_common(_MAX_TOP)
    )
    return f"top {name}s {', '.join(top)}"


def _durations(records: SampledLog, rows: Rows) -> str:
    times = sorted(records.values_of("duration_ms", rows))
    if len(times) * 2 <= len(rows):
        return ""
    about = "" if records.profile.everything.is_exact else "~"
    p99 = times[len(times) * 99 // 100]
    return f"median {about}{format_duration(median(times))}, p99 {about}{format_duration(p99)}"
