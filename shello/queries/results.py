"""Writes a query's rows as a table, as JSON or as CSV."""

import csv
import io
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import msgspec

from shello.text import clip, printable, spreadsheet_text
from truncation.sql.messages import ResultColumn

MAX_CELL_CHARS = 100  # in a table, of any column but the last

Row = list[Any]
Writer = Callable[[Sequence[ResultColumn], Iterable[list[Row]]], Iterator[str]]


def as_table(columns: Sequence[ResultColumn], batches: Iterable[list[Row]]) -> Iterator[str]:
    """Aligns the columns by the first batch. A text of several lines stays on one."""
    widths: list[int] = []
    for batch in _with_header([column.name for column in columns], batches):
        rows = [list(map(_table_cell, row, columns)) for row in batch]
        rows = [[*(clip(cell, MAX_CELL_CHARS) for cell in row[:-1]), row[-1]] for row in rows]
        widths = widths or [max(map(_width, cells)) for cells in zip(*rows, strict=True)]
        for row in rows:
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
    for batch in _with_header([column.name for column in columns], batches):
        yield csv_text([_spreadsheet_cell(value) for value in row] for row in batch)


def csv_text(rows: Iterable[Row]) -> str:
    """Returns rows as CSV, with each value as it is. This is how a result is cached."""
    text = io.StringIO()
    plain = ([_as_text(v) if isinstance(v, list | dict | bool) else v for v in row] for row in rows)
    csv.writer(text, lineterminator="\n").writerows(plain)
    return text.getvalue()


WRITERS: dict[str, Writer] = {"table": as_table, "json": as_json, "csv": as_csv}


def _with_header(names: Row, batches: Iterable[list[Row]]) -> Iterator[list[Row]]:
    rest = iter(batches)
    yield [names, *next(rest, [])]
    yield from rest


def _table_cell(value: Any, column: ResultColumn) -> str:
    if isinstance(value, float):
        is_plain = 0.01 <= abs(value) < 1e15
        return f"{value:.3f}".rstrip("0").rstrip(".") if is_plain else f"{value:.3g}"
    if column.kind == "time" and isinstance(value, str) and value.endswith("Z"):
        return value[: len("2000-01-01T00:00:00.000")].replace("T", " ").removesuffix("Z")
    return printable(_as_text(value)).replace("\n", "\\n").replace("\t", " ")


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
