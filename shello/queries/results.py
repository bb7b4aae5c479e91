"""Writes a query's rows as a table, as JSON or as CSV."""

import csv
import io
import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import msgspec

from shello.text import clip, printable, spreadsheet_text
from truncation.sql.messages import ResultColumn

MAX_CELL_CHARS = 100  # in a table, of any column but the last
MAX_NAME_CHARS = 40

Row = list[Any]


def as_table(
    columns: Sequence[ResultColumn], batches: Iterable[list[Row]], screen_width: int = 0
) -> Iterator[str]:
    """Aligns the columns by the first batch. A text of several lines stays on one.

    Where more than the last column would run off a screen, each value gets a line of its own.
    """
    rest = iter(batches)
    first = next(rest, [])
    places = [_decimal_places(row[n] for row in first) for n in range(len(columns))]

    def cells_of(row: Row) -> list[str]:
        return list(map(_table_cell, row, columns, places))

    header = cells_of([column.name for column in columns])
    aligned = [_clipped(header), *(_clipped(cells_of(row)) for row in first)]
    widths = [max(map(_width, cells)) for cells in zip(*aligned, strict=True)]
    later = map(cells_of, chain.from_iterable(rest))
    if first and 0 < screen_width < sum(widths[:-1]) + 2 * len(widths):
        yield from _as_records(header, chain(map(cells_of, first), later))
        return
    for row in chain(aligned, map(_clipped, later)):
        yield "  ".join(map(_padded, row, widths, columns)).rstrip() + "\n"


def as_json(columns: Sequence[ResultColumn], batches: Iterable[list[Row]]) -> Iterator[str]:
    """Writes one array, with an object a line. JSON has no NaN or infinity, so they are null."""
    numeric = [column.kind == "number" for column in columns]
    names, opening = _distinct([column.name for column in columns]), "["
    for row in (row for batch in batches for row in batch):
        values = (None if n and type(v) is str else v for v, n in zip(row, numeric, strict=True))
        text = msgspec.json.encode(dict(zip(names, values, strict=True))).decode()
        yield opening + (text if text.isprintable() else "".join(map(_json_character, text)))
        opening = ",\n"
    yield "[]\n" if opening == "[" else "]\n"


def as_csv(columns: Sequence[ResultColumn], batches: Iterable[list[Row]]) -> Iterator[str]:
    """Writes CSV in which no cell is a formula to a spreadsheet."""
    for batch in chain([[[column.name for column in columns]]], batches):
        yield csv_text([_spreadsheet_cell(value) for value in row] for row in batch)


def csv_text(rows: Iterable[Row]) -> str:
    """Returns rows as CSV, with each value as it is. This is how a result is cached."""
    text = io.StringIO()
    plain = ([_as_text(v) if isinstance(v, list | dict | bool) else v for v in row] for row in rows)
    csv.writer(text, lineterminator="\n").writerows(plain)
    return text.getvalue()


def _as_records(header: list[str], rows: Iterable[list[str]]) -> Iterator[str]:
    """Leaves out a value that is empty, or a long one that the record has shown already."""
    names = [clip(name, MAX_NAME_CHARS) for name in header]
    margin = max(map(len, names))
    for row in rows:
        for place, (name, cell) in enumerate(zip(names, row, strict=True)):
            if cell and (len(cell) < MAX_NAME_CHARS or cell not in row[:place]):
                yield f"{name:>{margin}} │ {cell}\n"
        yield "\n"


def _clipped(cells: list[str]) -> list[str]:
    return [*(clip(cell, MAX_CELL_CHARS) for cell in cells[:-1]), cells[-1]]


def _decimal_places(values: Iterable[Any]) -> int:
    """Returns how many a column needs, so that its points line up."""
    fractions = (f"{value:.3f}".partition(".")[2] for value in values if isinstance(value, float))
    return max((len(digits.rstrip("0")) for digits in fractions), default=0)


def _table_cell(value: Any, column: ResultColumn, places: int) -> str:
    if type(value) is int or value is None:
        return "" if value is None else str(value)
    if isinstance(value, float):
        if value and not 0.01 <= abs(value) < 1e15:
            return f"{value:.3g}"
        return f"{value:.{max(places, _decimal_places([value]))}f}"
    if column.kind == "time" and isinstance(value, str) and value.endswith("Z"):
        return value[: len("2000-01-01T00:00:00.000")].replace("T", " ").removesuffix("Z")
    if (text := _as_text(value)).isprintable():
        return text
    return printable(text).replace("\n", "\\n").replace("\t", " ")


def _padded(cell: str, width: int, column: ResultColumn) -> str:
    padding = " " * (width - _width(cell))
    return padding + cell if column.kind == "number" else cell + padding


def _width(cell: str) -> int:
    if cell.isascii():
        return len(cell)
    from rich.cells import cell_len

    return cell_len(cell)


def _spreadsheet_cell(value: Any) -> Any:
    return spreadsheet_text(_as_text(value)) if isinstance(value, str | list | dict) else value


def _json_character(character: str) -> str:
    """Escapes what JSON allows as it is, but a terminal might act on."""
    return character if character.isprintable() else json.dumps(character)[1:-1]


def _as_text(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return msgspec.json.encode(value).decode()


def _distinct(names: list[str]) -> list[str]:
    """An object holds each name once, and a join may give one twice."""
    return [
        f"{name}_{names[:n].count(name)}" if name in names[:n] else name
        for n, name in enumerate(names)
    ]
