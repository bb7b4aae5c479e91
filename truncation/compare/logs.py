"""Finds how a log differs from a usual one: in its errors, its rate, its numbers and its values."""

from collections.abc import Iterator
from math import log10
from typing import NamedTuple

from truncation.compare.distributions import Reference
from truncation.compare.joined_logs import JoinedLogs
from truncation.compare.shares import constants_that_changed, shares_that_moved
from truncation.compare.significance import Share
from truncation.findings.bursts import find_burst
from truncation.findings.log_findings import MIN_RECORDS
from truncation.findings.narrowing import Narrowing, narrow
from truncation.profile.dimensions import Dimension, Use
from truncation.profile.event_kinds import EventKind, error_kinds, other_kinds
from truncation.profile.measures import measures_of, ratio
from truncation.profile.messages import KIND
from truncation.profile.sampled_log import Rows, rows_by
from truncation.text.finding import Finding
from truncation.text.wording import factor, percent, record_rates

MIN_RATE_RATIO, MIN_SECONDS = 2.5, 10  # of records a second, and of a log that has such a rate
_MIN_EVENT_RATIO, _MIN_KIND_RATIO = 3.0, 4.0
_MIN_KIND_SHARE = 0.05  # of the records, for a routine message to matter
_MAX_KINDS, _MAX_PER_DETECTOR = 40, 5
_ERROR, _REFUSAL, _WARNING, _RATE, _VALUE, _KIND = 3.2, 2.6, 1.6, 2.4, 2.0, 1.4  # strengths
_BETTER = 1.0  # what got better matters this much less


class LogChange(NamedTuple):
    """A finding, with what it is about, which stays the same as its figures move."""

    topic: tuple[str, str]
    finding: Finding
    is_worse: bool = True  # and so worth waking someone for


def compare_logs(logs: JoinedLogs, min_rate_ratio: float = MIN_RATE_RATIO) -> list[LogChange]:
    """Compares the first of two joined logs with the second. The strongest finding comes first."""
    if not logs.records.is_log or min(len(part.rows) for part in logs.parts) < MIN_RECORDS:
        return []
    comparer = _Comparer(logs)
    detectors = [comparer.events(), comparer.measures(), comparer.values()]
    if logs.records.is_routine:  # each step of a build has a pace of its own
        detectors += comparer.rate(min_rate_ratio), comparer.kinds()
    found = (one for each in detectors for one in _strongest_first(each)[:_MAX_PER_DETECTOR])
    firsts: dict[int, LogChange] = {}
    return [  # a message that is new brings its values with it
        one
        for one in _strongest_first(found)
        if firsts.setdefault(one.finding.line, one) is one or one.topic[0] != "kind"
    ]


def _strongest_first(changes: Iterator[LogChange]) -> list[LogChange]:
    return sorted(changes, key=lambda change: -change.finding.strength)


class _Comparer:
    def __init__(self, logs: JoinedLogs) -> None:
        self._logs, self._records = logs, logs.records
        self._own, self._usual = logs.parts

    def events(self) -> Iterator[LogChange]:
        errors, told = error_kinds(self._records), False
        for kind in (*errors[:_MAX_KINDS], *other_kinds(self._records)[:_MAX_KINDS]):
            if change := self._event(kind):
                told |= change.is_worse and kind.sample is self._records.profile.errors
                yield change
        if len(errors) > 1 and not told:  # each kind may be too rare to tell by itself
            rows = self._records.in_order(row for kind in errors for row in kind.rows)
            change = self._event(EventKind("errors", rows, self._records.profile.errors, ""))
            yield from [change] if change and change.is_worse else []

    def _event(self, kind: EventKind) -> LogChange | None:
        rows = self._logs.split(kind.rows)
        samples = [self._logs.sample_of(part, kind.sample) for part in self._logs.parts]
        own, usual = (
            Share(len(events), part.records / sample.scale)
            for events, part, sample in zip(rows, self._logs.parts, samples, strict=True)
        )
        is_error = kind.sample is self._records.profile.errors
        strength = _ERROR if is_error else _WARNING if kind.noun else _REFUSAL
        noun = "requests" if self._records.profile.statuses and not kind.noun else "records"
        own_count, usual_count = (s.amount(len(r)) for s, r in zip(samples, rows, strict=True))

        def figures(rate: float) -> str:
            shares = f"{percent(usual.rate)} → {percent(rate)} of {noun}"
            return f"({shares}, ×{usual_count} → ×{own_count})"

        topic = "event", kind.name if not kind.noun else self._records.columns[KIND][kind.rows[0]]
        if usual.exceeds(own, _MIN_EVENT_RATIO):
            text = f"{kind.title} {'fell' if own.events else 'stopped'} {figures(own.rate)}"
            finding = self._finding(text, (rows[0] or self._own.rows)[0], _BETTER)
            return LogChange(topic, finding, is_worse=False)
        if not (own.exceeds(usual, _MIN_EVENT_RATIO) or (is_error and own.is_new_beside(usual))):
            return None
        ranks = self._ranks(rows[0])
        burst, events, during = find_burst(ranks, len(self._own.rows)), rows[0], self._own.rows
        when = ""
        if burst and burst.is_a_change:
            events, during = burst.events_of(events), burst.span_of(during)
            when = self._records.when(events[0], None if burst.is_open else events[-1])
        scale = samples[0].scale / self._own.profile.everything.scale
        where = narrow(self._circumstances(kind.rows), events, during, usual.rate / scale)
        rate, place = len(events) * scale / len(during), f"{when} {where.phrase}"
        if usual.events:
            text = f"{kind.title} rose {factor(rate / usual.rate)} {place} {figures(rate)}"
        elif kind.noun:
            text = f"new {kind.noun} {place}".rstrip() + f": {kind.name} ×{own_count}"
        else:
            text = f"{kind.name} are new {place} {figures(rate)}"
        strength += log10(len(events) * samples[0].scale) / 10
        first = (where.filter(events) or events)[0]
        return LogChange(topic, self._finding(text, first, strength, where, bool(when)))

    def _circumstances(self, events: Rows) -> list[Dimension]:
        """Returns the fields that say where events happen, and do not just spell them again."""
        others = set(self._records.rows).difference(events)
        return [
            one
            for one in self._records.dimensions
            if one.use in (Use.PEER, Use.CALLER)
            or (
                one.use is Use.OTHER
                and one.values[events[-1]] in map(one.values.__getitem__, others)
            )
        ]

    def _ranks(self, rows: Rows) -> list[int]:
        """Returns how many of the log's own sampled records come before each of these."""
        own, ranks, place = set(self._own.rows), {}, 0
        for row in self._records.in_order(own.union(rows)):
            ranks[row] = place
            place += row in own
        return list(map(ranks.__getitem__, rows))

    def measures(self) -> Iterator[LogChange]:
        for measure in measures_of(self._records):
            own, usual = self._logs.split(measure.rows)
            reference = Reference(measure, usual, self._records.dimensions)
            if not (shift := reference.shift_in(own, +1) or reference.shift_in(own, -1)):
                continue
            times = measure.contrast(shift.usual, shift.rows, shift.change).ratio
            moved = "rose" if shift.change > 0 else "fell"
            moved += f" {factor(ratio(shift.change))}" if times else ""  # none is true of zero
            text = (
                f"{measure.name} {'has a slow tail' if shift.tail else moved}"
                f" {self._records.when(*shift.span) if shift.span else ''} {shift.where.phrase}"
                f" ({shift.figures})"
            )
            strength = measure.strength(shift.change) - (_BETTER if shift.change < 0 else 0)
            row = shift.span[0] if shift.span else reference.typical_row(shift)
            finding = self._finding(text, row, strength, shift.where, bool(shift.span))
            is_worse = shift.change > 0 or not measure.is_timing
            yield LogChange(("measure", measure.name), finding, is_worse)

    def rate(self, least: float) -> Iterator[LogChange]:
        if min(self._own.seconds, self._usual.seconds) < MIN_SECONDS:
            return
        own, usual = (Share(part.records, part.seconds) for part in self._logs.parts)
        if own.exceeds(usual, least):
            moved = f"rose {factor(own.rate / usual.rate)}"
        elif usual.exceeds(own, least):
            moved = f"fell {factor(usual.rate / own.rate)}"
        else:
            return
        text = f"the rate {moved} ({record_rates(usual.rate, own.rate)})"
        yield LogChange(("rate", ""), self._finding(text, self._own.rows[0], _RATE))

    def values(self) -> Iterator[LogChange]:
        for moved in (*constants_that_changed(self._logs), *shares_that_moved(self._logs)):
            finding = self._finding(moved.text, moved.row, _VALUE + moved.size / 2)
            yield LogChange(("value", moved.name), finding, moved.is_worse)

    def kinds(self) -> Iterator[LogChange]:
        """Yields the routine messages that came or went, or make another share of the log."""
        routine = [row for row in self._records.rows if not self._records.is_alarm(row)]
        sizes = list(map(len, self._logs.split(routine)))
        for kind, rows in rows_by(self._records.columns[KIND], routine).items():
            if not kind or len(rows) < MIN_RECORDS or min(sizes) < MIN_RECORDS:
                continue
            split = self._logs.split(rows)
            own, usual = map(Share, map(len, split), sizes)
            low, high = sorted((own, usual), key=lambda share: share.rate)
            if high.rate < _MIN_KIND_SHARE or not high.exceeds(low, _MIN_KIND_RATIO):
                continue
            if low.events and self._keeps_its_pace(own, usual):
                continue
            moved = ("rose" if low.events else "is new") if high is own else "fell"
            text = (
                f"{self._records.quote_kind(rows[0])} {moved if own.events else 'stopped'}"
                f" ({percent(usual.rate)} → {percent(own.rate)} of records)"
            )
            finding = self._finding(text, (split[0] or self._own.rows)[0], _KIND + high.rate / 2)
            yield LogChange(("kind", str(kind)), finding, is_worse=False)

    def _keeps_its_pace(self, own: Share, usual: Share) -> bool:
        """Whether a message's share moved only because others came or went."""
        if not (self._own.seconds and self._usual.seconds):
            return False
        low, high = sorted(
            share.events * part.profile.everything.scale / part.seconds
            for share, part in zip((own, usual), self._logs.parts, strict=True)
        )
        return high < MIN_RATE_RATIO * low

    def _finding(
        self,
        text: str,
        row: int,
        strength: float,
        where: Narrowing | None = None,
        has_onset: bool = False,
    ) -> Finding:
        subject, began = where.subject if where else "", row if has_onset else None
        return self._records.finding(text, row, strength, subject=subject, began=began)
