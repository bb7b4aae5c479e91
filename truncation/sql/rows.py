"""Runs a query, and turns its result into messages."""

import math
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from duckdb import DuckDBPyConnection

from truncation.sql.messages import ColumnKind, ResultColumn, ResultColumns, ResultRows
from truncation.sql.names import literal

_BATCH = 2_000  # rows
_NUMERIC = re.compile(r"U?(?:TINY|SMALL|BIG|HUGE)?INT(?:EGER)?$|DOUBLE$|FLOAT$|DECIMAL\([\d,]+\)$")


def results_of(db: DuckDBPyConnection, sql: str) -> Iterator[ResultColumns | ResultRows]:
    columns = [(name, str(kind)) for name, kind, *_ in db.execute(sql).description]
    if any(casts := [_cast_for(kind) for _, kind in columns]):
        values = ", ".join(f"#{number}{cast}" for number, cast in enumerate(casts, 1))
        db.execute(f"SELECT {values} FROM query({literal(sql)})")
    rows = db.fetchmany(_BATCH)  # most faults show here, before anything is printed
    yield ResultColumns([ResultColumn(name, _kind_of(kind)) for name, kind in columns])
    is_plain = not any(re.match("TIMESTAMP|DOUBLE|FLOAT", kind) for _, kind in columns)
    while rows:
        yield ResultRows(rows if is_plain else [list(map(_for_json, row)) for row in rows])
        rows = db.fetchmany(_BATCH)


def _for_json(value: Any) -> Any:
    if type(value) is datetime:
        return value.replace(tzinfo=UTC)
    return str(value) if type(value) is float and not math.isfinite(value) else value


def _cast_for(sql_type: str) -> str:
    """Casts what Python would need more libraries for, or would write in a form of its own."""
    if sql_type == "TIMESTAMP WITH TIME ZONE":
        return "::TIMESTAMP"
    return "::VARCHAR" if re.search("TIME ZONE|INTERVAL|BLOB", sql_type) else ""


def _kind_of(sql_type: str) -> ColumnKind:
    if sql_type.startswith("TIMESTAMP") and "[" not in sql_type:
        return "time"
    return "number" if _NUMERIC.match(sql_type) else "text"
