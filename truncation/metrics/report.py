"""Lays out the summary of some series: a heading, a row for each, and the lines that are cited."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, zip_longest
from math import inf, isfinite

from truncation.series.detector import MIN_SAMPLES, can_matter
from truncation.series.findings import series_findings
from truncation.series.series import Series
from truncation.series.stats import jumps, median
from truncation.series.wording import (
    common_labels,
    draw,
    finding_at,
    one_line,
    spell_time,
    spell_value,
    title_of,
)
from truncation.structured.summary import Summary, Unstructured
from truncation.text.finding import Finding
from truncation.text.lines import line_ranges
from truncation.text.units import counted
from truncation.text.wording import span_of

STRATEGY = "metrics"
MAX_SERIES = 50_000
MAX_QUOTED_LINES = 20  # with more lines that are no metrics, the usual digest is given
_MAX_QUOTED_CHARS, _MAX_ROW_CHARS = 200, 400
_MAX_CONSTANTS = 5  # values, by which steady series are grouped
_MIN_CONSTANTS = 4  # series, in such a group
_MORE_CHARS = 40
_MAX_INFINITE, _INFINITY_STRENGTH = 3, 2.6


def report(
    source: str,
    group: Sequence[Series],
    budget: int,
    *,
    notes: Sequence[str] = (),
    lines: Sequence[str] = (),
    quoted: Sequence[int] = (),
    findings: Sequence[Finding] = (),
) -> Summary:
    """Returns the summary of the series that `source` names.

    `lines` are the input's, if they are worth quoting: those that are cited, and the `quoted`.
    `findings` are the reader's own.
    """
    if len(group) > MAX_SERIES:
        return too_large(f"{MAX_SERIES:,} series")
    infinite = list(islice(filter(None, map(_infinity_in, group)), _MAX_INFINITE))
    tidied = [series for series in map(Series.tidied, group) if series.values]
    if not tidied:
        raise Unstructured("it holds no samples")
    found = series_findings(tidied)
    told = (*findings, *infinite, *found.findings)
    if len(quoted) > MAX_QUOTED_LINES:
        return findings_only(told)
    opening = [_heading(source, tidied), *notes, *_caveats(group, tidied, found.unsearched)]
    if shared := common_labels(tidied):
        opening.append("all have " + ", ".join(f"{k}={v}" for k, v in shared.items()))
    numbers = [*quoted, *(finding.line for finding in told)] if lines else []
    quotes = {n: f"{n}: {one_line(lines[n - 1], _MAX_QUOTED_CHARS)}" for n in numbers}
    kept = sorted(list(quotes)[: len(fitting(quotes.values(), budget // 2))])
    text = "".join(fitting((f"[{one_line(row, _MAX_ROW_CHARS)}]" for row in opening), budget // 2))
    ending = "".join(f"{quotes[number]}\n" for number in kept)
    text += _rows(tidied, found.notable, budget - len(text + ending)) + ending
    return Summary(text, STRATEGY, STRATEGY, line_ranges(kept), told, tidied)


def findings_only(findings: Iterable[Finding]) -> Summary:
    """Returns a summary that the usual digest follows."""
    return Summary("", STRATEGY, STRATEGY, findings=tuple(findings))


def too_large(limit: str) -> Summary:
    text = f"not searched for changes, as it has over {limit}: ask for fewer series or samples"
    return findings_only([Finding(text, 1, is_change=False)])


def fitting(rows: Iterable[str], budget: int) -> list[str]:
    """Returns the first rows that fit, each with its newline."""
    kept = []
    for row in rows:
        if (budget := budget - len(row) - 1) < 0:
            break
        kept.append(f"{row}\n")
    return kept


def _infinity_in(series: Series) -> Finding | None:
    """Tells of values that are off the scale. A limit that is always infinite is no news."""
    if not 0 < (count := series.values.count(inf)) < len(series.values):
        return None
    first = series.values.index(inf)
    text = (
        f"{title_of(series, ())} is +Inf in {counted(count, 'sample')},"
        f" first at {spell_time(series, first)}"
    )
    return finding_at(series, text, first, _INFINITY_STRENGTH, first)


def _heading(source: str, group: Sequence[Series]) -> str:
    longest = max(group, key=lambda series: len(series.times))
    text = f"{source}: {len(group):,} series, {counted(sum(len(s.times) for s in group), 'sample')}"
    if not (clock := longest.clock):
        return text
    first, last = min(s.times[0] for s in group), max(s.times[-1] for s in group)
    text += ", " + " to ".join(dict.fromkeys(map(clock.spell, (first, last))))
    if clock.states_zone:
        text += f" {clock.on_the_wall(last).tzname()}"
    if len(longest.times) > 2 and longest.is_regular:
        text += f", every {span_of(median(jumps(longest.times[:200])))}"
    return text


def _caveats(group: Sequence[Series], tidied: Sequence[Series], unsearched: int) -> Iterator[str]:
    yield from tidied[0].clock.notes if tidied[0].clock else ()
    spoilt = (series.values for series in group if not isfinite(sum(series.values)))
    if lost := sum(len(values) - sum(map(isfinite, values)) for values in spoilt):
        yield f"left out as NaN or infinite: {counted(lost, 'value')}"
    if unsearched:
        yield f"too many to search for changes: the {unsearched:,} that vary least were passed over"
    if 1 < max(len(series.values) for series in tidied) < MIN_SAMPLES:
        yield f"too few samples to search for changes, which takes {MIN_SAMPLES}"


def _rows(group: Sequence[Series], notable: Sequence[Series], budget: int) -> str:
    """The notable come first, then the greatest of each name in turn, then the constant."""
    hidden, first = common_labels(group), {id(series): series for series in notable}
    constants = _constants([series for series in group if id(series) not in first])
    steady = fitting((_constant_row(alike, hidden) for alike in constants), budget // 4)
    placed = {*first, *(id(series) for alike in constants[: len(steady)] for series in alike)}
    by_name = defaultdict(list)
    for series in sorted(group, key=lambda one: not can_matter(one.values, one.min_change)):
        if id(series) not in placed:
            by_name[series.name].append(series)
    ranked = (sorted(own, key=lambda one: -max(one.values)) for own in by_name.values())
    ordered = [*first.values(), *(one for turn in zip_longest(*ranked) for one in turn if one)]
    room = budget - len("".join(steady))
    rows = fitting((_row(series, hidden) for series in ordered), room - _MORE_CHARS)
    if len(rows) < len(ordered):
        rows += fitting([f"[… {len(ordered) - len(rows):,} more series]"], room)
    return "".join(rows + steady)


def _constants(group: Sequence[Series]) -> list[list[Series]]:
    """Groups the series that never change by their value, the largest groups first."""
    groups = defaultdict(list)
    for series in group:
        if min(series.values) == max(series.values):
            groups[series.values[0], series.unit].append(series)
    largest = sorted(groups.values(), key=len, reverse=True)[:_MAX_CONSTANTS]
    return [alike for alike in largest if len(alike) >= _MIN_CONSTANTS]


def _row(series: Series, hidden: dict[str, str]) -> str:
    values, title = series.values, title_of(series, hidden)
    low, high = min(values), max(values)
    if low == high:
        return f"{title}: {_exact(low, series.unit)}{' throughout' * (len(values) > 1)}"
    return (
        f"{title}: min {_exact(low, series.unit)},"
        f" median {spell_value(median(values), series.unit)},"
        f" max {_exact(high, series.unit)} at {spell_time(series, values.index(high))},"
        f" last {_exact(values[-1], series.unit)} {draw(series)}"
    )


def _constant_row(alike: list[Series], hidden: dict[str, str]) -> str:
    names = one_line(", ".join(title_of(series, hidden) for series in alike[:40]), _MAX_ROW_CHARS)
    value = _exact(alike[0].values[0], alike[0].unit) + " throughout" * (len(alike[0].values) > 1)
    return f"{len(alike):,} series are {value}: {names}"


def _exact(value: float, unit: str) -> str:
    """A value that stands in the input gets a digit more than an estimate does."""
    return f"{value:.4g}" if not unit and abs(value) < 1_000 else spell_value(value, unit)
