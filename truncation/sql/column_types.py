"""The SQL types that a log's columns can have."""

from collections.abc import Iterable

from truncation.sql.names import STANDARD

TEXT = "VARCHAR"
FIXED_TYPES = dict.fromkeys(STANDARD, TEXT) | {
    "line": "BIGINT",
    "time": "DOUBLE",  # in Unix seconds, until it is stored
    "duration_ms": "DOUBLE",
}


def widest(types: Iterable[str]) -> str:
    """Returns a type that holds the values of all of these. "" is that of no value at all."""
    kinds = set(types) - {""}
    if len(kinds) <= 1:
        return next(iter(kinds), "")
    return "DOUBLE" if kinds == {"BIGINT", "DOUBLE"} else TEXT
