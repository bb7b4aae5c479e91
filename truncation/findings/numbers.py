"""Runs the checks on each number in a log: for a drift, a shift, and a peer unlike the rest."""

from collections.abc import Iterator
from itertools import islice
from math import sqrt

from truncation.findings.drifts import find_drift
from truncation.findings.narrowing import Narrowing
from truncation.findings.shifts import MIN_OTHER_RATIO, PAST_SHARE, find_shift
from truncation.profile.dimensions import Dimension, Use
from truncation.profile.measures import MIN_ROWS, Measure, Residuals, measures_of
from truncation.profile.sampled_log import Rows, SampledLog, rows_by
from truncation.series.peers import highest_apart
from truncation.series.stats import median, scatter
from truncation.text.finding import Finding
from truncation.text.wording import factor, the_other

_MIN_TIMING_RATIO = 2.5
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
    least = _MIN_TIMING_RATIO if measure.is_timing else MIN_OTHER_RATIO
    for dimension, peers in _peers(records, measure.rows):
        values = {peer: [residuals[row] for row in rows] for peer, rows in peers.items()}
        levels = {peer: median(own) for peer, own in values.items()}
        errors = {peer: scatter(own) / sqrt(len(own)) for peer, own in values.items()}
        if not (apart := highest_apart(levels, least, errors)):
            continue
        others = [peer for peer in peers if peer not in apart]
        own, usual = ([row for peer in some for row in peers[peer]] for some in (apart, others))
        change = median(map(levels.__getitem__, apart)) - median(map(levels.__getitem__, others))
        where = Narrowing([(dimension, apart)])
        times, theirs, its, scope = measure.contrast(usual, own, change)
        text = (
            f"{measure.name} {where.phrase} is {factor(times) if times else 'above'} that of"
            f" {the_other(len(others))} ({records.about}median {its} against {theirs}{scope})"
        )
        typical = sorted(own, key=residuals.__getitem__)[len(own) // 2]
        plot = measure._replace(rows=records.in_order(own)).plot(records, where.phrase)
        strength = measure.strength(change) - 0.2
        yield records.finding(text, typical, strength, subject=where.subject, plot=plot)
