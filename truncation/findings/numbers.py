"""Finds a number in a log that stepped, spiked or drifted, or is unlike its peers'."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from math import log, sqrt
from statistics import median

from truncation.findings.bursts import Burst, Narrowing, find_burst, narrow
from truncation.findings.dimensions import Use
from truncation.findings.measures import MIN_VALUES, Measure, groups_of, measures_of, ratio, scatter
from truncation.findings.sampled_log import Rows, SampledLog
from truncation.findings.wording import factor, percent
from truncation.text.finding import Finding

_MIN_TIMING_RATIO, _MIN_OTHER_RATIO, _MIN_PEER_RATIO, _MIN_DRIFT_RATIO = 2.0, 3.0, 2.5, 1.5
_THRESHOLDS = (2.0, 3.2)  # deviations above its past at which a value counts as high
_MIN_ODDS, _MIN_ODDS_TO_NARROW = 20.0, 8.0
_MIN_ROWS = 8  # on each side of a change, and of a peer
_PAST_SHARE = 0.15  # of a group's values, that are its past
_DRIFT_BINS = 12
_MAX_PER_LOG = 5
_TIMING, _GAUGE, _OTHER = 3.0, 2.3, 1.3  # strengths

Residuals = dict[int, float]  # by row: the logarithm of a value, less its group's usual one


def number_findings(records: SampledLog) -> Iterator[Finding]:
    found = 0
    for measure in measures_of(records):
        groups = [rows for rows in groups_of(records, measure) if len(rows) >= _MIN_ROWS]
        rows = records.in_order(row for group in groups for row in group)
        if len(rows) < MIN_VALUES or found >= _MAX_PER_LOG:
            continue
        measure = measure._replace(rows=rows)
        past = _residuals(measure, groups, _PAST_SHARE)
        finding = (
            _drift(records, measure, past, rows)
            or _shift(records, measure, past, +1)
            or _unlike_peers(records, measure, _residuals(measure, groups, 1))
            or _drift_on_a_peer(records, measure, past)
            or _shift(records, measure, past, -1)
        )
        if finding:
            found += 1
            yield finding


def _residuals(measure: Measure, groups: list[Rows], share: float) -> Residuals:
    """Compares each value with the first `share` of its own group, as a path with its own past."""
    residuals: Residuals = {}
    for rows in groups:
        early = rows[: max(_MIN_ROWS - 1, round(share * len(rows)))]
        usual = median(map(measure.logs.__getitem__, early))
        residuals |= {row: measure.logs[row] - usual for row in rows}
    return residuals


def _strength(measure: Measure, change: float) -> float:
    base = _TIMING if measure.is_timing else _GAUGE if measure.is_gauge else _OTHER
    return base + min(abs(change), 4) / 10


def _shift(records: SampledLog, measure: Measure, past: Residuals, sign: int) -> Finding | None:
    """Treats each value far from its past as an event, so that a few slow records are found too."""
    noise = scatter([past[row] for row in measure.rows])
    least = _MIN_TIMING_RATIO if measure.is_timing and sign > 0 else _MIN_OTHER_RATIO
    for threshold in dict.fromkeys(
        max(deviations * noise, 0.75 * log(least)) for deviations in _THRESHOLDS
    ):
        rows = measure.rows
        far = {row for row in rows if sign * past[row] > threshold}
        burst = _burst_among(rows, far)
        if not burst or burst.odds < _MIN_ODDS_TO_NARROW:
            continue
        during = rows[int(burst.start) : int(burst.end)]
        where = narrow(
            records.dimensions, [row for row in during if row in far], during, burst.usual_rate
        )
        rows = where.filter(rows)
        burst = _burst_among(rows, far) if where.terms else burst
        if (
            burst
            and burst.odds >= _MIN_ODDS
            and (
                finding := _describe(
                    records, measure._replace(rows=rows), past, far, burst, where, least
                )
            )
        ):
            return finding
    return None


def _burst_among(rows: Rows, far: set[int]) -> Burst | None:
    return find_burst([place for place, row in enumerate(rows) if row in far], len(rows))


def _describe(
    records: SampledLog,
    measure: Measure,
    past: Residuals,
    far: set[int],
    burst: Burst,
    where: Narrowing,
    least: float,
) -> Finding | None:
    rows, start, end = measure.rows, int(burst.start), int(burst.end)
    during, before = rows[start:end], rows[:start]
    if len(during) < _MIN_ROWS or len(before) < max(_MIN_ROWS, _PAST_SHARE * len(rows) / 2):
        return None
    if burst.excess < 0.4 * len(far.intersection(rows)):
        return None  # it is one of many such bursts
    change = median(map(past.__getitem__, during)) - median(map(past.__getitem__, before))
    when = f"at {records.spell(during[0])}"
    if not burst.is_open:
        when = f"from {records.spell(during[0])} to {records.spell(during[-1])}"
    if ratio(change) >= least:
        if change < 0 and len(before) < _PAST_SHARE * len(rows):
            return None  # it was warming up
        moved = f"{'rose' if change > 0 else 'fell'} {factor(ratio(change))}"
        text = f"{measure.name} {moved} {when} {where.phrase} (median {measure.spell(before)} → {measure.spell(during)})"
        strength = _strength(measure, change) - (0.8 if change < 0 else 0)
    elif (
        measure.is_timing
        and past[during[0]] > 0
        and burst.rate >= 6 * burst.usual_rate
        and burst.odds >= 2 * _MIN_ODDS
    ):
        slow = [row for row in during if row in far]
        shares = f"{percent(burst.usual_rate)} → {percent(burst.rate)} of records"
        text = f"{measure.name} has a slow tail {when} {where.phrase} ({shares}, at about {measure.spell(slow)}; median {measure.spell(before)})"
        strength = _TIMING - 0.3
    else:
        return None
    return records.finding(text, during[0], strength, subject=where.subject, began=during[0])


def _drift(
    records: SampledLog,
    measure: Measure,
    past: Residuals,
    rows: Rows,
    where: Narrowing | None = None,
) -> Finding | None:
    """A drift moves one way in many small steps. A number that only ever grows is a counter."""
    bins = min(_DRIFT_BINS, len(rows) // 4)
    if bins < _DRIFT_BINS // 2:
        return None
    parts = [rows[len(rows) * n // bins : len(rows) * (n + 1) // bins] for n in range(bins)]
    levels = [median(map(past.__getitem__, part)) for part in parts]
    change, noise = levels[-1] - levels[0], scatter([past[row] for row in rows])
    if ratio(change) < _MIN_DRIFT_RATIO or abs(change) < 8 * noise / sqrt(len(parts[0])):
        return None
    heights = [ratio(level) if level >= 0 else 1 / ratio(level) for level in levels]
    steps, rise = [after - before for before, after in pairwise(heights)], heights[-1] - heights[0]
    is_gradual = max(step / rise for step in steps) < 0.42 and sum(map(abs, steps)) < 1.35 * abs(
        rise
    )
    never_falls = all(measure.values[a] <= measure.values[b] for a, b in pairwise(rows))
    if (
        not is_gradual
        or (never_falls and not measure.is_gauge)
        or (change < 0 and measure.is_timing)
    ):
        return None
    calm = sum(abs(height - heights[0]) < abs(rise) / 25 for height in heights)
    first, tail = parts[calm - 1][0], max(3, len(rows) // 100)
    ends = f"from {measure.spell(rows[:tail])} to {measure.spell(rows[-tail:])}"
    when = f"between {records.spell(first)} and {records.spell(rows[-1])}"
    text = f"{measure.name} {'climbs' if change > 0 else 'falls'} steadily {where.phrase if where else ''} {ends} {when}"
    return records.finding(
        text,
        rows[-1],
        _strength(measure, change),
        subject=where.subject if where else "",
        began=first,
    )


def _by_peer(records: SampledLog, rows: Rows) -> Iterator[tuple[Narrowing, Rows, list[Rows]]]:
    """Yields each peer, its rows, and those of each of the others."""
    for dimension in (one for one in records.dimensions if one.use is Use.PEER):
        groups = defaultdict(list)
        for row in rows:
            groups[dimension.values[row]].append(row)
        peers = {
            value: own
            for value, own in groups.items()
            if value is not None and len(own) >= _MIN_ROWS
        }
        for value, own in peers.items() if len(peers) > 1 else ():
            yield (
                Narrowing([(dimension, [value])]),
                own,
                [other for other in peers.values() if other is not own],
            )


def _drift_on_a_peer(records: SampledLog, measure: Measure, past: Residuals) -> Finding | None:
    found = (
        _drift(records, measure, past, own, where)
        for where, own, _ in _by_peer(records, measure.rows)
    )
    return max(filter(None, found), key=lambda finding: finding.strength, default=None)


def _unlike_peers(records: SampledLog, measure: Measure, residuals: Residuals) -> Finding | None:
    medians: dict[int, float] = {}

    def level(rows: Rows) -> float:
        if (key := id(rows)) not in medians:
            medians[key] = median(map(residuals.__getitem__, rows))
        return medians[key]

    found = []
    peers = list(_by_peer(records, measure.rows))
    for where, own, others in peers:
        levels = sorted(map(level, others))
        change, noise = level(own) - median(levels), scatter([residuals[row] for row in own])
        is_sure = change >= 6 * noise / sqrt(len(own)) and change >= 2 * (
            levels[len(levels) * 2 // 3 - (len(levels) < 3)] - levels[0]
        )
        least = _MIN_PEER_RATIO if measure.is_timing else _MIN_OTHER_RATIO
        if is_sure and change >= log(least * (2 if len(others) < 2 else 1)):
            usual = [row for other in others for row in other]
            peer = "the other one" if len(others) == 1 else f"the other {len(others)}"
            text = f"{measure.name} {where.phrase} is {factor(ratio(change))} that of {peer} (median {measure.spell(own)} against {measure.spell(usual)})"
            typical = sorted(own, key=residuals.__getitem__)[len(own) // 2]
            found.append(
                records.finding(
                    text, typical, _strength(measure, change) - 0.2, subject=where.subject
                )
            )
    return max(found, key=lambda finding: finding.strength, default=None)
