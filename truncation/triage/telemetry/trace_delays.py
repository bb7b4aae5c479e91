"""Finds where traces lose time: within a service, or between a call and its answer."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from truncation.compare.significance import Share
from truncation.dumps.traces.analysis import grouped
from truncation.dumps.traces.spans import Span, covered
from truncation.series.stats import median, quantile

_MIN_USUAL_SAMPLES, _MIN_SLOW_SPANS = 3, 4
_MAX_SIBLINGS = 20
_OPENING_PARTS = 4  # without a baseline, the first of so many parts is taken for usual
_HIGH, _MIN_RATIO, _MIN_DELAY_MS = 0.9, 3.0, 50.0  # what is slow, beside a high usual time
_MAX_TRANSIT_MS = 500.0  # longer than any healthy network takes, however usual it is
_MIN_SLOW_SHARE, _MIN_TIMES_THE_REST, _MIN_ODDS = 0.2, 5.0, 12.0


class Site(NamedTuple):
    """An operation of a service, or the way from a caller to a service."""

    service: str
    operation: str = ""
    caller: str = ""


class Delay(NamedTuple):
    site: Site
    slow: list[Span]  # in the order of time
    total: int
    usual: float

    @property
    def typical(self) -> float:
        return median([span.self_time for span in self.slow])


def discount_waiting(spans: Iterable[Span]) -> None:
    """Takes from a leaf's self time what its siblings spent in calls. A handler may wrap those."""
    for parent in spans:
        own = [one for one in parent.children if one.service == parent.service]
        if 1 < len(own) <= _MAX_SIBLINGS and (calls := [one for one in own if one.children]):
            for leaf in (one for one in own if not one.children):
                leaf.self_time = leaf.duration - covered(calls, leaf.start, leaf.end)


def find_delays(spans: Iterable[Span], baseline: Iterable[Span]) -> list[Delay]:
    """Returns the sites at which far more spans are slow than elsewhere, the most time first."""
    healthy = {site: _times(own) for site, own in grouped(baseline, _site).items()}
    by_site = grouped(sorted(spans, key=lambda span: span.start), _site)
    transits = [t for site, own in by_site.items() if site.caller for t in _times(own)]
    any_transit = [median(transits)] if transits else []
    delays = []
    for site, own in by_site.items():
        usual = healthy.get(site, [])
        is_known = len(usual) >= _MIN_USUAL_SAMPLES
        if not is_known:
            usual = usual + _times(own[: len(own) // _OPENING_PARTS + 1])
        high = quantile(sorted(usual), _HIGH)
        if site.caller and not is_known and high > _MAX_TRANSIT_MS:
            usual, high = any_transit, any_transit[0]
        least = max(_MIN_RATIO * high, high + _MIN_DELAY_MS)
        slow = [span for span in own if span.self_time > least]
        delays.append(Delay(site, slow, len(own), median(usual)))
    found = [one for one in delays if _stands_out(one, delays)]
    return sorted(found, key=lambda one: -sum(_times(one.slow)))


def by_culprit(delays: Sequence[Delay], calls: set[tuple[str, str]]) -> Iterator[tuple[str, Delay]]:
    """Yields each delay with its service. A slow link is the callee's, unless most of the caller's
    links are slow, and more than the callee's.
    """
    links = [one.site for one in delays if one.site.caller]
    touching = Counter(end for site in links for end in (site.caller, site.service))
    slow_callees, callees = Counter(site.caller for site in links), Counter(a for a, _ in calls)
    for delay in delays:
        service, _, caller = delay.site
        is_callers = (
            touching[caller] > touching[service] and 2 * slow_callees[caller] > callees[caller]
        )
        yield caller if is_callers else service, delay


def _site(span: Span) -> Site:
    """An inner span whose only child is another service's is a call. Its self time is transit."""
    is_inner = span.parent and span.parent.service == span.service
    if is_inner and len(span.children) == 1:
        (child,) = span.children
        if child.service != span.service and not child.is_async:
            return Site(child.service, caller=span.service)
    return Site(span.service, span.name)


def _times(spans: Iterable[Span]) -> list[float]:
    return [span.self_time for span in spans]


def _stands_out(delay: Delay, delays: Sequence[Delay]) -> bool:
    """Pauses and resent packets make a few spans slow everywhere."""
    own = Share(len(delay.slow), delay.total)
    if own.events < _MIN_SLOW_SPANS or own.rate < _MIN_SLOW_SHARE:
        return False
    others = [one for one in delays if one.site.service != delay.site.service]
    rest = Share(sum(len(one.slow) for one in others), sum(one.total for one in others))
    return not rest.size or own.exceeds(rest, _MIN_TIMES_THE_REST, _MIN_ODDS)
