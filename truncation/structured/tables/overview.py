"""Describes a table's columns: the totals and largest of its numbers, and what repeats."""

from collections import defaultdict
from collections.abc import Iterator
from heapq import nlargest

from truncation.structured.tables import column_names as names
from truncation.structured.tables.column import MISSING, Column, clipped, largest
from truncation.structured.tables.findings import min_to_stand_apart
from truncation.structured.tables.table import Table
from truncation.text.units import counted
from truncation.text.wording import percent

_MAX_MEASURES = 4
_MAX_LISTED, _MAX_COMMONEST, _MAX_LARGEST = 10, 5, 3
_MIN_SKEW = 3  # how far the largest is above the median, or the commonest above the mean


def main_measures(table: Table) -> list[Column]:
    """Returns the columns whose largest values are worth showing, the most telling first."""

    def skew(column: Column) -> float:
        values = column.values
        return max(values) * len(values) / (sum(map(abs, values)) or 1)

    def is_known(column: Column) -> bool:
        patterns = names.ADDITIVE, names.FULLNESS, names.TIME
        is_judged = min_to_stand_apart(table, column) is not None
        return is_judged or column.has_units or any(map(column.is_named, patterns))

    def is_telling(column: Column) -> bool:
        if column.is_named(names.QUEUE):  # a few bytes are always in flight
            return max(column.values) >= (min_to_stand_apart(table, column) or 0) / 10
        is_unlabelled = column.name[:1] == "$" and table.columns[-1].name[:1] != "$"
        return is_known(column) or (skew(column) >= _MIN_SKEW and not is_unlabelled)

    def rank(column: Column) -> tuple[float, ...]:
        is_fullness = column.is_named(names.FULLNESS) and "%" in column.name
        size = max(column.values) if column.name[:1] == "$" else skew(column)
        return is_fullness, column.is_named(names.LOAD), is_known(column), size

    telling = [one for one in table.measures if len(one.numbers) > 1 and is_telling(one)]
    return sorted(telling, key=rank, reverse=True)[:_MAX_MEASURES]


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
    constant = {one.name: one.cells[0] for one in table.columns if len(one.counts) == 1}
    alike = [
        f"{name} {clipped(cell)}"
        for name, cell in constant.items()
        if cell != name and not is_nothing(cell)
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
        amount = table.amount(column, row)
        share = f" ({percent(values[row] / total)})" if total and total > 0 else ""
        tops[f"{amount}{share} {table.name_of(row)}"] = None
    title = "largest, less the rows within them" if table.own_sizes else "largest"
    return f"{column.name}: {'; '.join([*facts, f'{title}: ' + ', '.join(tops)])}"


def _by_group(table: Table, column: Column) -> str:
    """Sums a column by what its rows belong to, since many small workers can outweigh any one."""
    groups = [one for one in table.labels if one.name == "program"] or [table.subject]
    group, total = groups[0], table.total(column)
    if not (total and column.is_named(names.LOAD)) or not 1 < len(group.counts) < len(table) * 0.7:
        return ""
    sums: defaultdict[str, float] = defaultdict(float)
    for name, value in zip(group.cells, column.values, strict=True):
        sums[name] += value
    top = [name for name in nlargest(_MAX_LARGEST, sums, key=sums.__getitem__) if sums[name] > 0]
    if all(group.counts[name] == 1 for name in top):
        return ""
    listed = (
        f"{clipped(name)} {column.written(sums[name])} ({counted(group.counts[name], 'row')})"
        for name in top
    )
    return f"{column.name} by {group.name}: {', '.join(listed)}"


def _counts(column: Column) -> str:
    """Lists a column's commonest values, unless none is commoner than the rest."""
    counts = column.counts.copy()
    if column.is_derived:
        del counts[""]
    total, is_few = counts.total(), len(counts) <= _MAX_LISTED
    common = counts.most_common(_MAX_LISTED if is_few or column.is_state else _MAX_COMMONEST)
    if not (most := next((count for cell, count in common if cell not in MISSING), 0)):
        return ""
    repeats = len(counts) * 3 <= total
    if not (column.is_state or (is_few and repeats)):
        if most < max(_MIN_SKEW * total / len(counts), total / 100):
            return f"{column.name}: {len(counts):,} values, none over ×{most:,}" if repeats else ""
        common = [(cell, count) for cell, count in common if count > 1]
    listed = ", ".join(f"{clipped(cell) or '(empty)'} ×{count:,}" for cell, count in common)
    more = len(counts) - len(common)
    return f"{column.name}: {listed}" + (f", {more:,} more" if more else "")
