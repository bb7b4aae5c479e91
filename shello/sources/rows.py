"""Writes a store's records and counts with one on each line, in forms that `truncation` reads."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

import msgspec

from shello.text import escaped, spreadsheet_text

Record = Mapping[str, Any]


def record_lines(records: Iterable[Record]) -> bytes:
    """Returns JSON lines."""
    return msgspec.json.Encoder().encode_lines(list(records))


def series_table(rows: Sequence[Record]) -> bytes:
    """Returns numbers over time as CSV, which is searched for changes as metrics are."""
    names = list({name: None for row in rows for name in row})
    text = io.StringIO()
    lines: list[list[Any]] = [names, *([row.get(name) for name in names] for row in rows)]
    csv.writer(text, lineterminator="\n").writerows(map(_cell, line) for line in lines if line)
    return text.getvalue().encode(errors="replace")


def exact_time(nanoseconds: int) -> str:
    """Returns a text such as 2027-01-02T03:10:05.120000Z."""
    seconds, rest = divmod(nanoseconds, 10**9)
    return f"{datetime.fromtimestamp(seconds, UTC).isoformat()[:19]}.{rest // 1000:06}Z"


def _cell(value: Any) -> Any:
    if isinstance(value, list | dict):
        value = msgspec.json.encode(value).decode()
    return spreadsheet_text(escaped(value)) if isinstance(value, str) else value
