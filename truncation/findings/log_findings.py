"""Runs every detector on a log's profile."""

from collections.abc import Sequence
from typing import NamedTuple

from truncation.findings.callers import caller_findings
from truncation.findings.events import event_findings
from truncation.findings.numbers import number_findings
from truncation.findings.overview import background, first_seen, is_throughout, requests_in
from truncation.findings.rates import rate_findings
from truncation.findings.silences import silence_findings, stopped_message
from truncation.profile.event_kinds import error_kinds, other_kinds
from truncation.profile.sampled_log import SampledLog
from truncation.text.finding import Finding

MIN_RECORDS = 30  # fewer show no pattern


class LogFindings(NamedTuple):
    findings: Sequence[Finding] = ()
    overview: Sequence[str] = ()  # sentences that are no findings, the most useful first
    fields: Sequence[str] = ()
    first_error: int = 0  # the line of the earliest error
    is_first_error_usual: bool = False  # its kind is present throughout
    surge: int = 0  # the line at which errors surged or a new kind set in


def find_in_log(records: SampledLog) -> LogFindings:
    if not records.is_log or len(records.rows) < MIN_RECORDS:
        return LogFindings()
    errors, others = error_kinds(records), other_kinds(records)
    changed = list(event_findings(records, errors, others))
    callers = list(caller_findings(records))
    findings = [
        *(finding for _, finding in changed),
        *number_findings(records),
        *callers,
        *(silence_findings(records) or _other_volume(records, callers)),
    ]
    changed_names = {kind.name for kind, _ in changed}
    usual = [
        kind
        for kind in errors + others
        if kind.name not in changed_names and is_throughout(records, kind)
    ]
    usual_names = {kind.name for kind in usual}
    occasional = [kind for kind in errors if kind.name not in usual_names]
    overview = [requests_in(records), background(records, usual)]
    if any(kind.name not in changed_names for kind in occasional):
        overview.append(first_seen(records, occasional))
    surges = [
        one for kind, one in changed if kind.sample is records.profile.errors and one.is_change
    ]
    earliest = records.rows_of(records.profile.errors, whole_records=False)[:1]
    return LogFindings(
        findings,
        list(filter(None, overview)),
        records.field_names,
        records.numbers[earliest[0]] if earliest else 0,
        any(kind.rows[:1] == earliest for kind in usual),
        max(surges, key=lambda one: one.strength).line if surges else 0,
    )


def _other_volume(records: SampledLog, callers: list[Finding]) -> list[Finding]:
    """A caller's flood is a rise in the rate too, and needs no second finding."""
    return [] if callers else rate_findings(records) or stopped_message(records)
