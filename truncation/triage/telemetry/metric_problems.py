"""Judges all series together. A saturated resource is a cause, and latency or errors symptoms."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from math import log10
from typing import NamedTuple

from truncation.series.detector import MIN_SAMPLES
from truncation.series.series import Series
from truncation.series.stats import mean, median
from truncation.series.wording import spell_time, spell_value
from truncation.text.wording import factor
from truncation.triage.evidence import EvidenceFile
from truncation.triage.observations import DEGRADED, MINOR, ODD, Problem, Subject
from truncation.triage.telemetry.metric_moves import Move, find_fall, find_rise, usual_values
from truncation.triage.telemetry.metric_names import MetricKind, is_percentage, is_tail

_MIN_RATIOS = {
    MetricKind.MEMORY: 1.5,
    MetricKind.DISK: 1.5,
    MetricKind.NETWORK: 5.0,
    MetricKind.OTHER: 5.0,
}
_MIN_RATIO = 3.0
_MIN_RATIO_OF_FEW = 10.0  # a few samples do not show how much a series usually swings
_MIN_LASTING = 3  # samples
_MAX_RATIO = 10_000.0
_FULL_PERCENT = {MetricKind.CPU: 80.0, MetricKind.MEMORY: 95.0, MetricKind.DISK: 95.0}
_MIN_THROTTLED_SHARE, _MIN_FAILING_SHARE = 0.25, 0.05
_MIN_SHARE_OF_DELAY = 0.02  # of the largest rise in latency, for another rise to matter
_MIN_SHARE_OF_TAIL = 0.5  # the same, for a rise in the slowest requests alone to be an outage
_LEFTOVER_SECONDS, _SLACK_SECONDS = 15 * 60, 30
_RESOURCES = MetricKind.CPU, MetricKind.THROTTLING, MetricKind.MEMORY, MetricKind.DISK
_USUALLY_NONE = MetricKind.ERRORS, MetricKind.RESTARTS
_MIN_ERROR_PERCENT = 2.0
_SYMPTOMS = MetricKind.LATENCY, MetricKind.ERRORS, MetricKind.SUCCESS


class Metric(NamedTuple):
    """A series, with whose it is and what it measures."""

    subject: Subject
    name: str  # without its subject's
    measure: MetricKind
    series: Series
    file: EvidenceFile
    baseline: Sequence[float] = ()

    @property
    def has_few_samples(self) -> bool:
        return len(self.series.values) < MIN_SAMPLES


class _Moved(NamedTuple):
    metric: Metric
    move: Move
    is_saturated: bool
    share: float = 1.0  # of the largest rise in this latency anywhere

    @property
    def decades(self) -> float:
        """By how many powers of ten it has left its usual range."""
        low, high = sorted((self.move.high or self.move.usual, self.move.level))
        return log10(min(high / low, _MAX_RATIO) if low > 0 else _MAX_RATIO)

    @property
    def began(self) -> float:
        return self.metric.series.times[self.move.start]


def metric_problems(metrics: Sequence[Metric]) -> list[Problem]:
    usual = defaultdict(list)
    for metric in metrics:
        usual[metric.name].append(median(usual_values(metric.series, metric.baseline)))
    typical = {
        name: median([one for one in levels if one] or [0]) for name, levels in usual.items()
    }
    moves = list(filter(None, (_moved(metric, typical[metric.name]) for metric in metrics)))
    by_subject = defaultdict(list)
    for moved in _with_shares(moves):
        by_subject[moved.metric.subject].append(moved)
    medians = {
        one.subject
        for one in metrics
        if one.measure is MetricKind.LATENCY and not is_tail(one.name, one.series)
    }
    problems = [
        problem
        for subject, own in by_subject.items()
        for problem in _problems(own, has_median=subject in medians)
    ]
    # An outage moves the traffic and load of everything else, which then tell nothing.
    has_outage = any(one.strength >= DEGRADED for one in problems)
    return [one for one in problems if one.strength > (ODD + 0.4 if has_outage else MINOR)]


def _moved(metric: Metric, typical: float) -> _Moved | None:
    """`typical` is the usual level of this metric in the middle subject."""
    series, measure = metric.series, metric.measure
    if measure is MetricKind.SUCCESS:
        move = None if metric.has_few_samples else find_fall(series, metric.baseline)
        has_fallen = move and move.level <= (1 - _MIN_FAILING_SHARE) * move.usual
        return _Moved(metric, move, False) if move and has_fallen else None
    move = find_rise(series, metric.baseline)
    if _is_saturated(metric, move.level if move else min(series.values[-2:])):
        last = len(series.values) - 1
        usual = median(usual_values(series, metric.baseline))
        return _Moved(metric, move or Move(usual, series.values[last], 0, last, last), True)
    if measure is MetricKind.THROTTLING:  # a little comes with any burst of work
        return None
    least = _MIN_RATIOS.get(measure, _MIN_RATIO)
    if metric.has_few_samples:
        least, move = _MIN_RATIO_OF_FEW, move if _has_lasted(metric) else None
    if not move or move.ratio < least or not (move.usual or measure in _USUALLY_NONE):
        return None
    is_share = measure is MetricKind.ERRORS and is_percentage(metric.name, series)
    if is_share and move.level < _MIN_ERROR_PERCENT:  # a few requests fail on any day
        return None
    # What is nearly idle multiplies easily.
    is_slight = measure not in (*_SYMPTOMS, *_USUALLY_NONE) and move.level < least * typical
    return None if is_slight else _Moved(metric, move, False)


def _has_lasted(metric: Metric) -> bool:
    """Whether the last few of a short series all stand far above a few usual ones."""
    values = metric.series.values
    usual, last = metric.baseline or values[:-_MIN_LASTING], values[-_MIN_LASTING:]
    is_enough = min(len(usual), len(last)) >= _MIN_LASTING
    if is_tail(metric.name, metric.series):  # one request can set it
        return False
    return is_enough and min(last) >= _MIN_RATIO_OF_FEW * max(usual)


def _is_saturated(metric: Metric, level: float) -> bool:
    """A resource that is as full in the baseline is not what has broken."""
    is_percent = is_percentage(metric.name, metric.series)
    if metric.measure is MetricKind.THROTTLING:
        full = _MIN_THROTTLED_SHARE * (100 if is_percent else 1)
        return level >= full > median(usual_values(metric.series, metric.baseline))
    if not is_percent or metric.measure not in _FULL_PERCENT:
        return False
    return level >= _FULL_PERCENT[metric.measure] > median(metric.baseline or [0])


def _with_shares(moves: list[_Moved]) -> list[_Moved]:
    """A callee that is slower by a millisecond does not explain a caller's seconds."""
    largest = defaultdict[str, float](float)
    for one in moves:
        largest[one.metric.name] = max(largest[one.metric.name], one.move.rise)
    shared = (
        one._replace(share=one.move.rise / largest[one.metric.name])
        if one.metric.measure is MetricKind.LATENCY
        else one
        for one in moves
    )
    return [one for one in shared if one.share >= _MIN_SHARE_OF_DELAY]


def _problems(own: list[_Moved], has_median: bool) -> Iterator[Problem]:
    """Yields one problem for each measure of a subject."""
    by_measure = defaultdict(list)
    for moved in sorted(own, key=lambda one: (not one.is_saturated, -one.decades)):
        by_measure[moved.metric.measure].append(moved)
    symptoms = [one for one in own if one.metric.measure in _SYMPTOMS]
    for measure, moves in by_measure.items():
        first = moves[0]
        # Each caller adds its own usual time, so the delay is the largest multiple at its source.
        size = mean([one.decades for one in moves]) / 10
        is_first = symptoms and all(first.began <= one.began + _SLACK_SECONDS for one in symptoms)
        is_cause = first.is_saturated or (measure in _RESOURCES and bool(is_first))
        is_tail_only = has_median and all(
            is_tail(one.metric.name, one.metric.series) for one in moves
        )
        if first.metric.has_few_samples and not first.is_saturated:
            strength = ODD + size
        elif measure is MetricKind.LATENCY and is_tail_only and first.share < _MIN_SHARE_OF_TAIL:
            strength = ODD + 0.4 + size
        else:
            strength = (DEGRADED if is_cause or measure in _SYMPTOMS else ODD) + size
        yield _problem(first, strength, is_cause)


def _problem(moved: _Moved, strength: float, is_cause: bool) -> Problem:
    metric, move = moved.metric, moved.move
    series, scope = metric.series, metric.subject.scope
    is_old = series.times[-1] - series.times[move.end] > _LEFTOVER_SECONDS
    has_onset = move.start and series.clock and series.clock.states_zone
    return Problem(
        metric.subject,
        _reason(moved),
        [metric.file.quote_cell(series.lines[move.shown_at], _as_written(moved))],
        ODD if is_old else strength,
        f"kubectl top pods -n {scope}" if scope and metric.measure in _RESOURCES else "",
        since=series.times[move.start] if has_onset else None,
        is_cause=is_cause and not is_old,
    )


def _as_written(moved: _Moved) -> str:
    return str(moved.metric.series.values[moved.move.shown_at]).removesuffix(".0")


def _reason(moved: _Moved) -> str:
    metric, move, is_saturated, _ = moved
    series = metric.series
    usual, level = (spell_value(one, series.unit).strip() for one in (move.usual, move.level))
    what = f"its {metric.measure.value}" + (f" ({metric.name})" if metric.name else "")
    if is_saturated and not (move.start or metric.baseline):
        return f"{what} is saturated, at {level}"
    usual += " in the baseline" if metric.baseline else ""
    text = f"{what} {'rose' if move.level > move.usual else 'fell'} from {usual} to {level}"
    text += f" ({factor(move.ratio)})" if 1 < move.ratio < float("inf") else ""
    if move.end < len(series.values) - 1 and move.end > move.start:
        return f"{text} between {spell_time(series, move.start)} and {spell_time(series, move.end)}"
    return f"{text} at {spell_time(series, move.start)}" if move.start else text
