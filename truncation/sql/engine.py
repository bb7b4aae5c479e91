"""The process that runs a query: it loads what the query names, locks DuckDB down, and answers."""

import contextlib
import gc
import os
import sys
from collections.abc import Generator, Iterable, Iterator

import duckdb
import msgspec
from duckdb import DuckDBPyConnection

from truncation.child_process import limit_own_cpu
from truncation.sql import sandbox
from truncation.sql.messages import (
    Finished,
    Loaded,
    Message,
    SqlFailure,
    SqlRequest,
    TableSource,
)
from truncation.sql.names import WantedColumns, identifier, literal, wanted_by, with_quoted_fields
from truncation.sql.rows import results_of
from truncation.sql.tables import Extracted, StoredTable, TableStore
from truncation.text.inputs import InputError, is_archive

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
    db = sandbox.connect(str(store.scratch))  # only now: its threads must not be there for a fork
    tables: _Tables = {}
    try:
        for source, one in found.items():
            tables[source] = store.save(one, db) if isinstance(one, Extracted) else one
        if not request.sql:
            return Finished()
        _expose(db, request, tables)
        yield _loaded(tables, wanted)
        sql = with_quoted_fields(request.sql, _columns_in(tables))
        if refusal := sandbox.refusal_of(db, sql):
            return SqlFailure(refusal)
        yield from results_of(db, sql)
    except duckdb.Error as error:
        return _failure(error, request, tables, wanted)
    except (OverflowError, ValueError) as error:  # a value that Python has no form for
        return SqlFailure(f"The result cannot be written ({error}). Cast it to VARCHAR.")
    except RecursionError:
        return SqlFailure("The query is nested too deeply.")
    finally:
        db.close()
    return Finished()


def _wanted(request: SqlRequest) -> WantedColumns:
    names, everything = wanted_by(request.sql)
    if any(len(many) > 1 or not _is_one_file(many[0]) for many in request.tables.values()):
        names |= {"time"}  # by which they merge
    return WantedColumns(names, everything or not request.sql or request.reload == "everything")


def _is_one_file(source: TableSource) -> bool:
    return os.path.isfile(source.path) and not is_archive(source.path)


def _expose(db: DuckDBPyConnection, request: SqlRequest, tables: _Tables) -> None:
    """Makes a view for each table, and then closes every other way to a file."""
    for name, sources in request.tables.items():
        db.execute(f"CREATE VIEW {identifier(name)} AS {_merged([tables[s] for s in sources])}")
    # In a log that has no such field, `user` would be SQL's own, and "duckdb" in every row.
    db.execute("""CREATE MACRO "user"() AS error('Column "user" not found')""")
    sandbox.lock(db, (table.path for table in tables.values()))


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


def _failure(
    error: duckdb.Error, request: SqlRequest, tables: _Tables, wanted: WantedColumns
) -> SqlFailure:
    from truncation.sql.failures import explain, missing_column

    message = explain(error, request.table_names or request.tables, _columns_in(tables))
    if _NOT_LOADED in str(error) and not wanted.everything:
        return SqlFailure(message, "everything")
    name = missing_column(error).lower()
    if name and tables and not any(table.records for table in tables.values()):
        causes = [gap for table in tables.values() for gap in table.gaps]
        message = f"There is no column {name}: {'; '.join(causes) or 'the input has no records'}."
    is_unsought = name and any(name not in table.sought for table in tables.values())
    return SqlFailure(message, "named" if is_unsought else "", isinstance(error, _NO_FAULT_OF_SQL))
