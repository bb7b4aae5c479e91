"""Judges one log: its last words, its errors, and its other findings."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from math import log10
from typing import NamedTuple

from truncation.compare.significance import Share
from truncation.findings.events import event_findings
from truncation.findings.log_findings import MIN_RECORDS, find_in_log
from truncation.findings.numbers import number_findings
from truncation.group.kinds import Words
from truncation.profile.event_kinds import error_kinds
from truncation.profile.messages import KIND
from truncation.profile.sampled_log import SampledLog
from truncation.text.finding import Finding
from truncation.text.wording import percent
from truncation.triage.evidence import Quote
from truncation.triage.observations import DEGRADED, ODD, Subject
from truncation.triage.telemetry.error_wording import (
    EXHAUSTED,
    FATAL,
    RAISED,
    REFUSED,
    UNREACHABLE,
    UNRESOLVED,
    said,
)
from truncation.triage.telemetry.log_summary import LoggedError, LogSummary

_MIN_REPEATS = 3  # fewer errors are a blip
_MIN_FAILING_SHARE = 0.5  # of the lines: a steady error that is rarer is background
_MIN_RISE = 4.0  # times the baseline's rate
_MIN_ERRORS_FOR_ONSET = 10
_MIN_KNOWN_SHARE = 0.5
_MAX_CLOSING_LINES, _MAX_SHUTDOWN_LINES = 2, 10  # that a dying program prints after its error
_DOUBT = 0.4
_MIN_FINDING_STRENGTH = 2.4
_LAST_WORDS = DEGRADED + 0.5  # above any other error of a log


class Symptom(NamedTuple):
    """A problem whose subject is yet to be named."""

    reason: str
    quote: Quote
    strength: float
    message: str = ""  # of an error, in which a peer may be named
    since: float | None = None
    is_cause: bool = False
    is_last: bool = False  # its writer's last words


class BaselineErrors:
    """The errors of the baseline."""

    def __init__(self, logs: Mapping[Subject, Sequence[LogSummary]]) -> None:
        self.logs = logs
        self._lines = {one: sum(log.lines for log in own) for one, own in logs.items()}
        self._counts: dict[Words, Counter[Subject]] = defaultdict(Counter)
        for subject, own in logs.items():
            for error in (error for log in own for error in log.errors):
                self._counts[error.kind][subject] += error.times

    def __contains__(self, subject: Subject) -> bool:
        return subject in self._lines

    def share(self, error: LoggedError, subject: Subject) -> Share:
        """What any subject logs in a healthy time is no news in another, at a like rate."""
        counts = self._counts[error.kind]
        shares = [Share(counts[one], self._lines[one]) for one in counts]
        return max(shares, key=lambda one: one.rate, default=Share(0, self._lines.get(subject, 0)))


def last_words(log: LogSummary, has_crashed: bool) -> Symptom | None:
    """Returns the error that a log ends in, if it is fatal or the writer is known to have died."""
    error = log.last_error
    if not (error and (has_crashed or FATAL.search(error.quote.text))):
        return None
    if log.closing_lines > (_MAX_SHUTDOWN_LINES if has_crashed else _MAX_CLOSING_LINES):
        return None
    # A sidecar's log may end in an error too, and goes on.
    is_crash = FATAL.search(error.quote.text) or RAISED.match(error.message)
    strength = _LAST_WORDS + 0.1 * bool(is_crash)
    return _symptom(error, f"its log ends with {said(error.message)}", strength)._replace(
        is_last=True
    )


def error_symptoms(log: LogSummary, subject: Subject, usual: BaselineErrors) -> Iterator[Symptom]:
    """Yields the errors that go on, and are new against the baseline or are never normal."""
    for error in (one for one in log.errors if one.is_ongoing):
        own, before = Share(error.times, log.lines), usual.share(error, subject)
        logs = f"it logs {said(error.message)} ×{error.times:,}"
        if UNRESOLVED.search(error.message):
            logs = f"a DNS lookup fails: {logs}"
        is_repeated = error.times >= _MIN_REPEATS
        is_grave = EXHAUSTED.search(error.message) or (is_repeated and _is_cut_off(error.message))
        strength = DEGRADED + min(log10(error.times), 3) / 10
        if before.events:
            if own.exceeds(before, _MIN_RISE):
                shares = f"{percent(own.rate)} of its lines, against {percent(before.rate)}"
                yield _symptom(error, f"{logs} ({shares} in the baseline)", strength)
        elif before.size and (is_grave or is_repeated):
            # A short baseline lacks what is rare.
            is_sure = is_grave or error.times >= _MIN_ERRORS_FOR_ONSET or own.is_new_beside(before)
            strength -= 0 if is_sure else _DOUBT
            yield _symptom(error, f"{logs}, and never does in the baseline", strength)
        elif is_grave or (is_repeated and own.rate >= _MIN_FAILING_SHARE):
            yield _symptom(error, logs, strength)


def finding_symptoms(log: LogSummary, is_alone: bool) -> Iterator[Symptom]:
    """Yields what began, stopped or moved within the log."""
    for finding in find_in_log(log.records).findings if is_alone else _main_findings(log):
        text = log.text_at(finding.line)
        if finding.strength < _MIN_FINDING_STRENGTH or not text:
            continue
        is_error = finding.line in log.profile.errors.lines
        if is_error and _began_with_work(log.records, finding.line):
            continue
        yield Symptom(
            f"in its log, {finding.text}",
            log.quote(finding.line, text),
            DEGRADED + finding.strength / 100 if is_error else ODD + finding.strength / 10,
            text if is_error else "",
            _onset(finding) if log.has_zone else None,
            is_error and bool(EXHAUSTED.search(text)),
        )


def any_error(log: LogSummary) -> Symptom | None:
    """Returns the likeliest error of a text that has no routine to judge by, such as a build's."""
    if not log.errors or find_in_log(log.records).is_routine:
        return None
    is_last = log.closing_lines <= _MAX_SHUTDOWN_LINES
    error = log.last_error if is_last and log.last_error else log.errors[0]
    if not error.is_ongoing and log.period:
        return None
    return _symptom(error, f"it reports {said(error.message)}", ODD)


def _main_findings(log: LogSummary) -> list[Finding]:
    """Among many logs, some always pause or change pace. Only errors and durations count."""
    has_errors = log.profile.errors.total >= _MIN_ERRORS_FOR_ONSET
    if not (has_errors or log.has_durations) or not log.has_format:
        return []
    records = log.records
    if not records.is_log or len(records.rows) < MIN_RECORDS:
        return []
    changed = event_findings(records, error_kinds(records), []) if has_errors else ()
    findings = [finding for _, finding in changed]
    if log.has_durations and records.is_routine:
        findings += number_findings(records)
    return findings


def _began_with_work(records: SampledLog, line: int) -> bool:
    """Whether most other messages are new at that line too: all before it was start-up."""
    before, after = set[str](), list[str]()
    for row in records.rows:
        if not records.is_alarm(row):
            (before.add if records.numbers[row] < line else after.append)(
                records.columns[KIND][row]
            )
    is_working = len(after) >= MIN_RECORDS
    return is_working and sum(map(before.__contains__, after)) < _MIN_KNOWN_SHARE * len(after)


def _symptom(error: LoggedError, reason: str, strength: float) -> Symptom:
    since = None if error.parts[0] else error.since  # it may be older than the log
    is_cause = bool(EXHAUSTED.search(error.message))
    return Symptom(reason, error.quote, strength, error.message, since, is_cause)


def _is_cut_off(message: str) -> bool:
    return any(words.search(message) for words in (UNREACHABLE, UNRESOLVED, REFUSED))


def _onset(finding: Finding) -> float | None:
    return datetime.fromisoformat(finding.time).timestamp() if finding.time else None
