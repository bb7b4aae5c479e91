"""What goes to the process that runs a query, and what comes back, as lines of JSON."""

from typing import Any, Literal

from msgspec import Struct

from truncation.records.formats import LogFormat


class TableSource(Struct, frozen=True):
    """A file, a directory or an archive. `name` is what its records' `source` says."""

    path: str
    name: str
    first_line: int = 1


class SqlRequest(Struct, frozen=True):
    sql: str  # empty, to load every field for later queries
    tables: dict[str, list[TableSource]]
    store: str  # a private folder for what has been loaded
    store_limit: int  # bytes that may stay there
    seconds: int  # of processor time, once the tables are loaded
    formats: tuple[LogFormat, ...] = ()


class ResultColumn(Struct, frozen=True, array_like=True):
    name: str
    kind: Literal["time", "number", "text"]


class Loaded(Struct, tag=True):
    """Comes first. The time limit starts with it, as loading is no fault of the query's."""

    notes: list[str]


class ResultColumns(Struct, tag=True):
    columns: list[ResultColumn]


class ResultRows(Struct, tag=True):
    rows: list[list[Any]]


class SqlFailure(Struct, tag=True):
    message: str


Message = Loaded | ResultColumns | ResultRows | SqlFailure
