"""Turns many series into a few findings: what changed, what stopped, and what stands apart."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from math import log, sqrt
from typing import NamedTuple

from truncation.series.change import ChangeType, SeriesChange, effect
from truncation.series.detector import MIN_SAMPLES, can_matter, find_changes, weight
from truncation.series.gaps import find_gaps, find_lapses
from truncation.series.peers import highest_apart
from truncation.series.series import Series
from truncation.series.stats import median, scatter
from truncation.series.wording import (
    common_labels,
    describe,
    draw,
    finding_at,
    spell_time,
    spell_value,
    title_of,
)
from truncation.text.finding import MAX_FINDINGS, Finding
from truncation.text.units import counted
from truncation.text.wording import the_other

MAX_SEARCHED_SAMPLES = 400_000
_COST_OF_SERIES = 500  # in samples
_MAX_PER_SERIES, _MAX_PER_ONE_OF_MANY = 5, 2
_MAX_SERIES_FOR_LESSER = 3
_CAUTION = 0.1  # more series give chance more tries: this, times their logarithm, raises the bar
_LATER_DISCOUNT = 0.8  # so that each series is heard before any is heard twice
_SLIGHT_SHARE = 0.02  # of the largest change among peers
_MIN_PEERS, _MIN_PEER_RATIO = 3, 2.5
_PEER_STRENGTH, _STOP_STRENGTH, _START_STRENGTH = 2.4, 2.3, 1.2


class Findings(NamedTuple):
    findings: list[Finding]  # the strongest first
    notable: list[Series]  # that changed or stand apart
    unsearched: int  # series that were passed over, as there were too many


class _Event(NamedTuple):
    weight: float
    series: Series
    change: SeriesChange


def series_findings(group: Sequence[Series]) -> Findings:
    """Returns the findings of some tidied series. A change that many share is told once."""
    group = [series for series in group if series.values]
    hidden = common_labels(group)
    chosen, unsearched = _worth_searching(group)
    events = _ranked(list(_events(group, chosen)))
    shared = _shared(events)[:MAX_FINDINGS]
    findings = [_tell(alike, hidden) for alike in shared]
    notable = [event.series for event in events]
    stepped = {id(e.series) for e in events if e.change.kind in (ChangeType.STEP, ChangeType.DRIFT)}
    for series, finding in [*_unlike_peers(group, hidden, stepped), *_lapses(group, hidden)]:
        findings.append(finding)
        notable.append(series)
    findings.sort(key=lambda finding: -finding.strength)
    return Findings(findings[:MAX_FINDINGS], notable, unsearched)


def _worth_searching(group: Sequence[Series]) -> tuple[set[int], int]:
    """Returns the ids of those to search, and how many that might have changed are left out."""
    varied = [
        series
        for series in group
        if len(series.values) >= MIN_SAMPLES and can_matter(series.values, series.min_change)
    ]
    if sum(len(series.values) + _COST_OF_SERIES for series in varied) > MAX_SEARCHED_SAMPLES:
        varied.sort(key=_promise, reverse=True)
    chosen, room = set(), MAX_SEARCHED_SAMPLES
    for series in varied:
        if room > 0:
            chosen.add(id(series))
            room -= len(series.values) + _COST_OF_SERIES
    return chosen, len(varied) - len(chosen)


def _promise(series: Series) -> float:
    """Returns its range against its noise, which nearly every change widens."""
    low, high = min(series.values), max(series.values)
    noise = scatter(series.values[:200]) + (high - low) / 50
    return (high - low) / noise * effect(low, high)


def _events(group: Sequence[Series], chosen: set[int]) -> Iterator[_Event]:
    bar = 1 + _CAUTION * log(len(chosen)) if len(chosen) > _MAX_SERIES_FOR_LESSER else 0
    for series in group:
        if id(series) in chosen:
            changes = find_changes(series.values, series.times, series.min_change)
        else:
            changes = find_gaps(series.times)
        told = [
            change
            for change in changes
            if (series.is_regular if change.kind is ChangeType.GAP else change.score >= bar)
            and (change.rise > 0 or not series.rises_only)
        ]
        if any(change.score >= 1 for change in told):
            for rank, change in enumerate(told[: _MAX_PER_ONE_OF_MANY if bar else _MAX_PER_SERIES]):
                discount = _LATER_DISCOUNT ** (rank if len(group) > 1 else 0)
                yield _Event(weight(change) * discount, series, change)


def _ranked(events: list[_Event]) -> list[_Event]:
    """Puts the weightiest first. Any rise from zero is sure, so among peers its size counts."""
    sizes = [0 if one.change.kind is ChangeType.GAP else abs(one.change.rise) for one in events]
    largest = defaultdict[object, float](float)
    for event, size in zip(events, sizes, strict=True):
        if event.series.peer:
            largest[event.series.family] = max(largest[event.series.family], size)
    weighed = (
        event._replace(weight=event.weight / 2)
        if 0 < size < _SLIGHT_SHARE * largest[event.series.family]
        else event
        for event, size in zip(events, sizes, strict=True)
    )
    return sorted(weighed, key=lambda event: -event.weight)


def _shared(events: list[_Event]) -> list[list[_Event]]:
    """Groups the changes that series of one name made together. Gaps need no name in common."""
    groups: list[list[_Event]] = []
    by_sort: dict[object, list[list[_Event]]] = defaultdict(list)
    for event in events:
        _, series, change = event
        name = "" if change.kind is ChangeType.GAP else series.name
        alike = by_sort[name, change.kind, change.rise > 0]
        if home := next((one for one in alike[:MAX_FINDINGS] if _coincide(one[0], event)), None):
            home.append(event)
        else:
            alike.append([event])
            groups.append(alike[-1])
    return groups


def _coincide(one: _Event, other: _Event) -> bool:
    times = one.series.times
    share = 0.25 if one.change.kind is ChangeType.DRIFT else max(0.01, 2.5 / len(times))
    apart = abs(times[one.change.start] - other.series.times[other.change.start])
    return one.series is not other.series and apart <= share * (times[-1] - times[0])


def _tell(alike: list[_Event], hidden: Collection[str]) -> Finding:
    heft, series, change = alike[0]
    title = title_of(series, hidden)
    text = f"{title} {describe(series, change)}"
    text += _with_others([event.series for event in alike[1:]], hidden)
    text += "" if change.kind is ChangeType.GAP else f" {draw(series, change)}"
    # A drift may stop and stay where it is, and what repeats has not ended with its first time.
    is_over = change.end < len(series.values) and change.kind is not ChangeType.DRIFT
    ended = change.end if is_over and not change.repeats else None
    return finding_at(
        series, text, change.shown_at, 1 + 2 * heft, change.start, ended=ended, title=title
    )


def _with_others(others: list[Series], hidden: Collection[str]) -> str:
    if len(others) > 2:
        return f", as did {len(others):,} other series"
    names = [one.peer if len(one.peer) > 3 else title_of(one, hidden) for one in others]
    return f", as did {' and '.join(names)}" if names else ""


def _lapses(group: Sequence[Series], hidden: Collection[str]) -> Iterator[tuple[Series, Finding]]:
    regular = [series for series in group if series.is_regular and series.clock]
    for is_stop, places in find_lapses([series.times for series in regular]):
        series, *others = (regular[place] for place in places)
        place = len(series.times) - 1 if is_stop else 0
        text = (
            f"{title_of(series, hidden)} {'stopped' if is_stop else 'started'}"
            f" at {spell_time(series, place)}{_with_others(others, hidden)}"
            f" ({counted(len(series.times), 'sample')}; the rest"
            f" {'go on' if is_stop else 'began earlier'})"
        )
        strength = _STOP_STRENGTH if is_stop else _START_STRENGTH
        yield (
            series,
            finding_at(series, text, place, strength, place, title=title_of(series, hidden)),
        )


def _unlike_peers(
    group: Sequence[Series], hidden: Collection[str], skipped: set[int]
) -> Iterator[tuple[Series, Finding]]:
    families = defaultdict(list)
    for series in group:
        if series.peer and not (series.is_counter and len(series.values) == 1):
            families[series.family].append(series)
    told = 0
    for peers in (one for one in families.values() if len(one) >= _MIN_PEERS):
        levels = [median(series.values) for series in peers]
        for place, apart in _outliers(peers, levels):
            series, level = peers[place], levels[place]
            usual = median([one for n, one in enumerate(levels) if n not in apart])
            if id(series) in skipped or abs(level - usual) < series.min_change:
                continue
            if (told := told + 1) > MAX_FINDINGS:
                return
            is_long = len(series.values) > 1
            text = (
                f"{title_of(series, hidden)} is unlike its peers:"
                f" {'median ' * is_long}{spell_value(level, series.unit)} against"
                f" {spell_value(usual, series.unit)} for {the_other(len(peers) - len(apart))}"
            ) + f" {draw(series)}" * is_long
            distances = [abs(value - level) for value in series.values]
            typical, title = distances.index(min(distances)), title_of(series, hidden)
            yield series, finding_at(series, text, typical, _PEER_STRENGTH, title=title)


def _outliers(peers: list[Series], levels: list[float]) -> Iterator[tuple[int, list[int]]]:
    """Yields the place of each that is far above or below the rest, with those of all such."""
    if min(levels) < 0 or not (floor := (median(levels) or max(levels)) / 20):
        return
    errors = {
        place: scatter(series.values[:200]) / sqrt(len(series.values)) / (max(level, floor * 20))
        for place, (series, level) in enumerate(zip(peers, levels, strict=True))
    }
    for sign in 1, -1:
        logs = {place: sign * log(level + floor) for place, level in enumerate(levels)}
        apart = highest_apart(logs, _MIN_PEER_RATIO, errors)
        yield from ((place, apart) for place in apart)
