"""The process that runs a query: it loads what the query names, locks DuckDB down, and answers."""

import contextlib
import os
import re
import sys
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

import msgspec

from truncation.child_process import limit_own_cpu
from truncation.sql.messages import (
    SQL_TOKEN,
    Loaded,
    Message,
    ResultColumn,
    ResultColumns,
    ResultRows,
    SqlFailure,
    SqlRequest,
    TableSource,
    WantedColumns,
    names_in,
)
from truncation.sql.tables import (
    Extracted,
    StoredTable,
    TableStore,
    identifier,
    literal,
    tidy_store,
)
from truncation.text.inputs import InputError, is_plain_file

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

MEMORY_MB = 400  # DuckDB goes to disk past this
DISK_GB = 8
_BATCH = 2_000  # rows
_EVERYTHING = re.compile(
    r"(?i)(?:select|distinct|[,.])\s*\*|\bcolumns\s*\(|(?:^|\()\s*(?:describe|summarize|show|from|table|pivot|unpivot)\b"
    r"|\bnatural\b"
)
_NUMERIC = re.compile(r"U?(?:TINY|SMALL|BIG|HUGE)?INT(?:EGER)?$|DOUBLE$|FLOAT$|DECIMAL\([\d,]+\)$")


class _Refusal(Exception):
    """The message says why the query cannot be run."""


def serve_sql() -> None:
    """Reads one request from stdin, and writes messages to stdout."""
    os.umask(0o077)
    request = msgspec.json.decode(sys.stdin.buffer.readline(), type=SqlRequest)
    encoder = msgspec.json.Encoder(enc_hook=str, decimal_format="number")
    with contextlib.suppress(BrokenPipeError):
        for message in _answer(request):
            sys.stdout.buffer.write(encoder.encode(message) + b"\n")
            sys.stdout.buffer.flush()


def _answer(request: SqlRequest) -> Iterator[Message]:
    try:
        store = TableStore(request.store, request.formats)
        with store.scratch:
            try:
                yield from _run(request, store)
            finally:
                tidy_store(request.store, request.store_limit)
    except (_Refusal, InputError) as error:
        yield SqlFailure(str(error))
    except OSError as error:
        yield SqlFailure(
            f"The query could not use {error.filename or request.store}: {error.strerror}"
        )


def _run(request: SqlRequest, store: TableStore) -> Iterator[Message]:
    first_try = _wanted_by(request)
    for wanted in first_try, first_try._replace(seeks=True):
        sources = dict.fromkeys(source for many in request.tables.values() for source in many)
        found = {source: store.find(source, wanted) for source in sources}
        import duckdb  # only now: its threads must not be there when extraction forks

        with _connect(store.scratch.name) as db:
            tables: dict[TableSource, StoredTable] = {}
            try:
                for source, one in found.items():
                    tables[source] = store.save(one, db) if isinstance(one, Extracted) else one
                if not request.sql:
                    return
                _expose(db, request, tables)
                limit_own_cpu(2 * request.seconds)
                yield _loaded(tables, wanted)
                yield from _results(db, _unquoted_paths(request.sql, tables))
                return
            except duckdb.Error as error:
                is_unknown = isinstance(error, duckdb.BinderException) and "not found" in str(error)
                if not is_unknown or all(
                    t.serves(wanted._replace(seeks=True)) for t in tables.values()
                ):
                    raise _Refusal(_explain(error, request, tables)) from error


def _wanted_by(request: SqlRequest) -> WantedColumns:
    sql = re.sub(r"'(?:[^']|'')*'", "''", request.sql)
    if not sql:
        return WantedColumns(frozenset(), everything=True)
    if _EVERYTHING.search(sql.strip()):
        return WantedColumns(names_in(sql), everything=True)
    merges = any(
        len(many) > 1 or not is_plain_file(many[0].path) for many in request.tables.values()
    )
    return WantedColumns(names_in(sql) | ({"time"} if merges else set()), seeks=merges)


def _connect(scratch: str) -> "DuckDBPyConnection":
    import duckdb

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
    return duckdb.connect(config=settings)


def _expose(
    db: "DuckDBPyConnection", request: SqlRequest, tables: dict[TableSource, StoredTable]
) -> None:
    """Makes a view for each table, and then closes every other way to a file."""
    for name, sources in request.tables.items():
        parts = [tables[source] for source in sources]
        selects = [
            f"SELECT {_columns_of(one)} FROM read_parquet({literal(one.path)})" for one in parts
        ]
        query = " UNION ALL BY NAME ".join(selects)
        if sum(one.files for one in parts) > 1 and all("time" in one.loaded for one in parts):
            query = f"SELECT * FROM ({query}) ORDER BY time, line"
        db.execute(f"CREATE VIEW {identifier(name)} AS {query}")
    paths = ", ".join(literal(table.path) for table in tables.values())
    db.execute(f"SET TimeZone = 'UTC'; SET allowed_paths = [{paths}]")
    db.execute("SET enable_external_access = false; SET lock_configuration = true")


def _columns_of(table: StoredTable) -> str:
    return ", ".join(identifier(name) for name in table.names if name in table.loaded)


def _unquoted_paths(sql: str, tables: dict[TableSource, StoredTable]) -> str:
    """Quotes a nested field's name, as SQL would take `req.method` for a table's column."""
    fields = {name.lower() for table in tables.values() for name in table.names if "." in name}

    def quote(token: re.Match[str]) -> str:
        plain = token[2] or ""
        table, _, rest = plain.partition(".")
        if plain.lower() in fields:
            return identifier(plain)
        return f"{table}.{identifier(rest)}" if rest.lower() in fields else token[0]

    return SQL_TOKEN.sub(quote, sql)


def _loaded(tables: dict[TableSource, StoredTable], wanted: WantedColumns) -> Loaded:
    """Passes on the notes about those columns that the query uses."""
    notes = dict.fromkeys(note for table in tables.values() for note in table.notes)
    used = wanted.among(["time", "duration_ms"])
    relevant = [n for n in notes if ("duration_ms" if "duration_ms" in n else "time") in used]
    return Loaded(relevant, [gap for table in tables.values() for gap in table.gaps])


def _results(db: "DuckDBPyConnection", sql: str) -> Iterator[Message]:
    import duckdb

    kinds = [statement.type for statement in db.extract_statements(sql)]
    is_pivot = re.fullmatch(r"(?is)\s*pivot\b[^;]*;?\s*", sql)  # it takes several statements
    if not is_pivot and kinds != [duckdb.StatementType.SELECT]:
        raise _Refusal("A query is one SELECT statement. It cannot change anything.")
    columns = [(name, str(kind)) for name, kind, *_ in db.execute(sql).description]
    if any(casts := [_cast_for(kind) for _, kind in columns]):
        values = ", ".join(f"#{number}{cast}" for number, cast in enumerate(casts, 1))
        db.execute(f"SELECT {values} FROM query({literal(sql)})")
    rows = db.fetchmany(_BATCH)  # most faults show here, before anything is printed
    yield ResultColumns([ResultColumn(name, _kind_of(kind)) for name, kind in columns])
    has_times = any(_kind_of(kind) == "time" for _, kind in columns)
    while rows:
        yield ResultRows(list(map(_in_utc, rows)) if has_times else rows)
        rows = db.fetchmany(_BATCH)


def _in_utc(row: tuple[Any, ...]) -> list[Any]:
    return [value.replace(tzinfo=UTC) if isinstance(value, datetime) else value for value in row]


def _cast_for(sql_type: str) -> str:
    """Casts what Python would need more libraries for, or would write in a form of its own."""
    if sql_type == "TIMESTAMP WITH TIME ZONE":
        return "::TIMESTAMP"
    return "::VARCHAR" if re.search("TIME ZONE|INTERVAL|BLOB", sql_type) else ""


def _kind_of(sql_type: str) -> Any:
    if sql_type.startswith("TIMESTAMP") and "[" not in sql_type:
        return "time"
    return "number" if _NUMERIC.match(sql_type) else "text"


def _explain(error: Exception, request: SqlRequest, tables: dict[TableSource, StoredTable]) -> str:
    import duckdb

    text = re.sub(r"^\w[\w ]* Error: ", "", str(error)).strip()
    if isinstance(error, duckdb.OutOfMemoryException):
        return f"The query needs more than its {MEMORY_MB} MB of memory. Group or select less."
    if isinstance(error, duckdb.PermissionException) or re.search("extension", text, re.I):
        return "A query reads the logs that it was given, and no file, address or extension."
    if missing := re.search(r"Table with name (\S+) does not exist", text):
        listed = ", ".join(request.tables) or "none"
        return f"There is no table {missing[1]}. The tables are: {listed}."
    missing = re.search(r'(?:Referenced (?:column|table)|a column named|Column) "(.+?)"', text)
    if missing and ("not found" in text or "does not" in text):
        names = dict.fromkeys(name for table in tables.values() for name in table.names)
        listed = ", ".join(n if re.fullmatch(r"\w+", n) else identifier(n) for n in names)
        return f"There is no column {missing[1]}. The columns are: {listed}."
    return f"The query failed: {text}"
