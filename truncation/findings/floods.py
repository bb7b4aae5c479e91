"""Finds a client, user, tenant or message that suddenly makes much of a log."""

from collections import Counter
from collections.abc import Iterator, Sequence

from truncation.findings.bursts import Burst, find_burst
from truncation.findings.narrowing import narrow
from truncation.profile.dimensions import Dimension, Use
from truncation.profile.messages import KIND
from truncation.profile.sampled_log import Rows, SampledLog
from truncation.text.finding import Finding, Plot
from truncation.text.wording import percent

_MIN_CALLS = 50
_MIN_SHARE_OF_BURST, _MIN_SHARE_OF_LOG = 0.25, 0.04
_MAX_CALLERS = 3  # of each dimension
_STRENGTH, _MESSAGE_STRENGTH = 2.5, 1.8


def caller_findings(records: SampledLog) -> Iterator[Finding]:
    told: set[int] = set()  # rows, since one caller may be both an address and a user
    named: set[str] = set()
    for dimension in records.dimensions_for(Use.CALLER):
        for rows, burst in _bursts(records, dimension):
            name = dimension.name_of(dimension.values[rows[0]])
            if name in named or len(told.intersection(rows)) * 2 > len(rows):
                continue
            told.update(rows)
            named.add(name)
            caller = f"{'' if burst.first else 'new '}{dimension.label or 'client'} {name}"
            until = "" if burst.is_open else f" to {records.spell(rows[-1])}"
            text = (
                f"{caller} makes {percent(burst.rate)} of the traffic"
                f" from {records.spell(rows[0])}{until} {_amount(records, rows, burst)}"
            )
            strength = _STRENGTH + len(rows) / len(records.rows)
            ended, plot = (
                None if burst.is_open else rows[-1],
                _plot(records, dimension.values, rows[0], f"records of {name}"),
            )
            yield records.finding(
                text, rows[0], strength, subject=name, began=rows[0], ended=ended, plot=plot
            )


def flooding_message(records: SampledLog) -> list[Finding]:
    """Returns a message below the level of a warning that set in, and fills the log to its end."""
    for rows, burst in _bursts(records, Dimension(KIND, Use.OTHER, records.columns[KIND])):
        if burst.is_open and not records.is_alarm(rows[0]):
            peers = records.dimensions_for(Use.PEER)
            where = narrow(peers, rows, records.rows[records.rank(rows[0]) :], burst.usual_rate)
            text = (
                f"{records.quote_kind(rows[0])} makes {percent(burst.rate)} of the records"
                f" from {records.spell(rows[0])} {_amount(records, rows, burst)}"
                + f", mostly {where.phrase}"
                * bool(where.terms)
            )
            plot = _plot(records, records.columns[KIND], rows[0], records.quote_kind(rows[0]))
            return [records.finding(text, rows[0], _MESSAGE_STRENGTH, began=rows[0], plot=plot)]
    return []


def _plot(records: SampledLog, values: Sequence[object], like: int, label: str) -> Plot | None:
    return records.plot_rate(label, [row for row in records.rows if values[row] == values[like]])


def _amount(records: SampledLog, rows: Rows, burst: Burst) -> str:
    count = records.profile.everything.amount(len(rows))
    return f"(×{count}; {percent(burst.usual_rate)} at other times)"


def _bursts(records: SampledLog, dimension: Dimension) -> Iterator[tuple[Rows, Burst]]:
    """Yields the rows of each busy caller's burst."""
    among = [row for row in records.rows if dimension.values[row] is not None]
    values = list(map(dimension.values.__getitem__, among))
    for value, count in Counter(values).most_common(_MAX_CALLERS):
        places = [place for place, one in enumerate(values) if one == value]
        burst = find_burst(places, len(among)) if count >= _MIN_CALLS else None
        if (
            burst
            and burst.is_a_change
            and burst.rate >= _MIN_SHARE_OF_BURST
            and burst.events >= _MIN_SHARE_OF_LOG * len(records.rows)
        ):
            yield [among[place] for place in burst.events_of(places)], burst
