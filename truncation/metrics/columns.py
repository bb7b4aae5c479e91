"""Reads a column of times, or of numbers as people and spreadsheets write them."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from truncation.records.values import MILLISECONDS_IN
from truncation.series.quantities import BYTES_IN, QUANTITY, in_unit
from truncation.structured.summary import Unstructured
from truncation.times.clock import Clock
from truncation.times.forms import form_of_value

_GLANCE = 60  # cells
_MIN_SHARE = 0.9
_EMPTY = frozenset({"", "-", "null", "undefined", "none", "n/a", "na", "nan", "#n/a", "no data"})
_GROUPED = re.compile(r"-?[1-9]\d{0,2}(?:[, '\xa0\u202f]\d{3})+(?:\.\d+)?\D*")
_DECIMAL_COMMA = re.compile(r"-?(?:\d+|\d{1,3}(?:[. \xa0\u202f]\d{3})+),\d+\D*")
_MULTIPLES = {"K": 1e3, "k": 1e3, "Mil": 1e6, "Bil": 1e9}  # as Grafana abbreviates


def glance(cells: Sequence[Any]) -> Sequence[Any]:
    """Returns some cells from all over a column."""
    return cells[:: len(cells) // _GLANCE + 1]


def read_times(cells: Sequence[Any]) -> tuple[Clock, list[float | None]]:
    """Returns a column's clock and its times, or raises Unstructured."""
    forms = [form_of_value(cell) for cell in glance(cells)[:9]]
    form = max(forms, key=forms.count, default=None)
    if not form:
        raise Unstructured("it has no times")
    clock = Clock(form)
    return clock, clock.read(cells)


def read_numbers(cells: Sequence[str]) -> tuple[list[float | None], str] | None:
    """Returns a column's numbers, with None for each empty cell, and their unit.

    It returns None for a column of words.
    """
    with suppress(ValueError):
        return list(map(float, cells)), ""
    filled = [cell for cell in dict.fromkeys(cells) if cell.lower() not in _EMPTY]
    if sum(bool(re.match(r"[-+−]?\.?\d", cell)) for cell in glance(filled)) * 2 < len(
        glance(filled)
    ):
        return None
    plain = dict(zip(filled, _without_separators(filled), strict=True))
    units = {
        found[2] + "/s" * cell.endswith("/s")
        for cell in plain.values()
        if (found := QUANTITY.fullmatch(cell.lstrip("+-").removesuffix("/s")))
    }
    if (unit := _common_unit(units - {""})) is None:
        return None
    numbers = {cell: _number(text, unit) for cell, text in plain.items()}
    unread = {cell for cell, number in numbers.items() if number is None}
    if sum(cell in unread for cell in cells) > (1 - _MIN_SHARE) * len(cells):
        return None
    return list(map(numbers.get, cells)), unit


def _without_separators(cells: list[str]) -> list[str]:
    """A comma groups thousands, unless some cell shows that it marks decimals."""
    cells = [cell.replace("−", "-") for cell in cells]
    if any(_DECIMAL_COMMA.fullmatch(cell) and not _GROUPED.fullmatch(cell) for cell in cells):
        return [re.sub(r"[.\s](?=\d{3})", "", cell).replace(",", ".") for cell in cells]
    return [re.sub(r"[,'\s](?=\d)", "", c) if _GROUPED.fullmatch(c) else c for c in cells]


def _common_unit(units: set[str]) -> str | None:
    if units <= _MULTIPLES.keys():
        return ""
    if units <= MILLISECONDS_IN.keys():
        return "ms"
    if {unit.lower() for unit in units} <= BYTES_IN.keys():
        return "bytes"
    if {unit.lower().removesuffix("/s") for unit in units} <= BYTES_IN.keys():
        return "B/s"
    return units.pop() if len(units) == 1 else None


def _number(text: str, unit: str) -> float | None:
    with suppress(ValueError):
        return float(text)
    digits = text.lstrip("+-").removesuffix("/s")
    if (number := in_unit(digits, "b" if unit == "B/s" else unit)) is None:
        return None
    multiple = 1 if unit else _MULTIPLES.get(digits.lstrip("0123456789. "), 1)
    return number * multiple * (-1 if text[0] == "-" else 1)
