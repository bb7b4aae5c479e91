"""Exports the event log as JSON Lines or CSV."""

import csv
import io
import json
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

import msgspec

from shello.conversation.events import Event
from shello.text import spreadsheet_text

COLUMNS = ("time", "event", "branch", "cache_id", "text", "exit_code", "outcome", "targets", "rest")
OPENINGS = ('{"time": "', "\ufefftime,event,")
_TEXT_FIELDS = ("command", "action", "text", "path", "detail", "note")
_MAX_CELL_CHARS = 32_000  # a spreadsheet spills a longer one into the rows below


def as_json_lines(events: Iterable[Event]) -> str:
    """Returns a line for each event, in ASCII, so nothing can drive a terminal or end a line."""
    return "".join(json.dumps(_fields(event)) + "\n" for event in events)


def as_csv(events: Iterable[Event]) -> str:
    """Returns a row for each event, with no cell that a spreadsheet would run as a formula."""
    table = io.StringIO()
    writer = csv.writer(table, quoting=csv.QUOTE_ALL)
    writer.writerows(map(_safe_cell, _row(_fields(event))) for event in events)
    return f"\ufeff{','.join(COLUMNS)}\r\n{table.getvalue()}"  # the mark tells Excel it is UTF-8


def _fields(event: Event) -> dict[str, Any]:
    time = datetime.fromtimestamp(event.at, UTC).isoformat(timespec="milliseconds")
    return {"time": time, **msgspec.to_builtins(event)}


def _row(fields: dict[str, Any]) -> list[Any]:
    del fields["at"]
    inner = fields.pop("evidence", None) or fields.get("message") or {}
    named = next((name for name in _TEXT_FIELDS if fields.get(name)), "")
    texts = [fields.pop(named, ""), inner.pop("text", "")]
    return [
        fields.pop("time"),
        fields.pop("type"),
        fields.pop("branch", ""),
        fields.pop("cache_id", inner.get("cache_id", "")),
        "\n".join(filter(None, texts)),
        fields.pop("exit_code", None),
        fields.pop("outcome", "") or fields.pop("ending", "") or fields.pop("state", ""),
        ", ".join(fields.pop("targets", ())),
        json.dumps(fields, ensure_ascii=False) if fields else "",
    ]


def _safe_cell(value: Any) -> Any:
    return spreadsheet_text(value[:_MAX_CELL_CHARS]) if isinstance(value, str) else value
