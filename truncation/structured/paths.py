"""Describes each jq path of a document: its types, its counts and its values."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from truncation.structured.columns import PathColumn
from truncation.structured.locations import quote, step_of
from truncation.structured.value_stats import ValueStats
from truncation.text.units import counted

_TYPES = {dict: "object", list: "array", str: "string", bool: "boolean", type(None): "null"}
_STATE = re.compile(
    r"(?i)(?:stat(?:e|us)|phase|reason|health|level|severity|ready|type)\b[^.]*(?:\.name)?$"
)
_NAME = re.compile(r"(?i)\.(?:name|namespace|id|instanceid|message)$")
_MAX_LISTED = 8
_LINE_WIDTH = 260


class PathEntry(NamedTuple):
    """One row of an outline."""

    cost: float  # the least is shown first
    order: int
    text: str


def entries_for(columns: list[PathColumn]) -> list[PathEntry]:
    """Returns the outline's rows, the most useful first: lists, then states, then names."""
    entries = []
    folded: set[PathColumn] = set()
    for order, column in enumerate(columns):
        if column not in folded and (text := _describe(column)):
            entries.append(PathEntry(_cost(column), order, text))
        alike = {key: one for key, one in column.fields.items() if _is_constant(one, column)}
        if len(alike) > 1:
            folded.update(alike.values())
            cost = column.depth + (5 if column.values.types.total > 1 else 1) + _scarcity(column)
            entries += (PathEntry(cost, order, line) for line in _constants(column, alike))
    return sorted(entries)


def _cost(column: PathColumn) -> float:
    values = column.values
    distinct, total = len(values.scalars.counts), values.types.total
    if total == 1 and column.each:
        return column.depth - 10
    if total == 1:
        penalty = 1
    elif not values.scalars.overflowed and distinct > 1 and distinct * 3 <= total:
        penalty = -4 if _STATE.search(column.path) else 0
    elif _NAME.search(column.path):
        penalty = 0
    else:
        penalty = 5 if distinct == 1 or not values.scalars.total else 3
    return column.depth + penalty + _scarcity(column)


def _scarcity(column: PathColumn) -> int:
    """Returns a penalty for a path that most items lack, as it says less about the document."""
    above, largest = column.parent, 0
    while above:
        largest = max(largest, above.values.types.total)
        above = above.parent
    return 3 if column.values.types.total * 3 < largest else 0


def _is_constant(field: PathColumn, parent: PathColumn) -> bool:
    scalars, objects = field.values.scalars, parent.values.types.counts[dict]
    if field.values.filled.counts[False] == objects:
        return True
    return len(scalars.counts) == 1 and not scalars.overflowed and scalars.total == objects


def _constants(column: PathColumn, fields: dict[str, PathColumn]) -> Iterator[str]:
    objects = column.values.types.counts[dict]
    prefix = f"{column.path or '.'}  " + (f"all {objects:,} have " if objects > 1 else "has ")
    line = ""
    for key, field in fields.items():
        value: object = next(iter(field.values.scalars.counts), [])
        member = f"{step_of(key).removeprefix('.')}={quote(value, 80 if objects > 1 else 200)}"
        if line and len(line + member) > _LINE_WIDTH:
            yield prefix + line
            line = ""
        line += f", {member}" if line else member
    yield prefix + line


def _describe(column: PathColumn) -> str:
    values, parent = column.values, column.parent
    types, total = values.types.counts, values.types.total
    possible = parent.values.types.counts[dict] if parent and parent.each is not column else 0
    if set(types) == {dict} and not column.keys and (column.fields or total >= possible):
        return ""  # its fields speak for it
    text = "|".join(dict.fromkeys(_TYPES.get(value_type, "number") for value_type in types))
    text += f" ×{total:,}" if total > 1 or possible > 1 else ""
    text += f" of {possible:,}" if total < possible else ""
    members = column.each.values.types.total if column.each else 0
    if column.keys:
        text += f", {counted(members, 'key')} such as {quote(column.example_key, 60)}"
    elif list in types:
        text += f", {counted(members, 'item')}" + (" in all" if types[list] > 1 else "")
    return f"{column.path or '.'}  {text}{_examples(values, column.path)}"


def _ends_of(value: object) -> object:
    """Shortens a long string to its two ends, where URLs and ARNs differ."""
    return f"{value[:25]}…{value[-45:]}" if isinstance(value, str) and len(value) > 80 else value


def _listed(counts: Counter[object], budget: int) -> str:
    listed: list[str] = []
    for value, count in counts.most_common():
        if budget < 0:
            return f": {', '.join(listed)}, and {len(counts) - len(listed)} more"
        times = f" ×{count:,}" if len(counts) < counts.total() else ""
        listed.append(quote(_ends_of(value), 80) + times)
        budget -= len(listed[-1]) + 2
    return f": {', '.join(listed)}"


def _examples(values: ValueStats, path: str) -> str:
    counts, total = values.scalars.counts, values.scalars.total
    if not total:
        return ""
    if not values.scalars.overflowed:
        if len(counts) == 1:
            return f" = {quote(next(iter(counts)), 200)}"
        is_range = values.least and len(counts) > _MAX_LISTED
        if not is_range and (
            len(counts) * 2 <= total or total <= (20 if _NAME.search(path) else 3)
        ):
            return _listed(
                counts, 2 * _LINE_WIDTH if _STATE.search(path) or total <= 20 else _LINE_WIDTH // 2
            )
    if values.least and values.greatest:
        return f", {values.least.value} to {values.greatest.value}"
    distinct = " too many to count," if values.scalars.overflowed else f" {len(counts):,} distinct,"
    examples = values.examples[: None if path.endswith("[]") else 1]
    return f",{distinct} such as {', '.join(quote(example, 80) for example in examples)}"
