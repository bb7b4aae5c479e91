"""Finds where a log fell silent, or one of its sources or routine messages did."""

from collections.abc import Iterator
from heapq import nlargest
from itertools import pairwise

from truncation.findings.bursts import MIN_EVENTS
from truncation.profile.dimensions import Dimension, Use
from truncation.profile.messages import KIND
from truncation.profile.sampled_log import Rows, SampledLog, rows_by
from truncation.text.finding import Finding
from truncation.text.wording import quoted, span_of, the_other
from truncation.times.clock import DAY

_MIN_RECORDS = 20  # of a source, before its silence means anything
_MIN_MISSING = 20  # records that a silence would usually have had; half, for a regular source
_MIN_SECONDS = 5.0
_GAP_RATIO = 4.0  # against the source's other long pauses
_MAX_STOPPED, _MAX_PEERS_FOR_PAUSES, _MAX_KINDS = 3, 60, 20
_GAP, _STOPPED, _PAUSED, _KIND = 3.1, 3.15, 2.75, 1.7  # strengths


def silence_findings(records: SampledLog) -> list[Finding]:
    if not records.is_timed:
        return []
    findings = [
        records.finding(
            f"nothing was logged {_spell(records, before, after)}",
            before,
            _GAP,
            began=before,
            ended=after,
            plot=records.plot_rate("records", records.rows),
        )
        for before, after in _gaps(records, records.rows)
    ]
    for dimension in records.dimensions_for(Use.PEER):
        groups = rows_by(dimension.values, records.rows)
        found = (*_stopped(records, dimension, groups), *_paused(records, dimension, groups))
        told = {finding.line for finding in findings}  # two fields may name one machine
        findings += (finding for finding in found if finding.line not in told)
    return findings


def stopped_message(records: SampledLog) -> list[Finding]:
    """Returns a routine message, such as a heartbeat, that ran from the start and then stopped."""
    groups = rows_by(records.columns[KIND], records.rows) if records.is_timed else {}
    for kind in nlargest(_MAX_KINDS, filter(None, groups), key=lambda kind: len(groups[kind])):
        first, last = groups[kind][0], groups[kind][-1]
        is_routine = records.progress(first) < 0.1 and records.progress(last) > 0.25
        if is_routine and not records.is_alarm(last) and _is_overdue(records, groups[kind]):
            count = (len(groups[kind]) - 1) * records.profile.everything.scale
            every = span_of((records.times[last] - records.times[first]) / count)
            text = (
                f"{records.quote_kind(last)} stopped at"
                f" {records.about}{records.spell(last)}, after coming every {every}"
            )
            plot = records.plot_rate(records.quote_kind(last), groups[kind])
            words, rows = _successor(records, groups, str(kind))
            if rows and not records.is_alarm(rows[0]):  # an alarm has a finding of its own
                amount = records.profile.everything.amount(len(rows))
                text += f"; such records now say {quoted(words)} (×{amount})"
                return [records.finding(text, rows[0], _KIND, began=last, plot=plot)]
            return [records.finding(text, last, _KIND, began=last, plot=plot)]
    return []


def _successor(records: SampledLog, groups: dict[object, Rows], kind: str) -> tuple[str, Rows]:
    """Returns the new words and the rows of a like message that began when this one stopped."""
    words, end = set(kind.split()), records.times[groups[kind][-1]]
    for other, rows in sorted(groups.items(), key=lambda group: -len(group[1])):
        own = str(other).split()
        is_alike = 2 * len(words.intersection(own)) >= len(words)
        new = [word for word in own if word not in words]
        if len(rows) >= MIN_EVENTS and records.times[rows[0]] >= end and is_alike and new:
            return " ".join(new).replace("#", "*"), rows
    return "", []


def _spell(records: SampledLog, before: int, after: int) -> str:
    span = span_of(records.times[after] - records.times[before])
    return f"for {span}, from {records.about}{records.spell(before)} to {records.spell(after)}"


def _gaps(records: SampledLog, rows: Rows) -> list[tuple[int, int]]:
    """Returns the rows on each side of the one or two pauses that dwarf all the others."""
    if len(rows) < 2 * _MIN_RECORDS:
        return []
    times = [records.times[row] for row in rows]
    if len(set(map(int, times))) < _MIN_RECORDS:  # one request may write many records at once
        return []
    pauses = nlargest(3, ((after - before, n) for n, (before, after) in enumerate(pairwise(times))))
    for count in 2, 1:
        longest, usual = pauses[:count], pauses[count][0]
        busy = times[-1] - times[0] - sum(seconds for seconds, _ in longest)
        least = max(_MIN_SECONDS, _GAP_RATIO * usual, _MIN_MISSING * busy / len(rows))
        is_amid = all(_MIN_RECORDS // 2 <= n + 1 < len(rows) - 2 for _, n in longest)
        if longest[-1][0] >= least and is_amid and busy > longest[-1][0] / 100:
            is_nightly = count == 2 and _is_days_apart(times[pauses[0][1]], times[pauses[1][1]])
            return [] if is_nightly else [(rows[n], rows[n + 1]) for _, n in longest]
    return []


def _is_days_apart(one: float, other: float) -> bool:
    """Whether two moments come at about the same time of different days."""
    apart = abs(one - other)
    return apart > DAY / 2 and abs(apart - round(apart / DAY) * DAY) < DAY / 48


def _is_overdue(records: SampledLog, rows: Rows) -> bool:
    """Whether a source that logged steadily is long overdue at the end of the log."""
    if len(rows) < _MIN_RECORDS or records.progress(rows[-1]) - records.progress(rows[0]) < 0.1:
        return False
    times = [records.times[row] for row in rows]
    quiet = records.times[records.rows[-1]] - times[-1]
    usual = (times[-1] - times[0]) / len(rows)
    longest = max(after - before for before, after in pairwise(times))
    is_regular = longest <= 3 * usual
    missing = _MIN_MISSING / 2 if is_regular else _MIN_MISSING
    # Where the whole log slows down, a source that follows its traffic is not missed so soon.
    first, last = records.rank(rows[0]), records.rank(rows[-1])
    due = (len(records.rows) - last) * len(rows) / max(last - first, 1)
    is_missed = is_regular or due >= _MIN_MISSING / 2
    return is_missed and quiet >= max(_MIN_SECONDS, _GAP_RATIO * longest, missing * usual)


def _stopped(
    records: SampledLog, dimension: Dimension, groups: dict[object, Rows]
) -> Iterator[Finding]:
    stopped = [value for value, rows in groups.items() if _is_overdue(records, rows)]
    ends = [records.times[rows[-1]] for value, rows in groups.items() if value not in stopped]
    if len(stopped) > max(_MAX_STOPPED, len(ends)):
        return  # they come and go
    verb = "stopped getting requests" if dimension.name == "upstream" else "stopped logging"
    for value in nlargest(_MAX_STOPPED, stopped, key=lambda value: len(groups[value])):
        last, name = groups[value][-1], dimension.name_of(value)
        if others := sum(end > records.times[last] for end in ends):
            rest = f"{the_other(others)} {'goes' if others == 1 else 'go'} on"
            text = f"{name} {verb} at {records.about}{records.spell(last)}; {rest}"
            plot = records.plot_rate(f"records of {name}", groups[value])
            yield records.finding(text, last, _STOPPED, subject=name, began=last, plot=plot)


def _paused(
    records: SampledLog, dimension: Dimension, groups: dict[object, Rows]
) -> Iterator[Finding]:
    for value, rows in groups.items() if len(groups) <= _MAX_PEERS_FOR_PAUSES else ():
        for before, after in _gaps(records, rows):
            share = records.progress(after) - records.progress(before)
            usual = (len(records.rows) - len(rows)) * share
            if records.rank(after) - records.rank(before) > max(_MIN_MISSING, usual * 0.7):
                name = dimension.name_of(value)
                text = f"{name} was silent {_spell(records, before, after)}, while others went on"
                plot = records.plot_rate(f"records of {name}", rows)
                yield records.finding(
                    text, before, _PAUSED, subject=name, began=before, ended=after, plot=plot
                )
