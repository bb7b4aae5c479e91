"""Finds where a log fell silent, one of its sources did, or its rate jumped or dropped."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from heapq import nlargest
from itertools import accumulate, pairwise
from math import log
from statistics import median

from truncation.findings.bursts import narrow
from truncation.findings.dimensions import Use
from truncation.findings.messages import KIND
from truncation.findings.sampled_log import Rows, SampledLog
from truncation.findings.wording import factor, quoted, span_of
from truncation.text.finding import Finding
from truncation.text.units import format_number

_MIN_RECORDS = 20  # of a source, before its silence means anything
_MIN_MISSING = 20  # records that a silence would usually have had
_MIN_SECONDS = 5.0
_GAP_RATIO = 4.0  # against the source's other long pauses
_BINS, _MIN_PER_BIN = 40, 5
_MIN_RATE_RATIO = 2.5
_GAP, _SILENCE, _RATE, _KIND = 3.1, 3.15, 2.2, 1.7  # strengths


def volume_findings(records: SampledLog) -> Iterator[Finding]:
    if not records.is_timed or len(records.rows) < 2 * _MIN_RECORDS:
        return
    gaps = _gaps(records, records.rows)
    for before, after in gaps:
        seconds = records.times[after] - records.times[before]
        text = f"nothing was logged for {span_of(seconds)}, from {_about(records)}{records.spell(before)} to {records.spell(after)}"
        yield records.finding(text, before, _GAP, began=before)
    silent = list(_silent_peers(records))
    yield from silent
    if not (gaps or silent):
        yield from _rate_change(records) or _stopped_kind(records)


def _about(records: SampledLog) -> str:
    return "" if records.profile.everything.is_exact else "about "


def _gaps(records: SampledLog, rows: Rows) -> list[tuple[int, int]]:
    """Returns the rows on each side of the one or two pauses that dwarf all the others."""
    times = [records.times[row] for row in rows]
    pauses = nlargest(4, ((after - before, n) for n, (before, after) in enumerate(pairwise(times))))
    for count in range(min(2, len(pauses) - 1), 0, -1):
        longest, usual = pauses[:count], pauses[count][0]
        busy = times[-1] - times[0] - sum(seconds for seconds, _ in longest)
        least = max(_MIN_SECONDS, _GAP_RATIO * usual, _MIN_MISSING * busy / len(rows))
        is_amid = all(_MIN_RECORDS // 2 <= n + 1 < len(rows) - 2 for _, n in longest)
        if longest[-1][0] >= least and is_amid and busy > longest[-1][0] / 100:
            return [(rows[n], rows[n + 1]) for _, n in longest]
    return []


def _has_stopped(records: SampledLog, rows: Rows) -> bool:
    """Whether a source that logged steadily is long overdue at the end of the log."""
    times = [records.times[row] for row in rows]
    start, end = records.times[records.rows[0]], records.times[records.rows[-1]]
    active, quiet = times[-1] - times[0], end - times[-1]
    if len(rows) < _MIN_RECORDS or active < (end - start) / 10 or quiet < _MIN_SECONDS:
        return False
    pause = max(after - before for before, after in pairwise(times))
    return (
        quiet >= _GAP_RATIO * pause
        and quiet * len(rows) / active
        >= _MIN_MISSING / 2 + (pause * len(rows) / active > 3) * _MIN_MISSING / 2
    )


def _rows_by(values: Sequence[object], rows: Rows) -> dict[object, Rows]:
    groups = defaultdict(list)
    for row in rows:
        groups[values[row]].append(row)
    groups.pop(None, None)
    return groups


def _silent_peers(records: SampledLog) -> Iterator[Finding]:
    told: set[int] = set()  # the last rows of those named, as two fields may name one machine
    for dimension in (one for one in records.dimensions if one.use is Use.PEER):
        groups = _rows_by(dimension.values, records.rows)
        stopped = [value for value, rows in groups.items() if _has_stopped(records, rows)]
        going = [rows for value, rows in groups.items() if value not in stopped]
        for value in sorted(stopped, key=lambda value: -len(groups[value]))[:3]:
            last, name = groups[value][-1], dimension.name_of(value)
            others = sum(records.times[rows[-1]] > records.times[last] for rows in going)
            if others and last not in told and len(stopped) <= max(3, len(going)):
                told.add(last)
                rest = "the other one goes on" if others == 1 else f"the other {others} go on"
                verb = (
                    "stopped logging"
                    if dimension.name != "upstream"
                    else "stopped getting requests"
                )
                text = f"{name} {verb} at {_about(records)}{records.spell(last)}; {rest}"
                yield records.finding(text, last, _SILENCE, subject=name, began=last)
        for value, rows in groups.items() if len(groups) <= 60 else ():
            for before, after in _gaps(records, rows) if len(rows) >= 2 * _MIN_RECORDS else ():
                seconds = records.times[after] - records.times[before]
                meanwhile = records.rank(after) - records.rank(before)
                usual = (
                    (len(records.rows) - len(rows))
                    * seconds
                    / (records.times[records.rows[-1]] - records.times[records.rows[0]])
                )
                if meanwhile > max(_MIN_MISSING, usual * 0.7) and before not in told:
                    told.add(before)
                    name = dimension.name_of(value)
                    text = f"{name} was silent for {span_of(seconds)}, from {_about(records)}{records.spell(before)} to {records.spell(after)}, while others went on"
                    yield records.finding(text, before, _SILENCE - 0.4, subject=name, began=before)


def _stopped_kind(records: SampledLog) -> list[Finding]:
    """Finds a routine message, such as a heartbeat, that ran from the start and then stopped."""
    start, end = records.times[records.rows[0]], records.times[records.rows[-1]]
    errors = records.profile.errors.lines.keys() | records.profile.warnings.lines.keys()
    for kind, rows in sorted(
        _rows_by(records.columns[KIND], records.rows).items(), key=lambda g: -len(g[1])
    )[:20]:
        is_early = (
            records.times[rows[0]] - start < (end - start) / 10
            and records.times[rows[-1]] - start > (end - start) / 4
        )
        if (
            kind
            and is_early
            and records.numbers[rows[-1]] not in errors
            and _has_stopped(records, rows)
        ):
            every = (
                (records.times[rows[-1]] - records.times[rows[0]])
                / len(rows)
                / records.profile.everything.scale
            )
            text = f"{quoted(str(kind).replace('#', '*'))} stopped at {_about(records)}{records.spell(rows[-1])}, after coming every {span_of(every)}"
            return [records.finding(text, rows[-1], _KIND, began=rows[-1])]
    return []


def _rate_change(records: SampledLog) -> list[Finding]:
    """Finds one stretch whose rate stands clear of all the rest."""
    times = [records.times[row] for row in records.rows]
    bins = min(_BINS, len(times) // _MIN_PER_BIN, int(times[-1] - times[0]) // 2)
    if bins < _BINS // 3:
        return []
    width = (times[-1] - times[0]) / bins
    edges = [bisect_left(times, times[0] + width * n) for n in range(bins)] + [len(times)]
    counts = [after - before for before, after in pairwise(edges)]
    first, end = _best_stretch([log(count + 1) for count in counts])
    inside, outside = sorted(counts[first:end]), sorted(counts[:first] + counts[end:])
    low, high = sorted((inside, outside), key=median)
    is_clear = high[len(high) // 10] > 1.4 * low[-1 - len(low) // 10] + 2 * _MIN_PER_BIN
    if (
        not is_clear
        or median(high) < _MIN_RATE_RATIO * median(low)
        or median(outside) < _MIN_PER_BIN
    ):
        return []
    usual, rate = median(outside) / width, max(median(inside), 0.5) / width
    start = _edge(times, edges[first - 1], edges[first + 1], usual, rate)
    stop = len(times) if end == bins else _edge(times, edges[end - 1], edges[end + 1], rate, usual)
    start = min(start, len(times) - 1)
    during, others = (
        records.rows[start : max(stop, start + 1)],
        records.rows[:start] + records.rows[stop:],
    )
    share = (end - first) / (bins - (end - first))
    where = (
        narrow(records.dimensions, during, others, share) if rate > usual else narrow([], [], [], 0)
    )
    when = (
        f"at {records.spell(during[0])}"
        if end == bins
        else f"from {records.spell(during[0])} to {records.spell(during[-1])}"
    )
    per = 60 if max(usual, rate) * records.profile.everything.scale < 10 else 1
    before, after = (
        format_number(one * per * records.profile.everything.scale) for one in (usual, rate)
    )
    moved = f"rose {factor(rate / usual)}" if rate > usual else f"fell {factor(usual / rate)}"
    text = f"the rate {moved} {when} {where.phrase} ({_about(records)}{before} → {after} records a {'minute' if per > 1 else 'second'})"
    return [
        records.finding(
            text,
            during[0],
            _RATE + (0.5 if rate < usual else 0),
            subject=where.subject,
            began=during[0],
        )
    ]


def _best_stretch(values: list[float]) -> tuple[int, int]:
    """Returns the run whose mean differs most surely from the rest. It is never the start-up."""
    sums, size = [0.0, *accumulate(values)], len(values)

    def contrast(run: tuple[int, int]) -> float:
        length, inside = run[1] - run[0], sums[run[1]] - sums[run[0]]
        return (inside - sums[-1] * length / size) ** 2 / (length * (size - length))

    return max(
        ((a, b) for a in range(max(3, size // 8), size) for b in range(a + 1, size + 1)),
        key=contrast,
    )


def _edge(times: list[float], low: int, high: int, before: float, after: float) -> int:
    """Returns the index of the first record at the second rate."""
    pull = log(after / before)
    places = range(max(low, 0), min(high + 1, len(times)))
    return max(
        places, key=lambda n: (after - before) * (times[n] - times[low]) - pull * n, default=low
    )
