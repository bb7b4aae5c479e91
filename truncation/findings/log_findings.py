"""Runs every detector on a log's profile, and sums up what is only background."""

from collections import Counter
from heapq import nlargest
from statistics import median
from typing import NamedTuple

from truncation.findings.events import (
    MIN_EVENTS,
    EventKind,
    caller_findings,
    error_kinds,
    event_findings,
    other_kinds,
)
from truncation.findings.numbers import number_findings
from truncation.findings.sampled_log import SampledLog
from truncation.findings.volume import volume_findings
from truncation.findings.wording import amount, percent
from truncation.text.finding import Finding
from truncation.text.units import counted, format_duration

MIN_RECORDS = 30  # fewer show no pattern
_MAX_BACKGROUND, _MAX_ONSETS, _MAX_STATUSES, _MAX_TOP = 3, 6, 6, 3
_THROUGHOUT = 0.7  # of the log, between a kind's first and last record


class LogFindings(NamedTuple):
    findings: list[Finding]
    overview: list[str]  # sentences that are no findings, the most useful first
    first_error: int = 0  # the line of the earliest error
    surge: int = 0  # the line at which errors surged or a new kind set in
    is_log: bool = False


def find_in_log(records: SampledLog) -> LogFindings:
    if not records.is_log or len(records.rows) < MIN_RECORDS:
        return LogFindings([], [])
    errors, others = error_kinds(records), other_kinds(records)
    changed = list(event_findings(records, errors, others))
    findings = [finding for _, finding in changed]
    findings += (*number_findings(records), *volume_findings(records), *caller_findings(records))
    steady = [kind for kind in errors + others if all(kind is not one for one, _ in changed)]
    background = [
        kind for kind in steady if kind.noun != "warning" and _is_throughout(records, kind)
    ]
    occasional = [kind for kind in errors if all(kind is not one for one in background)]
    overview = [_requests(records), _background(records, background), _onsets(records, occasional)]
    earliest = records.rows_of(records.profile.errors, whole_records=False)[:1]
    surges = (one for kind, one in changed if kind.sample is records.profile.errors)
    surge = max(
        (one for one in surges if "other" not in one.text[-30:]),
        key=lambda one: one.strength,
        default=None,
    )
    first = records.numbers[earliest[0]] if earliest else 0
    return LogFindings(
        findings, list(filter(None, overview)), first, surge.line if surge else 0, is_log=True
    )


def _is_throughout(records: SampledLog, kind: EventKind) -> bool:
    reach = records.rank(kind.rows[-1]) - records.rank(kind.rows[0]) if kind.rows else 0
    return len(kind.rows) >= MIN_EVENTS and reach >= _THROUGHOUT * len(records.rows)


def _background(records: SampledLog, kinds: list[EventKind]) -> str:
    requests = records.profile.statuses.total()
    parts = [
        f"{kind.noun} {kind.name} ×{kind.count}"
        if kind.noun or not requests
        else f"{percent(len(kind.rows) * kind.sample.scale / requests)} of requests are {kind.name}"
        for kind in kinds[:_MAX_BACKGROUND]
    ]
    return f"Present throughout: {'; '.join(parts)}" if parts else ""


def _onsets(records: SampledLog, kinds: list[EventKind]) -> str:
    """Lists when each kind of error first came. The first and the commonest are among them."""
    if len(kinds) < 2:
        return ""
    by_time = sorted(kinds, key=lambda kind: (records.times[kind.rows[0]], kind.rows[0]))
    chosen = {id(kind) for kind in (*by_time[:2], *kinds)[: _MAX_ONSETS + 1]}
    parts = [
        f"{records.spell(kind.rows[0])} {kind.name} ×{kind.count}"
        for kind in by_time
        if id(kind) in chosen
    ]
    more = (
        f"; and {counted(len(kinds) - len(parts), 'more kind')}" if len(kinds) > len(parts) else ""
    )
    return f"Errors by first {'' if records.profile.errors.is_exact else 'sampled '}time: {'; '.join(parts)}{more}"


def _requests(records: SampledLog) -> str:
    """Sums up a log of requests: its statuses exactly, and from the sample who asked for what."""
    statuses, sample = records.profile.statuses, records.profile.everything
    if statuses.total() * 4 < sample.total:
        return ""
    shown = nlargest(
        _MAX_STATUSES,
        statuses,
        key=lambda status: (
            statuses[status] * 50 > statuses.total(),
            status // 100,
            statuses[status],
        ),
    )
    parts = [", ".join(f"{status} ×{statuses[status]:,}" for status in sorted(shown))]
    parts[0] += f" and {len(statuses) - len(shown)} more" if len(statuses) > len(shown) else ""
    for name in "path", "client":
        column = records.columns.get(name)
        counts = (
            Counter(filter(None, (column[row] for row in records.rows))) if column else Counter()
        )
        if len(counts) > 1 and counts.most_common(1)[0][1] * 50 > counts.total():
            top = (
                f"{str(value)[:50]} ×{amount(n, sample)}"
                for value, n in counts.most_common(_MAX_TOP)
            )
            parts.append(f"top {name}s {', '.join(top)}")
    column = records.columns.get("duration_ms")
    if (
        times := sorted(column[row] for row in records.rows if column[row] is not None)
        if column
        else []
    ):
        about = "" if sample.is_exact else "~"
        p99 = format_duration(times[len(times) * 99 // 100])
        parts.append(f"median {about}{format_duration(median(times))}, p99 {about}{p99}")
    return f"{counted(statuses.total(), 'request')}: {'; '.join(parts)}"
