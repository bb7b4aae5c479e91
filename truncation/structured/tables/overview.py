"""Describes a table's columns: the totals and largest of its numbers, and what repeats."""

from collections import defaultdict
from collections.abc import Iterator
from heapq import nlargest

from truncation.structured.tables import column_names as names
from truncation.structured.tables.column import MISSING, Column, largest
from truncation.structured.tables.table import Table
from truncation.text.wording import percent

_MAX_MEASURES = 4
_MAX_LISTED, _MAX_COMMONEST, _MAX_LARGEST = 10, 5, 3
_MAX_VALUE_CHARS = 60
_MIN_SKEW = 3  # how far the largest is above the median, or the commonest above the mean


def main_measures(table: Table) -> list[Column]:
    """Returns the columns whose largest values are worth showing, the most telling first."""

    def skew(column: Column) -> float:
        values = column.values
        return max(values) * len(values) / (sum(map(abs, values)) or 1)

    def is_known(column: Column) -> bool:
        patterns = names.ADDITIVE, names.FULLNESS, *(one for one, _ in names.MIN_TO_STAND_APART)
        return table.is_tally or column.has_units or any(map(column.is_named, patterns))

    def rank(column: Column) -> tuple[bool, ...]:
        is_fullness = column.is_named(names.FULLNESS) and "%" in column.name
        return is_fullness, is_known(column), column.has_units or "bytes" in column.name

    varied = [one for one in table.measures if len(one.numbers) > 1]
    telling = [one for one in varied if is_known(one) or skew(one) >= _MIN_SKEW]
    telling.sort(key=lambda one: (*rank(one), table.has_header or max(one.values), skew(one)))
    return telling[::-1][: _MAX_MEASURES if table.has_header or len(table.columns) > 12 else 2]


def overview_rows(table: Table, measures: list[Column]) -> Iterator[str]:
    """Yields the overview, the most important row first."""
    varied = [one for one in table.labels if len(one.counts) > 1]
    yield from filter(None, (_counts(one) for one in varied if one.is_state))
    yield from (_amounts(table, column) for column in measures)
    yield from filter(None, (_by_group(table, column) for column in measures[:2]))
    listed: list[list[int]] = []
    for column in varied:
        profile = sorted(column.counts.values())
        if not column.is_state and profile not in listed and (row := _counts(column)):
            listed.append(profile)  # a column with the same counts only repeats this one
            yield row
    constant = [one for one in table.columns if len(one.counts) == 1]
    alike = [
        f"{one.name} {_short(one.cells[0])}" for one in constant if not is_nothing(one.cells[0])
    ]
    if alike:
        yield f"in every row: {', '.join(alike)}"


def is_nothing(cell: str) -> bool:
    return cell in MISSING or not cell.strip("0.:%")


def _amounts(table: Table, column: Column) -> str:
    values, total = table.amounts(column), table.total(column)
    facts = []
    if total:
        about = "about " if column.has_units and not table.own_sizes else ""
        once = ", with nested paths counted once" if table.own_sizes else ""
        facts.append(f"total {about}{column.written(total)}{once}")
    if not (table.own_sizes or is_nothing(column.median_cell)):
        facts.append(f"median {column.median_cell}")
    tops: dict[str, None] = {}
    for row in largest(values, _MAX_LARGEST):
        amount = column.written(values[row]) if table.own_sizes else column.cells[row]
        share = f" ({percent(values[row] / total)})" if total and total > 0 else ""
        tops[f"{amount}{share} {table.name_of(row)}"] = None
    title = "largest, less the rows within them" if table.own_sizes else "largest"
    return f"{column.name}: {'; '.join([*facts, f'{title}: ' + ', '.join(tops)])}"


def _by_group(table: Table, column: Column) -> str:
    """Sums a column by what its rows belong to, since many small workers can outweigh any one."""
    groups = [one for one in table.labels if one.name == "program"] or [table.subject]
    group, total = groups[0], table.total(column)
    if not total or not 1 < len(group.counts) < len(table) * 0.7:
        return ""
    sums: defaultdict[str, float] = defaultdict(float)
    for name, value in zip(group.cells, column.values, strict=True):
        sums[name] += value
    top = [name for name in nlargest(_MAX_LARGEST, sums, key=sums.__getitem__) if sums[name] > 0]
    if all(group.counts[name] == 1 for name in top):
        return ""
    listed = (
        f"{_short(name)} {column.written(sums[name])} in {group.counts[name]:,}" for name in top
    )
    return f"{column.name} by {group.name}: {', '.join(listed)}"


def _counts(column: Column) -> str:
    counts, total = column.counts, len(column.cells)
    if len(counts) <= _MAX_LISTED and (column.is_state or len(counts) * 3 <= total):
        common = counts.most_common()
    else:
        floor = 0 if column.is_state else max(_MIN_SKEW * total / len(counts), total / 100, 3)
        limit = _MAX_LISTED if column.is_state else _MAX_COMMONEST
        common = [(cell, n) for cell, n in counts.most_common(limit) if n >= floor]
    if all(cell in MISSING for cell, _ in common):
        is_spread = len(counts) * 3 <= total and not (common or column.numbers)
        return (
            f"{column.name}: {len(counts):,} values, none over ×{max(counts.values()):,}"
            * is_spread
        )
    listed = ", ".join(f"{_short(cell) or '(empty)'} ×{count:,}" for cell, count in common)
    more = len(counts) - len(common)
    return f"{column.name}: {listed}" + (f", {more:,} more" if more else "")


def _short(cell: str) -> str:
    return cell if len(cell) <= _MAX_VALUE_CHARS else f"{cell[:_MAX_VALUE_CHARS]}…"
