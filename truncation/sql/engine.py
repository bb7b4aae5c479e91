"""The process that runs a query: it loads what the query names, locks DuckDB down, and answers."""

import contextlib
import gc
import math
import os
import re
import sys
from collections.abc import Generator, Iterable, Iterator
from datetime import UTC, datetime
from typing import Any

import duckdb
import msgspec
from duckdb import DuckDBPyConnection

from truncation.child_process import limit_own_cpu
from truncation.sql.messages import (
    ColumnKind,
    Finished,
    Loaded,
    Message,
    ResultColumn,
    ResultColumns,
    ResultRows,
    SqlFailure,
    SqlRequest,
    TableSource,
)
from truncation.sql.names import WantedColumns, identifier, literal, wanted_by, with_quoted_fields
from truncation.sql.tables import Extracted, StoredTable, TableStore
from truncation.text.inputs import InputError, is_archive

MEMORY_MB = 400  # DuckDB goes to disk past this
DISK_GB = 8
_BATCH = 2_000  # rows
_NUMERIC = re.compile(r"U?(?:TINY|SMALL|BIG|HUGE)?INT(?:EGER)?$|DOUBLE$|FLOAT$|DECIMAL\([\d,]+\)$")
_INPUT = '"#input"'  # a column that says which of several tables a row is from
_NO_FAULT_OF_SQL = duckdb.OutOfMemoryException, duckdb.IOException
_NOT_LOADED = "a column was not loaded"

_Tables = dict[TableSource, StoredTable]


def serve_sql() -> None:
    """Reads one request from stdin, and writes messages to stdout."""
    os.umask(0o077)
    gc.freeze()
    gc.set_threshold(100_000)  # the reader makes tuples by the million, and few cycles
    if not (line := sys.stdin.buffer.readline()):
        return
    encoder = msgspec.json.Encoder(enc_hook=str, decimal_format="number")
    request = msgspec.json.decode(line, type=SqlRequest)
    if not request.sql and hasattr(os, "nice"):
        os.nice(10)  # nobody is waiting
    with contextlib.suppress(BrokenPipeError):
        for message in answer(request):
            if isinstance(message, Loaded):
                limit_own_cpu(2 * request.seconds)
            sys.stdout.buffer.write(encoder.encode(message) + b"\n")
            sys.stdout.buffer.flush()


def answer(request: SqlRequest) -> Iterator[Message]:
    """Yields the messages. The last follows the tidying, as the process is killed after it."""
    try:
        with contextlib.closing(TableStore(request)) as store:
            last = yield from _run(request, store)
    except OSError as error:
        last = SqlFailure(
            f"The query could not write to {request.store}: {error.strerror}.", valid=True
        )
    yield last


def _run(request: SqlRequest, store: TableStore) -> Generator[Message, None, Message]:
    wanted = _wanted(request)
    sources = dict.fromkeys(source for many in request.tables.values() for source in many)
    try:
        found = {source: store.find(source, wanted) for source in sources}
    except InputError as error:
        return SqlFailure(str(error), valid=True)
    db = _connect(str(store.scratch))  # only now: its threads must not be there for a fork
    tables: _Tables = {}
    try:
        for source, one in found.items():
            tables[source] = store.save(one, db) if isinstance(one, Extracted) else one
        if not request.sql:
            return Finished()
        _expose(db, request, tables)
        yield _loaded(tables, wanted)
        sql = with_quoted_fields(request.sql, _columns_in(tables))
        if not _is_one_select(db, sql):
            return SqlFailure("A query is one SELECT statement. It cannot change anything.")
        yield from _results(db, sql)
    except duckdb.Error as error:
        return _failure(error, request, tables, wanted)
    except (OverflowError, ValueError) as error:  # a value that Python has no form for
        return SqlFailure(f"The result cannot be written ({error}). Cast it to VARCHAR.")
    return Finished()


def _wanted(request: SqlRequest) -> WantedColumns:
    names, everything = wanted_by(request.sql)
    if any(len(many) > 1 or not _is_one_file(many[0]) for many in request.tables.values()):
        names |= {"time"}  # by which they merge
    return WantedColumns(names, everything or not request.sql or request.reload == "everything")


def _is_one_file(source: TableSource) -> bool:
    return os.path.isfile(source.path) and not is_archive(source.path)


def _connect(scratch: str) -> DuckDBPyConnection:
    settings: dict[str, Any] = {
        "autoinstall_known_extensions": False,
        "autoload_known_extensions": False,
        "python_enable_replacements": False,
        "allow_persistent_secrets": False,
        "memory_limit": f"{MEMORY_MB}MB",
        "threads": min(4, os.cpu_count() or 1),
        "temp_directory": os.path.join(scratch, "spill"),
        "max_temp_directory_size": f"{DISK_GB}GB",
    }
    db = duckdb.connect(config=settings)
    # A progress bar would go to stdout, and the cache would hold a table's file in memory.
    db.execute("SET enable_progress_bar = false; SET enable_external_file_cache = false")
    return db


def _expose(db: DuckDBPyConnection, request: SqlRequest, tables: _Tables) -> None:
    """Makes a view for each table, and then closes every other way to a file."""
    for name, sources in request.tables.items():
        db.execute(f"CREATE VIEW {identifier(name)} AS {_merged([tables[s] for s in sources])}")
    paths = ", ".join(literal(table.path) for table in tables.values())
    db.execute(f"SET TimeZone = 'UTC'; SET allowed_paths = [{paths}]")
    db.execute("SET enable_external_access = false; SET lock_configuration = true")


def _merged(tables: list[StoredTable]) -> str:
    """Returns SQL for the tables as one. A column that was not loaded fails if it is read."""
    query = " UNION ALL BY NAME ".join(
        f"SELECT *, {place} AS {_INPUT} FROM read_parquet({literal(table.path)})"
        for place, table in enumerate(tables)
    )
    loaded = set.union(*(table.loaded for table in tables))
    skipped = {n.lower() for table in tables for n in table.names if n.lower() not in table.loaded}
    columns = (
        identifier(name)
        if name.lower() in loaded - skipped
        else f"error('{_NOT_LOADED}')::VARCHAR AS {identifier(name)}"
        for name in _distinct(name for table in tables for name in table.names)
    )
    merges = sum(table.files for table in tables) > 1 and "time" in loaded - skipped
    order = f' ORDER BY "time", {_INPUT}, line' if merges else ""
    return f"SELECT {', '.join(columns)} FROM ({query}){order}"


def _columns_in(tables: _Tables) -> list[str]:
    return _distinct(name for table in tables.values() for name in table.names)


def _distinct(names: Iterable[str]) -> list[str]:
    by_lower_case: dict[str, str] = {}
    for name in names:
        by_lower_case.setdefault(name.lower(), name)
    return list(by_lower_case.values())


def _loaded(tables: _Tables, wanted: WantedColumns) -> Loaded:
    """Passes on the notes about those columns that the query uses."""
    notes = {note: column for table in tables.values() for note, column in table.notes.items()}
    relevant = [note for note, column in notes.items() if wanted.among([column])]
    return Loaded(relevant, [gap for table in tables.values() for gap in table.gaps])


def _is_one_select(db: DuckDBPyConnection, sql: str) -> bool:
    """DuckDB turns a PIVOT into several statements, of its own making."""
    kinds = [statement.type for statement in db.extract_statements(sql)]
    is_pivot = re.fullmatch(r"(?is)\s*pivot\b[^;]*;?\s*", sql)
    return bool(is_pivot) or kinds == [duckdb.StatementType.SELECT]


def _results(db: DuckDBPyConnection, sql: str) -> Iterator[Message]:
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


def _failure(
    error: duckdb.Error, request: SqlRequest, tables: _Tables, wanted: WantedColumns
) -> SqlFailure:
    from truncation.sql.failures import explain, missing_column

    message = explain(error, request.table_names or request.tables, _columns_in(tables))
    if _NOT_LOADED in str(error) and not wanted.everything:
        return SqlFailure(message, "everything")
    name = missing_column(error).lower()
    is_unsought = name and any(name not in table.sought for table in tables.values())
    return SqlFailure(message, "named" if is_unsought else "", isinstance(error, _NO_FAULT_OF_SQL))
