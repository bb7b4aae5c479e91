"""What goes to the process that runs a query, and what comes back, as lines of JSON."""

import re
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

from msgspec import Struct

from truncation.records.log_format import LogFormat

STANDARD = ("source", "line", "time", "level", "message", "text", "file")  # columns of every log
SQL_TOKEN = re.compile(  # a string or a comment, else a quoted name, else a plain one
    r"""'(?:[^']|'')*'|--.*|/\*(?s:.*?)\*/|"((?:[^"]|"")+)"|([^\W\d][\w$]*(?:\.[\w$]+)*)"""
)


def names_in(sql: str) -> frozenset[str]:
    """Returns each word that may name a table or a column, in lower case."""
    names = set()
    for quoted, plain in SQL_TOKEN.findall(sql.lower()):
        parts = plain.split(".")
        names |= {quoted.replace('""', '"'), *parts, plain, ".".join(parts[1:])}
    return frozenset(names - {""})


class WantedColumns(NamedTuple):
    """`names` are in lower case, as SQL ignores case."""

    names: frozenset[str]
    everything: bool = False
    seeks: bool = False  # whether every line is searched for the names that no sample shows

    def among(self, names: Iterable[str]) -> list[str]:
        return [name for name in names if self.everything or name.lower() in self.names]


class ExtractedPart(NamedTuple):
    """A file of JSON, whose `line` column counts from the part's own start."""

    path: str
    lines: int
    longest: int  # bytes of its longest line
    files: int
    names: list[str]  # of all the columns that there are, wanted or not
    loaded: list[str]
    notes: list[str]
    gaps: list[str]


class TableSource(Struct, frozen=True):
    """A file, a directory or an archive. `name` is what its records' `source` says."""

    path: str
    name: str
    first_line: int = 1
    store: str = ""  # where its table is kept, if not with the others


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

    notes: list[str]  # what had to be assumed
    gaps: list[str]  # what could not be read


class ResultColumns(Struct, tag=True):
    columns: list[ResultColumn]


class ResultRows(Struct, tag=True):
    rows: list[Any]


class SqlFailure(Struct, tag=True):
    message: str


Message = Loaded | ResultColumns | ResultRows | SqlFailure
