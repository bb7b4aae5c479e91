"""Runs every detector on a log's profile."""

from collections.abc import Sequence
from typing import NamedTuple

from truncation.findings.events import event_findings
from truncation.findings.floods import caller_findings, flooding_message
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
    first_seen: str = ""  # when each kind of error first came
    first_error: int = 0  # the line of the earliest error
    is_first_error_usual: bool = False  # its kind is present throughout
    is_routine: bool = False  # it says the same things over and over, as a service does
    surge: int = 0  # the line at which errors surged or a new kind set in


def find_in_log(records: SampledLog) -> LogFindings:
    if not records.is_log or len(records.rows) < MIN_RECORDS:
        return LogFindings()
    errors, others = error_kinds(records), other_kinds(records)
    changed = list(event_findings(records, errors, others))
    findings = [finding for _, finding in changed]
    surges = [
        one for kind, one in changed if kind.sample is records.profile.errors and one.is_change
    ]
    earliest = records.rows_of(records.profile.errors, whole_records=False)[:1]
    found = LogFindings(
        findings,
        first_error=records.numbers[earliest[0]] if earliest else 0,
        surge=max(surges, key=lambda one: one.strength).line if surges else 0,
    )
    if not records.is_routine:  # each step of a build has a pace and numbers of its own
        return found
    changed_names = {kind.name for kind, _ in changed}
    usual = [
        kind
        for kind in errors + others
        if kind.name not in changed_names and is_throughout(records, kind)
    ]
    usual_names = {kind.name for kind in usual}
    occasional = [kind for kind in errors if kind.name not in usual_names]
    is_told = all(kind.name in changed_names for kind in occasional)
    return found._replace(
        findings=[*findings, *number_findings(records), *_volume_findings(records)],
        overview=list(filter(None, [requests_in(records), background(records, usual)])),
        fields=records.field_names,
        is_routine=True,
        first_seen="" if is_told else first_seen(records, occasional),
        is_first_error_usual=any(kind.rows[:1] == earliest for kind in usual),
    )


def _volume_findings(records: SampledLog) -> list[Finding]:
    """A silence or a caller's flood changes the rate too, which then needs no finding."""
    found = [*silence_findings(records), *caller_findings(records)]
    return found or rate_findings(records) or flooding_message(records) or stopped_message(records)
