"""A table as its header, its odd rows and its first rows, with counts for the rest."""

import re
from collections import Counter
from itertools import zip_longest

from truncation.numbering import runs
from truncation.structured.summary import Summary, Unstructured, trouble_at

_MOST_STATES = 12  # a column with more values than this holds names or measures
_MOST_SHAPES = 3000
_ROW_WIDTH = 300
_GAP = 28  # characters for the marker that may follow a row
_VARIABLE = str.maketrans("", "", "0123456789")


def summarise_table(text: bytes, budget: int) -> Summary:
    lines = text.decode(errors="replace").removesuffix("\n").split("\n")
    rows = [re.sub(r"[ \t]{2,}|\t", "  ", line.strip()) for line in lines]
    names, cells = _cells(rows)
    rarity = [len(rows)] * len(rows)
    tallies = []
    for name, column in zip(names, zip_longest(*cells, fillvalue=""), strict=False):
        counts = Counter(column[1:])
        if 1 < len(counts) <= _MOST_STATES:
            listed = (f"{value[:40] or '(none)'} ×{n:,}" for value, n in counts.most_common())
            tallies.append(f"{name}: {', '.join(listed)}")
            rarity = list(map(min, rarity, map(counts.__getitem__, column)))
    top = f"{len(rows) - 1:,} rows. " + "; ".join(tallies)[: budget // 4]
    room, kept = budget - len(top) - 1, {}
    for index in dict.fromkeys([0, *_odd_rows(rows, rarity), *range(len(rows))]):
        row = f"{index + 1}: {rows[index][:_ROW_WIDTH]}{'[…]' * (len(rows[index]) > _ROW_WIDTH)}"
        room -= len(row) + 1 + _GAP * (index - 1 not in kept)
        if room < 0:
            break
        kept[index] = row
    if len(kept) < 2:
        raise Unstructured("there is no room for the table")
    shown = runs(index + 1 for index in kept)
    body = [top]
    for (first, last), (following, _) in zip(shown, [*shown[1:], (len(rows) + 1, 0)], strict=True):
        body += [kept[index] for index in range(first - 1, last)]
        if following > last + 1:
            body.append(f"[… lines {last + 1}-{following - 1}]")
    return Summary("\n".join(body), "table", "header and odd rows", shown)


def _cells(rows: list[str]) -> tuple[list[str], list[list[str]]]:
    """Cells part at two spaces, as in kubectl and docker, or at any space in ps and systemctl."""
    separator = None if {"PID", "UNIT"} & set(rows[0].split()) else "  "
    names = rows[0].split(separator)
    cells = [row.lstrip("●× ").split(separator, len(names) - 1) for row in rows]
    if len(names) < 3 or sum(len(row) == len(names) for row in cells) < 0.9 * len(rows):
        raise Unstructured("its rows do not follow its header")
    return names, [row if len(row) == len(names) else [] for row in cells]


def _odd_rows(rows: list[str], rarity: list[int]) -> list[int]:
    """Rows that read like failures, the latest of each shape, and then rows in a rare state."""
    latest = {row.translate(_VARIABLE): index for index, row in enumerate(rows)}
    by_rarity = sorted(latest.values(), key=lambda index: (rarity[index], -index))
    troubles = [n for n in by_rarity[:_MOST_SHAPES] if trouble_at(rows[n]) is not None]
    rare = [index for index, count in enumerate(rarity) if count <= max(1, len(rows) // 20)]
    return troubles + sorted(rare, key=rarity.__getitem__)
