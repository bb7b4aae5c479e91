"""Compares two outputs of metrics, series by series."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from truncation.compare.difference import ChangedItem, Difference
from truncation.series.series import Series
from truncation.series.stats import quantile
from truncation.summarisers import summarise_with, summarisers_for
from truncation.text.finding import Finding
from truncation.text.units import format_number

_BUDGET = 2_000  # of the summary, which is not used
_MIN_POINTS = 8  # for a series to have a distribution
_MIN_RATIO, _MIN_PEAK_RATIO = 2.0, 3.0
_MIN_SPREADS, _MIN_STEADY_RATIO = 5.0, 1.25  # a steady series shows a smaller change
_MEDIAN, _PEAK = 2.6, 2.2  # strengths


def series_in(head: bytes, text: bytes | bytearray | None) -> Sequence[Series]:
    """Returns the series of an output of metrics, and none for any other."""
    readers = [one for one in summarisers_for(head) if one.module.startswith("truncation.metrics.")]
    summary = summarise_with(readers, text, _BUDGET) if text else None
    return summary.series if summary else ()


def compare_series(before: Sequence[Series], after: Sequence[Series]) -> Difference:
    """A series is compared with its namesake, or else with its like on the other hosts or pods."""
    difference = Difference(set_aside=["times, and values that stayed near their usual range"])
    named = {_name(series): series for series in before}
    families = defaultdict(list)
    for series in before:
        families[series.family].append(series)
    for series in after:
        name = _name(series)
        peers = [named[name]] if name in named else families[series.family]
        if not peers:
            difference.changes.append(ChangedItem(name, None, "", series.lines[0]))
            continue
        usual = sorted(value for peer in peers for value in peer.values)
        if min(len(usual), len(series.values)) >= _MIN_POINTS:
            difference.findings += _moved(name, series, usual)
        elif (old := quantile(usual, 0.5)) != (new := quantile(sorted(series.values), 0.5)):
            values = (_spell(series, value) for value in (old, new))
            is_minor = not _is_times(max(old, new), min(old, new), _MIN_RATIO)
            difference.changes.append(
                ChangedItem(name, next(values), next(values), series.lines[0], is_minor)
            )
    remaining = {series.family for series in after}
    difference.changes += (
        ChangedItem(name, "", None, 1)
        for name, series in named.items()
        if series.family not in remaining
    )
    difference.findings.sort(key=lambda finding: -finding.strength)
    return difference


def _moved(name: str, series: Series, usual: list[float]) -> Iterator[Finding]:
    own = sorted(series.values)
    low, high = sorted((own, usual), key=lambda values: quantile(values, 0.5))
    bottom, top = quantile(low, 0.5), quantile(high, 0.5)
    spread = max(quantile(values, 0.75) - quantile(values, 0.25) for values in (low, high))
    is_apart = quantile(high, 0.25) > quantile(low, 0.75) and top - bottom > series.min_change
    least = _MIN_STEADY_RATIO if top - bottom > _MIN_SPREADS * spread else _MIN_RATIO
    if is_apart and _is_times(top, bottom, least):
        what, moved, strength = "median", "rose" if high is own else "fell", _MEDIAN
        old, new = quantile(usual, 0.5), own[len(own) // 2]
        strength += (top - bottom) / (abs(top) + abs(bottom)) / 2
    elif _is_times(own[-1], usual[-1], _MIN_PEAK_RATIO) and own[-1] - usual[-1] > series.min_change:
        what, moved, strength, old, new = "peak", "rose", _PEAK, usual[-1], own[-1]
    else:
        return
    text = f"{name} {moved} ({what} {_spell(series, old)} → {_spell(series, new)})"
    line = series.lines[series.values.index(new)]
    yield Finding(text, line, None, strength, series.peer, is_change=False)


def _is_times(high: float, low: float, ratio: float) -> bool:
    return high - low >= (ratio - 1) * min(abs(low), abs(high)) and high > low


def _name(series: Series) -> str:
    labels = ",".join(f"{key}={value}" for key, value in sorted(series.labels.items()))
    return f"{series.name}{{{labels}}}" if labels else series.name


def _spell(series: Series, value: float) -> str:
    return f"{format_number(value)} {series.unit}".rstrip()
