"""A document as jq paths with types, counts and examples, led by the values that stand out."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from truncation.structured.columns import Column, columns
from truncation.structured.summary import Unstructured, trouble_at

_TYPES = {tuple: "object", list: "array", str: "string", bool: "boolean", type(None): "null"}
_MOST_COLUMNS = 5000
_MOST_SHAPES = 3000  # of one column's strings, rarest first, that are read for failures
_MOST_FINDINGS = 12  # for one column
_VARIABLE = b"0123456789abcdef"
_TROUBLE, _VARIES, _ODD, _CONSTANT, _ALSO_ODD = range(5)
_CLOSING = 150


class Entry(NamedTuple):
    rank: int
    turn: int  # within a rank: shallow paths, rare values and each column's first failure lead
    order: int
    text: str


def outline(document: object, budget: int) -> str:
    entries: list[Entry] = []
    found = columns(document)
    for order, column in enumerate(islice(found, _MOST_COLUMNS)):
        entries += _entries(column, order)
    if next(found, None):
        raise Unstructured(f"it has over {_MOST_COLUMNS:,} different paths")
    room, kept = budget - _CLOSING, []
    for entry in sorted(entries):
        if len(entry.text) < room:
            kept.append(entry)
            room -= len(entry.text) + 1
    if not kept:
        raise Unstructured("there is no room for an outline")
    troubles = [entry.text for entry in kept if entry.rank == _TROUBLE]
    paths = sorted(
        (entry for entry in kept if entry.rank != _TROUBLE),
        key=lambda e: (e.order, e.text[0] == " "),
    )
    lines = ["Values that read like failures:", *troubles] if troubles else []
    lines += ["Outline, by jq path:", *(entry.text for entry in paths)]
    if len(kept) < len(entries):
        lines.append(f"[no room for {len(entries) - len(kept):,} more paths and values]")
    return "\n".join(lines)


def _entries(column: Column, order: int) -> Iterator[Entry]:
    values = column.values
    types = Counter(map(type, values))
    nested = types.keys() & {tuple, list}
    scalars = [value for value in values if type(value) not in nested] if nested else values
    counts = Counter(scalars)
    if list in types or counts or (column.path and len(values) < column.parents):
        names = "|".join(dict.fromkeys(_TYPES.get(kind, "number") for kind in types))
        times = f" ×{len(values):,}" * (len(values) > 1 or column.parents > 1)
        times += f" of {column.parents:,}" * (len(values) < column.parents > 1)
        text = f"{column.path or '.'}  {names}{times}{_examples(values, counts)}"
        varies = len(counts) > 1 or (list in types and any(values))
        turn = column.path.count(".") + 3 * (len(counts) * 2 > len(values) > 1)  # states before ids
        yield Entry(_VARIES if varies else _CONSTANT, turn, order, text)
    troubles = list(islice(_troubles(column, counts), _MOST_FINDINGS + 1))
    for turn, (value, count) in enumerate(troubles[:_MOST_FINDINGS]):
        yield Entry(_TROUBLE, turn, order, _finding(column, value, count))
    if len(troubles) > _MOST_FINDINGS:
        yield Entry(_TROUBLE, _MOST_FINDINGS, order, f"  {column.path} has more of them")
    for turn, value in enumerate(_odd_values(counts, len(scalars))):
        if value not in dict(troubles):
            rank = _ODD if turn == 0 else _ALSO_ODD
            yield Entry(
                rank, counts[value], order, "  rare:" + _finding(column, value, counts[value])[1:]
            )


def _examples(values: list[Any], counts: Counter[Any]) -> str:
    if not counts:
        sizes = [len(value) for value in values if type(value) is list]
        return f", {_extent(sizes)} items" if sizes else ""
    if len(counts) == 1:
        return f" = {_quote(next(iter(counts)), 200)}"
    if len(counts) <= 6:
        return ": " + ", ".join(f"{_quote(v, 60)} ×{n:,}" for v, n in counts.most_common())
    if numbers := [value for value in counts if type(value) in (int, float)]:
        return f", {_extent(numbers)}"
    return f", {len(counts):,} distinct, such as {_quote(counts.most_common(1)[0][0], 80)}"


def _extent(numbers: list[Any]) -> str:
    low, high = min(numbers), max(numbers)
    return f"{low}" if low == high else f"{low} to {high}"


def _troubles(column: Column, counts: Counter[Any]) -> Iterator[tuple[Any, int]]:
    """One example of each shape of value that reads like a failure, the rarest first."""
    shapes: Counter[bytes] = Counter()
    examples: dict[bytes, str] = {}
    for value, count in counts.items():
        if type(value) is str and value:
            shape = value[:500].encode(errors="replace").translate(None, _VARIABLE)
            shapes[shape] += count
            examples.setdefault(shape, value)
    rarest = sorted(shapes, key=lambda shape: (shapes[shape], b" " not in shape))
    is_error_field = column.path.lower().endswith((".error", ".errors[]", ".err", "errormessage"))
    for shape in rarest[:_MOST_SHAPES]:
        if is_error_field or trouble_at(examples[shape]) is not None:
            yield examples[shape], shapes[shape]


def _odd_values(counts: Counter[Any], total: int) -> list[Any]:
    """The rare ones, where nearly all the others fall into a few common values."""
    if total < 5 or len(counts) * 2 > total:
        return []
    rare = [value for value, count in counts.items() if count <= max(1, total // 10)]
    if sum(map(counts.__getitem__, rare)) * 5 > total:
        return []
    return sorted(rare, key=counts.__getitem__)[:_MOST_FINDINGS]


def _finding(column: Column, value: Any, count: int) -> str:
    path, owner = column.place(column.values.index(value))
    notes = f" in {owner}" * bool(owner) + f" (and {count - 1:,} like it)" * (count > 1)
    return f"  {path} = {_quote(value, 400)}{notes}"


def _quote(value: Any, width: int) -> str:
    if type(value) is str and len(value) > width:
        start = max(0, min((trouble_at(value) or 0) - width // 3, len(value) - width))
        value = (
            "…" * (start > 0) + value[start : start + width] + "…" * (start + width < len(value))
        )
    text = json.dumps(value, ensure_ascii=False).encode(errors="replace").decode()
    return re.sub("[\x7f-\x9f]", "?", text)  # \u escapes can hold what cleaning removes
