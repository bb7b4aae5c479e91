"""Finds errors, refusals and callers that set in, surged, or fall on one peer alone."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator
from math import log, log10
from typing import NamedTuple

from truncation.findings.bursts import Burst, Narrowing, find_burst, narrow
from truncation.findings.dimensions import Dimension, Use
from truncation.findings.messages import KIND, kinds_of, without_names
from truncation.findings.sample import LineSample
from truncation.findings.sampled_log import Rows, SampledLog
from truncation.findings.wording import amount, percent, quoted
from truncation.records.layout import HTTP_STATUS
from truncation.text.finding import Finding

MIN_EVENTS = 5
_MIN_ODDS, _MIN_ODDS_OF_NEW = 18.0, 12.0  # log odds, of a surge and of what was not there before
_MIN_RISE = 4.0  # times the usual rate
_MIN_EXCESS_SHARE = 0.2  # of all such events; a log with many bursts has no one that matters
_MIN_CALM_SHARE = 0.08  # of the log, before a burst: start-up is no change
_MAX_KINDS = 40
_MIN_CALLER_SHARE, _MIN_CALLER_TOTAL, _MIN_CALLS = 0.25, 0.04, 50  # in its burst; of the whole log
_ERROR, _REFUSAL, _WARNING, _CALLER, _PEER = 3.2, 2.6, 1.6, 2.5, 2.7  # strengths


class EventKind(NamedTuple):
    """Records that say the same, in the order of time."""

    name: str  # a status such as `503s`, or a quoted message
    rows: Rows
    sample: LineSample
    noun: str  # "error" or "warning"; empty for a status
    strength: float

    @property
    def count(self) -> str:  # type: ignore[override]
        return amount(len(self.rows), self.sample)


def error_kinds(records: SampledLog) -> list[EventKind]:
    """Returns the kinds of error, the commonest first."""
    return _kinds(records, records.profile.errors, "error", _ERROR)


def other_kinds(records: SampledLog) -> list[EventKind]:
    """Returns each status from 400 to 499, and the kinds of warning that have none."""
    kinds = [
        EventKind(f"{status}s", records.rows_of(sample), sample, "", _REFUSAL)
        for status, sample in records.profile.refusals.items()
    ]
    return kinds + [
        kind for kind in _kinds(records, records.profile.warnings, "warning", _WARNING) if kind.noun
    ]


def _kinds(records: SampledLog, sample: LineSample, noun: str, strength: float) -> list[EventKind]:
    """An exception's line counts only where no record calls itself an error."""
    rows = records.rows_of(sample) or records.rows_of(sample, whole_records=False)
    messages, statuses = records.columns.get("message"), records.columns[HTTP_STATUS]
    texts = [(messages and messages[row]) or records.texts[row] for row in rows]
    kinds = [records.columns[KIND][row] for row in rows] if messages else kinds_of(texts)
    groups: dict[int | str, list[int]] = defaultdict(list)
    for place, kind in enumerate(without_names(kinds)):
        status = statuses[rows[place]]
        groups[status if status and status >= 400 else kind].append(place)
    largest = sorted(groups.items(), key=lambda group: -len(group[1]))
    return [
        EventKind(f"{key}s", [rows[n] for n in places], sample, "", strength)
        if isinstance(key, int)
        else EventKind(
            quoted(_common_text(texts, places)), [rows[n] for n in places], sample, noun, strength
        )
        for key, places in largest
    ]


def _common_text(texts: list[str], places: list[int]) -> str:
    """Returns the first message, with `*` for each word that the others do not share."""
    first, *others = (
        texts[place].partition("\n")[0].split() for place in places[:: len(places) // 50 + 1]
    )
    others.append(texts[places[-1]].partition("\n")[0].split())
    is_shared = [
        all(words[n : n + 1] == [word] for words in others) for n, word in enumerate(first)
    ]
    if sum(is_shared) * 2 < len(first):  # they do not line up
        is_shared = [all(word in words for words in others) for word in first]
    return " ".join(word if shared else "*" for word, shared in zip(first, is_shared, strict=True))


def event_findings(
    records: SampledLog, errors: list[EventKind], others: list[EventKind]
) -> Iterator[tuple[EventKind, Finding]]:
    """Yields each kind that changed or stands apart, with its finding."""
    has_errors = False
    for kind in (*errors[:_MAX_KINDS], *others[:_MAX_KINDS]):
        if finding := _onset(records, kind) or _on_one_peer(records, kind):
            has_errors |= kind.strength == _ERROR
            yield kind, finding
    if len(errors) > 1 and not has_errors:  # each kind may be too rare to tell by itself
        rows = records.in_order(row for kind in errors for row in kind.rows)
        together = EventKind("errors", rows, records.profile.errors, "", _ERROR - 0.2)
        if finding := _onset(records, together) or _on_one_peer(records, together):
            yield together, finding


def _burst_of(records: SampledLog, rows: Rows, among: Rows | None = None) -> Burst | None:
    if among is None:
        return find_burst(list(map(records.rank, rows)), len(records.rows))
    ranks = list(map(records.rank, among))
    return find_burst([bisect_left(ranks, records.rank(row)) for row in rows], len(among))


def _is_a_change(burst: Burst | None, events: int, size: int) -> bool:
    if not burst or burst.count < MIN_EVENTS or burst.start < _MIN_CALM_SHARE * size:
        return False
    is_sure = burst.odds >= (_MIN_ODDS if burst.first else _MIN_ODDS_OF_NEW)
    return (
        is_sure
        and burst.rate >= _MIN_RISE * burst.usual_rate
        and burst.excess >= _MIN_EXCESS_SHARE * events
    )


def _onset(records: SampledLog, kind: EventKind) -> Finding | None:
    rows, among = kind.rows, records.rows
    burst = _burst_of(records, rows) if len(rows) >= MIN_EVENTS else None
    if not burst or burst.odds < _MIN_ODDS_OF_NEW:
        return None
    during = among[int(burst.start) : int(burst.end)]
    where = narrow(records.dimensions, rows[burst.first : burst.last + 1], during, burst.usual_rate)
    if where.terms and (sharper := _burst_of(records, where.filter(rows), where.filter(among))):
        if _is_a_change(sharper, len(where.filter(rows)), len(where.filter(among))):
            return _describe(records, kind, where.filter(rows), sharper, where)
    if not _is_a_change(burst, len(rows), len(among)):
        return None
    return _describe(records, kind, rows, burst, where, is_narrowed=False)


def _describe(
    records: SampledLog,
    kind: EventKind,
    rows: Rows,
    burst: Burst,
    where: Narrowing,
    is_narrowed: bool = True,
) -> Finding:
    first, last = rows[burst.first], rows[burst.last]
    when = f"at {records.spell(first)}"
    if not burst.is_open and records.spell(last) != records.spell(first):
        when = f"from {records.spell(first)} to {records.spell(last)}"
    scale = kind.sample.scale / records.profile.everything.scale
    unit = "records" if kind.noun or not records.profile.statuses else "requests"
    unit = f"its {unit}" if where.terms and is_narrowed else unit
    count, share = amount(burst.count, kind.sample), percent(burst.rate * scale)
    if burst.first:
        name = f"{kind.noun} {kind.name}" if kind.noun else kind.name
        text = f"{name} surged {when} {where.phrase} ({percent(burst.usual_rate * scale)} → {share} of {unit}, ×{count})"
    elif kind.noun:
        text = f"new {kind.noun} {when} {where.phrase}".rstrip() + f": {kind.name} ×{count}"
    else:
        text = f"{kind.name} {'began' if when[0] == 'a' else 'came'} {when} {where.phrase} ({share} of {unit}, ×{count})"
    strength = (
        kind.strength + log10(burst.count * kind.sample.scale) / 10 - (0 if burst.is_open else 0.15)
    )
    return records.finding(text, first, strength, subject=where.subject, began=first)


def _on_one_peer(records: SampledLog, kind: EventKind) -> Finding | None:
    """Peers are compared only where they otherwise log the same kinds of message."""
    for dimension in (one for one in records.dimensions if one.use is Use.PEER):
        counts = Counter(dimension.values[row] for row in kind.rows)
        peer, count = counts.most_common(1)[0] if counts else (None, 0)
        if peer is None or count < 2 * MIN_EVENTS or count * 2 < len(kind.rows):
            continue
        sizes = _sizes_of_peers(records, dimension, peer)
        others = sizes.total() - sizes[peer]
        elsewhere = sum(counts[other] for other in sizes if other != peer)
        if len(sizes) < 3 or not sizes[peer]:
            continue
        rate, usual = count / sizes[peer], elsewhere / others
        expected = (count + elsewhere) * sizes[peer] / sizes.total()
        if (
            rate >= 5 * usual
            and count * log(count / expected) - (count - expected) >= _MIN_ODDS_OF_NEW
        ):
            scale, name = (
                kind.sample.scale / records.profile.everything.scale,
                dimension.name_of(peer),
            )
            what = f"{kind.noun} {kind.name}" if kind.noun else kind.name
            text = f"{name} has {what} on {percent(rate * scale)} of its records, and the other {len(sizes) - 1} on {percent(usual * scale)}"
            row = next(row for row in kind.rows if dimension.values[row] == peer)
            return records.finding(text, row, min(kind.strength, _PEER), subject=name)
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


def caller_findings(records: SampledLog) -> Iterator[Finding]:
    """Yields a finding for a client, user or tenant that suddenly makes much of the traffic."""
    named: set[int] = set()
    for dimension in (one for one in records.dimensions if one.use is Use.CALLER):
        among = [row for row in records.rows if dimension.values[row] is not None]
        for value, count in Counter(map(dimension.values.__getitem__, among)).most_common(3):
            places = [place for place, row in enumerate(among) if dimension.values[row] == value]
            burst = find_burst(places, len(among)) if count >= _MIN_CALLS else None
            if not (
                burst and _is_a_change(burst, count, len(among)) and burst.rate >= _MIN_CALLER_SHARE
            ):
                continue
            rows = [among[place] for place in places[burst.first : burst.last + 1]]
            if burst.count < _MIN_CALLER_TOTAL * len(records.rows) or len(
                named.intersection(rows)
            ) * 2 > len(rows):
                continue
            named.update(rows)
            label, name = dimension.name.partition("\0")[0], dimension.name_of(value)
            label = (
                "client"
                if "\0" in dimension.name or label.startswith(("column_", "value_"))
                else label
            )
            when = f"from {records.spell(rows[0])}" + (
                "" if burst.is_open else f" to {records.spell(rows[-1])}"
            )
            text = (
                f"{'' if burst.first else 'new '}{label} {name} makes {percent(burst.rate)} of the traffic {when}"
                f" (×{amount(burst.count, records.profile.everything)}; {percent(burst.usual_rate)} at other times)"
            )
            yield records.finding(
                text,
                rows[0],
                _CALLER + burst.count / len(records.rows),
                subject=name,
                began=rows[0],
            )
