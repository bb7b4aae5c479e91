"""The one detector: finds every kind of change in one series of numbers."""

from collections.abc import Iterator
from itertools import pairwise

from truncation.series.change import MIN_EFFECT, ChangeType, SeriesChange, effect
from truncation.series.cycles import MIN_CYCLES, evened, find_cycle
from truncation.series.drifts import find_drift
from truncation.series.gaps import find_gaps
from truncation.series.noise import find_noise_changes
from truncation.series.outages import find_outage
from truncation.series.recurrence import is_on_schedule, is_one_of_many
from truncation.series.spikes import find_peaks
from truncation.series.stats import Values, jumps, median, resolution
from truncation.series.steps import Edge, find_edges, find_multiple, steps_at
from truncation.times.clock import DAY

MIN_SAMPLES = 10
_LESSER_SCORE = 0.6  # what is this sure is told only of a series that surely changed
_DOUBTED_SCORE = 0.95
_TINY = 1e-100  # the noise of a smaller range would round to zero
_MIN_GRAIN = 2e-4  # of the range: no noise is taken to be less
_MIN_DRIFT_EFFECT = 0.25
_MIN_LASTING = 3  # samples; what is briefer must be twice as large to matter
_WEIGHTS = {ChangeType.SPIKE: 0.85, ChangeType.NOISE: 0.8, ChangeType.GAP: 0.7}


def find_changes(values: Values, times: Values = (), min_change: float = 0.0) -> list[SeriesChange]:
    """Returns what changed, the weightiest first, and nothing for a steady series.

    The values are finite and in order of time. Without `times`, they are evenly spaced.
    """
    found = find_gaps(times)
    if len(values) >= MIN_SAMPLES and can_matter(values, min_change):
        found += _Search(values, times or range(len(values)), min_change).changes()
    if not any(change.score >= 1 for change in found):
        return []
    found.sort(key=lambda change: -weight(change))
    echoes = [
        change
        for place, change in enumerate(found)
        if change.score < 1 and any(change.is_like(other) for other in found[:place])
    ]
    return [change for change in found if change not in echoes] + echoes


def can_matter(values: Values, min_change: float) -> bool:
    """Whether the values range widely enough for any change to be of consequence."""
    low, high = min(values), max(values)
    return high - low >= max(min_change, _TINY) and effect(low, high) >= MIN_EFFECT


def weight(change: SeriesChange) -> float:
    """Returns how much a change matters, from 0 to 1, by how sure and how large it is."""
    sureness = change.score / (change.score + 1)
    return float(sureness * change.effect**0.3 * _WEIGHTS.get(change.kind, 1.0))


class _Search:
    def __init__(self, values: Values, times: Values, min_change: float) -> None:
        self.values, self.times, self.min_change = values, times, min_change
        least = _MIN_GRAIN * (max(values) - min(values))
        self.grain = max(0.7 * resolution(values), least)
        # Rounding can fake a step only as far as the values flicker.
        flicker = max(0, len(values) - 3 - jumps(values).count(0)) / len(values)
        self.step_grain = max(self.grain * min(1, 3 * flicker**0.5), least)
        self.cycle = find_cycle(times, values)
        self.adjusted = self.cycle.removed_from(values) if self.cycle else values
        self.even, period = self.adjusted, self.cycle.period if self.cycle else DAY
        if times[-1] - times[0] >= MIN_CYCLES * period:
            self.even = evened(times, self.adjusted, period, self.grain)

    def changes(self) -> list[SeriesChange]:
        """Of two accounts of one event, the first in this order is kept, unless it is unsure."""
        edges = find_edges(self.adjusted, self.step_grain, _LESSER_SCORE)
        drifts = list(self._drifts(edges))
        edges = [e for e in edges if not any(d.start < e.place < d.end for d in drifts)]
        candidates = [
            *drifts,
            *map(self._with_cycle, steps_at(edges, self.adjusted)),
            *find_outage(self.values),
            *self._spikes(),
            *find_noise_changes(self.even, self.grain, _LESSER_SCORE, self.min_change),
        ]
        surest = max((one.score for one in candidates), default=0)
        leaps = () if self.cycle else find_multiple(self.values, self.grain)
        candidates[:0] = (leap for leap in leaps if leap.score > surest)
        found: list[SeriesChange] = []
        reach = max(3, len(self.values) // 100)
        candidates = list(map(self._doubted, filter(self._matters, candidates)))
        for change in sorted(candidates, key=lambda one: one.score < 1):
            if not any(_is_part_of(change, other, reach) for other in found):
                found.append(change)
        return [one for one in found if not is_on_schedule(one, self.times, self.adjusted)]

    def _matters(self, change: SeriesChange) -> bool:
        if change.kind is ChangeType.SPIKE and change.score < 1 and change.effect < 2 * MIN_EFFECT:
            return False
        least = self.min_change * (2 if change.end - change.start < _MIN_LASTING else 1)
        return change.kind is ChangeType.NOISE or can_matter((change.before, change.after), least)

    def _with_cycle(self, step: SeriesChange) -> SeriesChange:
        """Gives a step the levels that were expected and seen at a typical early sample."""
        if not self.cycle:
            return step
        places = range(step.start, min(step.end, step.start + len(self.values) // 200 + 1))
        place = sorted(places, key=self.values.__getitem__)[len(places) // 2]
        before, after = (self.cycle.expected(place, level) for level in (step.before, step.after))
        return step._replace(before=before, after=after, shown_at=place)

    def _doubted(self, change: SeriesChange) -> SeriesChange:
        """One burst among many like it cannot stand on its own."""
        is_burst = change.kind in (ChangeType.STEP, ChangeType.SPIKE) and not change.repeats
        if is_burst and change.score >= 1 and is_one_of_many(change, self.even):
            return change._replace(score=_DOUBTED_SCORE)
        return change

    def _drifts(self, edges: list[Edge]) -> Iterator[SeriesChange]:
        """Looks at the whole, then between the steps, as a restart ends a leak, then at the end."""
        values, size = self.adjusted, len(self.values)
        cuts = [0, *(edge.place for edge in edges if edge.score >= 1), size]
        told = 0
        for start, end in dict.fromkeys([(0, size), *pairwise(cuts), (size * 2 // 3, size)]):
            drift = start >= told and end - start >= size // 4 and find_drift(values[start:end])
            if not drift:
                continue
            first, few = start + drift.start, max(1, (end - start) // 50)
            before, after = median(values[first : first + few]), median(values[end - few : end])
            past = [before] if start in cuts else values[:start]
            is_new = max(min(past) - after, after - max(past)) > max(past) - min(past)
            if is_new and effect(before, after) >= _MIN_DRIFT_EFFECT:
                told = end
                yield SeriesChange(
                    ChangeType.DRIFT, first, end, before, after, drift.score, end - 1
                )

    def _spikes(self) -> Iterator[SeriesChange]:
        even = self.even
        for start, end, sign, level, score, repeats in find_peaks(even, self.grain, _LESSER_SCORE):
            top = (max if sign > 0 else min)(range(start, end), key=even.__getitem__)
            usual = self.cycle.expected(top, level) if self.cycle else level
            # A lull between bursts is below their mean, but is no dip.
            nearby = even[max(0, 3 * start - 2 * end - 5) : 3 * end - 2 * start + 5]
            stands_out = sign * (even[top] - median(nearby)) > sign * (even[top] - level) / 4
            if stands_out and sign * (self.values[top] - usual) > 0:
                yield SeriesChange(
                    ChangeType.SPIKE, start, end, usual, self.values[top], score, top, repeats
                )


def _is_part_of(change: SeriesChange, other: SeriesChange, reach: int) -> bool:
    """Whether a change only retells another, or its start or end."""
    if (change.kind is ChangeType.NOISE) != (other.kind is ChangeType.NOISE):
        noise, level = (change, other) if change.kind is ChangeType.NOISE else (other, change)
        is_near = min(abs(noise.start - level.start), abs(noise.start - level.end)) <= reach
        is_during = level.kind is ChangeType.DRIFT and level.start <= noise.start <= level.end
        return change is noise and level.kind is not ChangeType.SPIKE and (is_near or is_during)
    overlaps = change.start - reach <= other.end and other.start - reach <= change.end
    if change.kind is ChangeType.SPIKE and other.kind is not ChangeType.SPIKE:
        low, high = sorted((other.before, other.after))
        margin = (high - low) / 2
        is_at_edge = any(
            change.start - reach <= edge <= change.end + reach for edge in (other.start, other.end)
        )
        return is_at_edge and low - margin <= change.after <= high + margin
    is_same_way = change.rise * other.rise > 0
    return overlaps and is_same_way and abs(change.start - other.start) <= reach
