"""What goes to the process that runs a query, and what comes back, as lines of JSON."""

from typing import Any, Literal

from msgspec import Struct

from truncation.records.log_format import LogFormat

ColumnKind = Literal["time", "number", "text"]


class TableSource(Struct, frozen=True):
    """A file, a directory or an archive. `name` is what its records' `source` says."""

    path: str
    name: str
    first_line: int = 1
    store: str = ""  # where its table is kept, for a file that Shello wrote and never changes


class SqlRequest(Struct, frozen=True):
    sql: str  # empty, to load every field for later queries
    tables: dict[str, list[TableSource]]
    store: str  # a private folder for what has been loaded
    store_limit: int  # bytes that may stay there
    seconds: int  # once the tables are loaded
    reader_version: str  # tables that another release loaded are not used
    formats: tuple[LogFormat, ...] = ()
    table_names: tuple[str, ...] = ()  # all that the query could have named
    reload: Literal["", "named", "everything"] = ""  # the columns that are to be read afresh


class ResultColumn(Struct, frozen=True, array_like=True):
    name: str
    kind: ColumnKind


class Loaded(Struct, tag=True):
    """Comes first. The time limit starts with it, as loading is no fault of the query's."""

    notes: list[str]  # what had to be assumed
    gaps: list[str]  # what could not be read


class ResultColumns(Struct, tag=True):
    columns: list[ResultColumn]


class ResultRows(Struct, tag=True):
    """A time is ISO text in UTC. A number that is not finite is text too: nan, inf or -inf."""

    rows: list[Any]


class Finished(Struct, tag=True):
    """Comes last."""


class SqlFailure(Struct, tag=True):
    message: str
    reload: Literal["", "named", "everything"] = ""  # what might make a second try succeed
    valid: bool = False  # whether the query is right, and met a limit or a fault of the machine


Message = Loaded | ResultColumns | ResultRows | Finished | SqlFailure
