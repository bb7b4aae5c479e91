"""Puts DuckDB's errors into words that say what to do."""

import re
from collections.abc import Collection
from difflib import get_close_matches

import duckdb

from truncation.sql.names import identifier
from truncation.sql.sandbox import ONLY_LOGS

MAX_LISTED = 80  # names
MAX_ERROR_CHARS = 600

_NO_COLUMN = re.compile(
    r'(?:Referenced (?:column|table)|Column) "?(.+?)"? (?:was )?(?:not found|does not exist)'
    r'|does not have a column named "(.+?)"'
)
_NEEDS_EXTENSION = re.compile(r"exists in the \w+ extension|requires the extension")
_NO_TABLE = re.compile(r"Table with name (\S+) does not exist")


def missing_column(error: duckdb.Error) -> str:
    """Returns the name of the column that was not found, if that is the error."""
    found = _NO_COLUMN.search(str(error))
    return found[1] or found[2] if found else ""


def explain(error: duckdb.Error, tables: Collection[str], columns: Collection[str]) -> str:
    text = re.sub(r"^\w[\w ]* Error: ", "", str(error)).strip()
    if isinstance(error, duckdb.OutOfMemoryException):
        return "The query was stopped at its limit of memory. Group by less, or select less."
    if isinstance(error, duckdb.PermissionException) or _NEEDS_EXTENSION.search(text):
        return ONLY_LOGS
    if table := _NO_TABLE.search(text):
        return f"There is no table {table[1]}. {_listing('tables', tables)}"
    if column := missing_column(error):
        near = get_close_matches(column, columns, 1, 0.7)
        guess = f" Did you mean {_as_typed(near[0])}?" if near and near[0] != column else ""
        guess = guess if re.fullmatch(r"[\w.]+", column) else " Text goes in single quotes."
        if column not in columns:
            return f"There is no column {column}.{guess} {_listing('columns', columns)}"
    text = re.sub(r"(?s)\s*Candidate functions:.*", "", text)[:MAX_ERROR_CHARS]
    if "VARCHAR" in text and isinstance(error, duckdb.BinderException):
        text += "\nA column is text unless all its values are numbers: use try_cast(x AS DOUBLE)."
    return f"The query failed: {text}"


def _listing(what: str, names: Collection[str]) -> str:
    listed = ", ".join(map(_as_typed, list(names)[:MAX_LISTED]))
    more = f", and {len(names) - MAX_LISTED} more" if len(names) > MAX_LISTED else ""
    return f"The {what} are: {listed}{more}." if names else f"There are no {what}."


def _as_typed(name: str) -> str:
    return name if re.fullmatch(r"[^\W\d][\w.]*", name) else identifier(name)
