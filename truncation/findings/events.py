"""Finds errors, refusals and warnings that set in, surged, or fall on one peer alone."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from math import log, log10

from truncation.findings.bursts import MIN_EVENTS, Burst, find_burst
from truncation.findings.narrowing import Narrowing, narrow
from truncation.profile.dimensions import Dimension, Use
from truncation.profile.event_kinds import EventKind
from truncation.profile.messages import KIND
from truncation.profile.sampled_log import Rows, SampledLog
from truncation.records.field_names import UNNAMED
from truncation.records.levels import WORDS as LEVEL_WORDS
from truncation.text.finding import Finding
from truncation.text.wording import percent, quoted, the_other

_MAX_KINDS = 40
_MIN_ODDS = 12.0  # log odds, for a burst to be worth narrowing, or a peer worth naming
_MIN_PEER_RATIO = 5.0
_MIN_SECONDS, _BRIEF_SECONDS, _MIN_AT_ONCE = 3, 10, 200
_MIN_EVENTS_IN_A_BUILD = 50  # or in any log that has no routine
_ERROR, _REFUSAL, _WARNING, _ONE_PEER = 3.2, 2.6, 1.6, 2.7  # strengths
_ENDED = 0.15  # what is over matters this much less


def event_findings(
    records: SampledLog, errors: list[EventKind], others: list[EventKind]
) -> Iterator[tuple[EventKind, Finding]]:
    """Yields each kind that changed or stands apart, with its finding."""
    has_errors = False
    for kind in (*errors[:_MAX_KINDS], *others[:_MAX_KINDS]):
        if finding := _onset(records, kind) or _on_one_peer(records, kind):
            has_errors |= kind.sample is records.profile.errors
            yield kind, finding
    if len(errors) > 1 and not has_errors:  # each kind may be too rare to tell by itself
        rows = records.in_order(row for kind in errors for row in kind.rows)
        together = EventKind("errors", rows, records.profile.errors, "")
        if finding := _onset(records, together) or _on_one_peer(records, together):
            yield together, finding


def _strength(records: SampledLog, kind: EventKind) -> float:
    if kind.sample is records.profile.errors:
        return _ERROR
    return _WARNING if kind.noun else _REFUSAL


def _onset(records: SampledLog, kind: EventKind) -> Finding | None:
    if len(kind.rows) < MIN_EVENTS:
        return None
    burst = find_burst(list(map(records.rank, kind.rows)), len(records.rows))
    if not burst or burst.odds < _MIN_ODDS:
        return None
    # Where in the code a message comes from says no more than the message does.
    dimensions = [one for one in records.dimensions if one.use is not Use.CODE]
    events, during = burst.events_of(kind.rows), burst.span_of(records.rows)
    reasons = {one.name: _reason_in(one, events, during) for one in dimensions}
    dimensions = [one for one in dimensions if not reasons[one.name]]
    where = narrow(dimensions, events, during, burst.usual_rate)
    reason = next((text for name, text in reasons.items() if _tells_why(name, text)), "")
    reason = "" if kind.noun else reason
    if where.terms:
        rows, ranks = where.filter(kind.rows), list(map(records.rank, where.filter(records.rows)))
        sharper = find_burst([bisect_left(ranks, records.rank(row)) for row in rows], len(ranks))
        if sharper and _is_a_change(records, rows, sharper):
            return _describe(records, kind._replace(rows=rows), sharper, where, reason, "its ")
    is_a_change = _is_a_change(records, kind.rows, burst)
    return _describe(records, kind, burst, where, reason) if is_a_change else None


def _reason_in(dimension: Dimension, events: Rows, during: Rows) -> str:
    """Returns a value that the events have and no other record has. It says why, and not where."""
    value, count = Counter(map(dimension.values.__getitem__, events)).most_common(1)[0]
    if dimension.use is not Use.OTHER or dimension.name == "path" or value is None:
        return ""
    own = set(events)
    others = sum(dimension.values[row] == value for row in during if row not in own)
    return str(value) if count * 2 > len(events) and others * 20 < count else ""


def _tells_why(field: str, value: str) -> bool:
    """A level does not, nor does one word of a sentence such as `Service Unavailable`."""
    is_fragment = UNNAMED.fullmatch(field) and value.istitle() and value.isalpha()
    return bool(value) and value.lower() not in LEVEL_WORDS and not is_fragment


def _is_a_change(records: SampledLog, rows: Rows, burst: Burst) -> bool:
    """One failure may take many lines, all within a second or two."""
    seconds = {int(records.times[row]) for row in burst.events_of(rows)}
    is_brief = records.times[records.rows[-1]] - records.times[records.rows[0]] < _BRIEF_SECONDS
    is_repeated = len(seconds) >= _MIN_SECONDS or is_brief or burst.events >= _MIN_AT_ONCE
    is_many = records.is_routine or burst.events >= _MIN_EVENTS_IN_A_BUILD
    return burst.is_a_change and is_repeated and is_many


def _describe(
    records: SampledLog,
    kind: EventKind,
    burst: Burst,
    where: Narrowing,
    reason: str,
    whose: str = "",
) -> Finding:
    first, last = kind.rows[burst.first], kind.rows[burst.last]
    when = f"{records.when(first, None if burst.is_open else last)} {where.phrase}".rstrip()
    noun = "records" if kind.noun or not records.profile.statuses else "requests"
    count = kind.sample.amount(burst.events)
    share = f"{_share(records, kind, burst.rate)} of {whose}{noun}, ×{count}"
    if burst.first:
        text = f"{kind.title} surged {when} ({_share(records, kind, burst.usual_rate)} → {share})"
    elif kind.noun:
        text = f"new {kind.noun} {when}: {kind.name} ×{count}"
    else:
        text = f"{kind.name} {'began' if burst.is_open else 'came'} {when} ({share})"
    text += f": {quoted(reason)}" if reason else ""
    strength = _strength(records, kind) + log10(burst.events * kind.sample.scale) / 10
    strength -= 0 if burst.is_open else _ENDED
    plot = records.plot_rate(f"{kind.title} {where.phrase * bool(whose)}", kind.rows, kind.sample)
    ended = None if burst.is_open else last
    return records.finding(
        text, first, strength, subject=where.subject, began=first, ended=ended, plot=plot
    )


def _share(records: SampledLog, kind: EventKind, rate: float) -> str:
    """`rate` is of two samples, which each have a scale of their own."""
    return percent(rate * kind.sample.scale / records.profile.everything.scale)


def _on_one_peer(records: SampledLog, kind: EventKind) -> Finding | None:
    for dimension in records.dimensions_for(Use.PEER):
        counts = Counter(dimension.values[row] for row in kind.rows)
        peer, count = counts.most_common(1)[0] if counts else (None, 0)
        if peer is None or count < 2 * MIN_EVENTS or count * 2 < len(kind.rows):
            continue
        sizes = _sizes_of_peers(records, dimension, peer)
        if len(sizes) < 3 or not sizes[peer]:
            continue
        elsewhere = sum(counts[other] for other in sizes if other != peer)
        rate, usual = count / sizes[peer], elsewhere / (sizes.total() - sizes[peer])
        expected = (count + elsewhere) * sizes[peer] / sizes.total()
        odds = count * log(count / expected) - (count - expected)
        if rate >= _MIN_PEER_RATIO * usual and odds >= _MIN_ODDS:
            name = dimension.name_of(peer)
            text = (
                f"{name} has {kind.title} on {_share(records, kind, rate)} of its records,"
                f" and {the_other(len(sizes) - 1)} on {_share(records, kind, usual)}"
            )
            rows = [row for row in kind.rows if dimension.values[row] == peer]
            plot = records.plot_rate(f"{kind.title} on {name}", rows, kind.sample)
            strength = min(_strength(records, kind), _ONE_PEER)
            return records.finding(text, rows[0], strength, subject=name, plot=plot)
    return None


def _sizes_of_peers(records: SampledLog, dimension: Dimension, peer: object) -> Counter[object]:
    """Counts the records of one value, and of each other that mostly logs what it does."""
    pairs = Counter((dimension.values[row], records.columns[KIND][row]) for row in records.rows)
    its_kinds = {kind for value, kind in pairs if value == peer}
    sizes, shared = Counter[object](), Counter[object]()
    for (value, kind), count in pairs.items():
        sizes[value] += count
        shared[value] += count if kind in its_kinds else 0
    return Counter({v: n for v, n in sizes.items() if v is not None and shared[v] * 2 >= n})
