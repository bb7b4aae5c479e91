"""Finds a number in a log that stepped, spiked or drifted, or is unlike its peers'."""

from collections.abc import Iterator
from itertools import islice
from math import log, sqrt
from statistics import median

from truncation.findings.drifts import find_drift
from truncation.findings.narrowing import Narrowing
from truncation.findings.shifts import MIN_OTHER_RATIO, PAST_SHARE, find_shift
from truncation.profile.dimensions import Dimension, Use
from truncation.profile.measures import MIN_ROWS, Measure, Residuals, measures_of, ratio, scatter
from truncation.profile.sampled_log import Rows, SampledLog, rows_by
from truncation.text.finding import Finding
from truncation.text.wording import factor, the_other

_MIN_TIMING_RATIO = 2.5
_MIN_DEVIATIONS = 6.0
_MAX_PER_LOG = 5


def number_findings(records: SampledLog) -> Iterator[Finding]:
    """Yields at most one finding for each number."""
    found = (_find(records, measure) for measure in measures_of(records))
    return islice(filter(None, found), _MAX_PER_LOG)


def _find(records: SampledLog, measure: Measure) -> Finding | None:
    past = measure.residuals(PAST_SHARE)
    return (
        find_drift(records, measure, past, Narrowing([]))
        or find_shift(records, measure, past, +1)
        or _strongest(_unlike_peers(records, measure))
        or _strongest(_drifts_of_peers(records, measure, past))
        or find_shift(records, measure, past, -1)
    )


def _strongest(findings: Iterator[Finding | None]) -> Finding | None:
    return max(filter(None, findings), key=lambda finding: finding.strength, default=None)


def _peers(records: SampledLog, rows: Rows) -> Iterator[tuple[Dimension, dict[object, Rows]]]:
    """Yields each dimension of peers, with the rows of each peer that has enough."""
    for dimension in records.dimensions_for(Use.PEER):
        groups = rows_by(dimension.values, rows)
        if len(peers := {peer: own for peer, own in groups.items() if len(own) >= MIN_ROWS}) > 1:
            yield dimension, peers


def _drifts_of_peers(
    records: SampledLog, measure: Measure, past: Residuals
) -> Iterator[Finding | None]:
    for dimension, peers in _peers(records, measure.rows):
        for peer, rows in peers.items():
            where = Narrowing([(dimension, [peer])])
            yield find_drift(records, measure._replace(rows=rows), past, where)


def _unlike_peers(records: SampledLog, measure: Measure) -> Iterator[Finding]:
    residuals = measure.residuals(1)
    for dimension, peers in _peers(records, measure.rows):
        levels = {peer: median(map(residuals.__getitem__, rows)) for peer, rows in peers.items()}
        highest = max(levels, key=levels.__getitem__)
        own, level, others = peers.pop(highest), levels.pop(highest), sorted(levels.values())
        change, noise = level - median(others), scatter([residuals[row] for row in own])
        spread = others[(len(others) - 1) * 3 // 4] - others[0]
        least = _MIN_TIMING_RATIO if measure.is_timing else MIN_OTHER_RATIO
        least *= 2 if len(others) == 1 else 1  # either of two may be the odd one
        if change < max(log(least), 2 * spread, _MIN_DEVIATIONS * noise / sqrt(len(own))):
            continue
        where = Narrowing([(dimension, [highest])])
        usual = [row for rows in peers.values() for row in rows]
        text = (
            f"{measure.name} {where.phrase} is {factor(ratio(change))} that of"
            f" {the_other(len(others))}"
            f" (median {measure.spell(own)} against {measure.spell(usual)})"
        )
        typical = sorted(own, key=residuals.__getitem__)[len(own) // 2]
        yield records.finding(text, typical, measure.strength(change) - 0.2, subject=where.subject)
